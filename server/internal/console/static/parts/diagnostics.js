// What a check has found.

import { h } from "../lib/dom.js";
import { count, sentence } from "../lib/words.js";
import { icon } from "./status.js";
import { button, inline } from "./widgets.js";

/** What the codes of drift mean to an owner. */
const meanings = new Map([
  ["source_drift", "A source has changed in a way that breaks this workflow"],
  ["source_changed", "A source has changed, and the workflow still fits it"],
  ["capability_missing", "A source no longer offers something that this workflow uses"],
  ["source_unavailable", "A source can't be reached"],
  ["binding_missing", "A source that the workflow needs isn't connected to it"],
  ["auth_missing", "A source lacks its credentials"],
]);

/**
 * Returns the status that a diagnostic is shown with.
 * @param {wf.Diagnostic} diagnostic
 * @returns {string} its status
 */
export const severity = (diagnostic) => (diagnostic.severity === "error" ? "problem" : "warning");

/**
 * Lists a reply's diagnostics, and counts those that it leaves out.
 * @param {wf.Findings} reply
 * @param {(diagnostic: wf.Diagnostic) => (() => void) | undefined} [reveal] gives what shows a diagnostic's step
 * @returns {HTMLElement}
 */
export function diagnostics(reply, reveal) {
  const items = reply.diagnostics.map((diagnostic) => {
    const { code, message, step } = diagnostic;
    const showStep = step && reveal?.(diagnostic);
    const place = showStep ? button(`Step ${step}`, showStep, "link") : step && `Step ${step}`;
    const facts = inline(diagnostic.severity === "error" ? "Problem" : "Warning", place, h("code", code));
    const meaning = meanings.get(code);
    const words = h("div", meaning && h("strong", meaning), h("p.text", sentence(message)), h("p.small.muted", facts));
    return h("li", icon(severity(diagnostic)), words);
  });
  return h(
    "ul.findings",
    items,
    reply.more_diagnostics && h("li.muted", `And ${count(reply.more_diagnostics, "more finding")}.`),
  );
}
