// The page stores the user's document, edits it at the JSON Pointers that the server returns, and renders
// the server's responses. It contains no field definition and no validation rule.
import { callAPI } from "./api.js";
import { createCard } from "./card.js";
import { getById, createElement, focusIn, createDiagnosticItem, setAt, getAt } from "./dom.js";
import { clearListings } from "./inputs.js";
import { createBadge, findMissingDisruptions, showAllowed, showPlan } from "./plan.js";

const debounceMilliseconds = 150;
const templateNotes = { rancher: "managed template", own: "custom template", none: "no template" };
const main = document.querySelector("main");
const planHandlers = { focusDiagnostic, setAllowed };

let fields, request, loaded, form, clusterCard;
let groupCards = [];
// The cards of removed groups stay in place, each with the entry that restores it.
let removedCards = [];
// Responses can arrive out of order: only those of the latest revision are rendered.
let latestRevision = 0;
let timer;
// While a group is being added or removed: the previous document, and the change to the cards.
let pendingListEdit;

// Marks the view as stale, so that a previous result cannot be copied.
function startRevision() {
  clearTimeout(timer);
  main.ariaBusy = "true";
  getById("copy").disabled = true;
  getById("copied").textContent = "";
  return ++latestRevision;
}

function edit(pointer, value) {
  setAt(request.config, pointer, value);
  resetStep();
  startRevision();
  timer = setTimeout(refresh, debounceMilliseconds);
}

function setAllowed(value, isAllowed) {
  request.allow = request.allow.filter((other) => other !== value).concat(isAllowed ? [value] : []);
  resetStep();
  getById("plan-title").focus();
  return refresh();
}

async function refresh() {
  const revision = startRevision();
  const [formResponse, mainPlan] = await Promise.all([callAPI("v1/form", request), callAPI("v1/plan", request)]);
  // Without live, the plan is against upstreamSpec. The loaded cluster may contain newer groups and
  // values, and reverting those also replaces or deletes nodes.
  const planSinceLoad = formResponse.data.live && !request.live ? await callAPI("v1/plan", { ...request, live: loaded }) : mainPlan;
  if (revision !== latestRevision) return;
  // A failed request or an unaccepted risk replaces the plan, so that there is no result to copy.
  const blocksResult = ({ ok, data }) => !ok && (!data.changes || data.diagnostics.some((d) => d.allow));
  const planResponse = [formResponse, planSinceLoad].find(blocksResult) ?? mainPlan;
  const plan = { changes: [], steps: [], ...planResponse.data };
  finishListEdit(formResponse.ok);
  const duplicates = [...document.querySelectorAll("#editor .card:not(.removed) .duplicate")];
  plan.diagnostics.push(...duplicates.map(({ textContent }) => ({ severity: "error", message: textContent })));
  if (formResponse.ok) {
    form = formResponse.data;
    plan.changes.push(...findMissingDisruptions(plan, planSinceLoad.data.changes ?? []));
    const isUnreported = (warning) => !plan.diagnostics.some((d) => d.document === warning.document && isUnder(d.pointer, warning.pointer));
    plan.diagnostics.push(...form.diagnostics.filter(isUnreported));
    showForm(plan);
  }
  getById("editor").inert = !clusterCard;
  showPlan(plan, planHandlers);
  showAllowed(request.allow, planHandlers);
  showSteps(plan.steps);
  const step = Number(getById("step").value) || undefined;
  const result = planResponse.ok && !duplicates.length ? await callAPI("v1/expand", { ...request, as: getById("format").value, step }) : null;
  if (revision !== latestRevision) return;
  if (result && !result.ok) showPlan({ ...plan, ...result.data }, planHandlers);
  getById("result").value = result?.ok ? JSON.stringify(result.data, null, 2) : "";
  getById("copy").disabled = !result?.ok;
  main.ariaBusy = "false";
}

// A later step is safe only once the earlier ones of the same change have converged.
const resetStep = () => (getById("step").selectedIndex = 0);

