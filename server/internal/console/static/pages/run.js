// One run, live.

import { loadArtifactOf } from "../graph/explorer.js";
import { call, can, omission } from "../lib/api.js";
import { inspectRun } from "../lib/asking.js";
import { h } from "../lib/dom.js";
import { keepFresh, redraw } from "../lib/live.js";
import { count } from "../lib/words.js";
import { runName } from "../parts/runs.js";
import { badge, hasEnded } from "../parts/status.js";
import { captioned } from "../parts/value.js";
import { action, button, heading, link, notice } from "../parts/widgets.js";
import { approvals } from "../question/list.js";
import { cancel, rerun } from "../run/actions.js";
import { answerNotices, answerReader } from "../run/answers.js";
import { childRuns, mayHaveChildren } from "../run/children.js";
import { mayHaveNewsOfReruns, rerunNotice } from "../run/reruns.js";
import { runSteps } from "../run/steps.js";
import { deletedNotice, factsOf, positionOf, stateOf, verdictOf } from "../run/summary.js";
import { Timeline } from "../run/timeline.js";
import { mayHaveUndo, undoNotices } from "../run/undo.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Answered } from "../run/answers.js" */

/** A busy run can move without its summary changing, so its tally is read at least this often. */
const tallyAge = 3000;
/** Of a run that has ended only the reruns change, so it is read this seldom. */
const endedRunAge = 3000;

/**
 * Shows a run, and follows it until it ends, and then its reruns.
 * @param {AbortSignal} signal
 * @param {string} id
 * @returns {Promise<Child>}
 */
export async function runPage(signal, id) {
  let run = await inspectRun(id);
  const artifact = await loadArtifactOf(run);
  const state = h("span.row", { role: "status" });
  const facts = h("div");
  const actions = h("div.row");
  const errors = h("div");
  const verdict = h("div.stack");
  const reruns = h("div");
  const failedItems = h("div");
  const output = h("div.card.body.whole");
  const input = h("div.card.body.stack.whole.input");
  const head = heading({
    title: runName(run),
    above: [link([], "Runs"), " / ", h("code", id)],
    beside: state,
    below: facts,
    actions,
  });
  const timeline = new Timeline(run);
  const steps = artifact && runSteps(artifact, timeline);
  const settle = async () => {
    await refresh();
    if (document.activeElement === document.body) head.querySelector("h1")?.focus();
  };
  const questions = approvals(settle, false);

  const answers = h("div.stack.answers");
  const readAnswers = answerReader(id, artifact?.graph);
  /** @type {Answered[]} */
  let answered = [];

  const fetchOutput = async () => (await call("run.inspect", { id, full: true })).output;
  const fetchStart = () => call("run.trace", { id, tally: true, full: true });
  const fetchInput = async () => (await fetchStart()).input;
  const fetchVars = async () => (await fetchStart()).vars;
  const cancelRun = async () => {
    await cancel(run, mayHaveUndo(artifact?.graph));
    await settle();
  };
  const mainAction = () => {
    if (hasEnded(run.status)) return can("run.rerun") && artifact && action("Run again", errors, () => rerun(run));
    return can("run.cancel") && action("Cancel run", errors, cancelRun);
  };

  const drawState = () =>
    redraw(state, [run.status, run.failed_items, answered], () => [
      stateOf(run, answered),
      run.failed_items && badge("mixed", `${count(run.failed_items, "item")} failed`),
    ]);
  const drawSummary = () => {
    drawState();
    redraw(facts, [run.status, run.waiting_for, run.wake_at, run.usage], () => factsOf(run));
    redraw(actions, hasEnded(run.status), mainAction);
    redraw(reruns, run.reruns, () => rerunNotice(run));
    redraw(failedItems, [run.failed_items, run.status], () => failedItemsNotice(run, timeline));
    redraw(verdict, [run.error, run.diagnostics, run.undoing, run.undone, run.not_undone], () => [
      verdictOf(run, steps?.show),
      undoNotices(run),
    ]);
    redraw(
      output,
      run.status === "completed",
      () => run.status === "completed" && captioned("Output", run.output, omission(run, "/output"), fetchOutput),
    );
    questions.update([{ ...run, drawable: artifact }]);
  };
  const drawTally = async () => {
    const seen = run;
    const isLarge = artifact !== undefined && artifact.graph.nodes.length > 100;
    let tally = await call("run.trace", { id, tally: true, full: isLarge });
    if (omission(tally, "/steps")) tally = await call("run.trace", { id, tally: true, full: true });
    const tallies = tally.steps ?? [];
    steps?.update(seen, tallies);
    const hasVars = Object.keys(tally.vars ?? {}).length > 0 || omission(tally, "/vars");
    redraw(input, true, () => [
      captioned("The run's input", tally.input, omission(tally, "/input"), fetchInput),
      hasVars && captioned("The vars that it started with", tally.vars, omission(tally, "/vars"), fetchVars),
    ]);
    answered = await readAnswers(tallies);
    redraw(answers, answered, () => answerNotices(answered));
    drawState();
  };

  let isFirstRefresh = true;
  /** Where the run stood when its trace was last read. */
  let shownPosition = "";
  let shownAt = 0;
  let inspectedAt = 0;
  const refresh = await keepFresh(signal, 700, async () => {
    // The page is shown before the trace is read, which takes a while for a long run.
    if (isFirstRefresh) {
      isFirstRefresh = false;
      drawSummary();
      return true;
    }
    if (shownPosition) {
      if (hasEnded(run.status) && performance.now() - inspectedAt < endedRunAge) return true;
      run = await inspectRun(id);
    }
    inspectedAt = performance.now();
    drawSummary();
    const position = positionOf(run);
    const isTallyOld = run.status === "running" && performance.now() - shownAt > tallyAge;
    if (position !== shownPosition || isTallyOld) {
      await Promise.all([timeline.update(run), drawTally()]);
      shownPosition = position;
      shownAt = performance.now();
    }
    return !hasEnded(run.status) || mayHaveNewsOfReruns(run);
  });
  refresh();
  const body = steps?.element ?? deletedNotice(run);
  body.classList.add("of-run");
  body.prepend(h("div.stack.wide.news", reruns, verdict, failedItems, questions.element, answers, output));
  body.append(input);
  const children = mayHaveChildren(artifact?.graph) && (await childRuns(signal, id, () => !hasEnded(run.status)));
  return [head, errors, body, children, timeline.element];
}

/**
 * @param {wf.Run} run
 * @param {Timeline} timeline
 * @returns {Child} what a run that goes on after failed items would otherwise hide
 */
function failedItemsNotice({ failed_items: failed, status }, timeline) {
  if (!failed) return undefined;
  const listButton = button("List the failures", () => timeline.showOnly({ outcome: "failed" }), "link");
  const verb = hasEnded(status) ? "went" : "goes";
  return notice(
    "mixed",
    h("strong", `${count(failed, "item")} failed`),
    h("p", `The run ${verb} on without ${failed === 1 ? "it" : "them"}. `, listButton),
  );
}
