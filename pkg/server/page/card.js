// The fields of a cluster or a group. A card is updated in place, to preserve the focus.
import { createElement, focusIn, createDiagnosticItem, getAt } from "./dom.js";
import { createInput } from "./inputs.js";

const actionHints = { update: "updates in place", roll: "replaces nodes", unsupported: "cannot change" };
let fieldCount = 0;

const isBlank = (value) => value == null || value === "" || value === false || (typeof value === "object" && !Object.keys(value).length);

function formatLabel(name) {
  const words = name.replaceAll("_", " ").replace(/\b(id|ip|gpu|arm|ec2|ssh|kms|ebs|csi)\b/g, (word) => word.toUpperCase());
  return words[0].toUpperCase() + words.slice(1);
}

function createFieldView(field, edit) {
  const id = `field-${++fieldCount}`;
  const label = formatLabel(field.name);
  let latest;
  const input = createInput(field, (value) => edit(latest.state.pointer, value), label);
  const unset = createElement("button", { className: "link", ariaLabel: `Unset ${label}` }, "unset");
  const hint = createElement("p", { className: "hint", id: `${id}-hint` });
  const suggestion = createElement("button", { className: "suggestion" });
  const diagnosticList = createElement("ul", { id: `${id}-diagnostics` });
  const element = createElement("div", { className: `field ${field.secret ? "secret" : field.type} empty` },
    createElement("label", { htmlFor: id, title: field.doc }, label), input.element, unset, hint, suggestion, diagnosticList);
  element.dataset.field = field.name;
  input.control.id = id;
  input.control.setAttribute("aria-describedby", `${diagnosticList.id} ${hint.id}`);
  input.control.ariaDescription = field.doc;

  // A focused input is never overwritten, unless a button has just set it.
  let wasSetByButton = false;
  const show = () => {
    if (wasSetByButton || input.showsWhileFocused || !input.element.contains(document.activeElement)) {
      input.show(latest.value, latest);
    }
    input.suggest?.(latest.state.value);
    wasSetByButton = false;
  };
  const setValue = (value) => {
    wasSetByButton = true;
    focusIn(element);
    edit(latest.state.pointer, value);
  };
  unset.onclick = () => setValue(undefined);
  suggestion.onclick = () => setValue(latest.state.suggestion);

  function update(state, view) {
    const configured = getAt(view.config, state.pointer);
    const diagnostics = view.diagnosticsUnder(state.pointer);
    const failed = diagnostics.some((d) => d.severity === "error");
    const change = view.changes.find(({ path }) => path === state.path || path.startsWith(`${state.path}.`));
    const inTemplate = state.source === "template";
    // An invalid value stays as it was typed.
    const showRawValue = failed && !inTemplate && !["boolean", "template"].includes(field.type);
    latest = { state, configured, value: (showRawValue ? configured : null) ?? state.value, account: view.account };
    show();
    for (const control of element.querySelectorAll("input, textarea")) control.readOnly = inTemplate;
    Object.assign(suggestion, { hidden: !state.suggestion, textContent: `Set to ${state.suggestion}` });
    unset.hidden = configured == null || field.required;
    const source = { template: state.unknown ? "from the template (not looked up)" : "from the template", default: "default" }[state.source] ?? (!state.stated && "live value");
    const action = !inTemplate && state.action;
    hint.replaceChildren(...[source && createElement("span", {}, source), action && createElement("span", { className: action }, actionHints[action])].filter(Boolean));
    diagnosticList.replaceChildren(...diagnostics.map((d) => createDiagnosticItem(d)));
    input.control.ariaInvalid = String(failed);
    Object.assign(element.dataset, { pointer: state.pointer, change: change?.action ?? "", failed, inherited: inTemplate || !state.stated, source: state.source });
    if (field.required || diagnostics.length || change || !isBlank(state.value)) element.classList.remove("empty");
  }
  return { element, update };
}

// Returns a card for fields. Empty fields are collapsed until the user expands the card.
export function createCard(fields, edit, ...buttons) {
  const views = new Map(fields.map((field) => [field.name, createFieldView(field, edit)]));
  const title = createElement("h3");
  const notes = createElement("span", { className: "notes" });
  const diagnosticList = createElement("ul");
  const more = createElement("button", { className: "link more", ariaExpanded: "false" }, "Show all fields");
  const element = createElement("section", { className: "card" },
    createElement("div", { className: "heading" }, title, notes, more, ...buttons), diagnosticList,
    createElement("div", { className: "fields" }, ...[...views.values()].map((view) => view.element)));
  more.onclick = () => {
    const all = element.classList.toggle("all");
    Object.assign(more, { ariaExpanded: String(all), textContent: all ? "Hide empty fields" : "Show all fields" });
  };

  function update(name, badges, states, diagnostics, view) {
    title.textContent = element.ariaLabel = name;
    notes.replaceChildren(...badges);
    diagnosticList.replaceChildren(...diagnostics.map((d) => createDiagnosticItem(d)));
    states.forEach((state) => views.get(state.name).update(state, view));
  }
  return { element, update };
}
