// What a check has found.

import { h } from "../lib/dom.js";
import { readable } from "../lib/json.js";
import { count, keysInWords, sentence } from "../lib/words.js";
import { icon } from "./status.js";
import { text } from "./value.js";
import { button, inline } from "./widgets.js";

/**
 * @typedef {object} Location where in a workflow a diagnostic points
 * @property {{name: string, show: () => void}} [step]
 * @property {(string | number)[]} keys lead there from the step, or else from the top
 * @property {unknown} written what stands there
 */
/** @typedef {(diagnostic: wf.Diagnostic) => Location | undefined} Locate */

const excerptLength = 300;

/** What the codes of drift mean to an owner. */
const meanings = new Map([
  ["source_drift", "A source has changed in a way that breaks this workflow"],
  ["source_changed", "A source has changed, and the workflow still fits it"],
  ["source_edited", "A source has been edited, and runs still use it as it was"],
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
 * @param {Locate} [locate]
 * @returns {HTMLElement}
 */
export function diagnostics(reply, locate) {
  const items = reply.diagnostics.map((diagnostic) => finding(diagnostic, locate?.(diagnostic)));
  return h(
    "ul.findings",
    items,
    reply.more_diagnostics && h("li.muted", `And ${count(reply.more_diagnostics, "more finding")}.`),
  );
}

/**
 * @param {wf.Diagnostic} diagnostic
 * @param {Location | undefined} location
 * @returns {HTMLElement}
 */
function finding(diagnostic, location) {
  const { code, message, step, character } = diagnostic;
  const drawn = location?.step;
  const inStep = drawn ? button(`Step ${drawn.name}`, drawn.show, "link") : step && `Step ${step}`;
  const keys = keysInWords(location?.keys ?? []);
  const place = keys && ["In ", h("code", keys), character !== undefined && `, at character ${character}`];
  const facts = inline(diagnostic.severity === "error" ? "Problem" : "Warning", inStep, place, h("code", code));
  const written = location?.written;
  const isScalar = written !== undefined && typeof written !== "object";
  const meaning = meanings.get(code);
  const words = h(
    "div",
    meaning && h("strong", meaning),
    h("p.text", sentence(message)),
    isScalar && text("code.text.excerpt", readable(written), excerptLength),
    h("p.small.muted", facts),
  );
  return h("li", icon(severity(diagnostic)), words);
}
