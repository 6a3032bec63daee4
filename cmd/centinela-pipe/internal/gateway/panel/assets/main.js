// Signing in, the language, and the loop that keeps the page live.
import { hasSession, request, signIn, signOut } from "./api.js";
import { showStatus } from "./charts.js";
import { $ } from "./dom.js";
import { follow } from "./editor.js";
import { showTried } from "./try.js";
import { language, switchLanguage, t, translatePage } from "./words.js";

/** The language that the editor was last drawn in. */
let drawn = "";
let refreshing = false;

function showScreen() {
  const inside = hasSession();
  $("sign-in").hidden = inside;
  $("sign-out").hidden = !inside;
  if (inside) return;
  $("panel").hidden = $("state").hidden = true;
  $("token").focus();
}

/** @param {string} state @param {string} problem */
function showState(state, problem) {
  Object.assign($("state"), { hidden: false, textContent: t(state), className: problem ? "pill bad" : "pill" });
  $("problem").hidden = !problem;
  if ($("problem").textContent !== problem) $("problem").textContent = problem;
}

async function refresh() {
  if (refreshing || !hasSession()) return;
  refreshing = true;
  try {
    const status = await request("GET", "admin/api/status");
    showStatus(status);
    showState(status.problem ? "degraded" : "live", status.problem ? t("storeProblem", status.problem) : "");
    const redraw = drawn !== language();
    drawn = language();
    await follow(status.version, redraw).catch((error) => {
      if (!status.problem) throw error;
    });
  } catch (error) {
    if (error.status !== 401) showState("offline", error.message);
  } finally {
    refreshing = false;
    $("panel").hidden = !hasSession();
  }
}

$("sign-in").addEventListener("submit", async (event) => {
  event.preventDefault();
  try {
    await signIn($("token").value);
    $("token").value = $("sign-in-error").textContent = "";
    showScreen();
    await refresh();
  } catch (error) {
    $("sign-in-error").textContent = error.status === 401 ? t("wrongToken") : error.message;
  }
});
$("sign-out").addEventListener("click", signOut);
$("language").addEventListener("click", () => {
  switchLanguage();
  showTried();
  refresh();
});
addEventListener("signedout", showScreen);
addEventListener("storage", showScreen); // another tab has signed in or out

translatePage();
showScreen();
showTried();
refresh();
setInterval(() => document.hidden || refresh(), 1000);
