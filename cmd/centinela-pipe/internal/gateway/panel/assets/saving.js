// Saving and restoring guard_config, and keeping up with the version in force.
import { isUnconfirmed, request } from "./api.js";
import { changes } from "./changes.js";
import { draftText, editing, isDirty, isTouched, markSaved, startFrom } from "./draft.js";
import { showEditor } from "./editor.js";
import { byId } from "./elements.js";
import { formError } from "./fields.js";
import { markInvalid } from "./form.js";
import { showHistory } from "./history.js";
import { redoOn } from "./merge.js";
import { say } from "./savebar.js";
import { t } from "./words.js";

/** @import {Config, Failure, Revision, Settings} from "./types.js" */
/** @typedef {{version: number, settings: Settings, onMade: (config: Config) => unknown, made?: boolean}} Attempt A version that was asked for. */

/** @type {Attempt[]} Those that got no clear answer. The history tells whether they were made. */
let doubtful = [];
/** @type {Config} The newest version known, which may be newer than the draft's. */
let newest = { version: 0 };
/** The version that the history and the rules were last read at. */
let listed = 0;
let busy = false;
let queue = Promise.resolve();

/** The version in force, as far as this page knows. */
export const newestVersion = () => newest.version;

/** @param {Config} config */
function note(config) {
  if (config.version > newest.version) newest = config;
  return config;
}

/** Reads the history and the rules, and settles the doubtful attempts. */
async function readLists() {
  /** @type {[{history: Revision[]}, import("./form.js").Rule[]]} */
  const [{ history }, rules] = await Promise.all([request("GET", "v1/guard_config/history"), request("GET", "admin/api/rules")]);
  if (!history.length) return;
  listed = note(history[0].config).version;
  showHistory(history, restore);
  showEditor(rules);
  const decided = doubtful.filter((attempt) => attempt.version <= listed);
  doubtful = doubtful.filter((attempt) => attempt.version > listed);
  for (const { config } of history.toReversed()) {
    const same = decided.filter(({ version, settings }) => version === config.version && !changes(settings, config).length);
    for (const attempt of same) attempt.made = true;
    await same.at(-1)?.onMade(config);
  }
  if (decided.length && !decided.some((attempt) => attempt.made)) say(t("notMade"), "error");
}

/**
 * Asks for a new version. A conflict may be with our own work: an earlier attempt
 * whose answer was lost, or this one, which a browser or proxy has sent twice.
 * @param {Attempt} attempt @param {() => Promise<Config>} send
 * @returns {Promise<boolean>} False after a conflict with another version.
 */
async function submit(attempt, send) {
  try {
    const config = note(await send());
    doubtful = [];
    await attempt.onMade(config);
  } catch (error) {
    const conflict = /** @type {Failure} */ (error).status === 409;
    if (conflict || isUnconfirmed(error)) doubtful.push(attempt);
    if (!conflict) throw error;
    await readLists();
    return attempt.made === true;
  }
  await readLists().catch(() => {}); // follow tries again
  return true;
}

/** Runs an action after those before it. @param {() => Promise<unknown>} action */
const act = (action) => (queue = queue.then(() => run(action)));

/** Runs an action, and shows how it failed. @param {() => Promise<unknown>} action */
async function run(action) {
  busy = true;
  byId("save").ariaDisabled = byId("rebase").ariaDisabled = "true";
  try {
    await action();
  } catch (thrown) {
    const error = /** @type {Failure} */ (thrown);
    if (error.status === 401) return;
    say(doubtful.length && isUnconfirmed(error) ? t("unconfirmedSave") : byId("json").hidden ? formError(error) : error.message, "error");
    markInvalid(error.field);
  } finally {
    busy = false;
    byId("save").ariaDisabled = byId("rebase").ariaDisabled = null;
  }
}

async function save() {
  const text = draftText(), { version } = editing.saved;
  const made = await submit({
    version: version + 1,
    settings: editing.unparsed ? {} : structuredClone(editing.draft),
    onMade(config) {
      markSaved(config, text);
      say(t("saved", config.version));
    },
  }, () => request("PUT", `admin/api/config/${version}`, text));
  if (made) return;
  if (editing.saved.version === version) say(t("conflict"), "conflict");
  else if (isDirty()) await save(); // the other version was an earlier attempt's
}

/** @param {Config} old @param {Config} inForce */
const restore = (old, inForce) => act(async () => {
  if (editing.unparsed) throw new Error(t("fixJSON"));
  const made = await submit({
    version: inForce.version + 1,
    settings: old,
    async onMade(config) {
      // If this fails the draft stays whole, and saving it offers to redo it.
      if (isDirty()) await redoOn(config).catch(() => {});
      else startFrom(config);
      say(t("restored", old.version, config.version));
    },
  }, () => request("POST", "v1/guard_config/rollback", { to: old.version, version: inForce.version }));
  if (!made) say(t("restoreConflict"), "error");
});

/**
 * Catches up with the version in force, leaving unsaved edits alone.
 * @param {number} version @param {boolean} redraw Set when the language has changed.
 */
export async function follow(version, redraw) {
  if (redraw) {
    listed = 0;
    say("");
  }
  if (busy) return;
  try {
    if (version !== listed || doubtful.some((attempt) => attempt.version <= listed)) {
      note(await request("GET", "v1/guard_config"));
      await readLists();
    }
  } finally {
    // The settings are shown even while the store, and so the history, is away.
    if (!busy && !isTouched() && newest.version > editing.saved.version) startFrom(newest);
  }
}

byId("save").addEventListener("click", () => busy || act(save));
byId("discard").addEventListener("click", () => startFrom(newest));
byId("rebase").addEventListener("click", () => busy || act(async () => {
  if (await redoOn(note(await request("GET", "v1/guard_config")))) say(t("redone", editing.saved.version));
}));
addEventListener("beforeunload", (event) => isDirty() && event.preventDefault());
