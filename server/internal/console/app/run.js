// One run, live, in the little space that a chat has.

import { loadArtifactOf } from "../static/graph/explorer.js";
import { graphView } from "../static/graph/view.js";
import { call, omission } from "../static/lib/api.js";
import { inspectRun } from "../static/lib/asking.js";
import { fill, h } from "../static/lib/dom.js";
import { keepFresh, redraw } from "../static/lib/live.js";
import { runName } from "../static/parts/runs.js";
import { hasEnded } from "../static/parts/status.js";
import { captioned } from "../static/parts/value.js";
import { card, heading, refusal } from "../static/parts/widgets.js";
import { approvals } from "../static/question/list.js";
import { answerNotices, answerReader } from "../static/run/answers.js";
import { attemptDetails, readAttempts } from "../static/run/attempt.js";
import { progress } from "../static/run/progress.js";
import { deletedNotice, factsOf, positionOf, stateOf, verdictOf } from "../static/run/summary.js";
import { undoNotices } from "../static/run/undo.js";

/** @import { Child } from "../static/lib/dom.js" */

/** Each call passes through the chat's host, so the app asks less often than the console. */
const pause = 2000;

/**
 * Shows a run, and follows it until it ends.
 * @param {AbortSignal} signal
 * @param {string} id
 * @param {(text: string) => void} tellModel is given the run's status, once the person has answered here
 * @returns {Promise<Child>}
 */
export async function runView(signal, id, tellModel) {
  let run = await inspectRun(id);
  const artifact = await loadArtifactOf(run);
  const state = h("span.row", { role: "status" });
  const facts = h("div.small");
  const verdict = h("div.stack");
  const answers = h("div.stack.answers");
  const output = h("div.card.body.whole");
  const chosenStep = h("div");
  const readAnswers = answerReader(id, artifact?.graph);
  /** @type {Map<string, wf.Tally>} */
  let byStep = new Map();
  let hasAnswered = false;

  const noteAnswer = () => {
    hasAnswered = true;
    return refresh();
  };
  const questions = approvals(noteAnswer, false);

  /** @param {wf.Step} step */
  const showStep = async (step) => {
    graph?.select(step.id);
    const details = h("div.body");
    fill(chosenStep, card(`Step ${step.label}`, details));
    fill(details, await latestAttempt(id, byStep.get(step.id)).catch(refusal));
  };
  const graph = artifact && graphView(artifact.graph, showStep);

  const drawProgress = async () => {
    const { steps: tallies = [] } = await call("run.trace", { id, tally: true, full: true });
    byStep = new Map(tallies.map((tally) => [tally.step, tally]));
    if (artifact) {
      const { marks, taken } = progress(artifact.graph, byStep, run.status);
      graph?.mark(marks, taken);
      const active = artifact.graph.nodes.findLast((node) => byStep.get(node.id)?.active);
      if (active && !chosenStep.hasChildNodes()) graph?.select(active.id, true);
    }
    const answered = await readAnswers(tallies);
    redraw(answers, answered, () => answerNotices(answered));
    redraw(state, [run.status, answered], () => stateOf(run, answered));
  };
  const fetchOutput = async () => (await call("run.inspect", { id, full: true })).output;
  const drawSummary = () => {
    redraw(facts, [run.status, run.waiting_for, run.wake_at, run.usage], () => factsOf(run));
    redraw(verdict, [run.error, run.undoing, run.undone, run.not_undone], () => [verdictOf(run), undoNotices(run)]);
    const isCompleted = run.status === "completed";
    const drawOutput = () => captioned("Output", run.output, omission(run, "/output"), fetchOutput);
    redraw(output, isCompleted, () => isCompleted && drawOutput());
    questions.update([{ ...run, drawable: artifact }]);
  };

  let shownPosition = "";
  let toldStatus = "";
  const refresh = await keepFresh(signal, pause, async () => {
    if (shownPosition) run = await inspectRun(id);
    drawSummary();
    // A busy run can move without its summary changing.
    if (positionOf(run) !== shownPosition || run.status === "running") await drawProgress();
    shownPosition = positionOf(run);
    if (hasAnswered && run.status !== toldStatus) {
      toldStatus = run.status;
      tellModel(`The user has sent an answer to the run ${id} in its view. The run's status is ${run.status}.`);
    }
    return !hasEnded(run.status);
  });
  return [
    heading({ title: runName(run), beside: state, below: facts }),
    verdict,
    questions.element,
    answers,
    output,
    graph?.element ?? deletedNotice(run),
    chosenStep,
  ];
}

/**
 * @param {string} id the run's
 * @param {wf.Tally} [tally] a step's
 * @returns {Promise<Child>}
 */
async function latestAttempt(id, tally) {
  const [attempt] = tally?.count ? await readAttempts(id, { from: tally.last_seq, limit: 1 }) : [];
  return attempt ? attemptDetails(id, attempt) : h("p.muted", "It has no result so far.");
}
