// The editor of guard_config: the form, the JSON and the slider, which edit one draft.
// @ts-nocheck
import { showThresholds } from "./charts.js";
import { $, tabs } from "./dom.js";
import { draftText, edited, editing, onDraft, typeJSON } from "./draft.js";
import { markInvalid, showForm } from "./form.js";
import { say } from "./savebar.js";
import { t } from "./words.js";

let rules = [];

/** @param {import("./form.js").Rule[]} [latestRules] */
export function showEditor(latestRules = rules) {
  rules = latestRules;
  const { saved, draft } = editing;
  if (!saved.version) return;
  const threshold = typeof draft.threshold === "number" && draft.threshold >= 0 && draft.threshold <= 1 ? draft.threshold : saved.threshold;
  $("slider").value = threshold;
  showThresholds(saved.threshold, threshold);
  $("version").textContent = t("version", saved.version);
  if ($("json").value !== draftText()) $("json").value = draftText();
  showForm(draft, rules, edited);
}

onDraft(() => {
  showEditor();
  markInvalid();
});

$("slider").addEventListener("input", () => {
  if (editing.unparsed) return;
  editing.draft.threshold = $("slider").valueAsNumber;
  edited();
});

$("json").addEventListener("input", () => typeJSON($("json").value));

tabs($("views"), (view) => {
  if (editing.unparsed) {
    say(t("fixJSON"), "error");
    return false;
  }
  $("json").hidden = $("json-hint").hidden = view !== "json";
  $("form").hidden = view !== "form";
  edited();
});
