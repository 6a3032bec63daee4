// The page of incidents: its filters, and its pages of older lines.
import { request } from "./api.js";
import { el } from "./dom.js";
import { announce, byId, showRows } from "./elements.js";
import { incidentRow } from "./incident.js";
import { listing } from "./listing.js";
import { filters, incidentsAddress } from "./reporter.js";
import { named } from "./untrusted.js";
import { format, t } from "./words.js";

/** @typedef {{incidents: import("./incident.js").Incident[], next?: string, retention: {days: number, max: number}}} Page */

const search = byId("incident-search", HTMLInputElement);
const menus = { type: byId("incident-type", HTMLSelectElement), since: byId("incident-since", HTMLSelectElement) };
const exact = ["client", "user", "machine", "project", "agent", "session", "tool", "verdict", "answer", "rule", "approval", "until"];

/** @type {Page|null} All that is shown. */
let shown = null;
/** The filters that it was read with. */
let shownFor = "";
/** Set once older lines have been asked for, which a refresh must then keep. */
let extended = false;

/** @param {Record<string, string>} [more] @returns {Promise<Page>} */
const read = (more) => request("GET", `v1/incidents?${new URLSearchParams({ ...Object.fromEntries(filters()), ...more })}`);

function showFilters() {
  const query = filters();
  search.value = query.get("q") ?? "";
  for (const [name, menu] of Object.entries(menus)) menu.value = query.get(name) ?? "";
}

/** @param {Page} page */
function show(page) {
  shown = page;
  const count = page.incidents.length, filtered = filters().size > 0;
  showRows(byId("incident-list"), page.incidents, incidentRow);
  byId("incident-older").hidden = !page.next;
  byId("incidents-empty").hidden = count > 0 || filtered;
  byId("incident-retention").textContent = t("retention", format.count(page.retention.days), format.count(page.retention.max));
  announce(byId("incident-count"), count ? t(page.next ? "newestIncidents" : "allIncidents", format.count(count)) : filtered ? t("noMatches") : "");
}

async function readNewest() {
  const query = filters(), wanted = String(query);
  showRows(byId("incident-filters"), [...query].filter(([name]) => exact.includes(name)), ([name, value]) =>
    el("li", {}, el("button", { type: "button", className: "chip", title: t("removeFilter"), onclick: () => (location.hash = incidentsAddress({ [name]: "" })) },
      `${t(`filter_${name}`)}: `, named(value), el("span", { ariaHidden: "true" }, " ×"))));
  byId("incident-clear").hidden = !wanted;
  if (wanted !== shownFor) {
    // Lines of other filters must not pass for the answer, should reading fail.
    [shown, shownFor, extended] = [null, wanted, false];
    byId("incident-list").replaceChildren();
    byId("incident-older").hidden = byId("incidents-empty").hidden = true;
    announce(byId("incident-count"), t("loading"));
  }
  return read();
}

export const incidents = listing("incidents", readNewest, (page) => {
  const last = page.incidents.at(-1);
  const overlap = extended && shown ? shown.incidents.findIndex((old) => old.id === last?.id && old.received === last.received) : -1;
  show(shown && overlap >= 0 ? { ...shown, incidents: [...page.incidents, ...shown.incidents.slice(overlap + 1)] } : page);
});

byId("incident-older").addEventListener("click", () => incidents.act(async () => {
  const before = shown?.next;
  extended = true;
  const page = await read({ before: before ?? "" });
  if (shown && shown.next === before) show({ ...page, incidents: [...shown.incidents, ...page.incidents] });
  return "";
}, "unreachable"));

/** @param {Event} event */
function filter(event) {
  event.preventDefault();
  location.hash = incidentsAddress({ q: search.value.trim(), type: menus.type.value, since: menus.since.value });
}

byId("incident-form").addEventListener("submit", filter);
for (const menu of Object.values(menus)) menu.addEventListener("change", filter);
addEventListener("hashchange", showFilters);
showFilters();
