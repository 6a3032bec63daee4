// The bar that lists unsaved changes, and says how saving went.
import { difference } from "./difference.js";
import { editing, isDirty, isTouched, onDraft } from "./draft.js";
import { announce, byId } from "./elements.js";
import { t } from "./words.js";

const bar = byId("save-bar"), message = byId("save-message");
let hideLater = 0;

/** @param {string} text @param {"news"|"error"|"conflict"} [kind] */
export function say(text, kind = "news") {
  const dirty = isDirty(), listed = dirty && !editing.unparsed;
  const pending = editing.unparsed ? t("unsavedJSON") : dirty ? t("unsaved") : isTouched() ? t("changesNothing") : "";
  bar.hidden = !text && !pending;
  message.className = kind === "news" ? "" : "error";
  announce(message, kind === "news" ? `${text} ${pending}`.trim() : text);
  byId("save-changes").replaceChildren(listed ? difference(editing.saved, editing.draft) : "");
  byId("save-changes").hidden = !listed;
  byId("discard").hidden = !pending;
  byId("save").hidden = !dirty || kind === "conflict";
  byId("rebase").hidden = !dirty || kind !== "conflict";
  clearTimeout(hideLater);
  if (!pending) hideLater = setTimeout(() => (bar.hidden = true), kind === "news" ? 8000 : 60_000);
}

onDraft(() => say(""));
