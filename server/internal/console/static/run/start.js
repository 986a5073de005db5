// Starts runs, each at most once, and shows them.

import { go, href } from "../lib/address.js";
import { Refusal } from "../lib/api.js";
import { newKey, sendChange } from "../parts/change.js";
import { sendOrConfirm } from "../parts/dialog.js";
import { runName } from "../parts/runs.js";
import { link } from "../parts/widgets.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Confirmation } from "../parts/dialog.js" */

/**
 * Starts a run, and goes to it.
 * @param {wf.Params<"run.start">} params
 * @throws {Refusal} also if the deployment can't run
 */
export async function startRun(params) {
  const once = { ...params, idempotency_key: newKey(), wait_seconds: 0 };
  await goToRun(sendChange("run.start", once, { what: "Starting the run", done: receiptFor, findOut: "repeat" }));
}

/**
 * Starts a rerun, and goes to it. If it may not be safe, the person is asked first.
 * @param {wf.Params<"run.rerun">} params
 * @param {Confirmation["advise"]} [advise]
 * @throws {Refusal} also if the deployment can't run
 */
export async function startRerun(params, advise) {
  const once = { ...params, idempotency_key: newKey(), wait_seconds: 0 };
  const change = { what: "Running it again", done: receiptFor };
  const confirmation = { yes: "Run again anyway", advise };
  await goToRun(sendOrConfirm("run.rerun", once, { ...change, findOut: "repeat" }, confirmation));
}

/**
 * @param {wf.RunSummary} run
 * @returns {Child}
 */
function receiptFor(run) {
  const { id, skipped, diagnostics } = run;
  if (!id) throw new Refusal({ code: "unrunnable", message: `Nothing was started: ${diagnostics[0].message}` });
  const name = link(["runs", id], runName(run));
  if (skipped) return ["Nothing was started, because a run of ", name, " is already under way."];
  return [run.rerun_of ? "You started a rerun of " : "You started a run of ", name, "."];
}

/**
 * Shows the run once it has started, unless the person has gone to another page by then.
 * @param {Promise<wf.RunSummary | undefined>} starting
 */
async function goToRun(starting) {
  const from = location.pathname;
  const run = await starting;
  if (run?.id && location.pathname === from) go(href(["runs", run.id]));
}
