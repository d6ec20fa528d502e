export const getById = (id) => document.getElementById(id);

// Creates an element. Strings among the children become text, never markup.
export function createElement(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

// Moves the focus to the first visible control in an element.
export const focusIn = (element) =>
  [...element.querySelectorAll("input, select, textarea, button")].find((control) => control.checkVisibility())?.focus();

export const createDiagnosticItem = (diagnostic, ...before) =>
  createElement("li", { className: diagnostic.severity }, ...before, diagnostic.message);

const splitPointer = (pointer) => pointer.split("/").slice(1).map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));

// Returns the value at a JSON Pointer, or undefined.
export const getAt = (root, pointer) => splitPointer(pointer).reduce((value, key) => value?.[key], root);

// Sets the value at a JSON Pointer. Undefined removes it.
export function setAt(root, pointer, value) {
  const keys = splitPointer(pointer);
  const key = keys.pop();
  const parent = keys.reduce((object, step) => (object[step] ??= {}), root);
  if (value !== undefined) parent[key] = value;
  else if (Array.isArray(parent)) parent.splice(Number(key), 1);
  else delete parent[key];
}
