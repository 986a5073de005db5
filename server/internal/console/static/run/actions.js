// Cancelling a run, and running it again.

import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { textAt } from "../lib/json.js";
import { sendChange } from "../parts/change.js";
import { confirm } from "../parts/dialog.js";
import { runName } from "../parts/runs.js";
import { startRerun } from "./start.js";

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
  if (!agreed) return;
  const findOut = async () => {
    const now = await call("run.inspect", { id: run.id });
    return now.status === "cancelled" || now.cancelled_by ? now : undefined;
  };
  const change = { what: "Cancelling the run", done: () => `You cancelled ${runName(run)}.`, findOut };
  await sendChange("run.cancel", { id: run.id, undo: undo.checked }, change);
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
  await startRerun({ id: run.id, from_step: from?.label, latest: latest.checked }, (offered) => {
    const earlier = offered.confirm ? undefined : textAt(offered, "/from_step");
    return earlier && h("p", "If that was undone, run it again from the step ", h("strong", earlier), " instead.");
  });
}
