// What a run has undone.

import { isStep } from "../graph/kinds.js";
import { h } from "../lib/dom.js";
import { placeInWords } from "../lib/place.js";
import { number } from "../lib/words.js";
import { notice } from "../parts/widgets.js";

/** @import { Child } from "../lib/dom.js" */

/**
 * Reports whether a step may have an undo. The graph lacks the steps of a subworkflow, so any of those may.
 * @param {wf.Graph} [graph]
 * @returns {boolean}
 */
export function mayHaveUndo(graph) {
  if (!graph) return true;
  return graph.nodes
    .filter(isStep)
    .some((step) => step.path.endsWith("/undo") || step.kind === "workflow" || step.kind === "agent");
}

/**
 * @param {string[]} addresses
 * @param {number} [more]
 * @returns {HTMLElement}
 */
const listOf = (addresses, more) =>
  h("p", addresses.map(placeInWords).join("; "), more && `; and ${number(more)} more`);

/**
 * Says which steps were undone, and which were not.
 * @param {wf.Run} run
 * @returns {Child}
 */
export function undoNotices(run) {
  return [
    run.undoing && notice("running", "It is undoing its steps."),
    run.undone && notice("stopped", h("strong", "These steps were undone"), listOf(run.undone, run.more_undone)),
    run.not_undone &&
      notice("warning", h("strong", "These steps were not undone"), listOf(run.not_undone, run.more_not_undone)),
  ];
}
