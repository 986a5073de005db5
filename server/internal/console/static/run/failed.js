// Finds the attempt at which a step failed. Among items that run side by side, that is seldom its latest.

import { stepIDOf, wholeStepOf } from "../lib/place.js";
import { hasEnded } from "../parts/status.js";
import { readAttempts } from "./attempt.js";
import { finalFailures, stepAt } from "./progress.js";

/** @import { Attempt } from "./attempt.js" */

/**
 * Returns where a rerun from a step goes on: where the run failed, if that is in the step, and else its first failure.
 * @param {wf.Run} run
 * @param {wf.Graph} graph
 * @param {wf.Tally} tally the step's
 * @returns {Promise<string | undefined>} an address, unless nothing has failed there
 */
export async function failedAddressIn(run, graph, tally) {
  const ofRun = run.status === "failed" ? run.error?.step : undefined;
  if (ofRun && `${stepIDOf(ofRun)}.`.startsWith(`${tally.step}.`)) return wholeStepOf(ofRun);
  const failure = await readFailure(run, graph, tally);
  return failure && wholeStepOf(failure.step);
}

/**
 * Reads the failure that ended the run at a step, and else the step's first that the run went on from.
 * @param {wf.Run} run
 * @param {wf.Graph} graph
 * @param {wf.Tally} tally the step's
 * @param {Attempt} [latest] the step's, which may save a search of the trace
 * @returns {Promise<Attempt | undefined>} undefined while the run goes on, since an attempt may yet be retried
 */
export async function readFailure(run, graph, tally, latest) {
  if (!hasEnded(run.status) || finalFailures(tally) === 0) return undefined;
  /**
   * The graph has no step for what is inside a subworkflow, so its caller shows that.
   * @param {wf.JournalFailure} [error]
   */
  const ownAddress = (error) => (error?.step && stepAt(graph, error.step)?.id === tally.step ? error.step : undefined);
  /** @param {string} step an address, or an id */
  const firstFailureOf = async (step) => {
    const isLatest = latest?.step === step && latest.error;
    return isLatest ? latest : (await readAttempts(run.id, { step, failed: true, from: 0, limit: 1 })).at(0);
  };

  const failure = await firstFailureOf(ownAddress(run.error) ?? tally.step);
  const inner = ownAddress(failure?.error);
  return inner && inner !== failure?.step ? ((await firstFailureOf(inner)) ?? failure) : failure;
}
