// The draft's graph as it is drawn: it follows the draft, and has one stop for the Tab key.

import { draw, measureOf, redrawStep } from "../graph/draw.js";
import { markFindings } from "../graph/explorer.js";
import { isStep, summary } from "../graph/kinds.js";
import { fill, set } from "../lib/dom.js";
import { must } from "../lib/must.js";
import { equal } from "./document.js";
import { drawHandles, withSlots } from "./spots.js";

/** @import { Drawing, Mark } from "../graph/draw.js" */
/** @import { Measure } from "../graph/layout.js" */
/** @import { Draft } from "./draft.js" */
/** @import { Handle } from "./spots.js" */
/** @import { Viewport } from "./viewport.js" */

/** @typedef {wf.Step | Handle} Stop what can have the focus */

/** All steps are as wide, so that typing in one moves no other. */
const stepWidth = 224;

/**
 * @param {Stop} stop
 * @returns {stop is Handle}
 */
export const isHandle = (stop) => "spot" in stop;

/** @param {Stop} stop */
const nameOf = (stop) => (isHandle(stop) ? `+${stop.where}` : stop.id);

export class Board {
  /**
   * The steps and the spots, in reading order.
   * @type {Stop[]}
   */
  stops = [];
  /**
   * Says where a diagnostic is.
   * @type {ReturnType<typeof markFindings> | undefined}
   */
  locate;
  /** @type {Drawing | undefined} */
  #drawing;
  /** @type {Handle[]} */
  #handles = [];
  #shape = "";
  /** The name of the stop that Tab reaches. */
  #current = "";
  /** @type {Set<string>} */
  #marked = new Set();

  /**
   * @param {Draft} draft
   * @param {Viewport} viewport
   */
  constructor(draft, viewport) {
    this.draft = draft;
    this.viewport = viewport;
    draft.on(["diagnostics"], () => this.#update());
    draft.on(["marks"], () => this.#mark());
    draft.on(["selection"], () => this.showSelection());
    this.#update();
  }

  /**
   * @param {Stop} stop
   * @returns {Element}
   */
  elementOf(stop) {
    return isHandle(stop) ? stop.element : must(this.#drawing?.nodes.get(stop.id)).element;
  }

  /**
   * @param {EventTarget | null} target
   * @returns {Stop | undefined}
   */
  stopAt(target) {
    const element = target instanceof Element && target.closest(".step, .spot");
    return this.stops.find((stop) => this.elementOf(stop) === element);
  }

  /** @param {Stop | undefined} stop by default the one that Tab reaches */
  focus(stop = this.#currentStop()) {
    if (!stop) return;
    this.#makeCurrent(stop);
    const element = this.elementOf(stop);
    if (element instanceof SVGElement) element.focus({ preventScroll: true });
    this.viewport.reveal(element);
  }

  showSelection() {
    const selected = this.#stopNamed(this.draft.selected?.id);
    const previous = this.viewport.sheet.querySelector("[aria-current]");
    if (previous) set(previous, { "aria-current": null });
    if (!selected) return;
    set(this.elementOf(selected), { "aria-current": "true" });
    if (this.viewport.element.contains(document.activeElement)) return this.focus(selected);
    this.#makeCurrent(selected);
    if (this.viewport.element.isConnected) this.viewport.reveal(this.elementOf(selected));
  }

  /** @param {string | undefined} name */
  #stopNamed(name) {
    return this.stops.find((stop) => nameOf(stop) === name);
  }

  #currentStop() {
    const named = this.#stopNamed(this.#current);
    return named ?? this.stops.find((stop) => !isHandle(stop)) ?? this.stops.at(0);
  }

  /** @param {Stop} stop */
  #makeCurrent(stop) {
    this.#current = nameOf(stop);
    const previous = this.viewport.sheet.querySelector('[tabindex="0"]');
    if (previous === this.elementOf(stop)) return;
    if (previous) set(previous, { tabindex: -1 });
    set(this.elementOf(stop), { tabindex: 0 });
  }

