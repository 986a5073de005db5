// The questions of some runs, as cards that keep their places.

import { h } from "../lib/dom.js";
import { keyedList } from "../lib/list.js";
import { count } from "../lib/words.js";
import { hasEnded } from "../parts/status.js";
import { button } from "../parts/widgets.js";
import { Card, keyOf } from "./card.js";

/** @import { Row } from "../lib/list.js" */
/** @import { Asking, Question } from "./card.js" */

const maxPerRun = 10;
/** With more closed cards than this, those that closed first go. They are far from where the person is by then. */
const maxClosed = 50;

/**
 * Shows the open questions of some runs. A new card goes last. A card whose question is closed stays
 * until the person clears it, so that no other takes its place under the pointer.
 * @param {() => Promise<unknown>} answered is called after each of the person's answers, to read the runs again
 * @param {boolean} namesRuns whether each card links to its run
 * @returns {{element: HTMLElement, update: (runs: Asking[]) => Promise<number>}}
 *   update gives how many cards are open, once those whose questions have gone are closed
 */
export function approvals(answered, namesRuns) {
  const element = h("div.stack.wide");
  /** @type {Asking[]} */
  let runs = [];
  /**
   * The closed cards that stay, in the order in which they closed.
   * @type {Set<Card>}
   */
  const closed = new Set();
  /**
   * The cards whose questions the runs don't list.
   * @type {Set<Card>}
   */
  const leaving = new Set();

  /**
   * @param {Question} question
   * @returns {Row<Question>}
   */
  const draw = (question) => {
    const noteClosed = () => {
      closed.add(card);
      if (closed.size > maxClosed) closed.delete([...closed][0]);
      show();
    };
    const card = new Card(question, { namesRun: namesRuns, closed: noteClosed, answered });
    const keep = () => {
      leaving.add(card);
      // The page of a run that has ended lists its answers, and no other question can come.
      const isOver = runs.some(({ id, status }) => id === question.run.id && hasEnded(status));
      if (isOver && card.ownAnswer === "counted") closed.delete(card);
      return !card.ending || closed.has(card);
    };
    return { element: card.element, update: ({ interrupt }) => card.update(interrupt), keep };
  };
  const updateCards = keyedList(element, { key: keyOf, draw, appends: true });

  const clear = () => {
    closed.clear();
    show();
  };
  const unlisted = h("span.muted");
  const clearButton = button("Clear the closed questions", clear, "link");
  const foot = h("div.row.questions-foot", unlisted, clearButton);

  const show = () => {
    const questions = runs.flatMap((run) =>
      run.interrupts.slice(0, maxPerRun).map((interrupt) => ({ run, interrupt })),
    );
    const total = runs.reduce((sum, run) => sum + run.interrupts.length + (run.more_interrupts ?? 0), 0);
    const left = total - questions.length;
    const hadFocus = element.contains(document.activeElement);
    updateCards(questions, foot);
    unlisted.textContent = `${count(left, "more question")} will appear as you answer these.`;
    unlisted.hidden = left === 0;
    clearButton.hidden = closed.size === 0;
    if (left === 0 && closed.size === 0) foot.remove();
    if (hadFocus && !element.contains(document.activeElement)) document.querySelector("h1")?.focus();
  };
  return {
    element,
    async update(latest) {
      runs = latest;
      leaving.clear();
      show();
      await Promise.all([...leaving].map((card) => card.closeIfEnded()));
      return element.querySelectorAll(".approval:not(.closed)").length;
    },
  };
}
