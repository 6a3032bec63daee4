// The one dialog, which asks before a step that is hard to take back.
import { byId } from "./elements.js";

const dialog = byId("dialog", HTMLDialogElement);

/** @type {(yes: boolean) => void} Answers the latest question, the first time that it is called. */
let answer = () => {};
const settle = () => answer(dialog.returnValue === "yes");
// The event comes late: by then the dialog may be open again, with another question.
dialog.addEventListener("close", () => dialog.open || settle());

/**
 * @param {string} title @param {string} yes The label of the button that agrees.
 * @param {...(Node|string)} content
 * @returns {Promise<boolean>}
 */
export function ask(title, yes, ...content) {
  if (dialog.open) return Promise.resolve(false);
  settle();
  byId("dialog-title").textContent = title;
  byId("dialog-yes").textContent = yes;
  byId("dialog-content").replaceChildren(...content);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (answer = resolve));
}

/** Settles once the dialog is not open. @returns {Promise<void>} */
export async function closed() {
  while (dialog.open) await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
}

// The content security policy lets no form be submitted, so these are plain buttons.
byId("dialog-yes").addEventListener("click", () => byId("dialog-form", HTMLFormElement).reportValidity() && dialog.close("yes"));
byId("dialog-no").addEventListener("click", () => dialog.close());
byId("dialog-form").addEventListener("submit", (event) => event.preventDefault());
addEventListener("signedout", () => dialog.close());
