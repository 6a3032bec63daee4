// The draft of guard_config, and the version that it started from.
import { changes } from "./changes.js";

/** @import {Config, Settings} from "./types.js" */

export const editing = {
  /** @type {Config} Version 0 until the gateway has answered. */
  saved: { version: 0 },
  /** @type {Settings} */
  draft: {},
  /** @type {string|null} The JSON view's text, if the last edit was made there. */
  typed: null,
  /** Set while that text is not a JSON object. */
  unparsed: false,
};

/** @type {(() => void)[]} */
const listeners = [];

/** @param {() => void} listener Called after each change of the above. */
export const onDraft = (listener) => listeners.push(listener);
const changed = () => listeners.forEach((listener) => listener());

/** @param {unknown} value @returns {value is Settings} */
const isObject = (value) => value !== null && typeof value === "object" && !Array.isArray(value);

/**
 * Returns the settings that the gateway would make of given: a member that is
 * left out keeps its value in base, and a list or map replaces base's.
 * @param {Settings} base @param {Settings} given @param {string} [path]
 * @returns {Settings}
 */
export function complete(base, given, path = "") {
  const members = Object.entries(structuredClone({ ...base, ...given })).filter(([key]) => path || key !== "version");
  return Object.fromEntries(members.map(([key, value]) => {
    const old = base[key], isMap = ["tools", "rules.weights"].includes(path + key);
    return [key, isObject(old) && isObject(value) && !isMap ? complete(old, value, `${path}${key}.`) : value];
  }));
}

/** @param {Settings} settings */
const indented = (settings) => JSON.stringify(complete(settings, {}), null, 2);

/** The draft as JSON. What was typed stays as it is, so that errors name its lines. */
export const draftText = () => editing.typed ?? indented(editing.draft);

export const isDirty = () => editing.unparsed || changes(editing.saved, editing.draft).length > 0;

/** Reports whether there is typing to lose, even if it changes no setting yet. */
export const isTouched = () => isDirty() || (editing.typed !== null && editing.typed !== indented(editing.saved));

/** Starts again from config. @param {Config} config @param {Settings} [draft] */
export function startFrom(config, draft = {}) {
  Object.assign(editing, { saved: config, draft: complete(config, draft), typed: null, unparsed: false });
  changed();
}

export const discard = () => editing.saved.version && startFrom(editing.saved);

/** Notes that the draft has been edited in place. */
export function edited() {
  editing.typed = null;
  changed();
}

/** Takes the JSON view's text as the draft. @param {string} text */
export function typeJSON(text) {
  let parsed;
  try {
    parsed = JSON.parse(text.replace(/^\uFEFF/, ""));
  } catch {
    // The draft stays as it last made sense.
  }
  Object.assign(editing, { typed: text, unparsed: !isObject(parsed) });
  if (isObject(parsed)) editing.draft = complete(editing.saved, parsed);
  changed();
}

/** Notes that sent has become config, and keeps what was typed since. @param {Config} config @param {string} sent */
export function markSaved(config, sent) {
  if (draftText() === sent) return startFrom(config);
  editing.saved = config;
  if (editing.typed === null) changed();
  else typeJSON(editing.typed);
}
