// The editor of guard_config: the draft, saving it, and the history.
import { request } from "./api.js";
import { changes, describe, set } from "./changes.js";
import { showThresholds } from "./charts.js";
import { $, el, tabs } from "./dom.js";
import { markInvalid, showForm } from "./form.js";
import { format, t } from "./words.js";

/** @type {any} The version that the draft started from. */
let saved = null;
/** @type {any} */
let draft = null;
/** Set while the JSON view holds text that is not a JSON object. */
let unparsed = false;
let rules = [];
/** The version that the history and the rules were last read at. */
let listed = 0;
/** @type {any} The newest version known, which may be newer than saved. */
let newest = null;
let busy = false;
let hideLater = 0;

const isDirty = () => saved !== null && (unparsed || changes(saved, draft).length > 0);
// The JSON view goes as it was typed, so that errors name its lines.
const draftText = () => ($("json").hidden ? JSON.stringify(draft) : $("json").value);

/** Returns the unsaved draft as JSON, or "" if there is none. */
export const unsavedDraft = () => (isDirty() ? draftText() : "");

/** @param {string} message @param {{error?: boolean, conflict?: boolean}} [kind] */
function say(message, { error = false, conflict = false } = {}) {
  clearTimeout(hideLater);
  const dirty = isDirty();
  Object.assign($("save-message"), { textContent: message, className: error ? "error" : "" });
  $("save-bar").hidden = !message;
  $("discard").hidden = !dirty;
  $("save").hidden = !dirty || conflict;
  $("rebase").hidden = !dirty || !conflict;
  if (!dirty) hideLater = setTimeout(() => ($("save-bar").hidden = true), error ? 10_000 : 4000);
}

function edited() {
  const threshold = typeof draft.threshold === "number" && draft.threshold >= 0 && draft.threshold <= 1 ? draft.threshold : saved.threshold;
  $("slider").value = threshold;
  showThresholds(saved.threshold, threshold);
  markInvalid();
  const list = changes(saved, draft);
  say(unparsed ? t("unsaved", "JSON") : list.length ? t("unsaved", list.slice(0, 3).map(describe).join("; ") + (list.length > 3 ? "; …" : "")) : "");
}

function showDraft() {
  unparsed = false;
  $("json").value = JSON.stringify(draft, null, 2);
  $("version").textContent = t("version", saved.version);
  showForm(draft, rules, edited);
  edited();
}

/** Starts again from config, with some changes made to it. */
function startFrom(config, pending = []) {
  [saved, draft] = [config, structuredClone(config)];
  for (const { path, after } of pending) set(draft, path, after);
  showDraft();
}

/** Runs one action at a time, and shows how it failed. @param {() => Promise<void>} action */
async function act(action) {
  if (busy) return;
  busy = $("save").disabled = true;
  try {
    await action();
  } catch (error) {
    const conflict = error.status === 409;
    // The form is sent as one line, whose number would only confuse.
    const message = $("json").hidden ? error.message.replace(/^(line|línea) 1: /, "") : error.message;
    say(conflict ? t("conflict") : message, { error: true, conflict });
    markInvalid(error.field);
  } finally {
    busy = $("save").disabled = false;
  }
}

/** Reads the history and the rules, and returns whether the rules have changed. */
async function readLists(redraw = false) {
  const [{ history }, latestRules] = await Promise.all([request("GET", "v1/guard_config/history"), request("GET", "admin/api/rules")]);
  const version = history[0]?.config.version ?? 0;
  // Drawing it again for nothing could swallow a click.
  if (version <= listed && !redraw) return false;
  const changed = JSON.stringify(rules) !== JSON.stringify(latestRules);
  [rules, listed] = [latestRules, version];
  showHistory(history);
  return changed;
}

/** Makes a new version and lists it at once, so that Restore starts from it. */
async function change(method, path, body) {
  newest = await request(method, path, body);
  await readLists().catch(() => {}); // follow tries again
  return newest;
}

const rollBack = (to, version) => act(async () => {
  const config = await change("POST", "v1/guard_config/rollback", { to, version });
  startFrom(config, changes(saved, draft));
  say(t("restored", to, config.version));
});

function showHistory(history) {
  $("history").replaceChildren(...history.map(({ config, time, source, restores }, i) => {
    const list = history[i + 1] ? changes(history[i + 1].config, config) : [];
    const restore = el("button", { type: "button", className: "quiet", ariaLabel: `${t("restore")} ${t("version", config.version)}` }, t("restore"));
    restore.onclick = () => rollBack(config.version, history[0].config.version);
    return el("li", { dataset: { version: config.version } },
      el("div", {},
        el("b", {}, `v${config.version} `),
        el("span", { className: "hint" }, `${format.time(time)} · ${t(`source_${source}`, restores)}`),
        ...list.slice(0, 4).map((change) => el("code", {}, describe(change))),
        list.length > 4 ? el("small", {}, t("more", list.length - 4)) : ""),
      i === 0 ? el("span", { className: "pill" }, t("inForce")) : restore);
  }));
}

/**
 * Catches up with the version in force, leaving unsaved edits alone.
 * @param {number} version @param {boolean} redraw Set when the language has changed.
 */
export async function follow(version, redraw) {
  if (busy || (version === listed && !redraw)) return;
  const config = await request("GET", "v1/guard_config");
  if (config.version > (newest?.version ?? 0)) newest = config;
  let rulesChanged = false;
  try {
    rulesChanged = await readLists(redraw);
  } finally {
    // The settings are shown even while the store, and so the history, is away.
    if (!isDirty() && newest.version > (saved?.version ?? 0)) startFrom(newest);
    else if (redraw && !unparsed) showDraft();
    else if (rulesChanged) showForm(draft, rules, edited);
  }
}

$("slider").addEventListener("input", () => {
  if (unparsed) return;
  draft.threshold = $("slider").valueAsNumber;
  showDraft();
});

$("json").addEventListener("input", () => {
  try {
    const parsed = JSON.parse($("json").value);
    unparsed = Object.getPrototypeOf(parsed) !== Object.prototype;
    // As in the gateway, what is left out keeps its value.
    if (!unparsed) draft = { ...structuredClone(saved), ...parsed };
  } catch {
    unparsed = true;
  }
  edited();
});

tabs($("views"), (view) => {
  if (unparsed) {
    say(t("fixJSON"), { error: true });
    return false;
  }
  $("json").hidden = view !== "json";
  $("form").hidden = view !== "form";
  showDraft();
});

$("save").addEventListener("click", () => act(async () => {
  startFrom(await change("PUT", "v1/guard_config", draftText()));
  say(t("saved", saved.version));
}));
$("discard").addEventListener("click", () => startFrom(newest.version > saved.version ? newest : saved));
$("rebase").addEventListener("click", () => act(async () => startFrom(await request("GET", "v1/guard_config"), changes(saved, draft))));
addEventListener("beforeunload", (event) => isDirty() && event.preventDefault());
