// Cancelling a run, and running it again.

import { go, href } from "../lib/address.js";
import { call, Refusal } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { textAt } from "../lib/json.js";
import { callOrConfirm, confirm } from "../parts/dialog.js";

/**
 * Asks, and cancels the run.
 * @param {wf.Run} run
 * @param {boolean} mayHaveUndo
 */
export async function cancel(run, mayHaveUndo) {
  const undo = h("input", { type: "checkbox" });
  const body = [
    h("p", "It stops at once and can't be resumed. What its steps have already done is not undone."),
    mayHaveUndo && h("label.check", undo, "Let its calls finish instead, and undo the steps that have an undo"),
  ];
  const agreed = await confirm({
    title: "Cancel this run?",
    body,
    yes: "Cancel the run",
    no: "Let it run",
    kind: "danger",
  });
  if (agreed) await call("run.cancel", { id: run.id, undo: undo.checked });
}

/**
 * Asks, starts the rerun, and goes to it.
 * @param {wf.Run} run
 * @param {wf.GraphNode} [from] the step from which nothing is reused
 */
export async function rerun(run, from) {
  const latest = h("input", { type: "checkbox" });
  const body = [
    h(
      "p",
      "A new run starts with the same input. ",
      from
        ? ["It reuses the results from before ", h("strong", from.label), ", and does the rest again."]
        : "Steps that succeeded are not done again: their results are reused.",
      run.undone && " Steps that were undone are done again.",
    ),
    h("label.check", latest, `Use the deployment as it is now, not as this run had it (version ${run.version})`),
  ];
  const agreed = await confirm({ title: "Run it again?", body, yes: "Run again" });
  if (!agreed) return;
  const params = { id: run.id, from_step: from?.label, latest: latest.checked, wait_seconds: 0 };
  const started = await callOrConfirm("run.rerun", params, "Run again anyway", (offered) => {
    const earlier = offered.confirm ? undefined : textAt(offered, "/from_step");
    return earlier && h("p", "If that was undone, run it again from the step ", h("strong", earlier), " instead.");
  });
  if (started) goToRun(started);
}

/**
 * Shows the run that was started.
 * @param {wf.RunSummary} reply of a start or a rerun
 * @throws {Refusal} if the deployment can't run
 */
export function goToRun({ id, diagnostics }) {
  if (!id) throw new Refusal({ code: "unrunnable", message: `Nothing was started: ${diagnostics[0].message}` });
  go(href(["runs", id]));
}
