// Every question that waits for a person.

import { loadArtifactOf } from "../graph/explorer.js";
import { askingRuns } from "../lib/asking.js";
import { h } from "../lib/dom.js";
import { keepFresh, redraw } from "../lib/live.js";
import { count, number } from "../lib/words.js";
import { button, empty, heading } from "../parts/widgets.js";
import { approvals } from "../question/list.js";

/** @import { Drawable } from "../graph/explorer.js" */
/** @import { Child } from "../lib/dom.js" */
/** @import { Asking } from "../question/card.js" */

const runsAtOnce = 20;

/**
 * Lists the open questions of all runs, live.
 * @param {AbortSignal} signal
 * @returns {Promise<Child>}
 */
export async function approvalsPage(signal) {
  const total = h("span");
  const none = h(
    "div.card",
    empty(
      "Nothing waits for an answer",
      "When a workflow asks a person, or isn't sure that a call went through, it appears here.",
    ),
  );
  const more = h("div.row");
  let limit = runsAtOnce;
  const showMore = () => {
    limit += runsAtOnce;
    return refresh();
  };
  /** @type {Map<string, Promise<Drawable | undefined>>} */
  const drawables = new Map();
  /**
   * @param {wf.Run} run
   * @returns {Promise<Asking>}
   */
  const withWorkflow = async (run) => {
    const key = `${run.artifact} ${run.version}`;
    if (!drawables.has(key)) drawables.set(key, loadArtifactOf(run));
    try {
      return { ...run, drawable: await drawables.get(key) };
    } catch (error) {
      drawables.delete(key);
      throw error;
    }
  };
  const find = askingRuns();
  const questions = approvals(() => refresh(), true);
  const refresh = await keepFresh(signal, 4000, async () => {
    const found = await find(limit);
    const openCards = await questions.update(await Promise.all(found.runs.map(withWorkflow)));
    const waiting = Math.max(found.questions, openCards);
    redraw(total, waiting, () => totalInWords(waiting));
    redraw(more, found.moreRuns, () => found.moreRuns > 0 && moreRuns(found.moreRuns, showMore));
    none.hidden = waiting > 0;
  });
  return h("div.stack.wide.narrow", heading({ title: "Approvals", below: total }), questions.element, none, more);
}

/**
 * @param {number} questions
 * @returns {string} it fits on one line, so that a new count moves no card
 */
function totalInWords(questions) {
  if (questions === 0) return "No question waits.";
  return questions === 1 ? "1 question waits." : `${number(questions)} questions wait, oldest first.`;
}

/**
 * @param {number} runs how many aren't shown
 * @param {() => unknown} showMore
 * @returns {Child}
 */
function moreRuns(runs, showMore) {
  return [
    button(`Show ${Math.min(runs, runsAtOnce)} more`, showMore),
    h("span.muted", `${count(runs, "more run waits", "more runs wait")} for an answer.`),
  ];
}
