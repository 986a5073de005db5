// Asks before something that can't be taken back.

import { asRefusal } from "../lib/api.js";
import { h, newID } from "../lib/dom.js";
import { guarded } from "../lib/guard.js";
import { sentence } from "../lib/words.js";
import { sendChange } from "./change.js";
import { button } from "./widgets.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Change } from "./change.js" */

/**
 * @typedef {object} Confirmation
 * @property {string} yes the label of the button that goes ahead
 * @property {(offered: wf.NextAction["params"]) => Child} [advise]
 *   adds to the question, from the parameters that the server suggests
 */

/**
 * Asks a question in a modal dialog.
 * @param {{title: string, body: Child, yes: string, no?: string, kind?: string}} question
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
    const body = [h("p.text", riskInWords(refused.message)), advise?.(refused.nextActions[0].params)];
    const agreed = await confirm({ title: "This may not be safe", body, yes, kind: "danger" });
    return agreed ? sendChange(operation, { ...params, confirm: true }, change) : undefined;
  }
}

/**
 * Rewrites for a person why the server wants a confirmation.
 * @param {string} message
 * @returns {string}
 */
export const riskInWords = (message) =>
  sentence(message.replace(/; confirm it$/, ".").replace("are not idempotent", "may not be safe to repeat"));
