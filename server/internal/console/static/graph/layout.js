// Places a graph's nodes. A route never leaves its block, so dagre lays out each block
// by itself, from the inside out, and a block is one large node to the block around it.

import { Graph, layout } from "../third_party/dagre.esm.js";

/** @typedef {{id: string, kind: string, label: string, parent?: string, detail?: string, if?: string, path?: string}} GraphNode */
/** @typedef {{from: string, to: string, label?: string, outcome?: string, jump?: string, skip?: boolean}} GraphEdge */
/** @typedef {{summary: string, bare_summary?: string, purpose: string, icon?: string, blocks?: string[], asks_person?: boolean}} StepKind */
/** @typedef {{nodes: GraphNode[], edges: GraphEdge[], kinds: Record<string, StepKind>}} WorkflowGraph */
/** @typedef {{width: number, height: number}} Size */
/** @typedef {{edge: GraphEdge, text: string}} Exit an edge that is written in its step */
/** @typedef {Size & {node: GraphNode, exits: Exit[], x: number, y: number, head: number, inner?: Block}} Box x and y are its centre */
/** @typedef {Size & {edge: GraphEdge, points: {x: number, y: number}[], x?: number, y?: number}} Line its size and place are its label's */
/** @typedef {Size & {boxes: Box[], lines: Line[]}} Block */
/** @typedef {{node: (node: GraphNode, exits: Exit[], holds: boolean) => Size, label: (text: string) => Size}} Measure */

/** The room between a block and the frame around it. */
export const padding = 14;

const longBlock = 40;
const longJump = 5;

/**
 * @param {WorkflowGraph} graph
 * @param {Measure} measure
 * @returns {Block}
 */
export function place({ nodes, edges }, measure) {
  const children = Map.groupBy(nodes, (node) => node.parent);
  const leaving = Map.groupBy(edges, (edge) => edge.from);
  const boxOf = (node, exits = []) => {
    const head = measure.node(node, exits, children.has(node.id));
    if (!children.has(node.id)) return { node, exits, ...head, head: head.height };
    const inner = block(children.get(node.id));
    return { node, exits, inner, head: head.height, width: Math.max(head.width, inner.width + 2 * padding), height: head.height + inner.height + padding };
  };
  const block = (members) => {
    const { exits, lines } = shorten(members, members.flatMap((node) => leaving.get(node.id) ?? []));
    return arrange(members.map((node) => boxOf(node, exits.get(node.id))), lines, measure);
  };
  return block(children.get(undefined));
}

/**
 * In a long block, a far jump is written in its step, not drawn: a hundred lines to one
 * handler are slow to lay out and can't be followed. Each target keeps its nearest line.
 * @param {GraphNode[]} members
 * @param {GraphEdge[]} edges
 * @returns {{exits: Map<string, Exit[]>, lines: GraphEdge[]}}
 */
function shorten(members, edges) {
  const index = new Map(members.map((node, i) => [node.id, i]));
  const span = (edge) => Math.abs(index.get(edge.to) - index.get(edge.from));
  const arriving = Map.groupBy(edges, (edge) => edge.to);
  const isFar = (edge) => members.length > longBlock && span(edge) > longJump && arriving.get(edge.to).some((other) => span(other) < span(edge));
  const exits = edges.filter(isFar).map((edge) => ({ edge, text: `→ ${members[index.get(edge.to)].label}${edge.label ? ` (${edge.label})` : ""}` }));
  return { exits: Map.groupBy(exits, (exit) => exit.edge.from), lines: edges.filter((edge) => !isFar(edge)) };
}

/**
 * @param {Box[]} boxes which dagre gives their x and y
 * @param {GraphEdge[]} edges
 * @param {Measure} measure
 * @returns {Block}
 */
function arrange(boxes, edges, measure) {
  const graph = new Graph({ multigraph: true }).setGraph({ nodesep: edges.length > 0 ? 24 : padding, edgesep: 18, ranksep: 30 });
  // Numbers stand in for ids, which dagre uses as the keys of plain objects.
  const keys = new Map(boxes.map((box, i) => [box.node.id, `n${i}`]));
  for (const box of boxes) graph.setNode(keys.get(box.node.id), box);
  const lines = edges.map((edge, i) => {
    const line = { edge, labelpos: "c", weight: edge.label ? 1 : 4, ...(edge.label && measure.label(edge.label)) };
    graph.setEdge(keys.get(edge.from), keys.get(edge.to), line, `e${i}`);
    return line;
  });
  layout(graph);
  return { boxes, lines, width: graph.graph().width, height: graph.graph().height };
}
