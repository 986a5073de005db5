// Finds out what has become of a question.

import { asRefusal, call } from "../lib/api.js";
import { readAttempts } from "../run/attempt.js";

/** @import { Attempt } from "../run/attempt.js" */
/** @import { Question } from "./card.js" */

/**
 * @typedef {object} Ending how a question was closed
 * @property {"answered" | "timeout" | "cancelled" | "deleted" | "closed"} how "closed" is any other way
 * @property {{outcome: string, by?: string}} [answer]
 * @property {Attempt} [item] the step's, whose output has the answer's values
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
  // A summary has only the latest answers, without their values, and no timeouts. An interrupt step's item has all.
  if (interrupt.kind === "interrupt") {
    const [item] = await readAttempts(run.id, { step: interrupt.step, from: earlier.trace_count, limit: 1 });
    if (item?.outcome === "timeout") return { how: "timeout" };
    if (item && !item.error) return { how: "answered", answer: answer ?? item, item };
  }
  if (answer) return { how: "answered", answer };
  return { how: run.status === "cancelled" ? "cancelled" : "closed" };
}
