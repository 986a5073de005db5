// The buttons that add, change and delete a trigger. The dialog is loaded when it is first needed.

import { asRefusal, call, can } from "../lib/api.js";
import { h, set } from "../lib/dom.js";
import { sendChange } from "./change.js";
import { confirm } from "./dialog.js";
import { action } from "./widgets.js";

/** @import { Child } from "../lib/dom.js" */

const kinds = ["schedule", "webhook", "form"];

/**
 * @param {{deployment: string, kind: string, id?: string}} trigger a new one has no id
 * @param {() => Promise<unknown>} refresh
 */
async function edit({ deployment, kind, id }, refresh) {
  const { editTrigger } = await import("../trigger/dialog.js");
  if (await editTrigger(deployment, kind, id)) await refresh();
}

/**
 * @param {string} deployment
 * @param {() => Promise<unknown>} refresh
 * @returns {Child}
 */
export function triggerAdders(deployment, refresh) {
  const errors = h("div");
  /** @param {string} kind */
  const adder = (kind) => action(`Add a ${kind}`, errors, () => edit({ deployment, kind }, refresh), "small");
  return can("trigger.save") && h("div.body.stack.tight.trigger-adders", h("div.row", kinds.map(adder)), errors);
}

/**
 * @param {wf.TriggerItem} trigger
 * @param {HTMLElement} errors
 * @param {() => Promise<unknown>} refresh
 * @returns {Child}
 */
export function triggerTools(trigger, errors, refresh) {
  /** @type {(label: string, work: () => Promise<unknown>) => HTMLElement} */
  const tool = (label, work) => set(action(label, errors, work, "link"), { "aria-label": `${label} ${trigger.id}` });
  const remove = async () => (await deleteTrigger(trigger)) && refresh();
  return can("trigger.save") && [tool("Change", () => edit(trigger, refresh)), tool("Delete", remove)];
}

/**
 * @param {wf.TriggerItem} trigger
 * @returns {Promise<boolean>} false if the person has declined
 */
async function deleteTrigger({ id, kind }) {
  const body = h("p", kind === "schedule" ? "It fires no more." : "Its address stops working.", " Its runs stay.");
  if (!(await confirm({ title: `Delete the ${kind} ${id}?`, body, yes: "Delete", kind: "danger" }))) return false;
  const findOut = () =>
    call("trigger.inspect", { id }).then(
      () => undefined,
      (error) => (asRefusal(error, "not_found") ? { id, deleted: true } : Promise.reject(error)),
    );
  const done = () => `You deleted ${id}.`;
  await sendChange("trigger.delete", { id, confirm: true }, { what: `Deleting ${id}`, done, findOut });
  return true;
}
