// The editor's graph, and all that can be done in it by pointer or by key.

import { isStep } from "../graph/kinds.js";
import { fill, h, set } from "../lib/dom.js";
import { guarded } from "../lib/guard.js";
import { button, refusal } from "../parts/widgets.js";
import { Board, isHandle } from "./board.js";
import { Commands, isInList } from "./commands.js";
import { askName, showDialog } from "./dialogs.js";
import { hasOwnID } from "./draft.js";
import { findings, saveTrouble } from "./findings.js";
import { Mover } from "./mover.js";
import { pickStep } from "./picker.js";
import { routeOutcomes } from "./routes-dialog.js";
import { Viewport } from "./viewport.js";

/** @import { Stop } from "./board.js" */
/** @import { Draft } from "./draft.js" */
/** @import { Spot } from "./structure.js" */

/**
 * @typedef {object} StepAction
 * @property {string} label
 * @property {string[]} keys the first is the one that is shown
 * @property {(step: wf.Step) => boolean} applies
 * @property {(step: wf.Step) => unknown} run
 */

const otherKeys = [
  ["↑ ↓", "Go from step to step"],
  ["← →", "Go through the steps, and the places to add one"],
  ["Enter", "Select the step, and then go to its settings; or add a step here"],
  ["Escape", "Show the workflow's settings; from the settings, go back to the graph"],
  ["Alt+↑ ↓", "Swap the step with its neighbour"],
  ["+ − 0", "Zoom in, zoom out, show all"],
  ["Ctrl+Z", "Undo; with Shift, redo"],
];

/**
 * @param {Draft} draft
 * @param {wf.StepKind[]} kinds
 * @param {HTMLElement} side the panel with the settings of what is selected
 * @returns {HTMLElement}
 */
export const canvas = (draft, kinds, side) => new Canvas(draft, kinds, side).element;

class Canvas {
  #messages = h("div");