function showSteps(steps) {
  const select = getById("step");
  select.hidden = steps.length < 2;
  const names = select.hidden ? [] : steps.map((_, i) => `Step ${i + 1} of ${steps.length}`);
  if (select.length !== names.length) select.replaceChildren(...names.map((name, i) => createElement("option", { value: i + 1 }, name)));
}

const isUnder = (pointer, parent) => pointer === parent || pointer.startsWith(`${parent}/`);

function showForm({ changes, diagnostics }) {
  const configDiagnostics = diagnostics.filter((d) => d.document === "config");
  const diagnosticsUnder = (pointer) => configDiagnostics.filter((d) => isUnder(d.pointer, pointer));
  const view = { config: request.config, account: form.account, changes, diagnosticsUnder };
  const createBadges = (path) => [...new Set(changes.filter((c) => c.path === path || c.path.startsWith(`${path}.`)).map((c) => c.action))].map((action) => createBadge(action));

  clusterCard ??= createCard(fields.cluster, edit);
  if (!clusterCard.element.isConnected) getById("cluster").replaceChildren(clusterCard.element);
  clusterCard.update("Cluster", [form.live ? "live" : "new"], form.cluster, [], view);

  const listed = form.groups.filter((group) => group.listed);
  groupCards.splice(listed.length).forEach(({ element }) => element.remove());
  listed.forEach((group, i) => {
    groupCards[i] ??= createGroupCard();
    groupCards[i].group = group;
    const groupDiagnostics = diagnosticsUnder(group.pointer).filter((d) => !group.fields.some((field) => isUnder(d.pointer, field.pointer)));
    groupCards[i].update(group.name || "(no name)", [templateNotes[group.template], ...createBadges(group.path)], group.fields, groupDiagnostics, view);
  });
  const unlisted = form.groups.filter(({ listed, name }) => !listed && !removedCards.some(({ group }) => group.name === name));
  for (const { group, element } of removedCards) element.querySelector(".notes").replaceChildren("removed", ...createBadges(group.path));
  getById("unlisted").replaceChildren(...unlisted.map((group) =>
    createElement("section", { className: "card heading", ariaLabel: group.name }, createElement("h3", {}, group.name),
      createElement("span", { className: "notes" }, "live, not listed", ...createBadges(group.path)),
      group.entry && createElement("button", { onclick: () => addGroup(group.entry) }, "Add to list"))));
}

// Adding or removing a group changes the pointers, so nothing can be edited until the new ones arrive.
async function editGroupList(change, focus, updateCards) {
  pendingListEdit = { before: structuredClone(request.config), updateCards };
  change();
  resetStep();
  getById("editor").inert = true;
  await refresh();
  focus()?.focus();
}

// If the new pointers did not arrive, the change is reverted: the old ones would edit the wrong group.
function finishListEdit(succeeded) {
  const { before, updateCards } = pendingListEdit ?? {};
  pendingListEdit = null;
  if (before && !succeeded) request.config = before;
  if (succeeded) updateCards?.();
}

function createGroupCard() {
  // The second click of a double click would undo the first.
  const toggle = ({ detail }) => detail < 2 && (groupCards.includes(card) ? removeGroup : restoreGroup)(card);
  const button = createElement("button", { className: "remove", onclick: toggle }, "Remove");
  const editGroup = (pointer, value) => {
    const { replaces, pointer: groupPointer } = card.group;
    if (replaces && pointer === `${groupPointer}/name`) setAt(request.config, replaces.pointer, value === replaces.name ? undefined : replaces.name);
    edit(pointer, value);
  };
  const card = { ...createCard(fields.node_group, editGroup, button), button };
  getById("groups").append(card.element);
  return card;
}

function showRemoved(card, isRemoved) {
  card.element.classList.toggle("removed", isRemoved);
  card.button.textContent = isRemoved ? "Restore" : "Remove";
}

function removeGroup(card) {
  card.entry = getAt(request.config, card.group.pointer);
  return editGroupList(() => setAt(request.config, card.group.pointer, undefined), () => card.button, () => {
    groupCards.splice(groupCards.indexOf(card), 1);
    removedCards.push(card);
    showRemoved(card, true);
  });
}

