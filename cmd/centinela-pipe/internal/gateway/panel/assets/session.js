// Signing in and out, and the screen that goes with each.
import { hasSession, sessionKey, signIn, signOut } from "./api.js";
import { ask } from "./dialog.js";
import { discard, isDirty } from "./draft.js";
import { byId } from "./elements.js";
import { t } from "./words.js";

/** The word to show on the sign-in screen, kept across a reload. */
const noticeKey = `${sessionKey}:notice`;
const token = byId("token", HTMLInputElement);

/** @param {string} word */
function notify(word) {
  byId("sign-in-error").dataset.t = word;
  byId("sign-in-error").textContent = t(word);
}

function showScreen() {
  const inside = hasSession();
  byId("sign-in").hidden = inside;
  byId("sign-out").hidden = byId("pages").hidden = !inside;
  if (inside) return;
  byId("panel").hidden = byId("state").hidden = true;
  token.focus();
}

/** Loads the page afresh, so that nothing which it showed or was given remains. */
function wipe() {
  discard();
  location.replace(location.pathname);
}

/** Shows the right screen, now and from now on. @param {() => void} entered Called after a sign-in. */
export function watchSession(entered) {
  byId("sign-in").addEventListener("submit", async (event) => {
    event.preventDefault();
    try {
      await signIn(token.value);
      token.value = "";
      notify("");
      showScreen();
      entered();
    } catch (error) {
      const { status, message } = /** @type {import("./types.js").Failure} */ (error);
      notify(status === 401 ? "wrongToken" : "");
      if (status !== 401) byId("sign-in-error").textContent = message;
    }
  });
  notify(sessionStorage.getItem(noticeKey) ?? "");
  sessionStorage.removeItem(noticeKey);
  showScreen();
}

byId("sign-out").addEventListener("click", async () => {
  if (isDirty() && !(await ask(t("signOutTitle"), t("signOut"), t("signOutLoses")))) return;
  byId("panel").hidden = true;
  await signOut().catch((error) => sessionStorage.setItem(noticeKey, error.code === "store" ? "signOutPending" : "signOutFailed"));
  wipe();
});

// A sign-in that expires takes no unsaved change with it.
addEventListener("signedout", () => {
  notify(isDirty() ? "expiredWithDraft" : "expired");
  showScreen();
});

// What another tab has done.
addEventListener("storage", ({ key, newValue }) => {
  if (key !== sessionKey) return;
  if (newValue === null) wipe();
  else if (newValue === "") dispatchEvent(new Event("signedout"));
  else showScreen();
});
