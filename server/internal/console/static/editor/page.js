// The editor's page: a toolbar, the graph, and beside it a panel for the selected step or for the workflow.

import { kindOf } from "../graph/kinds.js";
import { param, remember } from "../lib/address.js";
import { call, can, Refusal } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { canvas } from "./canvas.js";
import { clashDialog } from "./clash.js";
import { openDraft } from "./draft.js";
import { publishButton } from "./publish.js";
import { skipNotice } from "./routes-dialog.js";
import { stepForm } from "./step.js";
import { testDrawer } from "./test/drawer.js";
import { sampleSection } from "./test/sample.js";
import { Tester } from "./test/tester.js";
import { TextView } from "./text/view.js";
import { toolbar } from "./toolbar.js";
import { workflowPanel } from "./workflow.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Draft } from "./draft.js" */
/** @import { Language } from "./step.js" */

/**
 * @param {AbortSignal} signal
 * @param {string} id
 * @returns {Promise<Child>}
 */
export async function editorPage(signal, id) {
  if (!can("draft.patch")) throw new Refusal({ code: "forbidden", message: "Editing needs the role author." });
  const [draft, language] = await Promise.all([openDraft(id, clashDialog(signal), signal), call("draft.language", {})]);
  draft.select(param("step") || undefined);
  draft.on(["selection"], () => remember({ step: draft.selected?.label }));
  /** @param {Event} event */
  const warnIfUnsaved = (event) => draft.isSaved || draft.status === "saving" || event.preventDefault();
  addEventListener("beforeunload", warnIfUnsaved, { signal });
  const tester = new Tester(draft);
  const test = testDrawer(tester);
  const actions = [test.toggle, publishButton(draft)];
  const side = sidePanel(draft, language, tester);
  const workspace = h("div.workspace", canvas(draft, language.kinds, side), test.element, side);
  const text = new TextView(draft, workspace);
  test.toggle.addEventListener("click", () => text.open(false), { capture: true }); // Its drawer is below the graph.
  return h("div.editor", toolbar(draft, [text.switcher, actions]), workspace, text.element);
}

/**
 * Draws the panel anew for each selection. What is in it follows the draft by itself, until its signal aborts.
 * @param {Draft} draft
 * @param {Language} language
 * @param {Tester} tester
 * @returns {HTMLElement}
 */
function sidePanel(draft, language, tester) {
  const element = h("aside.side", { "aria-label": "Settings", tabindex: -1 });
  let shown = new AbortController();
  /** @type {string | undefined} */
  let shownPointer;
  const draw = () => {
    const pointer = draft.selected && draft.pointerTo(draft.selected);
    // Someone has moved the step, or renamed one around it. That must not disturb typing.
    if (pointer && pointer === shownPointer && element.contains(document.activeElement)) return;
    shownPointer = pointer;
    shown.abort();
    shown = new AbortController();
    const signal = AbortSignal.any([draft.signal, shown.signal]);
    const step = draft.selected;
    fill(element, step ? stepSide(draft, language, step, signal) : workflowPanel(draft, language, signal));
    if (step) element.append(sampleSection(tester, step, signal));
  };
  draft.on(["selection"], draw);
  draw();
  return element;
}

/**
 * @param {Draft} draft
 * @param {Language} language
 * @param {wf.Step} step
 * @param {AbortSignal} signal
 * @returns {Child}
 */
function stepSide(draft, language, step, signal) {
  const head = h("header", h("h2", step.label), h("p.small.muted", kindOf(draft.graph, step).purpose));
  return h("div.body.stack", head, skipNotice(draft, step, signal), stepForm(draft, language, step, signal));
}
