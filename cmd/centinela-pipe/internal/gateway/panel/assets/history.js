// The list of guard_config's versions.
import { ask } from "./dialog.js";
import { difference } from "./difference.js";
import { el } from "./dom.js";
import { isDirty } from "./draft.js";
import { byId, showRows } from "./elements.js";
import { format, t } from "./words.js";

/** @import {Config, Revision} from "./types.js" */

const shownLines = 6;

/** @type {Revision[]} Newest first. */
let revisions = [];

/** @param {Revision[]} history @param {(config: Config, inForce: Config) => void} restore */
export function showHistory(history, restore) {
  revisions = history;
  /** @param {Config} config */
  const offer = async (config) => {
    const inForce = revisions[0].config;
    const hint = t("restoreHint", inForce.version) + (isDirty() ? ` ${t("restoreKeepsDraft")}` : "");
    if (await ask(t("restoreTitle", config.version), t("restore"), el("p", { className: "hint" }, hint), difference(inForce, config))) restore(config, inForce);
  };
  const items = history.map(({ config, time }, i) => ({ version: config.version, time, inForce: i === 0 }));
  showRows(byId("history"), items, (item) => {
    const i = items.indexOf(item), { config, time, source, restores } = history[i];
    const action = item.inForce
      ? el("span", { className: "pill" }, t("inForce"))
      : el("button", { type: "button", className: "quiet", ariaLabel: t("restoreLabel", config.version), onclick: () => offer(config) }, `${t("restore")}…`);
    return el("li", { dataset: { version: config.version } },
      el("div", {}, el("b", {}, `v${config.version} `), el("span", { className: "hint" }, `${format.time(time)} · ${t(`source_${source}`, restores ?? "")}`)),
      action,
      history[i + 1] ? difference(history[i + 1].config, config, shownLines) : "");
  });
}
