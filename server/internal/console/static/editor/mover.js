// Moves a step to a spot, which the person picks by dragging the step, by a click, or by the keys.

import { h } from "../lib/dom.js";
import { button } from "../parts/widgets.js";
import { isHandle } from "./board.js";

/** @import { Board } from "./board.js" */
/** @import { Handle } from "./spots.js" */

/** In pixels: how far the pointer must go to begin a drag, and how near a spot it must end. */
const dragDistance = 6;
const dropDistance = 70;

export class Mover {
  /**
   * The step that is being moved.
   * @type {wf.Step | undefined}
   */
  step;
  /** @type {Handle[]} */
  targets = [];
  #words = h("span");
  /** Says what to do, while a step is being moved. */
  hint = h("div.bar.moving-hint", { hidden: true }, this.#words, button("Cancel", () => this.stop(), "link"));

  /**
   * @param {Board} board
   * @param {(step: wf.Step, target: Handle) => void} move
   */
  constructor(board, move) {
    this.board = board;
    this.move = move;
    board.draft.on(["graph"], () => this.stop());
  }

  /** @param {wf.Step} step */
  start(step) {
    this.step = step;
    /** @param {Handle} handle */
    const isOutside = (handle) => !`${handle.node}.`.startsWith(`${step.id}.`);
    this.targets = this.board.stops.filter(isHandle).filter((handle) => {
      return isOutside(handle) || (handle.node === step.id && handle.isBefore);
    });
    for (const { element } of this.targets) element.classList.add("target");
    this.board.elementOf(step).classList.add("lifted");
    this.board.viewport.element.classList.add("moving");
    this.#words.textContent = `Choose where ${step.label} goes.`;
    this.hint.hidden = false;
  }

  stop() {
    if (!this.step) return;
    const { element } = this.board.viewport;
    for (const marked of element.querySelectorAll(".target, .lifted")) {
      marked.classList.remove("target", "lifted", "nearest");
    }
    element.classList.remove("moving");
    this.hint.hidden = true;
    this.step = undefined;
  }

  /** @param {Handle | undefined} target */
  drop(target) {
    const { step } = this;
    this.stop();
    if (step && target && this.targets.includes(target)) this.move(step, target);
  }

  /**
   * Follows the mouse from a press on a step. If it moves, its release drops the step at the nearest spot.
   * @param {wf.Step} step
   * @param {MouseEvent} press
   */
  drag(step, press) {
    const ended = new AbortController();
    const ghost = h("div.ghost", step.label);
    /** @type {Handle | undefined} */
    let nearest;
    /** @param {MouseEvent} event */
    const follow = ({ clientX: x, clientY: y }) => {
      if (!ghost.isConnected) {
        if (Math.hypot(x - press.clientX, y - press.clientY) < dragDistance) return;
        this.start(step);
        document.body.append(ghost);
      }
      ghost.style.translate = `${x + 12}px ${y + 12}px`;
      nearest?.element.classList.remove("nearest");
      nearest = this.#nearest(x, y);
      nearest?.element.classList.add("nearest");
    };
    const release = () => {
      ended.abort();
      if (ghost.isConnected) this.drop(nearest);
      ghost.remove();
    };
    addEventListener("mousemove", follow, { signal: ended.signal });
    addEventListener("mouseup", release, { signal: ended.signal });
  }

  /**
   * @param {number} x
   * @param {number} y
   * @returns {Handle | undefined}
   */
  #nearest(x, y) {
    const distances = this.targets.map(({ element }) => {
      const box = element.getBoundingClientRect();
      return Math.hypot(box.x + box.width / 2 - x, box.y + box.height / 2 - y);
    });
    return this.step && this.targets[distances.indexOf(Math.min(dropDistance, ...distances))];
  }
}
