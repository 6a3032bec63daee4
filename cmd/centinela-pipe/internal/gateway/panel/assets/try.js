// The box that scores a text and shows its spans.
import { request } from "./api.js";
import { $, el } from "./dom.js";
import { unsavedDraft } from "./editor.js";
import { format, t } from "./words.js";

/** @typedef {{rule: string, summary: string, start: number, end: number}} Span Offsets count bytes of UTF-8. */

/** @type {{text: string, verdict: any, draft: boolean}|null} */
let last = null;

/** Shows the characters that hide, or that reorder the text around them. @param {string} text */
function reveal(text) {
  const fragment = new DocumentFragment();
  text.split(/((?:(?![\n\r\t])[\p{Cf}\p{Cc}])+)/u).forEach((part, i) => {
    const [first, ...rest] = part;
    const name = () => `U+${first.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}${rest.length ? ` +${rest.length}` : ""}`;
    fragment.append(i % 2 ? el("span", { className: "invisible" }, name()) : part);
  });
  return fragment;
}

/** @param {string} text @param {Span[]} spans They may overlap. */
function highlight(text, spans) {
  const bytes = new TextEncoder().encode(text);
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  const cuts = [...new Set([0, bytes.length, ...spans.flatMap((s) => [s.start, s.end])])].sort((a, b) => a - b);
  return cuts.slice(1).map((end, i) => {
    const part = reveal(decoder.decode(bytes.subarray(cuts[i], end), { stream: true }));
    const rules = spans.filter((s) => s.start < end && s.end > cuts[i]).map((s) => s.rule);
    return rules.length ? el("mark", { title: rules.join(", ") }, part) : part;
  });
}

export function showTried() {
  if (!last) {
    $("try-result").replaceChildren(el("p", { className: "hint" }, t("tryHint")));
    return;
  }
  const { text, verdict: v, draft } = last;
  const flagged = v.score >= v.threshold;
  const figures = [t("scoreOf", format.exact(v.score), format.score(v.threshold))];
  if (v.model_score !== null) figures.push(t("bothScores", format.exact(v.embedded_score), format.exact(v.model_score)));
  if (v.unseen.length) figures.push(t("unseen", format.bytes(v.unseen.reduce((n, [start, end]) => n + end - start, 0))));
  if (draft) figures.push(t("withDraft"));
  const summaries = new Map(v.spans.map((s) => [s.rule, s.summary]));
  $("try-result").replaceChildren(
    el("p", {}, el("span", { className: flagged ? "pill bad" : "pill" }, t(flagged ? "isFlagged" : "notFlagged")), " ",
      el("span", { className: "hint" }, figures.join(" · "))),
    el("p", { className: "sample" }, ...highlight(text, v.spans)),
    el("ul", {}, ...[...summaries].map(([rule, summary]) => el("li", {}, el("code", {}, rule), " ", el("span", { className: "hint" }, summary)))),
  );
}

$("try").addEventListener("submit", async (event) => {
  event.preventDefault();
  const text = $("try-text").value, draft = unsavedDraft();
  $("try-button").disabled = true;
  try {
    last = { text, draft: draft !== "", verdict: await request("POST", "admin/api/try", { text, tool: $("try-tool").value.trim(), draft }) };
    showTried();
  } catch (error) {
    $("try-result").replaceChildren(el("p", { className: "error" }, error.message));
  } finally {
    $("try-button").disabled = false;
  }
});
