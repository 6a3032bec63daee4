// One line of the incidents: what happened, to whom and where.
import { el } from "./dom.js";
import { filterLink, joined, who } from "./reporter.js";
import { named, quoted } from "./untrusted.js";
import { format, t } from "./words.js";

/**
 * @typedef {import("./types.js").Reporter & {
 *   id: string, type: string, time: string, received: string,
 *   agent?: string, session?: string, tool?: string, origin?: string,
 *   verdict?: string, score?: number, rules?: string[], source?: string, acknowledged?: boolean, excerpt?: string,
 *   approval?: string, reasons?: {kind: string, rule?: string, rules?: string[]}[], observed?: boolean, question?: string,
 *   answer?: string, by?: string, taints?: number, refused?: boolean,
 * }} Incident
 */

/** The word for a code that a client sent, or the code itself. @param {string} prefix @param {string} code */
export function coded(prefix, code) {
  const word = t(`${prefix}_${code}`);
  return word.startsWith(`${prefix}_`) ? named(code) : word;
}

/** @param {Incident} incident */
function badge({ type, verdict, answer, refused }) {
  const grave = verdict === "taint" || type === "guard_off";
  const word = type === "detection" && verdict ? coded("verdict", verdict)
    : type === "answer" && answer ? coded("answer", answer)
    : type === "guard_off" && refused ? t("guardKeptOn")
    : coded("type", type);
  return el("span", { className: grave ? "pill bad" : type === "detection" || answer === "approved" ? "pill warn" : "pill" }, word);
}

/** @param {Incident} incident */
function grounds({ rules = [], reasons = [], acknowledged, observed, by }) {
  return joined(" · ", [
    ...[...new Set(reasons.map((reason) => reason.rule ?? reason.kind))].map((kind) => coded("reason", kind)),
    ...rules.map((rule) => el("code", {}, filterLink("rule", rule))),
    by ? el("code", {}, named(by)) : "",
    acknowledged ? t("acknowledged") : "",
    observed ? t("observed") : "",
  ]);
}

/** @param {Incident} incident */
function particulars({ excerpt, question, session, approval, source, time, received }) {
  const text = question ?? excerpt;
  const facts = Object.entries({
    filter_session: filterLink("session", session), filter_approval: filterLink("approval", approval),
    foundBy: source ? coded("finder", source) : "", clientTime: format.instant(time), received: format.instant(received),
  });
  return el("details", {},
    el("summary", {}, t(text ? "detailsAndText" : "details")),
    text ? quoted(text) : "",
    el("dl", { className: "facts" }, ...facts.flatMap(([word, value]) => (value ? [el("dt", {}, t(word)), el("dd", {}, value)] : []))));
}

/** @param {Incident} incident */
export function incidentRow(incident) {
  const { time, score, tool, origin, project, agent } = incident;
  const what = joined(" · ", [score === undefined ? "" : format.brief(score), filterLink("tool", tool), origin ? named(origin) : ""]);
  return el("li", { className: "entry" },
    el("time", { dateTime: time, className: "hint" }, format.time(time)),
    el("div", {}, el("p", {}, badge(incident), " ", ...what), el("p", { className: "hint" }, ...grounds(incident)), particulars(incident)),
    el("div", {}, who(incident), el("p", { className: "hint" }, ...joined(" · ", [filterLink("project", project), filterLink("agent", agent)]))));
}