function restoreGroup(card) {
  const index = groupCards.filter(({ element }) => element.compareDocumentPosition(card.element) & Node.DOCUMENT_POSITION_FOLLOWING).length;
  return editGroupList(() => getAt(request.config, form.groups_pointer).splice(index, 0, card.entry), () => card.button, () => {
    groupCards.splice(index, 0, card);
    removedCards = removedCards.filter((other) => other !== card);
    showRemoved(card, false);
  });
}

function addGroup(entry) {
  // With no list the live groups are unmanaged, so a first list starts with all of them.
  const list = getAt(request.config, form.groups_pointer) ?? form.groups.map((group) => group.entry);
  const change = () => setAt(request.config, form.groups_pointer, list.includes(entry) ? list : [...list, entry]);
  return editGroupList(change, () => groupCards.at(-1)?.element.querySelector("input"));
}

function focusDiagnostic({ pointer }) {
  const field = [...document.querySelectorAll("[data-pointer]")].find((element) => isUnder(pointer, element.dataset.pointer));
  const group = groupCards.find((groupView) => isUnder(pointer, groupView.group.pointer));
  focusIn(field ?? group?.element ?? getById("add-group").parentElement);
}

const hasEdits = () => Boolean(request) && JSON.stringify(request.config) !== JSON.stringify(loaded);
const confirmDiscard = () => !hasEdits() || confirm("Discard your edits?");

// Keeps the editor as it is unless the server can show the new cluster.
async function load({ config, live }) {
  const { status, data } = await callAPI("v1/form", { config, live });
  getById("load-error").hidden = status < 500;
  if (!getById("load-error").hidden) {
    getById("load-message").textContent = data.diagnostics[0].message;
    getById("load-retry").onclick = () => load({ config, live });
    return;
  }
  request = { config: structuredClone(config), live, allow: [], for_expand: true };
  loaded = config;
  clearListings();
  resetStep();
  getById("editor").inert = true;
  clusterCard = pendingListEdit = null;
  groupCards = [];
  removedCards = [];
  for (const id of ["cluster", "groups", "unlisted"]) getById(id).replaceChildren();
  return refresh();
}

async function loadPasted(event) {
  event.preventDefault();
  const [config, live, cluster] = ["config", "live", "cluster"].map((name) => getById(`paste-${name}`).value).map((text) => (text.trim() ? text : undefined));
  const { ok, data } = await callAPI("v1/parse", { config, live, cluster });
  getById("paste-diagnostics").replaceChildren(...(data.diagnostics ?? []).map((d) => createDiagnosticItem(d, d.line && `${d.document}, line ${d.line}: `)));
  if (!ok || !confirmDiscard()) return;
  getById("paste-dialog").close();
  getById("paste-cluster").value = "";
  // The editor has only the selected cluster, so that an edit of its name cannot deselect it.
  const selected = getAt(data.config, data.cluster_pointer);
  await load({ config: selected, live: live ?? (data.is_live ? selected : undefined) });
}

async function copy() {
  const result = getById("result");
  try {
    await navigator.clipboard.writeText(result.value);
    getById("copied").textContent = "Copied.";
  } catch {
    result.select();
    getById("copied").textContent = "The browser denied clipboard access. The result is selected: press Ctrl+C or ⌘C.";
  }
}

async function start() {
  const responses = await Promise.all([callAPI("v1/fields"), callAPI("page/examples.json")]);
  const failed = responses.find(({ ok }) => !ok);
  if (failed) return showPlan({ changes: [], steps: [], ...failed.data }, planHandlers);
  const examples = responses[1].data;
  fields = responses[0].data;

  getById("examples").append(...examples.map((example) => createElement("button", { onclick: () => confirmDiscard() && load(example) }, example.title)));
  getById("add-group").onclick = () => addGroup(form.new_group);
  getById("paste").onclick = () => getById("paste-dialog").showModal();
  getById("paste-cancel").onclick = () => getById("paste-dialog").close();
  getById("paste-form").onsubmit = loadPasted;
  getById("format").onchange = getById("step").onchange = refresh;
  getById("copy").onclick = copy;
  addEventListener("beforeunload", (event) => hasEdits() && event.preventDefault());
  return load(examples[0]);
}

start();
