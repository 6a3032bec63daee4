// The panel's pages. The address names the one that is shown, and its filters.
import { alarms } from "./alarms.js";
import { hasSession } from "./api.js";
import { clients } from "./clients.js";
import { byId } from "./elements.js";
import { incidents } from "./incidents.js";
import { t } from "./words.js";

const listings = new Map(Object.entries({ incidents, alarms, clients }));

/** Shows the page that the address names, and keeps its list up to date. */
export function refreshPage() {
  const [name] = location.hash.slice(1).split("?");
  const listing = listings.get(name), shown = listing ? name : "overview";
  for (const link of byId("pages").querySelectorAll("a")) {
    const page = link.hash.slice(1);
    link.ariaCurrent = page === shown ? "page" : null;
    byId(`page-${page}`).hidden = page !== shown;
  }
  document.title = listing ? `${t(`page_${shown}`)} · Centinela` : "Centinela";
  if (hasSession()) listing?.poll();
}

addEventListener("hashchange", refreshPage);
