// The page of false alarms that users have marked.
import { request } from "./api.js";
import { ask } from "./dialog.js";
import { el } from "./dom.js";
import { byId, showRows } from "./elements.js";
import { coded } from "./incident.js";
import { listing } from "./listing.js";
import { filterLink, joined, who } from "./reporter.js";
import { named, quoted } from "./untrusted.js";
import { format, t } from "./words.js";

/** @typedef {import("./types.js").Reporter & {time: string}} Mark */
/** @typedef {{id: string, kind: string, rules?: string[], origin?: string, text?: string, last: string, marks: Mark[], accepted?: string}} Alarm */

/** What would be silenced. @param {Alarm} alarm */
const subject = ({ kind, rules = [], origin, text }) => [
  el("p", {}, ...joined(" · ", [el("b", {}, coded("reason", kind)), origin ? named(origin) : ""])),
  el("p", { className: "hint" }, ...joined(" · ", rules.map((rule) => el("code", {}, named(rule))))),
  text ? quoted(text) : el("p", { className: "hint" }, t("noAlarmText")),
];

/** @param {Alarm} alarm @param {"PUT"|"DELETE"} method @param {object|undefined} body @param {string} done The word to say. */
const change = (alarm, method, body, done) => alarms.act(async () => {
  await request(method, `v1/false_alarms/${encodeURIComponent(alarm.id)}`, body);
  return t(done);
});

/** @type {Record<string, (alarm: Alarm) => Promise<unknown>>} */
const actions = {
  accept: async (alarm) => (await ask(t("acceptTitle"), t("accept"), ...subject(alarm), el("p", {}, t("acceptHint")))) &&
    change(alarm, "PUT", { accepted: true }, "acceptedNow"),
  withdraw: (alarm) => change(alarm, "PUT", { accepted: false }, "withdrawnNow"),
  dismiss: async (alarm) => (await ask(t("dismissTitle"), t("dismiss"), ...subject(alarm), el("p", {}, t("dismissHint")))) &&
    change(alarm, "DELETE", undefined, "dismissedNow"),
};

/** @param {Mark} mark */
const markRow = (mark) => el("li", {}, who(mark), el("p", { className: "hint" }, ...joined(" · ", [filterLink("project", mark.project), format.time(mark.time)])));

/** @param {Alarm} alarm */
function alarmRow(alarm) {
  const about = el("div", { id: `alarm-${alarm.id}` }, ...subject(alarm));
  const buttons = (alarm.accepted ? ["withdraw"] : ["accept", "dismiss"]).map((action) => {
    const button = el("button", { type: "button", value: action, onclick: () => actions[action](alarm) }, t(action) + (alarm.accepted ? "" : "…"));
    button.setAttribute("aria-describedby", about.id);
    return button;
  });
  const marks = alarm.marks.map(markRow), earlier = marks.splice(2);
  return el("li", { className: "entry" },
    el("div", {}, el("span", { className: alarm.accepted ? "pill" : "pill warn" }, t(alarm.accepted ? "accepted" : "pending")),
      el("p", { className: "hint" }, format.time(alarm.accepted ?? alarm.last))),
    el("div", {}, about, el("div", { className: "row" }, ...buttons)),
    el("div", {}, el("p", { className: "hint" }, t("markedBy")), el("ul", {}, ...marks),
      earlier.length ? el("details", {}, el("summary", {}, t("earlierMarks", earlier.length)), el("ul", {}, ...earlier)) : ""));
}

export const alarms = listing("alarms", () => request("GET", "v1/false_alarms"), (/** @type {{false_alarms: Alarm[]}} */ answer) => {
  showRows(byId("alarm-list"), answer.false_alarms, alarmRow);
  byId("alarms-empty").hidden = answer.false_alarms.length > 0;
});
