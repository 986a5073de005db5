// The editor's graph.

import { graphView } from "../graph/view.js";
import { fill, h } from "../lib/dom.js";

/** @import { Draft } from "./draft.js" */

/**
 * @param {Draft} draft
 * @returns {HTMLElement}
 */
export function canvas(draft) {
  const element = h("div.board");
  const draw = () => fill(element, graphView(draft.graph, (step) => draft.select(step)).element);
  draft.on(["graph"], draw);
  draw();
  return element;
}
