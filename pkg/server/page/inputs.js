// One input for each type of field. Each accepts a callback for the new value, where
// undefined means unset, and returns its element, its labeled control, and a show function.
import { callAPI } from "./api.js";
import { createElement } from "./dom.js";

function createTextInput(onChange, parse, format = String) {
  const control = createElement("input", { spellcheck: false, autocomplete: "off", oninput: () => onChange(parse(control.value)) });
  const text = (value) => (value == null ? "" : format(value));
  // An empty input shows the field's effective value as its placeholder.
  return { element: control, control, show: (value) => (control.value = text(value)), suggest: (value) => (control.placeholder = text(value)) };
}

const parseText = (field, text) => text || (field.clearable ? "" : undefined);

// Non-numeric text is sent unchanged, so that the server reports the error.
const parseInteger = (text) => (/^\d{1,15}$/.test(text) ? Number(text) : text || undefined);

function createIntegerInput(onChange) {
  const input = createTextInput(onChange, parseInteger);
  input.control.inputMode = "numeric";
  return input;
}

function createBooleanInput(onChange) {
  const control = createElement("input", { type: "checkbox", onchange: () => onChange(control.checked) });
  return { element: control, control, show: (value) => (control.checked = value === true) };
}

// The server shows a secret only as its digest, so the text comes from the page's document.
function createSecretInput(onChange, _label, field) {
  const control = createElement("textarea", { rows: 3, wrap: "off", spellcheck: false, oninput: () => onChange(parseText(field, control.value)) });
  const show = (_, { configured, state }) => (control.value = state.source === "template" ? "" : configured ?? "");
  return { element: control, control, show, suggest: (digest) => (control.placeholder = digest ?? "") };
}

function createMapInput(onChange, label) {
  const rows = createElement("div");
  const emitChange = () => {
    const pairs = [...rows.children].map((row) => [row.children[0].value, row.children[1].value]);
    // An object cannot represent a duplicate key, so the server could not report it.
    [...rows.children].forEach((row, index) => {
      const [key] = pairs[index];
      row.querySelector(".duplicate")?.remove();
      if (key && pairs.findIndex(([other]) => other === key) < index) row.append(createElement("p", { className: "error duplicate" }, `Duplicate key "${key}"`));
    });
    onChange(Object.fromEntries(pairs.filter(([key, value]) => key || value)));
  };
  const addRow = ([key, value]) => {
    const remove = () => {
      row.remove();
      control.focus();
      emitChange();
    };
    const row = createElement("div", { className: "pair", oninput: emitChange },
      createElement("input", { value: key, placeholder: "key", ariaLabel: `${label}: key`, spellcheck: false }),
      createElement("input", { value: value ?? "", placeholder: "value", ariaLabel: `${label}: value`, spellcheck: false }),
      createElement("button", { className: "plain", ariaLabel: `${label}: remove this entry`, onclick: remove }, "×"));
    return rows.appendChild(row);
  };
  const control = createElement("button", { className: "link", ariaLabel: `${label}: add an entry`, onclick: () => addRow(["", ""]).firstChild.focus() }, "Add an entry");
  const show = (value) => {
    if (rows.querySelector(".duplicate")) return;
    rows.replaceChildren();
    Object.entries(value ?? {}).forEach(addRow);
  };
  return { element: createElement("div", {}, rows, control), control, show };
}

const listings = new Map();

export const clearListings = () => listings.clear();

// Caches a successful listing, and the response that the server has no template source.
async function fetchListing(path, account) {
  const url = `${path}?${new URLSearchParams(account)}`;
  if (!listings.has(url)) listings.set(url, callAPI(url));
  const { ok, status, data } = await listings.get(url);
  if (!ok && status !== 501) listings.delete(url);
  return ok ? data : null;
}

function setOptions(select, options, selectedValue) {
  if (!options.some(([value]) => value === selectedValue)) options.push([selectedValue, selectedValue]);
  select.replaceChildren(...options.map(([value, text]) => createElement("option", { value, selected: value === selectedValue }, text)));
}

// A template is selected from lists if the server has a template source, and typed otherwise.
function createTemplateInput(onChange, label) {
  const parts = ["id", "name", "version"].map((name) => createElement("input", { name, placeholder: name, ariaLabel: `${label}: ${name}`, spellcheck: false }));
  const textInputs = createElement("div", { className: "pair" }, ...parts);
  textInputs.oninput = () => {
    const entries = parts.filter((part) => part.value).map(({ name, value }) => [name, name === "version" ? parseInteger(value) : value]);
    onChange(entries.length ? { ...Object.fromEntries(entries), data } : undefined);
  };

  let data;
  let templates = [];
  let latestRevision = 0;
  const templateSelect = createElement("select", { ariaLabel: label });
  const version = createElement("select", { ariaLabel: `${label}: version` });
  const selects = createElement("div", { className: "pair", hidden: true }, templateSelect, version);
  const selectVersion = (number) => {
    const selectedValue = templates.find(({ id }) => id === templateSelect.value);
    onChange(selectedValue && { id: selectedValue.id, name: selectedValue.name, version: parseInteger(String(number ?? selectedValue.default_version ?? "")) });
  };
  templateSelect.onchange = () => selectVersion();
  version.onchange = () => selectVersion(version.value);

  async function show(value, { account, configured }) {
    const revision = ++latestRevision;
    data = configured?.data;
    if (!textInputs.contains(document.activeElement)) parts.forEach((part) => (part.value = (configured ?? value)?.[part.name] ?? ""));
    parts.forEach((part) => (part.placeholder = value?.[part.name] ?? part.name));
    const all = (await fetchListing("v1/templates", account))?.templates;
    const current = all?.find(({ id }) => id === value?.id);
    const versions = current ? (await fetchListing(`v1/templates/${encodeURIComponent(current.id)}/versions`, account))?.versions : [];
    if (revision !== latestRevision || textInputs.contains(document.activeElement)) return;
    selects.hidden = !all || !versions || Boolean(value && !current);
    textInputs.hidden = !selects.hidden;
    if (selects.hidden) return;
    templates = all;
    setOptions(templateSelect, [["", "No custom template"], ...all.map(({ id, name }) => [id, name])], current?.id ?? "");
    const describe = (v) => [`Version ${v.version}${v.version === current.default_version ? " (default)" : ""}`, v.description].filter(Boolean).join(": ");
    setOptions(version, versions.map((v) => [String(v.version), describe(v)]), String(value?.version ?? ""));
    version.hidden = !current;
  }
  return { element: createElement("div", {}, textInputs, selects), control: parts[0], show, showsWhileFocused: true };
}

const inputs = {
  text: (onChange, _label, field) => createTextInput(onChange, (text) => parseText(field, text)),
  list: (onChange) => createTextInput(onChange, (text) => text.split(/[\s,]+/).filter(Boolean), (items) => items.join(", ")),
  integer: createIntegerInput,
  boolean: createBooleanInput,
  map: createMapInput,
  template: createTemplateInput,
};

export const createInput = (field, onChange, label) => (field.secret ? createSecretInput : inputs[field.type])(onChange, label, field);
