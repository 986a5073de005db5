// Asks before something that can't be taken back.

import { h, newID } from "../lib/dom.js";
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
