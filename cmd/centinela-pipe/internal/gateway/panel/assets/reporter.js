// Who sent a report, with each name leading to that name's incidents.
import { el } from "./dom.js";
import { named } from "./untrusted.js";
import { t } from "./words.js";

/** The filters in the address, if it is that of the incidents. */
export const filters = () => new URLSearchParams(/^#incidents\?(.*)/.exec(location.hash)?.[1]);

/** @param {Record<string, string>} changes An empty value removes its filter. */
export function incidentsAddress(changes) {
  const query = filters();
  for (const [name, value] of Object.entries(changes)) {
    if (value) query.set(name, value);
    else query.delete(name);
  }
  return query.size ? `#incidents?${query}` : "#incidents";
}

/** A value that narrows the incidents to those that share it. @param {string} filter @param {string} [value] */
export function filterLink(filter, value) {
  if (!value) return "";
  const link = el("a", { title: t("filterBy", t(`filter_${filter}`)), dataset: { filter } }, named(value));
  // A row outlasts the filters that were in force when it was made.
  const aim = () => link.setAttribute("href", incidentsAddress({ [filter]: value }));
  for (const event of ["focus", "pointerover", "click"]) link.addEventListener(event, aim);
  aim();
  return link;
}

/** Puts a separator between the parts that are not empty. @param {string} separator @param {(Node|string)[]} parts */
export const joined = (separator, parts) => parts.filter(Boolean).flatMap((part, i) => (i ? [separator, part] : [part]));

/** @param {import("./types.js").Reporter} reporter */
export function who({ client, user, machine }) {
  const claimed = joined(" @ ", [filterLink("user", user), filterLink("machine", machine)]);
  return el("span", { className: "who" },
    el("span", {}, ...(claimed.length ? claimed : [t("unnamed")])), " ",
    el("span", { className: "hint" }, ...(client ? [`${t("withToken")} `, filterLink("client", client)] : [t("sharedToken")])));
}
