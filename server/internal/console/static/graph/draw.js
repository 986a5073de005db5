// Draws a laid-out graph as SVG.

import { fill, set, svg, visible } from "../lib/dom.js";
import { must } from "../lib/must.js";
import { failures, icon, look } from "../parts/status.js";
import { iconPath, isStep, summary } from "./kinds.js";
import { place } from "./layout.js";

/** @import { Block, Box, Line, Measure, Point } from "./layout.js" */

/** @typedef {{status: string, note?: string}} Mark */
/** @typedef {{element: SVGElement, box: Box, mark: (mark?: Mark) => void}} DrawnNode */
/**
 * @typedef {object} Drawing
 * @property {wf.Graph} graph
 * @property {SVGElement} element
 * @property {number} width
 * @property {number} height
 * @property {Map<string, DrawnNode>} nodes by id
 * @property {Map<wf.GraphEdge, SVGElement>} edges
 * @property {Map<wf.GraphEdge, Line>} lines the edges that are drawn, and not written in their step
 */

const margin = 20;
const padding = 14;
const textLeft = 36;
const noteRoom = 44;
const maxText = 210;
const maxLabel = 170;
// These match graph.css.
const nameFont = "600 13.5px";
const smallFont = "12px";

/**
 * What measures a text, by font.
 * @type {Map<string, CanvasRenderingContext2D>}
 */
const rulers = new Map();

/**
 * @param {string} text
 * @param {string} font
 * @returns {number}
 */
function widthOf(text, font) {
  let ruler = rulers.get(font);
  if (!ruler) {
    ruler = must(document.createElement("canvas").getContext("2d"));
    ruler.font = `${font} ${getComputedStyle(document.body).fontFamily}`;
    rulers.set(font, ruler);
  }
  return ruler.measureText(visible(text)).width;
}

/**
 * @param {string} text
 * @param {string} font
 * @param {number} room
 * @returns {string} as much as fits
 */
function fit(text, font, room) {
  if (widthOf(text, font) <= room) return text;
  const characters = [...text].slice(0, 60);
  while (characters.length > 1 && widthOf(`${characters.join("")}…`, font) > room) characters.pop();
  return `${characters.join("")}…`;
}

/**
 * @param {wf.Graph} graph
 * @param {wf.GraphNode} step
 * @returns {string[]} the lines under its name
 */
const linesOf = (graph, step) => [summary(graph, step), step.if ? `only if ${step.if}` : ""].filter(Boolean);

/**
 * @param {wf.Graph} graph
 * @returns {Measure}
 */
export const measureOf = (graph) => ({
  gap: 30,
  padding,
  node(node, exits, holds) {
    if (!isStep(node)) {
      return { width: Math.min(widthOf(node.label, smallFont), maxLabel) + 28, height: holds ? 32 : 26 };
    }
    const lines = [...linesOf(graph, node), ...exits.map((exit) => exit.text)];
    const widest = Math.max(
      110,
      widthOf(node.label, nameFont) + noteRoom,
      ...lines.map((line) => widthOf(line, smallFont)),
    );
    return {
      width: Math.ceil(Math.min(widest, maxText)) + textLeft + 14,
      height: 34 + 16 * lines.length + (holds ? 6 : 0),
    };
  },
  label: (text) => ({ width: Math.min(widthOf(text, smallFont), maxLabel) + 12, height: 20 }),
});

/**
 * Lays a graph out and draws it, with no step marked.
 * @param {wf.Graph} graph
 * @param {Measure} [measure]
 * @returns {Drawing}
 */
export function draw(graph, measure = measureOf(graph)) {
  const block = place(graph, measure);
  const width = block.width + 2 * margin;
  const height = block.height + 2 * margin;
  const element = svg("svg.graph", {
    viewBox: `0 0 ${width} ${height}`,
    role: "group",
    "aria-label": "The workflow's steps",
  });
  /** @type {Drawing} */
  const drawing = { graph, element, width, height, nodes: new Map(), edges: new Map(), lines: new Map() };
  fill(element, drawBlock(block, margin, margin, drawing));
  return drawing;
}

/**
 * Draws a step whose texts have changed, in the place that it has. It is then unmarked.
 * @param {Drawing} drawing
 * @param {wf.GraphNode} node
 */
export function redrawStep(drawing, node) {
  const { element, box } = must(drawing.nodes.get(node.id));
  const drawn = drawStep({ ...box, node }, drawing);
  element.replaceWith(drawn.element);
  drawing.nodes.set(node.id, drawn);
}

/**
 * @param {Block} block
 * @param {number} x
 * @param {number} y
 * @param {Drawing} drawing
 * @returns {SVGElement}
 */
