// A tried text with its spans marked, and the rules that lead to them.
import { el } from "./dom.js";
import { reveal } from "./untrusted.js";
import { t } from "./words.js";

/** @typedef {{rule: string, summary: string, score: number, start: number, end: number}} Span Offsets count bytes of UTF-8. */

/**
 * Appends the text and its rules to parent, and scrolls to the weightiest span.
 * @param {HTMLElement} parent @param {string} text @param {Span[]} spans They may overlap.
 */
export function appendSample(parent, text, spans) {
  const bytes = new TextEncoder().encode(text);
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  const cuts = [...new Set([0, bytes.length, ...spans.flatMap((s) => [s.start, s.end])])].sort((a, b) => a - b);
  const parts = cuts.slice(1).map((end, i) => {
    const part = reveal(decoder.decode(bytes.subarray(cuts[i], end), { stream: true }));
    const rules = spans.filter((s) => s.start < end && s.end > cuts[i]).map((s) => s.rule);
    return rules.length ? el("mark", { title: rules.join(", ") }, part) : part;
  });
  const sample = el("p", { className: "sample" }, ...parts);
  /** @param {Span} span */
  const scrollTo = ({ start }) => {
    const mark = parts[cuts.indexOf(start)];
    if (mark instanceof HTMLElement) sample.scrollTop = mark.offsetTop - sample.clientHeight / 3;
  };

  const ranked = spans.toSorted((a, b) => b.score - a.score);
  const rows = [...new Set(ranked.map((s) => s.rule))].map((rule) => {
    const own = ranked.filter((s) => s.rule === rule);
    let clicks = 0;
    const onclick = () => scrollTo(own[clicks++ % own.length]);
    return el("li", {},
      el("button", { type: "button", className: "link", title: t("showSpan"), onclick }, el("code", {}, rule), own.length > 1 ? ` ×${own.length}` : ""),
      " ", el("span", { className: "hint" }, own[0].summary));
  });
  parent.append(sample, el("ul", {}, ...rows));
  if (ranked.length) scrollTo(ranked[0]);
}
