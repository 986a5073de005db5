// Finds the places in a drawn graph where a step can be put, and draws a button at each.

import { isStep } from "../graph/kinds.js";
import { set, svg } from "../lib/dom.js";
import { at, listAt, textAt } from "../lib/json.js";
import { must } from "../lib/must.js";
import { isInList } from "./commands.js";
import { holdersIn } from "./routes.js";

/** @import { Drawing } from "../graph/draw.js" */
/** @import { Draft } from "./draft.js" */
/** @import { Spot } from "./structure.js" */

/** @typedef {wf.Graph & {slots: Map<string, {spot: Spot, where: string}>}} SlottedGraph */
/**
 * @typedef {object} Handle the button for a spot
 * @property {Element} element
 * @property {Spot} spot
 * @property {string} where such as "after fetch"
 * @property {string} node the id of the node that it belongs to
 * @property {boolean} isBefore whether it comes before that node in the order of the keyboard
 */

/**
 * Returns the draft's graph with a slot in each empty block, which the server's graph leaves out.
 * @param {Draft} draft
 * @returns {SlottedGraph}
 */
export function withSlots(draft) {
  const { nodes, edges, kinds } = draft.graph;
  const branches = new Map(nodes.filter((node) => node.kind === "branch").map((node) => [node.path, node]));
  /** @type {SlottedGraph} */
  const graph = { nodes: [...nodes], edges, kinds, slots: new Map() };
  for (const step of nodes.filter(isStep)) {
    const { blocks } = kinds[step.kind];
    if (!blocks) continue;
    const pointer = draft.pointerTo(step);
    const written = at(draft.graphDocument, step.path);
    const holders = holdersIn(written, blocks);
    for (const [i, holder] of holders.entries()) {
      // A case that only jumps is an edge, which has its own button.
      const isJump = holder !== "" && at(written, `${holder}/next`) !== undefined;
      if (listAt(written, `${holder}/steps`).length > 0 || isJump) continue;
      let parent = holder === "" ? step : branches.get(step.path + holder);
      if (!parent) {
        const label = textAt(written, `${holder}/when`)?.replace(/^\$\{(.*)\}$/s, "$1") ?? "otherwise";
        parent = { id: `${step.id}.$${i}`, kind: "branch", label, parent: step.id, path: step.path + holder };
        const later = holders.slice(i + 1).map((other) => step.path + other);
        const next = graph.nodes.findIndex((node) => node.kind === "branch" && later.includes(node.path ?? ""));
        graph.nodes.splice(next < 0 ? graph.nodes.length : next, 0, parent);
      }
      const id = `${parent.id}.$slot`;
      graph.nodes.push({ id, kind: "slot", label: "+ Add a step", parent: parent.id });
      const spot = { list: `${pointer}${holder}/steps`, end: /** @type {const} */ ("last") };
      graph.slots.set(id, { spot, where: `in ${blockName(step, parent)}` });
    }
  }
  if (!nodes.some(isStep)) {
    graph.nodes.splice(1, 0, { id: "$slot", kind: "slot", label: "+ Add the first step" });
    graph.edges = [{ from: "$start", to: "$slot" }, { from: "$slot", to: "$end" }];
    graph.slots.set("$slot", { spot: { list: "/steps", end: "last" }, where: "at the start" });
  }
  return graph;
}

/**
 * @param {wf.Step} owner
 * @param {wf.GraphNode} frame the owner, or one of its branches
 */
const blockName = (owner, frame) => (frame === owner ? owner.label : `${owner.label}, ${frame.label}`);

/**
 * Adds a button to each slot, to each edge, and to both ends of each inner block.
 * @param {Draft} draft
 * @param {SlottedGraph} graph
 * @param {Drawing} drawing
 * @returns {Handle[]}
 */
