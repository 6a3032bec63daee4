// Redoing the draft on a newer version, with a choice wherever both changed one item.
import { request } from "./api.js";
import { ask } from "./dialog.js";
import { el } from "./dom.js";
import { complete, draftText, editing, startFrom } from "./draft.js";
import { fieldName } from "./fields.js";
import { reveal } from "./untrusted.js";
import { t } from "./words.js";

/** @typedef {{path: string[], ours: string|null, theirs: string|null}} Conflict A side is null if it removed the item. */

/** @param {Conflict} conflict @param {number} index */
function choice(conflict, index) {
  const sides = /** @type {const} */ (["ours", "theirs"]).map((side) => {
    const value = conflict[side];
    return el("label", { className: "check" },
      el("input", { type: "radio", name: `conflict-${index}`, value: side, required: true }),
      el("b", {}, t(side)),
      value === null ? el("i", {}, t("removed")) : el("code", { className: "line" }, reveal(value)));
  });
  return el("fieldset", {}, el("legend", {}, reveal(fieldName(conflict.path.join(".")))), ...sides);
}

/** Returns the indexes of the conflicts that go to the other side, or null. @param {Conflict[]} conflicts */
async function settle(conflicts) {
  const choices = conflicts.map(choice);
  if (!(await ask(t("conflictsTitle"), t("keepThese"), el("p", { className: "hint" }, t("conflictsHint")), ...choices))) return null;
  return choices.flatMap((each, i) => (each.querySelector("[value=theirs]:checked") ? [i] : []));
}

/** Returns false if the draft stays as it was. @param {import("./types.js").Config} config @returns {Promise<boolean>} */
export async function redoOn(config) {
  if (editing.unparsed) throw new Error(t("fixJSON"));
  const text = draftText();
  const sides = { base: complete(editing.saved, {}), ours: structuredClone(editing.draft), theirs: complete(config, {}) };
  let merged = await request("POST", "admin/api/merge", sides);
  if (merged.conflicts.length && draftText() === text) {
    const yielded = await settle(merged.conflicts);
    if (!yielded) return false;
    merged = await request("POST", "admin/api/merge", { ...sides, yield: yielded });
  }
  if (draftText() !== text) return redoOn(config); // more was typed meanwhile
  startFrom(config, merged.config);
  return true;
}
