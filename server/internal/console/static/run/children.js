// The runs that a run's start steps have created.

import { isStep } from "../graph/kinds.js";
import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { keepFresh, redraw } from "../lib/live.js";
import { pageButtons, runTable } from "../parts/runs.js";
import { hasEnded } from "../parts/status.js";
import { card } from "../parts/widgets.js";

const runsPerPage = 10;

/**
 * Reports whether a workflow may start runs. The graph lacks the steps of a subworkflow and
 * the tools of an agent, so any of those may.
 * @param {wf.Graph} [graph]
 * @returns {boolean}
 */
export function mayHaveChildren(graph) {
  if (!graph) return true;
  return graph.nodes.filter(isStep).some((step) => ["start", "workflow", "agent"].includes(step.kind));
}

/**
 * @param {AbortSignal} signal
 * @param {string} parent the run's id
 * @param {() => boolean} mayStartMore
 * @returns {Promise<HTMLElement>} a list that stays fresh, and is hidden while it is empty
 */
export async function childRuns(signal, parent, mayStartMore) {
  const list = h("div");
  const pager = h("footer.pager");
  const element = h("div", { hidden: true }, card("Runs that it started", list, pager));
  /** @type {string[]} */
  let cursors = [];
  /** @param {string[]} to */
  const turn = (to) => {
    cursors = to;
    refresh();
  };
  const refresh = await keepFresh(signal, 2000, async () => {
    // This is asked first, so that the last read comes after the parent's end.
    const mayGrow = mayStartMore();
    const { items, next_cursor: next } = await call("run.list", { parent, limit: runsPerPage, cursor: cursors.at(-1) });
    element.hidden = items.length === 0 && cursors.length === 0;
    redraw(list, items, () => items.length > 0 && runTable(items));
    redraw(pager, [cursors, next], () => pageButtons(cursors, next, turn));
    return mayGrow || items.some((child) => !hasEnded(child.status));
  });
  return element;
}