  /** Lays the graph out only if its shape has changed. Else it draws the steps whose texts have. */
  #update() {
    const hadFocus = this.viewport.sheet.contains(document.activeElement);
    const graph = withSlots(this.draft);
    const outline = graph.nodes.map((node) => {
      if (!isStep(node)) return node;
      return { ...node, detail: Boolean(summary(graph, node)), if: Boolean(node.if) };
    });
    const shape = JSON.stringify([outline, graph.edges, [...graph.slots]]);
    if (this.#drawing && shape === this.#shape) {
      const { nodes } = this.#drawing.graph;
      this.#drawing.graph = graph;
      for (const [i, node] of graph.nodes.entries()) {
        if (!equal(node, nodes[i])) redrawStep(this.#drawing, node);
      }
    } else {
      this.#layOut(graph);
    }
    this.#shape = shape;
    this.stops = readingOrder(graph, this.#handles);
    this.#mark();

    const selected = this.#stopNamed(this.draft.selected?.id);
    if (selected) set(this.elementOf(selected), { "aria-current": "true" });
    const current = this.#currentStop();
    if (!current) return;
    this.#makeCurrent(current);
    const element = this.elementOf(current);
    if (hadFocus && element instanceof SVGElement) element.focus({ preventScroll: true });
  }

  /** @param {ReturnType<typeof withSlots>} graph */
  #layOut(graph) {
    const start = () => this.#drawing?.nodes.get("$start")?.element.getBoundingClientRect();
    const before = start();
    const drawing = draw(graph, roomyMeasure(graph));
    this.#drawing = drawing;
    this.#handles = drawHandles(this.draft, graph, drawing);
    fill(this.viewport.sheet, set(drawing.element, { width: drawing.width, height: drawing.height }));
    // The start stays where it was on the screen, so that the graph doesn't jump as it widens.
    if (before) this.viewport.pan(before.x - must(start()).x, 0);
  }

  #mark() {
    const { draft } = this;
    /** @param {Map<string, Mark>} findings go before the marks of a test */
    const mark = (findings) => {
      const marks = new Map([...draft.marks, ...findings]);
      for (const id of this.#marked.union(marks)) this.#drawing?.nodes.get(id)?.mark(marks.get(id));
      this.#marked = new Set(marks.keys());
    };
    const drawable = { graph: draft.graph, workflow: draft.graphDocument };
    this.locate = markFindings({ mark, choose: (step) => draft.select(step) }, drawable, draft.diagnostics);
  }
}

/**
 * @param {wf.Graph} graph
 * @returns {Measure} with room for the buttons
 */
function roomyMeasure(graph) {
  const usual = measureOf(graph);
  return {
    gap: 46,
    padding: 22,
    node(node, exits, holds) {
      const { width, height } = usual.node(node, exits, holds);
      if (node.kind === "slot") return { width: 160, height };
      return { width: isStep(node) ? stepWidth : width, height: holds ? height + 14 : height };
    },
    label: (text) => ({ ...usual.label(text), width: usual.label(text).width + 4 }),
  };
}

/**
 * @param {wf.Graph} graph
 * @param {Handle[]} handles
 * @returns {Stop[]}
 */
function readingOrder(graph, handles) {
  const children = Map.groupBy(graph.nodes, (node) => node.parent);
  const byNode = Map.groupBy(handles, (handle) => handle.node);
  /** @type {(node: wf.GraphNode) => Stop[]} */
  const stopsOf = (node) => {
    const own = byNode.get(node.id) ?? [];
    return [
      ...own.filter((handle) => handle.isBefore),
      ...(isStep(node) ? [node] : []),
      ...(children.get(node.id) ?? []).flatMap(stopsOf),
      ...own.filter((handle) => !handle.isBefore),
    ];
  };
  return (children.get(undefined) ?? []).flatMap(stopsOf);
}