export function drawHandles(draft, graph, drawing) {
  const nodes = new Map(graph.nodes.map((node) => [node.id, node]));
  const leaving = Map.groupBy(graph.edges, (edge) => edge.from);
  /** @type {Handle[]} */
  const handles = [];
  /** @param {Handle} handle */
  const add = (handle) => {
    set(handle.element, { role: "button", tabindex: -1, "aria-label": `Add a step ${handle.where}` });
    handle.element.classList.add("spot");
    handles.push(handle);
  };
  /** @param {string} id */
  const drawn = (id) => must(drawing.nodes.get(id));
  /**
   * @param {string} id
   * @param {number} across from 0, at the node's left, to 1
   * @param {number} y
   */
  const plusOn = (id, across, y) => plus(drawn(id).element, across * drawn(id).box.width, y);
  /** @param {wf.GraphEdge} edge */
  const plusAlong = (edge) => {
    const element = must(drawing.edges.get(edge));
    const line = drawing.lines.get(edge);
    if (!line) return plusOn(edge.from, 1, Number(element.getAttribute("y")) - 4);
    if (edge.label) return plus(element, (line.x ?? 0) + (line.width ?? 0) / 2 + 7, line.y ?? 0);
    const { x, y } = line.points[Math.floor(line.points.length / 2)];
    return plus(element, x, y - 2);
  };

  for (const [id, slot] of graph.slots) add({ ...slot, element: drawn(id).element, node: id, isBefore: false });
  const steps = graph.nodes.filter(isStep).filter(isInList);
  for (const [parent, members] of Map.groupBy(steps, (step) => step.parent)) {
    const frame = nodes.get(parent ?? "");
    const owner = frame?.kind === "branch" ? nodes.get(frame.parent ?? "") : frame;
    const [first] = members;
    const list = first.path.replace(/\/\d+$/, "");
    const isInner = frame && owner && isStep(owner);
    add({
      element: isInner ? plusOn(first.id, 0.5, -11) : plusAlong(must(leaving.get("$start"))[0]),
      spot: { list: isInner ? draft.pointerTo(owner) + list.slice(owner.path.length) : list, end: "first" },
      where: isInner ? `at the start of ${blockName(owner, frame)}` : "at the start",
      node: first.id,
      isBefore: true,
    });
    for (const step of members) {
      const edges = leaving.get(step.id) ?? [];
      const handle = { node: step.id, isBefore: false };
      for (const edge of edges) add({ ...handle, element: plusAlong(edge), ...spotOn(draft, step, edge, edges) });
      if (edges.length > 0) continue;
      const element = plusOn(step.id, 0.5, drawn(step.id).box.height + 4);
      add({ ...handle, element, ...spotAfter(draft, step) });
    }
  }
  return handles;
}

/**
 * @param {Draft} draft
 * @param {wf.Step} step
 * @returns {{spot: Spot, where: string}} the way of its first outcome
 */
function spotAfter(draft, step) {
  const [outcome] = draft.graph.outcomes[step.path] ?? ["ok"];
  return { spot: { after: draft.pointerTo(step), outcome }, where: `after ${step.label}` };
}

/**
 * @param {Draft} draft
 * @param {wf.Step} step
 * @param {wf.GraphEdge} edge
 * @param {wf.GraphEdge[]} edges all that leave the step
 * @returns {{spot: Spot, where: string}}
 */
function spotOn(draft, step, edge, edges) {
  const after = draft.pointerTo(step);
  const where = edge.label ? `after ${step.label}, on ${edge.label}` : `after ${step.label}`;
  if (edge.jump === undefined) return { spot: { after, outcome: edge.outcome }, where };
  // A case runs its steps before it jumps.
  const written = at(draft.graphDocument, step.path);
  const holders = holdersIn(written, draft.graph.kinds[step.kind].blocks ?? []);
  const cases = holders.filter((holder) => (textAt(written, `${holder}/next`) || "$end") === edge.jump);
  const jumping = cases.filter((holder) => at(written, `${holder}/next`) !== undefined);
  const holder = jumping[edges.filter((other) => other.jump === edge.jump).indexOf(edge)];
  return { spot: { list: `${after}${holder}/steps`, end: "last" }, where };
}

/**
 * Draws a round button above all else in an element's group.
 * @param {Element} beside
 * @param {number} x
 * @param {number} y
 * @returns {SVGElement}
 */
function plus(beside, x, y) {
  const element = svg(
    "g.plus",
    { transform: `translate(${x} ${y})` },
    svg("circle", { r: 8.5 }),
    svg("path", { d: "M-4 0h8M0-4v8" }),
  );
  must(beside.parentElement).append(element);
  return element;
}
