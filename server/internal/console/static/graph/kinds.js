// How each kind of step is shown. The server describes the kinds in a graph's "kinds", so a new one needs nothing here.

const square = "M3 3h10v10H3z";

/**
 * Reports whether a node is a step. The start and the ends have no path.
 * Their kind doesn't tell, since a kind of step may have the same name.
 * @param {wf.GraphNode} node
 * @returns {node is wf.Step}
 */
export const isStep = (node) => node.path !== undefined && node.kind !== "branch";

/**
 * @param {wf.Graph} graph
 * @param {wf.GraphNode} step
 * @returns {wf.GraphKind} the server's description of its kind
 */
export const kindOf = (graph, step) => graph.kinds[step.kind];

/**
 * @param {wf.Graph} graph
 * @param {wf.GraphNode} step
 * @returns {string} a short line on what the step does
 */
export function summary(graph, step) {
  const kind = kindOf(graph, step);
  if (!step.detail && kind.bare_summary) return kind.bare_summary;
  // A function keeps a "$" in the detail from being read as a replacement pattern.
  return kind.summary.replace("{detail}", () => step.detail ?? "");
}

/**
 * @param {wf.Graph} graph
 * @param {wf.GraphNode} step
 * @returns {string} an SVG path in a box of 16 by 16
 */
export const iconPath = (graph, step) => kindOf(graph, step).icon ?? square;
