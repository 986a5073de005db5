// Finds out what has become of a question.

import { asRefusal, call } from "../lib/api.js";

/** @import { Question } from "./card.js" */

/**
 * @typedef {object} Ending how a question was closed
 * @property {"answered" | "timeout" | "cancelled" | "deleted" | "closed"} how "closed" is any other way
 * @property {{outcome: string, by?: string}} [answer]
 */

/**
 * Reports whether a run's summary shows that it still asks a question. One that is set aside hides its others.
 * @param {wf.Run} run
 * @param {wf.Interrupt} interrupt one that an earlier summary had among its first. Those only move further up.
 * @returns {boolean}
 */
function stillAsks({ interrupts }, { id, kind }) {
  return interrupts.some((open) => open.id === id || (open.kind === "set_aside" && kind !== "set_aside"));
}

/**
 * Asks the server how a question was closed.
 * @param {Question} question as it was while it was open
 * @returns {Promise<{run?: wf.Run, ending?: Ending}>} no ending while it is open, and no run if that is deleted
 */
export async function findEnding(question) {
  try {
    const run = await call("run.inspect", { id: question.run.id });
    return { run, ending: stillAsks(run, question.interrupt) ? undefined : await endingIn(run, question) };
  } catch (error) {
    if (!asRefusal(error, "not_found")) throw error;
    return { ending: { how: "deleted" } };
  }
}

/**
 * @param {wf.Run} run as it is now
 * @param {Question} question
 * @returns {Promise<Ending>}
 */
async function endingIn(run, { run: earlier, interrupt }) {
  const answer = run.answers?.find((each) => each.interrupt === interrupt.id);
  if (answer) return { how: "answered", answer };
  // A summary has only the latest answers, and no timeouts. An interrupt step's item has both.
  if (interrupt.kind === "interrupt") {
    const page = await call("run.trace", { id: run.id, within: interrupt.step, from: earlier.trace_count });
    const item = page.items.find(({ step }) => step === interrupt.step);
    if (item?.outcome === "timeout") return { how: "timeout" };
    if (item && !item.error) return { how: "answered", answer: item };
  }
  return { how: run.status === "cancelled" ? "cancelled" : "closed" };
}
