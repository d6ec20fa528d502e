// Renders the plan.
import { getById, createElement, createDiagnosticItem } from "./dom.js";

const consequences = { roll: "Replaces every node of the group.", replace: "Replaces the group and every node.", delete: "Removes the group and its nodes." };

export const createBadge = (action, text = action) => createElement("span", { className: `badge ${action}` }, text);

// Returns those of another plan's changes that replace or delete nodes, and that this plan lacks.
export const findMissingDisruptions = (plan, changes) =>
  changes.filter(({ path, action }) => consequences[action] && !plan.changes.some((c) => c.path === path && c.action === action));

const formatCount = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;
const formatValue = (value) => (value === null ? "unset" : JSON.stringify(value));

function createChangeItem({ path, action, from, to, unknown, settings = [] }) {
  const isWhole = (action === "create" && !unknown) || action === "delete";
  return createElement("li", {}, createBadge(action), createElement("div", {},
    createElement("code", {}, path || "the cluster"),
    !isWhole && createElement("p", {}, createElement("del", {}, formatValue(from)), " → ", createElement("ins", {}, unknown ? "not known yet" : formatValue(to))),
    ...settings.map((setting) => createElement("p", { className: "setting" }, `${setting.name}: ${formatValue(setting.from ?? null)} → ${formatValue(setting.to ?? null)}`)),
    consequences[action] && createElement("p", { className: "consequence" }, consequences[action])));
}

function createStepItem({ summary, deletes, wait_for: waitFor }) {
  return createElement("li", {}, summary, deletes && `: ${deletes.join(", ")}`, waitFor && `; wait until active: ${waitFor.join(", ")}`);
}

function summarizePlan({ changes, steps, diagnostics, failure }) {
  const errors = diagnostics.filter((d) => d.severity === "error").length;
  if (errors) return ["danger", `${formatCount(errors, "error")} to fix before this can be saved.`];
  const disruptions = [["roll", "replaces nodes"], ["replace", "replaces groups"], ["delete", "deletes nodes"]].filter(([action]) => changes.some((c) => c.action === action));
  if (disruptions.length) return ["caution", `${formatCount(changes.length, "change")}. Saving ${disruptions.map(([, text]) => text).join(" and ")}.`];
  const warningCount = diagnostics.length;
  if (changes.length && warningCount) return ["caution", `${formatCount(changes.length, "change")} and ${formatCount(warningCount, "warning")}. No node is replaced.`];
  if (changes.length) return ["safe", `${formatCount(changes.length, "change")}. No node is replaced.`];
  return failure && steps.length ? ["caution", `No changes in AWS. Save the result to revert the failed edit: ${failure}`] : ["safe", "No changes."];
}

function createPlanDiagnosticItem(diagnostic, { focusDiagnostic, setAllowed }) {
  const { path, document, allow } = diagnostic;
  const location = document === "config"
    ? createElement("button", { className: "link", onclick: () => focusDiagnostic(diagnostic) }, path)
    : createElement("code", {}, `${document}: ${path}`);
  const item = createDiagnosticItem(diagnostic, path && location, " ");
  if (allow) item.append(createElement("button", { className: "allow", onclick: () => setAllowed(allow, true) }, `Accept ${allow}`));
  return item;
}

// Lists the risks that the user has accepted, each with a button that revokes it.
export function showAllowed(values, { setAllowed }) {
  getById("allowed").replaceChildren(...values.map((value) => createElement("li", {}, "Accepted: ", createElement("code", {}, value), " ",
    createElement("button", { className: "link", ariaLabel: `Revoke ${value}`, onclick: () => setAllowed(value, false) }, "Revoke"))));
}

// Shows a plan. handlers has focusDiagnostic(diagnostic) and setAllowed(value, isAllowed).
export function showPlan(plan, handlers) {
  const [className, textContent] = summarizePlan(plan);
  for (const id of ["summary", "narrow-summary"]) Object.assign(getById(id), { className, textContent });
  getById("changes").replaceChildren(...plan.changes.map(createChangeItem));
  getById("steps").replaceChildren(...(plan.steps.length > 1
    ? [createElement("h3", {}, "Save these steps in order"), createElement("ol", {}, ...plan.steps.map(createStepItem))] : []));
  getById("diagnostics").replaceChildren(...plan.diagnostics.map((d) => createPlanDiagnosticItem(d, handlers)));
}
