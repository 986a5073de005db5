// A graph in a card: it scrolls and zooms, and a step is chosen by pointer, arrow keys or name.

import { fill, h, newID, set } from "../lib/dom.js";
import { must } from "../lib/must.js";
import { count } from "../lib/words.js";
import { button, card, empty } from "../parts/widgets.js";
import { draw } from "./draw.js";
import { isStep } from "./kinds.js";

/** @import { Drawing, Mark } from "./draw.js" */

/**
 * @typedef {object} GraphView
 * @property {HTMLElement} element
 * @property {(marks: Map<string, Mark>, taken?: Set<wf.GraphEdge>) => void} mark
 * @property {(id: string, unasked?: boolean) => void} select shows a step as the chosen one, and scrolls to it;
 *   if unasked, only until the reader has scrolled
 */

const maxSteps = 1000;
const searchFrom = 15;
const smallestFit = 0.8;

/**
 * Draws a graph in a card. One with too many steps has only the search.
 * @param {wf.Graph} graph
 * @param {(step: wf.Step) => void} choose called when the reader picks a step
 * @returns {GraphView}
 */
export function graphView(graph, choose) {
  const steps = graph.nodes.filter(isStep);
  if (steps.length > maxSteps) {
    const element = card(
      { title: "Steps", tools: finder(steps, choose) },
      empty(`${count(steps.length, "step")} are too many to draw`, "Find one by its name."),
    );
    return { element, mark() {}, select() {} };
  }
  const drawing = draw(graph);
  const canvas = h("div.canvas", { tabindex: -1 }, drawing.element);
  /** @type {SVGElement | undefined} */
  let tabStop;
  /** @type {SVGElement | undefined} */
  let chosen;
  let hasScrolled = false;

  /** @param {string} id */
  const elementOf = (id) => must(drawing.nodes.get(id)).element;
  /** @param {string} id */
  const makeTabStop = (id) => {
    if (tabStop) set(tabStop, { tabindex: -1 });
    tabStop = set(elementOf(id), { tabindex: 0 });
  };
  /**
   * @param {KeyboardEvent} event
   * @param {number} i the index of the step that has the focus
   */
  const handleKey = (event, i) => {
    if (event.key === "Enter" || event.key === " ") {
      event.preventDefault();
      choose(steps[i]);
      return;
    }
    const to = {
      ArrowDown: i + 1,
      ArrowRight: i + 1,
      ArrowUp: i - 1,
      ArrowLeft: i - 1,
      Home: 0,
      End: steps.length - 1,
    }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    if (!steps[to]) return;
    makeTabStop(steps[to].id);
    tabStop?.focus();
  };
  const noteScrolling = () => {
    hasScrolled = true;
  };

  for (const [i, step] of steps.entries()) {
    set(elementOf(step.id), { click: () => choose(step), keydown: (event) => handleKey(event, i) });
  }
  if (steps.length > 0) makeTabStop(steps[0].id);
  for (const type of ["wheel", "pointerdown", "keydown"]) {
    canvas.addEventListener(type, noteScrolling, { passive: true });
  }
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
      if (!unasked || !hasScrolled) reveal(chosen);
    },
  };
}

/**
 * Fits the drawing to the canvas, as far as it stays legible, until the reader zooms.
 * @param {HTMLElement} canvas
 * @param {Drawing} drawing
 * @returns {{tools: HTMLElement, reveal: (element: Element) => void}}
 */
function viewport(canvas, drawing) {
  let scale = 1;
  let zoomed = false;
  /**
   * What was revealed last, which stays in view when the canvas is resized.
   * @type {Element | undefined}
   */
  let wanted;
  /** @param {number} to the scale */
  const resize = (to) => {
    const middle = {
      x: (canvas.scrollLeft + canvas.clientWidth / 2) / canvas.scrollWidth,
      y: canvas.scrollTop / canvas.scrollHeight,
    };
    scale = Math.min(Math.max(to, 0.2), 1.6);
    set(drawing.element, { width: Math.floor(drawing.width * scale), height: Math.floor(drawing.height * scale) });
    canvas.scrollTo(middle.x * canvas.scrollWidth - canvas.clientWidth / 2, middle.y * canvas.scrollHeight);
  };
  /** @param {Element} element */
  const reveal = (element) => {
    wanted = element;
    const frame = canvas.getBoundingClientRect();
    const box = element.getBoundingClientRect();
    const isAboveOrBelow = box.top < frame.top || box.top + 60 > frame.bottom;
    const isBeside = box.left < frame.left || box.right > frame.right;
    const top = isAboveOrBelow ? box.top - frame.top - frame.height / 3 : 0;
    const left = isBeside ? box.left - frame.left - Math.max(frame.width - box.width, 0) / 2 : 0;
    canvas.scrollBy(left, top);
  };
  /**
   * @param {string} label
   * @param {string} name
   * @param {number} factor
   */
  const zoomButton = (label, name, factor) => {
    const zoom = () => {
      zoomed = true;
      resize(scale * factor);
    };
    return set(button(label, zoom, "small"), { "aria-label": name });
  };
  let width = 0;
  new ResizeObserver(() => {
    if (zoomed || canvas.offsetWidth === width) return;
    width = canvas.offsetWidth;
    requestAnimationFrame(() => {
      resize(Math.min(Math.max(canvas.clientWidth / drawing.width, smallestFit), 1));
      reveal(wanted ?? must(drawing.nodes.get("$start")).element);
    });
  }).observe(canvas);
  resize(1);
  return { tools: h("div.joined", zoomButton("−", "Zoom out", 0.8), zoomButton("+", "Zoom in", 1.25)), reveal };
}

/**
 * @param {wf.Step[]} steps
 * @param {(step: wf.Step) => void} choose
 * @returns {HTMLElement}
 */
function finder(steps, choose) {
  const names = h("datalist", { id: newID() });
  /** @returns {wf.Step[]} */
  const matching = () => steps.filter((step) => step.label.toLowerCase().includes(field.value.trim().toLowerCase()));
  const field = h("input.short", {
    type: "search",
    placeholder: "Find a step",
    "aria-label": "Find a step",
    list: names.id,
    input: () =>
      fill(
        names,
        matching()
          .slice(0, 20)
          .map((step) => h("option", step.label)),
      ),
    change() {
      const found = steps.find((step) => step.label === field.value) ?? matching()[0];
      if (found && field.value.trim()) choose(found);
    },
  });
  return h("div", field, names);
}
