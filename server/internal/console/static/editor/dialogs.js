// The editor's small dialogs, and one that asks for a name.

import { h, newID } from "../lib/dom.js";
import { attempt, button } from "../parts/widgets.js";

/** @import { Child } from "../lib/dom.js" */

/**
 * Shows a modal dialog, which Escape, a click beside it and the signal close.
 * @param {AbortSignal} signal
 * @param {string} title
 * @param {...Child} body
 * @returns {HTMLDialogElement}
 */
export function showDialog(signal, title, ...body) {
  const id = newID();
  const dialog = h("dialog", { "aria-labelledby": id, closedby: "any" }, h("div.stack", h("h2", { id }, title), body));
  dialog.addEventListener("close", () => dialog.remove());
  signal.addEventListener("abort", () => dialog.close());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * Asks for a name until it has been used without a refusal.
 * @param {AbortSignal} signal
 * @param {{title: string, value?: string, hint: string, yes: string}} question
 * @param {(name: string) => Promise<unknown>} use
 */
export function askName(signal, { title, value, hint, yes }, use) {
  const field = h("input", { id: newID(), value, required: true, autocomplete: "off", spellcheck: "false" });
  const errors = h("div");
  const submit = h("button.primary", yes);
  const form = h(
    "form.stack",
    h("div.field", h("label", { for: field.id }, "Name"), field, h("p.hint", hint)),
    errors,
    h("div.row.end", button("Cancel", () => dialog.close()), submit),
  );
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    attempt(submit, errors, async () => {
      await use(field.value.trim().replace(/\s+/g, "_"));
      dialog.close();
    });
  });
  const dialog = showDialog(signal, title, form);
  field.select();
}
