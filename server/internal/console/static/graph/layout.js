// Places a graph's nodes. A route never leaves its block, so dagre lays out each block
// by itself, from the inside out, and a block is one large node to the block around it.

import { must } from "../lib/must.js";
import { Graph, layout } from "../third_party/dagre.esm.js";

/** @typedef {{x: number, y: number}} Point */
/** @typedef {{width: number, height: number}} Size */
/** @typedef {{edge: wf.GraphEdge, text: string}} Exit an edge that is written in its step */
/**
 * A node at its place. Its x and y are its centre, and head is its height without the block inside it.
 * @typedef {Size & Point & {node: wf.GraphNode, exits: Exit[], head: number, inner?: Block}} Box
 */
/** @typedef {Partial<Size & Point> & {edge: wf.GraphEdge, points: Point[]}} Line its size and place are its label's */
/** @typedef {Size & {boxes: Box[], lines: Line[]}} Block */
/**
 * @typedef {object} Measure
 * @property {(node: wf.GraphNode, exits: Exit[], holds: boolean) => Size} node
 * @property {(text: string) => Size} label
 * @property {number} gap the room between a step and the next
 * @property {number} padding the room between a block and the frame around it
 */

const longBlock = 40;
const longJump = 5;
/** How far a line that leads back to its own step reaches out beside its label, and up and down. */
const loopReach = 26;
const loopRise = 13;

/**
 * Gives every node and edge its place, and returns the outermost block.
 * @param {wf.Graph} graph
 * @param {Measure} measure
 * @returns {Block}
 */
export function place({ nodes, edges }, measure) {
  const children = Map.groupBy(nodes, (node) => node.parent);
  const leaving = Map.groupBy(edges, (edge) => edge.from);
  /**
   * @param {wf.GraphNode} node
   * @param {Exit[]} [exits]
   * @returns {Box}
   */
  const boxOf = (node, exits = []) => {
    const members = children.get(node.id);
    const head = measure.node(node, exits, members !== undefined);
    const box = { node, exits, x: 0, y: 0, ...head, head: head.height };
    if (!members) return box;
    const inner = blockOf(members);
    const width = Math.max(head.width, inner.width + 2 * measure.padding);
    const height = head.height + inner.height + measure.padding;
    return { ...box, inner, width, height };
  };
  /**
   * @param {wf.GraphNode[]} members
   * @returns {Block}
   */
  const blockOf = (members) => {
    const edgesWithin = members.flatMap((node) => leaving.get(node.id) ?? []);
    const { exits, lines } = shorten(members, edgesWithin);
    const boxes = members.map((node) => boxOf(node, exits.get(node.id)));
    return arrange(boxes, lines, measure);
  };
  return blockOf(children.get(undefined) ?? []);
}

/**
 * In a long block, a far jump is written in its step, not drawn: a hundred lines to one
 * handler are slow to lay out and can't be followed. Each target keeps its nearest line.
 * @param {wf.GraphNode[]} members
 * @param {wf.GraphEdge[]} edges
 * @returns {{exits: Map<string, Exit[]>, lines: wf.GraphEdge[]}}
 */
function shorten(members, edges) {
  const index = new Map(members.map((node, i) => [node.id, i]));
  const arriving = Map.groupBy(edges, (edge) => edge.to);
  /** @param {wf.GraphEdge} edge */
  const span = (edge) => Math.abs(must(index.get(edge.to)) - must(index.get(edge.from)));
  /** @param {wf.GraphEdge} edge */
  const isFar = (edge) => {
    if (members.length <= longBlock || span(edge) <= longJump) return false;
    return must(arriving.get(edge.to)).some((other) => span(other) < span(edge));
  };
  const exits = edges.filter(isFar).map((edge) => {
    const target = members[must(index.get(edge.to))].label;
    return { edge, text: edge.label ? `→ ${target} (${edge.label})` : `→ ${target}` };
  });
  return { exits: Map.groupBy(exits, (exit) => exit.edge.from), lines: edges.filter((edge) => !isFar(edge)) };
}

/**
 * @param {Box[]} boxes which dagre gives their x and y
 * @param {wf.GraphEdge[]} edges
 * @param {Measure} measure
 * @returns {Block}
 */
function arrange(boxes, edges, measure) {
  const graph = new Graph({ multigraph: true });
  graph.setGraph({ nodesep: edges.length > 0 ? 24 : measure.padding, edgesep: 18, ranksep: measure.gap });
  // Numbers stand in for ids, which dagre uses as the keys of plain objects.
  const keys = new Map(boxes.map((box, i) => [box.node.id, `n${i}`]));
  for (const box of boxes) graph.setNode(must(keys.get(box.node.id)), box);
  const lines = edges.map((edge, i) => {
    /** @type {Partial<Size>} */
    const labelSize = edge.label ? measure.label(edge.label) : {};
    const size = isLoop(edge) ? { width: (labelSize.width ?? 0) + loopReach, height: 2 * loopRise } : labelSize;
    const line = { edge, points: [], labelpos: "c", weight: edge.label ? 1 : 4, ...size };
    graph.setEdge(must(keys.get(edge.from)), must(keys.get(edge.to)), line, `e${i}`);
    return line;
  });
  layout(graph);
  let { width } = graph.graph();
  const loops = Map.groupBy(edges.filter(isLoop), (edge) => edge.from);
  const loopLines = boxes.flatMap((box) => placeLoops(box, loops.get(box.node.id) ?? [], measure));
  for (const line of loopLines) width = Math.max(width, line.x + line.width / 2 + loopReach);
  const otherLines = lines.filter(({ edge }) => !isLoop(edge));
  return widenForLines({ boxes, lines: [...otherLines, ...loopLines], width, height: graph.graph().height });
}

/**
 * Dagre's width leaves out the lines that have no label, so one that passes beside the steps would be cut off.
 * @param {Block} block whose boxes and lines may be moved to the right
 * @returns {Block}
 */
function widenForLines(block) {
  const points = block.lines.flatMap((line) => line.points);
  const left = points.reduce((least, point) => Math.min(least, point.x), 0);
  const right = points.reduce((most, point) => Math.max(most, point.x), block.width);
  for (const placed of [...block.boxes, ...block.lines, ...points]) {
    if (placed.x !== undefined) placed.x -= left;
  }
  return { ...block, width: right - left };
}

/** @param {wf.GraphEdge} edge */
const isLoop = (edge) => edge.from === edge.to;

/**
 * Places the lines from a step back to itself, at its right. Dagre keeps that room free, but its points miss the step.
 * @param {Box} box
 * @param {wf.GraphEdge[]} edges
 * @param {Measure} measure
 * @returns {(Line & Size & Point)[]} the outermost first, so that no line crosses a label
 */
function placeLoops(box, edges, measure) {
  const side = box.x + box.width / 2;
  const y = box.y - box.height / 2 + box.head / 2;
  let taken = side;
  const lines = edges.map((edge, i) => {
    const size = edge.label ? measure.label(edge.label) : { width: 0, height: 0 };
    const x = taken + loopReach + size.width / 2;
    taken = x + size.width / 2;
    const rise = Math.min(loopRise + 4 * i, box.head / 2);
    const [above, beneath] = [y - rise, y + rise];
    const points = [{ x: side, y: beneath }, { x, y: beneath }, { x, y }, { x, y: above }, { x: side, y: above }];
    return { edge, points, x, y, ...size };
  });
  return lines.toReversed();
}