function drawBlock(block, x, y, drawing) {
  const lines = block.lines.map((line) => {
    const element = drawLine(line);
    drawing.edges.set(line.edge, element);
    drawing.lines.set(line.edge, line);
    return element;
  });
  const boxes = block.boxes.map((box) => {
    const drawn = isStep(box.node) ? drawStep(box, drawing) : drawMarker(box);
    drawing.nodes.set(box.node.id, drawn);
    return svg(
      "g",
      { transform: `translate(${box.x - box.width / 2} ${box.y - box.height / 2})` },
      drawn.element,
      box.inner && drawBlock(box.inner, (box.width - box.inner.width) / 2, box.head, drawing),
    );
  });
  return svg("g", { transform: `translate(${x} ${y})` }, lines, boxes);
}

/**
 * @param {Box} box
 * @param {Drawing} drawing
 * @returns {DrawnNode}
 */
function drawStep(box, drawing) {
  const { node, exits, width, height, inner } = box;
  const room = width - textLeft - 12;
  const lines = [...linesOf(drawing.graph, node), ...exits.map((exit) => exit.text)];
  const texts = lines.map((line, i) => svg("text", { x: textLeft, y: 39 + 16 * i }, fit(line, smallFont, room)));
  const exitTexts = texts.slice(lines.length - exits.length);
  for (const [i, { edge }] of exits.entries()) {
    set(exitTexts[i], { class: "edge", "data-from": edge.from, "data-to": edge.to });
    drawing.edges.set(edge, exitTexts[i]);
  }
  const sign = svg("g", { transform: "translate(12 10)" });
  const note = svg("text.note", { x: width - 10, y: 22 });
  const element = svg(
    "g",
    { role: "button", tabindex: -1, "data-step": node.id },
    svg("title", [node.label, ...lines].join("\n")),
    svg("rect", { width, height, rx: 9 }),
    sign,
    svg("text.name", { x: textLeft, y: 22.5 }, fit(node.label, nameFont, room - noteRoom + 2)),
    note,
    texts,
  );
  /** @param {Mark} [given] */
  const mark = (given) => {
    const { label, tone } = look(given?.status ?? "");
    const said = [node.label, summary(drawing.graph, node), label, given?.note].filter(Boolean).join(", ");
    if (element.ariaLabel === visible(said)) return;
    set(element, {
      class: `step ${inner ? "holder" : ""} ${given ? tone : ""}`,
      "data-status": given?.status,
      "aria-label": said,
    });
    fill(sign, given ? icon(given.status) : svg("path.kind", { d: iconPath(drawing.graph, node) }));
    fill(note, given?.note);
  };
  mark();
  return { element, box, mark };
}

/**
 * The start, an end, or the frame of a branch.
 * @param {Box} box
 * @returns {DrawnNode}
 */
function drawMarker(box) {
  const { node, width, height, inner } = box;
  const element = svg(
    inner ? "g.branch" : "g.marker",
    svg("title", node.label),
    svg("rect", { width, height, rx: inner ? 8 : 13 }),
    svg("text", { x: inner ? padding : width / 2, y: inner ? 20 : 17 }, fit(node.label, smallFont, width - 26)),
  );
  return { element, box, mark: (given) => element.classList.toggle("taken", given !== undefined) };
}

/**
 * @param {Line} line
 * @returns {SVGElement}
 */
function drawLine({ edge, points, x = 0, y = 0, width = 0, height = 0 }) {
  const [before, tip] = points.slice(-2);
  const angle = (Math.atan2(tip.y - before.y, tip.x - before.x) * 180) / Math.PI;
  const isUnusual = edge.skip || failures.includes(edge.outcome ?? "");
  return svg(
    isUnusual ? "g.edge.unusual" : "g.edge",
    { "data-from": edge.from, "data-to": edge.to },
    svg("path.line", { d: curve(points) }),
    svg("path.tip", { d: "M0 0l-7 3.5v-7z", transform: `translate(${tip.x} ${tip.y}) rotate(${angle})` }),
    edge.label && [
      svg("title", edge.label),
      svg("rect", { x: x - width / 2, y: y - height / 2, width, height, rx: 5 }),
      svg("text", { x, y: y + 4 }, fit(edge.label, smallFont, maxLabel)),
    ],
  );
}

/**
 * @param {Point} point
 * @returns {string}
 */
const coordinates = ({ x, y }) => `${x.toFixed(1)} ${y.toFixed(1)}`;

/**
 * @param {Point} a
 * @param {Point} b
 * @returns {string}
 */
const halfway = (a, b) => coordinates({ x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 });

/**
 * @param {Point[]} points
 * @returns {string} a path that rounds their corners
 */
function curve(points) {
  const corners = points
    .slice(1, -1)
    .map((point, i) => `L${halfway(points[i], point)}Q${coordinates(point)} ${halfway(point, points[i + 2])}`);
  return `M${coordinates(points[0])}${corners.join("")}L${coordinates(points[points.length - 1])}`;
}
