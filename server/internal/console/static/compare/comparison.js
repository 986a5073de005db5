// The changes between two workflows, beside the graph of the newer one.

import { isStep } from "../graph/kinds.js";
import { graphView } from "../graph/view.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/words.js";
import { card } from "../parts/widgets.js";
import { changeItem } from "./view.js";
import { compareWorkflows } from "./workflows.js";

/** @import { Mark } from "../graph/draw.js" */
/** @import { Drawable } from "../graph/explorer.js" */

/**
 * @param {Drawable} older
 * @param {Drawable} newer
 * @param {HTMLElement} ifSame is shown if nothing differs
 * @returns {HTMLElement}
 */
export function comparison(older, newer, ifSame) {
  const changes = compareWorkflows(older.workflow, newer.workflow);
  if (changes.length === 0) return h("div.card", ifSame);
  const items = changes.map(changeItem);
  const view = graphView(newer.graph, (step) => {
    view.select(step.id);
    const innermost = changes.findLastIndex(({ path }) => path && `${step.path}/`.startsWith(`${path}/`));
    items[innermost]?.focus();
  });
  // A step that came with a new case or block has no change of its own.
  const oldNames = new Set(older.graph.nodes.filter(isStep).map((step) => step.label));
  const statuses = new Map(changes.map(({ path, status }) => [path, status]));
  /** @type {Map<string, Mark>} */
  const marks = new Map();
  for (const step of newer.graph.nodes.filter(isStep)) {
    const status = oldNames.has(step.label) ? statuses.get(step.path) : "added";
    if (status) marks.set(step.id, { status });
  }
  view.mark(marks);
  return h("div.pair.columns", card(count(changes.length, "change"), h("ul.lines", items)), view.element);
}
