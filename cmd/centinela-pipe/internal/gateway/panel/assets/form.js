// The form view of a draft of guard_config.
// @ts-nocheck
import { get, set } from "./changes.js";
import { $, el } from "./dom.js";
import { showRows } from "./elements.js";
import { format, t } from "./words.js";

/** @typedef {{id: string, summary: string, weight: number}} Rule */

// What is not a number stays a string, for the gateway to refuse by name. So does
// "1,000" or "1.000" where a whole number is wanted: it could mean either.
const decimal = (text) => (/^[-+]?(\d+[.,]?\d*|[.,]\d+)$/.test(text.trim()) ? Number(text.replace(",", ".")) : text);

/** How each kind of input is read. */
const readers = {
  decimal: ({ value }) => decimal(value),
  optional: ({ value }) => (value.trim() === "" ? undefined : decimal(value)),
  whole: ({ value }) => (/^\d+$/.test(value.trim()) ? Number(value) : value),
  text: ({ value }) => value,
  lines: ({ value }) => value.split("\n").map((line) => line.trim()).filter(Boolean),
  flag: ({ checked }) => checked,
  optionalFlag: ({ checked }) => checked || undefined,
};

/** @type {object} */
let draft;
let onEdit = () => {};

/** @type {WeakMap<HTMLInputElement, () => void>} How each input is brought up to date with the draft. */
const fillers = new WeakMap();

/** @param {HTMLInputElement} input @param {string[]} path @param {string} kind */
function bind(input, path, kind) {
  input.dataset.field = path.join(".");
  fillers.set(input, () => {
    const value = get(draft, path);
    if (input.type === "checkbox") input.checked = value === true;
    // What is being typed stays as it is while it means the same.
    else if (JSON.stringify(readers[kind](input)) !== JSON.stringify(value)) input.value = Array.isArray(value) ? value.join("\n") : (value ?? "");
  });
  input.oninput = () => {
    set(draft, path, readers[kind](input));
    onEdit();
  };
  return input;
}

for (const input of $("form").querySelectorAll("[data-kind]")) bind(input, input.dataset.field.split("."), input.dataset.kind);

/** @param {Rule} rule */
function ruleRow({ id, summary, weight }) {
  const disabled = () => [get(draft, ["rules", "disable"]) ?? []].flat();
  const toggle = el("input", { type: "checkbox", ariaLabel: id });
  fillers.set(toggle, () => (toggle.checked = !disabled().includes(id)));
  toggle.oninput = () => {
    set(draft, ["rules", "disable"], toggle.checked ? disabled().filter((other) => other !== id) : [...disabled(), id]);
    onEdit();
  };
  const input = el("input", { placeholder: format.score(weight), inputMode: "decimal", ariaLabel: `${t("weight")}: ${id}` });
  return el("li", {}, toggle, el("div", {}, el("code", {}, id), el("p", { className: "hint" }, summary)), bind(input, ["rules", "weights", id], "optional"));
}

/** @param {string} name */
function toolRow(name) {
  const number = (key) => el("label", {}, el("small", {}, t(key === "bias" ? "shortBias" : key)), bind(el("input"), ["tools", name, key], "optional"));
  const skip = bind(el("input", { type: "checkbox" }), ["tools", name, "skip_model"], "optionalFlag");
  const remove = el("button", { type: "button", className: "quiet", onclick: () => editTool(name, undefined) }, t("remove"));
  return el("li", {}, el("div", {}, el("code", {}, name)), number("threshold"), number("bias"), el("label", { className: "check" }, skip, t("skipModel")), remove);
}

function editTool(name, value) {
  set(draft, ["tools", name], value);
  onEdit();
}

$("add-tool").addEventListener("submit", (event) => {
  event.preventDefault();
  for (const name of $("new-tool").value.split(",").map((each) => each.trim()).filter(Boolean)) {
    editTool(name, get(draft, ["tools", name]) ?? {});
  }
  $("new-tool").value = "";
});

/**
 * Fills the form from config, which it then edits in place.
 * @param {object} config @param {Rule[]} rules @param {() => void} edited
 */
export function showForm(config, rules, edited) {
  [draft, onEdit] = [config, edited];
  showRows($("rules"), rules, ruleRow);
  showRows($("tools"), Object.keys(draft.tools ?? {}), toolRow);
  for (const input of $("form").querySelectorAll("input, textarea, select")) fillers.get(input)?.();
}

/** Points out the input of a field that the gateway refused, or of none. @param {string} [field] */
export function markInvalid(field) {
  for (const input of $("form").querySelectorAll("[data-field]")) {
    const wrong = input.dataset.field === field;
    input.setAttribute("aria-invalid", String(wrong));
    if (wrong) {
      if ($("page-overview").hidden) location.hash = "overview";
      input.closest("details")?.setAttribute("open", "");
      input.focus();
    }
  }
}