  /**
   * @param {Draft} draft
   * @param {wf.StepKind[]} kinds
   * @param {HTMLElement} side
   */
  constructor(draft, kinds, side) {
    this.draft = draft;
    this.side = side;
    this.commands = new Commands(draft, kinds);
    /** @type {Viewport} */
    this.viewport = new Viewport((event) => this.#draggedBy(event) !== undefined);
    /** @type {Board} */
    this.board = new Board(draft, this.viewport);
    this.mover = new Mover(this.board, (step, { spot }) => this.#try(() => this.#move(step, spot)));
    this.actions = this.#stepActions();
    const news = h("div.stack.tight", saveTrouble(draft), this.#messages, findings(this.board));
    this.element = h(
      "section.board",
      { "aria-label": "Graph" },
      this.viewport.element,
      h("div.over.at-top", this.#actionBar(), this.mover.hint),
      h("div.over.at-foot", news, this.#tools()),
    );
    set(this.viewport.element, {
      click: (event) => this.#activate(this.board.stopAt(event.target)),
      keydown: (event) => this.#handleKey(event),
      mousedown: (event) => {
        const step = this.#draggedBy(event);
        if (step) this.mover.drag(step, event);
      },
    });
    side.addEventListener("keydown", ({ key, defaultPrevented }) => {
      if (key === "Escape" && !defaultPrevented) this.board.focus();
    });
    draft.on(["document"], () => fill(this.#messages));
    const firstSize = new ResizeObserver(() => {
      if (this.element.clientWidth === 0) return;
      firstSize.disconnect();
      this.viewport.fit(false);
      this.board.showSelection();
    });
    firstSize.observe(this.element);
  }

  /** @returns {StepAction[]} */
  #stepActions() {
    const { commands, draft } = this;
    /** @param {wf.Step} step */
    const addAfter = (step) => {
      const [outcome] = commands.successesOf(step);
      this.#add({ after: draft.pointerTo(step), outcome }, `after ${step.label}`);
    };
    return [
      { label: "Add after", keys: ["A", "Insert"], applies: isInList, run: addAfter },
      { label: "Routes", keys: ["R"], applies: isInList, run: (step) => routeOutcomes(commands, step) },
      { label: "Rename", keys: ["F2"], applies: isInList, run: (step) => this.#rename(step) },
      { label: "Move", keys: ["M"], applies: hasOwnID, run: (step) => this.#startMoving(step) },
      { label: "Duplicate", keys: ["D"], applies: hasOwnID, run: (step) => commands.duplicate(step) },
      { label: "Delete", keys: ["Delete", "Backspace"], applies: () => true, run: (step) => this.#remove(step) },
    ];
  }

  /** @returns {HTMLElement} the buttons for the selected step */
  #actionBar() {
    const { draft } = this;
    const bar = h("div.bar.step-actions", { role: "group", "aria-label": "The selected step" });
    const buttons = this.actions.map(({ label, keys: [key], run }) => {
      const act = () => {
        const step = draft.selected;
        this.board.focus(step);
        if (step) this.#try(() => run(step));
      };
      const control = set(button(label, act), { title: `Key: ${key}`, "aria-keyshortcuts": key });
      return label === "Delete" ? guarded(control) : control;
    });
    const update = () => {
      const step = draft.selected;
      bar.hidden = !step;
      for (const [i, { applies }] of this.actions.entries()) buttons[i].hidden = !step || !applies(step);
    };
    draft.on(["selection"], update);
    update();
    return fill(bar, buttons);
  }

  /** @returns {HTMLElement} */
  #tools() {
    const { viewport } = this;
    const showKeys = () => {
      const keys = [...this.actions.map(({ keys: [key], label }) => [key, label]), ...otherKeys];
      const rows = keys.map(([key, what]) => [h("dt", h("kbd", key)), h("dd", what)]);
      const close = h("div.row.end", button("Close", () => dialog.close()));
      const dialog = showDialog(this.draft.signal, "Keys in the graph", h("dl.keys", rows), close);
    };
    return h(
      "div.bar",
      set(button("−", () => viewport.zoomBy(0.8)), { "aria-label": "Zoom out" }),
      set(button("+", () => viewport.zoomBy(1.25)), { "aria-label": "Zoom in" }),
      button("Fit", () => viewport.fit(true)),
      button("Keys", showKeys),
    );
  }

  /**
   * Does something, and shows why if it can't be done.
   * @param {() => unknown} work
   */
  async #try(work) {
    try {
      await work();
    } catch (error) {
      fill(this.#messages, refusal(error));
    }
  }

  /**
   * @param {MouseEvent} event
   * @returns {wf.Step | undefined} the step that this press would drag. The inside of a frame pans instead.
   */
  #draggedBy({ target, button: pressed }) {
    const stop = this.board.stopAt(target);
    const isFrame = target instanceof Element && target.matches(".holder > rect");
    if (!stop || isHandle(stop) || isFrame || pressed !== 0 || this.mover.step) return undefined;
    return hasOwnID(stop) ? stop : undefined;
  }

  /** @param {Stop | undefined} stop undefined for the background */
  #activate(stop) {
    const handle = stop && isHandle(stop) ? stop : undefined;
    if (this.mover.step) this.mover.drop(handle);
    else if (handle) this.#add(handle.spot, handle.where);
    else this.draft.select(stop && !isHandle(stop) ? stop : undefined);
  }

  /** @param {KeyboardEvent} event */
  #handleKey(event) {
    if (event.ctrlKey || event.metaKey) return;
    const stop = this.board.stopAt(event.target);
    const work = this.#travelFor(event, stop) ?? this.#viewFor(event.key) ?? this.#editFor(event, stop);
    if (!work) return;
    event.preventDefault();
    this.#try(work);
  }

  /**
   * @param {KeyboardEvent} event
   * @param {Stop | undefined} from
   * @returns {(() => void) | undefined} what moves the focus, if the key does
   */
  #travelFor({ key, altKey }, from) {
    if (altKey || !/^(Arrow|Home$|End$)/.test(key)) return undefined;
    const { stops } = this.board;
    /** @param {Stop} stop */
    const counts = (stop) => {
      if (this.mover.step) return isHandle(stop) && this.mover.targets.includes(stop);
      return key === "ArrowLeft" || key === "ArrowRight" || !isHandle(stop);
    };
    const i = from ? stops.indexOf(from) : -1;
    let to = stops.slice(i + 1).find(counts);
    if (key === "ArrowUp" || key === "ArrowLeft") to = stops.slice(0, Math.max(i, 0)).findLast(counts);
    if (key === "Home") to = stops.find(counts);
    if (key === "End") to = stops.findLast(counts);
    return () => this.board.focus(to ?? from);
  }

  /**
   * @param {string} key
   * @returns {(() => void) | undefined}
   */
  #viewFor(key) {
    if (key === "+" || key === "=") return () => this.viewport.zoomBy(1.25);
    if (key === "-") return () => this.viewport.zoomBy(0.8);
    if (key === "0") return () => this.viewport.fit(true);
    if (key === "Escape") return () => this.#activate(undefined);
    return undefined;
  }

  /**
   * @param {KeyboardEvent} event
   * @param {Stop | undefined} stop
   * @returns {(() => unknown) | undefined}
   */
  #editFor({ key, altKey, repeat }, stop) {
    if (!stop || repeat) return undefined;
    if (key === "Enter" || key === " ") {
      const isSelected = !isHandle(stop) && stop.id === this.draft.selected?.id && !this.mover.step;
      return isSelected ? () => this.side.focus() : () => this.#activate(stop);
    }
    if (isHandle(stop) || this.mover.step) return undefined;
    if (altKey) {
      if (!hasOwnID(stop) || (key !== "ArrowUp" && key !== "ArrowDown")) return undefined;
      return () => this.commands.shift(stop, key === "ArrowUp" ? -1 : 1);
    }
    const action = this.actions.find(({ keys }) => keys.some((known) => known.toLowerCase() === key.toLowerCase()));
    return action?.applies(stop) ? () => action.run(stop) : undefined;
  }

  /**
   * @param {Spot} spot
   * @param {string} where
   */
  #add(spot, where) {
    pickStep(this.commands, where, (added) => this.commands.insert(spot, added));
  }

  /** @param {wf.Step} step */
  #startMoving(step) {
    this.mover.start(step);
    this.board.focus(step);
  }

  /**
   * @param {wf.Step} step
   * @param {Spot} spot
   */
  #move(step, spot) {
    this.commands.move(step, spot);
    this.draft.select(step);
    this.board.focus(step);
  }

  /** @param {wf.Step} step */
  #remove(step) {
    const steps = this.draft.graph.nodes.filter(isStep);
    const i = steps.findIndex(({ id }) => id === step.id);
    const neighbour = steps.slice(i + 1).find(({ parent }) => parent === step.parent) ?? steps[i - 1];
    this.commands.remove(step);
    if (neighbour) this.board.focus(neighbour);
  }

  /** @param {wf.Step} step */
  #rename(step) {
    const hint = "Routes and expressions that name the step change with it.";
    const question = { title: `Rename ${step.label}`, value: step.label, hint, yes: "Rename" };
    this.draft.select(step);
    askName(this.draft.signal, question, async (id) => {
      const unsure = id === step.label ? [] : await this.commands.rename(step, id);
      if (unsure.length > 0) this.draft.warn(`These expressions may still name ${step.label}: ${unsure.join(", ")}`);
    });
  }
}
