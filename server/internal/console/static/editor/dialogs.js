// The editor's small dialogs: one that asks for a name, and one that routes a step's outcomes.

import { h, newID, set } from "../lib/dom.js";
import { isObject, own } from "../lib/json.js";
import { attempt, button, choice } from "../parts/widgets.js";
import { equal, idOf } from "./document.js";
import { end, placeOf, targetOf } from "./structure.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Option } from "../parts/widgets.js" */
/** @import { Commands } from "./commands.js" */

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

/** What becomes of an outcome that is not routed, unless it is the first. */
const unrouted = new Map([
  ["error", "Fail"],
  ["timeout", "Fail"],
  ["in_doubt", "Ask a person"],
]);

/**
 * Shows a menu of targets for each outcome of a step. A choice is an edit at once.
 * @param {Commands} commands
 * @param {wf.Step} step
 */
export function routeOutcomes(commands, step) {
  const { draft } = commands;
  const { steps, index } = placeOf(draft.document, draft.pointerTo(step));
  const kind = commands.kindOf(step);
  const successes = commands.successesOf(step);
  const next = own(steps[index], "next");
  const written = isObject(next) ? Object.keys(next) : [];
  const outcomes = new Set([...(kind?.always_fails ? [] : successes), ...(kind?.failures ?? []), ...written]);
  const ids = steps.map(idOf).filter((id) => id !== undefined);

  const fields = [...outcomes].map((outcome) => {
    const target = targetOf(steps[index], outcome, successes[0]) ?? "";
    const otherwise = outcome === successes[0] ? "Go on to the following step" : unrouted.get(outcome);
    /** @type {Option[]} */
    const options = [...new Set(["", ...ids, end, target])].map((id) => {
      if (id === "") return [id, otherwise ?? "Not routed"];
      if (id === end) return [id, step.parent ? "End the block" : "End the run"];
      return [id, `Go to ${id}`];
    });
    const menu = choice(`On ${outcome}`, options, target, (to) => commands.route(step, outcome, to || undefined));
    set(menu, { id: newID() });
    return h("div.field.route", h("label", { for: menu.id }, "On ", h("code", outcome)), menu);
  });
  const done = button("Done", () => dialog.close(), "primary");
  const dialog = showDialog(draft.signal, `Where ${step.label} leads`, fields, h("div.row.end", done));
  // After someone else's change to these routes, a choice would overwrite what the person hasn't seen.
  const shown = new AbortController();
  let known = next;
  /** @param {string} cause */
  const closeIfChanged = (cause) => {
    const current = draft.read(`${draft.pointerTo(step)}/next`);
    if (cause === "server" && !equal(current, known)) dialog.close();
    known = current;
  };
  draft.on(["document"], closeIfChanged, shown.signal);
  dialog.addEventListener("close", () => shown.abort());
}
