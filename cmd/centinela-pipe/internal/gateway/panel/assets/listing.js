// What the pages that list something have in common: reading, failing and acting.
import { isUnconfirmed } from "./api.js";
import { closed } from "./dialog.js";
import { announce, byId } from "./elements.js";
import { language, t } from "./words.js";

/** @import {Failure} from "./types.js" */

const pollMilliseconds = 5000;

/**
 * The page must have the elements NAME-error and NAME-outcome.
 * @template T
 * @param {string} name @param {() => Promise<T>} read @param {(answer: T) => void} show
 */
export function listing(name, read, show) {
  const failure = byId(`${name}-error`), outcome = byId(`${name}-outcome`);
  let turn = 0, due = 0, readFor = "", acting = false;

  /** After a failure, what was last read stays up. */
  async function refresh() {
    const mine = ++turn;
    [due, readFor] = [Infinity, language() + location.hash];
    let problem = "";
    try {
      const answer = await read();
      await closed(); // the dialog gives the focus back to its row, which must still be there
      if (mine === turn) show(answer);
    } catch (error) {
      problem = t("cannotList", /** @type {Failure} */ (error).message);
    }
    if (mine !== turn) return;
    due = Date.now() + pollMilliseconds;
    failure.hidden = !problem;
    announce(failure, problem);
  }

  addEventListener("signedout", () => ([readFor, turn] = ["", turn + 1]));
  addEventListener("hashchange", () => (readFor = location.hash.startsWith(`#${name}`) ? readFor : ""));

  return {
    poll() {
      const moved = readFor !== language() + location.hash;
      if (moved) announce(outcome, "");
      if (moved || Date.now() >= due) refresh();
    },

    /**
     * Runs one change at a time, says how it went, and reads the list again.
     * @param {() => Promise<string>} change Returns what to say.
     * @param {string} [unconfirmed] The word for a change that may or may not have been made.
     */
    async act(change, unconfirmed = "unconfirmedChange") {
      if (acting) return;
      acting = true;
      try {
        announce(outcome, await change());
        outcome.className = "outcome";
      } catch (thrown) {
        const error = /** @type {Failure} */ (thrown);
        announce(outcome, isUnconfirmed(error) || error.code === "store" ? t(unconfirmed) : error.message);
        outcome.className = "outcome error";
      }
      acting = false;
      await refresh();
    },
  };
}
