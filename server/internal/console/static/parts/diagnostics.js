// What a check has found.

import { h } from "../lib/dom.js";
import { count, sentence } from "../lib/words.js";
import { icon } from "./status.js";
import { button, inline } from "./widgets.js";

/** @typedef {import("../lib/api.js").Diagnostic} Diagnostic */

/** What the codes of drift mean to an owner. */
const meanings = new Map([
  ["source_drift", "A source has changed in a way that breaks this workflow"],
  ["source_changed", "A source has changed, and the workflow still fits it"],
  ["capability_missing", "A source no longer offers something that this workflow uses"],
  ["source_unavailable", "A source can't be reached"],
  ["binding_missing", "A source that the workflow needs isn't connected to it"],
  ["auth_missing", "A source lacks its credentials"],
]);

/** @param {Diagnostic} diagnostic @returns {string} its status */
export const severity = (diagnostic) => (diagnostic.severity === "error" ? "problem" : "warning");

/**
 * @param {{diagnostics: Diagnostic[], more_diagnostics?: number}} reply
 * @param {(diagnostic: Diagnostic) => (() => void) | undefined} [reveal] gives what shows a diagnostic's step
 * @returns {HTMLElement}
 */
export function diagnostics(reply, reveal) {
  return h("ul.findings",
    reply.diagnostics.map((d) => {
      const showStep = d.step && reveal?.(d);
      const step = showStep ? button(`Step ${d.step}`, showStep, "link") : d.step && `Step ${d.step}`;
      return h("li", icon(severity(d)),
        h("div", meanings.has(d.code) && h("strong", meanings.get(d.code)), h("p.text", sentence(d.message)),
          h("p.small.muted", inline(d.severity === "error" ? "Problem" : "Warning", step, h("code", d.code)))));
    }),
    reply.more_diagnostics && h("li.muted", `And ${count(reply.more_diagnostics, "more finding")}.`));
}
