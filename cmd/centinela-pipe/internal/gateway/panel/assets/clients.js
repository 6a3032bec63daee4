// The page of client tokens.
import { request } from "./api.js";
import { ask } from "./dialog.js";
import { el } from "./dom.js";
import { announce, byId, showRows } from "./elements.js";
import { listing } from "./listing.js";
import { filterLink } from "./reporter.js";
import { format, t } from "./words.js";

/** @typedef {{name: string, created: string, last_seen?: string, revoked?: string}} Client */

const name = byId("client-name", HTMLInputElement), secret = byId("secret-token", HTMLInputElement);

/** Shows a new token, or takes it off the page. @param {{name: string, token: string}|null} issued */
function showSecret(issued) {
  secret.value = issued?.token ?? "";
  byId("secret-name").textContent = issued?.name ?? "";
  byId("secret").hidden = !issued;
  // A second token would take the place of one that may not have been copied.
  byId("client-form").hidden = Boolean(issued);
}

/** @param {Client} client */
async function revoke(client) {
  if (!(await ask(t("revokeTitle", client.name), t("revoke"), t("revokeHint")))) return;
  await clients.act(async () => {
    await request("DELETE", `v1/clients/${encodeURIComponent(client.name)}`);
    return t("revokedNow", client.name);
  });
}

/** @param {Client} client */
function clientRow(client) {
  const { created, last_seen: seen, revoked } = client;
  return el("li", {},
    el("div", {},
      el("b", {}, filterLink("client", client.name)),
      el("p", { className: "hint" }, `${t("createdAt", format.time(created))} · ${seen ? t("seenAt", format.time(seen)) : t("neverSeen")}`)),
    revoked
      ? el("span", { className: "pill bad" }, t("revokedAt", format.time(revoked)))
      : el("button", { type: "button", ariaLabel: `${t("revoke")} ${client.name}`, onclick: () => revoke(client) }, `${t("revoke")}…`));
}

export const clients = listing("clients", () => request("GET", "v1/clients"), (/** @type {{clients: Client[]}} */ answer) => {
  showRows(byId("client-list"), answer.clients, clientRow);
  byId("clients-empty").hidden = answer.clients.length > 0;
});

byId("client-form").addEventListener("submit", (event) => {
  event.preventDefault();
  clients.act(async () => {
    const issued = await request("POST", "v1/clients", { name: name.value.trim() }).catch((error) => {
      name.ariaInvalid = String(error.status === 400 || error.status === 409);
      throw Object.assign(error, { message: error.message.replace(/^name: /, `${t("clientName")}: `) });
    });
    [name.value, name.ariaInvalid] = ["", null];
    showSecret(issued);
    secret.focus();
    secret.select();
    return "";
  }, "unconfirmedToken");
});

byId("secret-copy").addEventListener("click", async () => {
  secret.select();
  // Browsers offer the clipboard only over TLS and on loopback.
  const copied = await navigator.clipboard?.writeText(secret.value).then(() => true, () => false);
  byId("clients-outcome").className = "outcome";
  announce(byId("clients-outcome"), t(copied ? "copied" : "copyByHand"));
});

byId("secret-done").addEventListener("click", () => {
  showSecret(null);
  announce(byId("clients-outcome"), "");
  name.focus();
});
addEventListener("signedout", () => showSecret(null));
