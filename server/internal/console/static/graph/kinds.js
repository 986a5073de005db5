// How each kind of step is shown. The server describes the kinds in a graph's "kinds", so a new one needs nothing here.

/** @typedef {import("./layout.js").GraphNode} GraphNode */
/** @typedef {import("./layout.js").WorkflowGraph} WorkflowGraph */

const square = "M3 3h10v10H3z";

/**
 * The start and the ends have no path. Their kind doesn't tell, since a kind of step may have the same name.
 * @param {GraphNode} node
 * @returns {boolean}
 */
export const isStep = (node) => node.path !== undefined && node.kind !== "branch";

/** @param {WorkflowGraph} graph @param {GraphNode} step @returns {import("./layout.js").StepKind} */
export const kindOf = (graph, step) => graph.kinds[step.kind];

/** @param {WorkflowGraph} graph @param {GraphNode} step @returns {string} a short line on what the step does */
export function summary(graph, step) {
  const kind = kindOf(graph, step);
  if (!step.detail && kind.bare_summary) return kind.bare_summary;
  // A function keeps a "$" in the detail from being read as a replacement pattern.
  return kind.summary.replace("{detail}", () => step.detail ?? "");
}

/** @param {WorkflowGraph} graph @param {GraphNode} step @returns {string} an SVG path in a box of 16 by 16 */
export const iconPath = (graph, step) => kindOf(graph, step).icon ?? square;
