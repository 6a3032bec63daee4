// The language, and the loop that keeps the page live.
// @ts-nocheck
import { hasSession, request } from "./api.js";
import { showStatus } from "./charts.js";
import "./connect.js";
import { $ } from "./dom.js";
import { refreshPage } from "./pages.js";
import { follow } from "./saving.js";
import { watchSession } from "./session.js";
import { showTried } from "./try.js";
import { language, switchLanguage, t, translatePage } from "./words.js";

/** The language that the editor was last drawn in. */
let drawn = "";
let refreshing = false;

/** @param {string} state @param {string} problem */
function showState(state, problem) {
  Object.assign($("state"), { hidden: false, textContent: t(state), className: problem ? "pill bad" : "pill" });
  $("problem").hidden = !problem;
  if ($("problem").textContent !== problem) $("problem").textContent = problem;
}

async function refresh() {
  if (refreshing || !hasSession()) return;
  refreshing = true;
  refreshPage();
  try {
    const status = await request("GET", "admin/api/status");
    showStatus(status);
    showState(status.problem ? "degraded" : "live", status.problem ? t("storeProblem", status.problem) : "");
    const redraw = drawn !== language();
    drawn = language();
    await follow(status.version, redraw).catch((error) => {
      if (!status.problem) throw error;
    });
    showTried();
  } catch (error) {
    if (error.status !== 401) showState("offline", error.message);
  } finally {
    refreshing = false;
    $("panel").hidden = !hasSession();
  }
}

$("language").addEventListener("click", () => {
  switchLanguage();
  showTried();
  refresh();
});

translatePage();
watchSession(refresh);
showTried();
refresh();
setInterval(() => document.hidden || refresh(), 1000);
