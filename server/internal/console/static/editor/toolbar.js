// The bar above the editor: the draft's name, whether it is saved, undo and redo.

import { fill, h, set } from "../lib/dom.js";
import { badge } from "../parts/status.js";
import { button, link } from "../parts/widgets.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Draft } from "./draft.js" */
/** @import { Status } from "./sync.js" */

/**
 * The look and the words of each status.
 * @type {Record<Status, [string, string]>}
 */
const statuses = {
  saved: ["ok", "Saved"],
  saving: ["queued", "Saving"],
  offline: ["warning", "Offline"],
  clash: ["warning", "Needs your choice"],
  refused: ["problem", "Not saved"],
  deleted: ["problem", "Deleted"],
};

/**
 * @param {Draft} draft
 * @param {Child} actions stand at its end
 * @returns {HTMLElement}
 */
export function toolbar(draft, actions) {
  const status = h("span.save-status");
  const undo = button("Undo", () => draft.travel("undo"), "small");
  const redo = button("Redo", () => draft.travel("redo"), "small");
  const update = () => {
    const shown = draft.status === "saved" && !draft.isSaved ? "saving" : draft.status;
    if (status.dataset.status !== shown) fill(set(status, { "data-status": shown }), badge(...statuses[shown]));
    set(undo, { "aria-disabled": !draft.next("undo") && "true", title: draft.next("undo") });
    set(redo, { "aria-disabled": !draft.next("redo") && "true", title: draft.next("redo") });
  };
  draft.on(["status", "document"], update);
  update();
  addEventListener("keydown", (event) => travelByKey(draft, event), { signal: draft.signal });
  return h(
    "header.toolbar",
    h("div.row", h("span.crumbs", link(["drafts"], "Drafts"), " /"), h("h1", { tabindex: -1 }, draft.id), status),
    h("div.row", h("div.history", undo, redo), actions),
  );
}

/**
 * Undoes and redoes with the usual keys, except in a text, which has its own undo, and under a dialog.
 * @param {Draft} draft
 * @param {KeyboardEvent} event
 */
function travelByKey(draft, event) {
  const key = event.key.toLowerCase();
  if (!(event.ctrlKey || event.metaKey) || (key !== "z" && key !== "y") || event.defaultPrevented) return;
  const [target] = event.composedPath();
  const isInText = target instanceof HTMLElement && target.matches(":read-write");
  if (isInText || document.querySelector("dialog:modal")) return;
  event.preventDefault();
  draft.travel(key === "y" || event.shiftKey ? "redo" : "undo");
}
