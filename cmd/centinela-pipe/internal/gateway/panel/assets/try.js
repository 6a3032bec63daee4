// The box that scores a text and shows its spans.
// @ts-nocheck
import { request } from "./api.js";
import { $, el } from "./dom.js";
import { draftText, isDirty, onDraft } from "./draft.js";
import { announce } from "./elements.js";
import { formError } from "./fields.js";
import { appendSample } from "./sample.js";
import { newestVersion } from "./saving.js";
import { format, language, t } from "./words.js";

/** @type {{text: string, tool: string, vouched: boolean, draft: string, basis: string}|null} What was last asked. */
let asked = null;
let later = 0;

const inputs = () => ({ text: $("try-text").value, tool: $("try-tool").value.trim(), vouched: $("try-vouched").checked });
const unsaved = () => (isDirty() ? draftText() : "");
/** All that a result depends on, besides the inputs. */
const basis = () => JSON.stringify([language(), newestVersion(), unsaved()]);

/** @param {string} message @param {string} [className] */
function showMessage(message, className = "hint") {
  $("try-result").replaceChildren(el("p", { className }, message));
  announce($("try-summary"), className === "error" ? message : "");
}

/** @param {any} v An answer of admin/api/try. */
function showVerdict(v) {
  const flagged = v.score >= v.threshold;
  const figures = [t("scoreOf", format.exact(v.score), format.score(v.threshold))];
  if (v.model_score !== null) figures.push(t("bothScores", format.exact(v.embedded_score), format.exact(v.model_score)));
  if (v.unseen.length) figures.push(t("unseen", format.bytes(v.unseen.reduce((n, [start, end]) => n + end - start, 0))));
  if (asked.draft) figures.push(t("withDraft"));
  $("try-result").replaceChildren(
    el("p", {}, el("span", { className: flagged ? "pill bad" : "pill" }, t(flagged ? "isFlagged" : "notFlagged")), " ",
      el("span", { className: "hint" }, figures.join(" · "))),
    // guard_config can be laxer than a client's own detector, which it cannot overrule.
    !flagged && v.pipe_verdict === "taint" ? el("p", { className: "hint" }, t("clientFlags", format.exact(v.pipe_score))) : "",
  );
  announce($("try-summary"), $("try-result").textContent);
  appendSample($("try-result"), asked.text, v.spans);
}

/** Scores the inputs after a delay, unless something else is asked first. @param {number} delay */
function score(delay) {
  const question = { ...inputs(), draft: unsaved() };
  const mine = (asked = { ...question, basis: basis() });
  showMessage(t("scoring"));
  clearTimeout(later);
  later = setTimeout(() => request("POST", "admin/api/try", question).then(
    (verdict) => asked === mine && showVerdict(verdict),
    (error) => asked === mine && showMessage($("json").hidden ? formError(error) : error.message, "error"),
  ), delay);
}

function forget() {
  asked = null;
  clearTimeout(later);
  showTried();
}

/** Keeps the result true to the settings and the language. */
export function showTried() {
  if (!asked) {
    if ($("try-result").textContent !== t("tryHint")) showMessage(t("tryHint"));
  } else if (asked.basis !== basis()) {
    score(400);
  }
}

onDraft(showTried);
$("try").addEventListener("submit", (event) => {
  event.preventDefault();
  score(0);
});
$("try").addEventListener("input", () => (asked && inputs().text ? score(600) : forget()));
addEventListener("signedout", () => {
  $("try").reset();
  forget();
});
