// A graph in a card: it scrolls and zooms, and a step is chosen by pointer, arrow keys or name.

import { fill, h, newID, set } from "../lib/dom.js";
import { count } from "../lib/words.js";
import { button, card, empty } from "../parts/widgets.js";
import { draw } from "./draw.js";
import { isStep } from "./kinds.js";

/** @typedef {import("./layout.js").GraphNode} GraphNode */
/**
 * @typedef {object} GraphView
 * @property {HTMLElement} element
 * @property {(marks: Map<string, import("./draw.js").Mark>, taken?: Set<import("./layout.js").GraphEdge>) => void} mark
 * @property {(id: string, unasked?: boolean) => void} select shows a step as the chosen one, and scrolls to it;
 *   if unasked, only until the reader has scrolled
 */

const maxSteps = 1000;
const searchFrom = 15;
const smallestFit = 0.8;

/**
 * @param {import("./layout.js").WorkflowGraph} graph
 * @param {(step: GraphNode) => void} choose called when the reader picks a step
 * @returns {GraphView}
 */
export function graphView(graph, choose) {
  const steps = graph.nodes.filter(isStep);
  if (steps.length > maxSteps) {
    const element = card({ title: "Steps", tools: finder(steps, choose) }, empty(`${count(steps.length, "step")} are too many to draw`, "Find one by its name."));
    return { element, mark() {}, select() {} };
  }
  const drawing = draw(graph);
  const canvas = h("div.canvas", { tabindex: -1 }, drawing.element);
  const elementOf = (id) => drawing.nodes.get(id).element;
  let stop, chosen, steered = false;
  const makeTabStop = (id) => {
    if (stop) set(stop, { tabindex: -1 });
    stop = set(elementOf(id), { tabindex: 0 });
  };
  steps.forEach((step, i) => set(elementOf(step.id), {
    click: () => choose(step),
    keydown(event) {
      const to = { ArrowDown: i + 1, ArrowRight: i + 1, ArrowUp: i - 1, ArrowLeft: i - 1, Home: 0, End: steps.length - 1 }[event.key];
      if (to === undefined && event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      if (to === undefined) choose(step);
      else if (steps[to]) {
        makeTabStop(steps[to].id);
        stop.focus();
      }
    },
  }));
  if (steps.length > 0) makeTabStop(steps[0].id);
  for (const type of ["wheel", "pointerdown", "keydown"]) canvas.addEventListener(type, () => (steered = true), { passive: true });
  const { tools, reveal } = viewport(canvas, drawing);
  return {
    element: card({ title: "Steps", tools: [steps.length >= searchFrom && finder(steps, choose), tools] }, canvas),
    mark(marks, taken) {
      drawing.element.classList.toggle("travelled", taken !== undefined);
      for (const [id, node] of drawing.nodes) node.mark(marks.get(id));
      for (const [edge, line] of drawing.edges) line.classList.toggle("taken", taken?.has(edge) ?? false);
    },
    select(id, unasked) {
      if (chosen) set(chosen, { "aria-current": null });
      chosen = set(elementOf(id), { "aria-current": "true" });
      makeTabStop(id);
      if (!unasked || !steered) reveal(chosen);
    },
  };
}

/**
 * Fits the drawing to the canvas, as far as it stays legible, until the reader zooms.
 * @param {HTMLElement} canvas
 * @param {import("./draw.js").Drawing} drawing
 * @returns {{tools: HTMLElement, reveal: (element: Element) => void}}
 */
function viewport(canvas, drawing) {
  let scale = 1, zoomed = false, wanted;
  const resize = (to) => {
    const middle = { x: (canvas.scrollLeft + canvas.clientWidth / 2) / canvas.scrollWidth, y: canvas.scrollTop / canvas.scrollHeight };
    scale = Math.min(Math.max(to, 0.2), 1.6);
    set(drawing.element, { width: Math.floor(drawing.width * scale), height: Math.floor(drawing.height * scale) });
    canvas.scrollTo(middle.x * canvas.scrollWidth - canvas.clientWidth / 2, middle.y * canvas.scrollHeight);
  };
  const reveal = (element) => {
    wanted = element;
    const [frame, box] = [canvas, element].map((e) => e.getBoundingClientRect());
    const top = box.top < frame.top || box.top + 60 > frame.bottom ? box.top - frame.top - frame.height / 3 : 0;
    const left = box.left < frame.left || box.right > frame.right ? box.left - frame.left - Math.max(frame.width - box.width, 0) / 2 : 0;
    canvas.scrollBy(left, top);
  };
  const zoom = (label, name, factor) => set(button(label, () => {
    zoomed = true;
    resize(scale * factor);
  }, "small"), { "aria-label": name });
  let width = 0;
  new ResizeObserver(() => {
    if (zoomed || canvas.offsetWidth === width) return;
    width = canvas.offsetWidth;
    requestAnimationFrame(() => {
      resize(Math.min(Math.max(canvas.clientWidth / drawing.width, smallestFit), 1));
      reveal(wanted ?? drawing.nodes.get("$start").element);
    });
  }).observe(canvas);
  resize(1);
  return { tools: h("div.joined", zoom("−", "Zoom out", 0.8), zoom("+", "Zoom in", 1.25)), reveal };
}

/** @param {GraphNode[]} steps @param {(step: GraphNode) => void} choose @returns {HTMLElement} */
function finder(steps, choose) {
  const names = h("datalist", { id: newID() });
  const matching = () => steps.filter((step) => step.label.toLowerCase().includes(field.value.trim().toLowerCase()));
  const field = h("input.short", {
    type: "search", placeholder: "Find a step", "aria-label": "Find a step", list: names.id,
    input: () => fill(names, matching().slice(0, 20).map((step) => h("option", step.label))),
    change() {
      const found = steps.find((step) => step.label === field.value) ?? matching()[0];
      if (found && field.value.trim()) choose(found);
    },
  });
  return h("div", field, names);
}
