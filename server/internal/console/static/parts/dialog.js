// Asks before something that can't be taken back.

import { call } from "../lib/api.js";
import { h, newID } from "../lib/dom.js";
import { sentence } from "../lib/words.js";
import { button } from "./widgets.js";

/**
 * @param {{title: string, body: import("../lib/dom.js").Child, yes: string, no?: string, kind?: string}} question
 * @returns {Promise<boolean>} false also for Escape, and when the page is left
 */
export function confirm({ title, body, yes, no = "Go back", kind = "primary" }) {
  const id = newID();
  const dialog = h("dialog", { "aria-labelledby": id },
    h("div.stack", h("h2", { id }, title), body,
      h("div.row.end", button(no, () => dialog.close()), button(yes, () => dialog.close("yes"), kind))));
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
 * Calls an operation, and asks first if the server says that it needs a confirmation.
 * @param {string} operation
 * @param {object} params
 * @param {string} yes the label of the button that goes ahead
 * @param {(offered: any) => import("../lib/dom.js").Child} [advise] adds to the question, from the parameters that the server suggests
 * @returns {Promise<any>} the reply, or false if the person has declined
 */
export function callOrConfirm(operation, params, yes, advise) {
  return call(operation, params).catch(async (error) => {
    if (error.code !== "confirmation_required") throw error;
    const risk = sentence(error.message.replace(/; confirm it$/, ".").replace("are not idempotent", "may not be safe to repeat"));
    const body = [h("p.text", risk), advise?.(error.nextActions[0].params)];
    const agreed = await confirm({ title: "This may not be safe", body, yes, kind: "danger" });
    return agreed && call(operation, { ...params, confirm: true });
  });
}
