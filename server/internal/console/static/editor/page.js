// The editor's page: a toolbar, the graph, and beside it a panel for the selected step or for the workflow.

import { param, remember } from "../lib/address.js";
import { can, Refusal } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { captioned } from "../parts/value.js";
import { empty } from "../parts/widgets.js";
import { canvas } from "./canvas.js";
import { clashDialog } from "./clash.js";
import { openDraft } from "./draft.js";
import { toolbar } from "./toolbar.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Draft } from "./draft.js" */

/**
 * @param {AbortSignal} signal
 * @param {string} id
 * @returns {Promise<Child>}
 */
export async function editorPage(signal, id) {
  if (!can("draft.patch")) throw new Refusal({ code: "forbidden", message: "Editing needs the role author." });
  const draft = await openDraft(id, clashDialog(signal), signal);
  draft.select(param("step") || undefined);
  draft.on(["selection"], () => remember({ step: draft.selected?.label }));
  addEventListener("beforeunload", (event) => draft.status === "offline" && !draft.isSaved && event.preventDefault(), {
    signal,
  });
  /** @type {Child[]} */
  const actions = [];
  return h("div.editor", toolbar(draft, actions), h("div.workspace", canvas(draft), sidePanel(draft)));
}

/**
 * Draws the panel anew for each selection. What is in it follows the draft by itself, until its signal aborts.
 * @param {Draft} draft
 * @returns {HTMLElement}
 */
function sidePanel(draft) {
  const element = h("aside.side", { "aria-label": "Settings", tabindex: -1 });
  let shown = new AbortController();
  const draw = () => {
    shown.abort();
    shown = new AbortController();
    const signal = AbortSignal.any([draft.signal, shown.signal]);
    const step = draft.selected;
    fill(element, step ? stepSide(draft, step, signal) : workflowSide(draft, signal));
  };
  draft.on(["selection"], draw);
  draw();
  return element;
}

/**
 * @param {Draft} draft
 * @param {wf.Step} step
 * @param {AbortSignal} _signal
 * @returns {Child}
 */
function stepSide(draft, step, _signal) {
  return h("div.body", captioned("As it is written", draft.read(step.path)));
}

/**
 * @param {Draft} _draft
 * @param {AbortSignal} _signal
 * @returns {Child}
 */
function workflowSide(_draft, _signal) {
  return empty("Choose a step", "Its settings appear here.");
}
