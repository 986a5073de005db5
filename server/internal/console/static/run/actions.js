// Cancelling a run, and running it again.

import { asRefusal, call, Refusal } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { textAt } from "../lib/json.js";
import { placeInWords } from "../lib/place.js";
import { sendChange } from "../parts/change.js";
import { confirm } from "../parts/dialog.js";
import { runName } from "../parts/runs.js";
import { rerunNotice } from "./reruns.js";
import { startRerun } from "./start.js";

/** @import { Child } from "../lib/dom.js" */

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
 * @typedef {object} Start where a rerun begins
 * @property {wf.GraphNode} step
 * @property {string} [address] where it failed, which may be in one item or further inside
 */

/**
 * Asks, starts the rerun, and goes to it.
 * @param {wf.Run} run
 * @param {Start} [from] nothing is reused from there on
 */
export async function rerun(run, from) {
  const deployed = await deployedVersion(run);
  const isNewer = deployed?.artifact === run.artifact && deployed.version > run.version;
  const latest = h("input", { type: "checkbox", checked: isNewer && run.status === "failed" });
  const wholeStep = h("input", { type: "checkbox" });
  const startOf = () => (wholeStep.checked ? undefined : from?.address) ?? from?.step.label;
  const plan = h("p", planInWords(run, startOf()));
  wholeStep.addEventListener("change", () => fill(plan, planInWords(run, startOf())));
  const isInPart = from?.address !== undefined && from.address !== from.step.id;
  const body = [
    plan,
    isInPart && h("label.check", wholeStep, `Do all of ${from.step.label} again, also where it succeeded`),
    deployed && h("label.check", latest, latestInWords(run, deployed)),
  ];
  const agreed = await confirm({ title: "Run it again?", body, yes: "Run again" });
  if (!agreed) return;
  if (latest.checked) await requireStillDeployed(run, deployed);
  await startRerun({ id: run.id, from_step: startOf(), latest: latest.checked }, (refused) => advise(run, refused));
}

/**
 * Adds to a rerun's warning the safer way, and links to the reruns that there have been.
 * @param {wf.Run} run
 * @param {Refusal} refused
 * @returns {Promise<Child>}
 */
async function advise({ id }, { nextActions }) {
  const offered = nextActions[0].params;
  const earlier = offered.confirm ? undefined : textAt(offered, "/from_step");
  const wasRerun = nextActions.some(({ operation }) => operation === "run.inspect");
  return [
    earlier && h("p", "If that was undone, run it again from ", h("strong", placeInWords(earlier)), " instead."),
    wasRerun && rerunNotice(await call("run.inspect", { id })),
  ];
}

/**
 * @param {wf.Run} run
 * @param {string} [start] a step's id or address
 * @returns {Child}
 */
function planInWords(run, start) {
  const isInItem = start?.includes("[");
  return [
    "A new run starts with the same input. ",
    start
      ? ["It reuses the results from before ", h("strong", placeInWords(start)), ", and does the rest again."]
      : "Steps that succeeded are not done again: their results are reused.",
    isInItem && " Other items that succeeded are not done again.",
    run.undone && " Steps that were undone are done again.",
  ];
}

/**
 * @param {wf.Run} run
 * @param {wf.RecordArtifactRef} deployed
 * @returns {string}
 */
function latestInWords(run, { artifact, version }) {
  if (artifact !== run.artifact) return `Use version ${version} of ${artifact}, which is deployed now`;
  if (version !== run.version) return `Use version ${version}, which is deployed now, instead of ${run.version}`;
  return `Use the sources and vars that the deployment has now. Its version is still ${version}.`;
}

/**
 * @param {wf.Run} run
 * @returns {Promise<wf.RecordArtifactRef | undefined>} what its deployment runs now, unless that has been deleted
 */
async function deployedVersion(run) {
  try {
    return await call("deploy.inspect", { id: run.deployment });
  } catch (error) {
    if (asRefusal(error, "not_found")) return undefined;
    throw error;
  }
}

/**
 * @param {wf.Run} run
 * @param {wf.RecordArtifactRef | undefined} offered the version that the person has agreed to
 * @throws {Refusal} if another has been deployed meanwhile
 */
async function requireStillDeployed(run, offered) {
  const deployed = await deployedVersion(run);
  if (deployed?.artifact === offered?.artifact && deployed?.version === offered?.version) return;
  const message = "Nothing was started, because another version has been deployed meanwhile. Please try again.";
  throw new Refusal({ code: "conflict", message });
}
