// Asks before something that can't be taken back.

import { asRefusal } from "../lib/api.js";
import { h, newID } from "../lib/dom.js";
import { guarded } from "../lib/guard.js";
import { textAt } from "../lib/json.js";
import { withPlacesInWords } from "../lib/place.js";
import { sentence } from "../lib/words.js";
import { sendChange } from "./change.js";
import { button, notice } from "./widgets.js";

/** @import { Refusal } from "../lib/api.js" */
/** @import { Child } from "../lib/dom.js" */
/** @import { Change } from "./change.js" */

/**
 * @typedef {object} Confirmation
 * @property {string} yes the label of the button that goes ahead
 * @property {(refused: Refusal) => Promise<Child>} [advise] adds to the question
 */

/**
 * Asks a question in a modal dialog.
 * @param {{title: Child, body: Child, yes: Child, no?: string, kind?: string}} question
 * @returns {Promise<boolean>} false also for Escape, and when the page is left
 */
export function confirm({ title, body, yes, no = "Go back", kind = "primary" }) {
  const id = newID();
  const dialog = h("dialog", { "aria-labelledby": id });
  const buttons = h(
    "div.row.end",
    guarded(button(no, () => dialog.close())),
    guarded(button(yes, () => dialog.close("yes"), kind)),
  );
  dialog.append(h("div.stack", h("h2", { id }, title), body, buttons));
  const leave = () => dialog.close();
  document.body.append(dialog);
  dialog.showModal();
  addEventListener("popstate", leave);
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      removeEventListener("popstate", leave);
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    });
  });
}

/**
 * Sends a change, and asks first if the server says that it needs a confirmation.
 * A yes covers only the warning that was shown, so the server may have the person asked again.
 * @template {wf.Operation} Name
 * @param {Name} operation
 * @param {wf.Params<Name>} params
 * @param {Change<wf.Reply<Name>>} change
 * @param {Confirmation} confirmation
 * @returns {Promise<wf.Reply<Name> | undefined>} the reply, or undefined if the person has declined
 */
export async function sendOrConfirm(operation, params, change, { yes, advise }) {
  try {
    return await sendChange(operation, params, change);
  } catch (error) {
    const refused = asRefusal(error, "confirmation_required");
    if (!refused) throw error;
    const body = [
      h("p.text", riskInWords(refused.message)),
      refused.diagnostics.map(({ message }) => notice("warning", `${sentence(message)}.`)),
      await advise?.(refused),
    ];
    if (!(await confirm({ title: "This may not be safe", body, yes, kind: "danger" }))) return undefined;
    const warning = refused.nextActions.map((action) => textAt(action.params, "/warning")).find(Boolean);
    return sendOrConfirm(operation, { ...params, confirm: true, ...(warning && { warning }) }, change, { yes, advise });
  }
}

/**
 * Rewrites for a person why the server wants a confirmation.
 * @param {string} message
 * @returns {string}
 */
export const riskInWords = (message) =>
  sentence(withPlacesInWords(message))
    .replace(/; confirm it\.?$/, ".")
    .replaceAll("are not idempotent", "may not be safe to repeat");
