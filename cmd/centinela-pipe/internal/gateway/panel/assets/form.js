// The form view of a draft of guard_config.
import { get, set } from "./changes.js";
import { $, el } from "./dom.js";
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
};

/** @type {object} */
let draft;
let onEdit = () => {};

/** @param {HTMLInputElement} input @param {string[]} path @param {string} kind */
function bind(input, path, kind) {
  const value = get(draft, path);
  input.dataset.field = path.join(".");
  if (kind === "flag") input.checked = value === true;
  else input.value = Array.isArray(value) ? value.join("\n") : (value ?? "");
  input.oninput = () => {
    set(draft, path, readers[kind](input));
    onEdit();
  };
  return input;
}

/** @param {Rule} rule */
function ruleRow({ id, summary, weight }) {
  const disabled = () => [get(draft, ["rules", "disable"]) ?? []].flat();
  const toggle = el("input", { type: "checkbox", checked: !disabled().includes(id), ariaLabel: id });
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
  const skip = bind(el("input", { type: "checkbox" }), ["tools", name, "skip_model"], "flag");
  const remove = el("button", { type: "button", className: "quiet", onclick: () => editTool(name, undefined) }, t("remove"));
  return el("li", {}, el("div", {}, el("code", {}, name)), number("threshold"), number("bias"), el("label", { className: "check" }, skip, t("skipModel")), remove);
}

const showTools = () => $("tools").replaceChildren(...Object.keys(draft.tools ?? {}).map(toolRow));

function editTool(name, value) {
  set(draft, ["tools", name], value);
  showTools();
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
  for (const input of $("form").querySelectorAll("[data-kind]")) bind(input, input.dataset.field.split("."), input.dataset.kind);
  $("rules").replaceChildren(...rules.map(ruleRow));
  showTools();
}

/** Points out the input of a field that the gateway refused, or of none. @param {string} [field] */
export function markInvalid(field) {
  for (const input of $("form").querySelectorAll("[data-field]")) {
    const wrong = input.dataset.field === field;
    input.setAttribute("aria-invalid", String(wrong));
    if (wrong) {
      input.closest("details")?.setAttribute("open", "");
      input.focus();
    }
  }
}
