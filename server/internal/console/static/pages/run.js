// One run, live.

import { loadArtifactOf } from "../graph/explorer.js";
import { call, can, omission } from "../lib/api.js";
import { inspectRun } from "../lib/asking.js";
import { h } from "../lib/dom.js";
import { keepFresh, redraw } from "../lib/live.js";
import { placeInWords } from "../lib/place.js";
import { sentence, starter, usageInWords, when } from "../lib/words.js";
import { approvals } from "../parts/approval.js";
import { diagnostics } from "../parts/diagnostics.js";
import { failureText } from "../parts/failure.js";
import { runName, took } from "../parts/runs.js";
import { badge, hasEnded } from "../parts/status.js";
import { captioned } from "../parts/value.js";
import { action, button, card, heading, inline, link, notice } from "../parts/widgets.js";
import { cancel, rerun } from "../run/actions.js";
import { answerNotices, answerReader, refusalBadge } from "../run/answers.js";
import { childRuns, mayHaveChildren } from "../run/children.js";
import { runSteps } from "../run/steps.js";
import { Timeline } from "../run/timeline.js";
import { mayHaveUndo, undoNotices } from "../run/undo.js";

/** @typedef {import("../lib/dom.js").Child} Child */

/** A busy run can move without its summary changing, so its tally is read at least this often. */
const tallyAge = 3000;

/**
 * @param {AbortSignal} signal
 * @param {string} id
 * @returns {Promise<Child>}
 */
export async function runPage(signal, id) {
  let run = await inspectRun(id);
  const artifact = await loadArtifactOf(run);
  const [state, facts, actions, errors] = [h("span.row", { role: "status" }), h("div"), h("div.row"), h("div")];
  const [verdict, output, input] = [h("div.stack"), h("div.card.body.whole"), h("div.card.body.whole.input")];
  const head = heading({ title: runName(run), above: [link([], "Runs"), " / ", h("code", id)], beside: state, below: facts, actions });
  const timeline = new Timeline(run);
  const steps = artifact && runSteps(artifact, timeline);
  const settle = async () => {
    await refresh();
    if (document.activeElement === document.body) head.querySelector("h1").focus();
  };
  const questions = approvals(settle, false);

  const [answers, readAnswers] = [h("div.stack.answers"), answerReader(id, artifact?.graph)];
  let answered = [];

  const drawState = () => redraw(state, [run.status, answered], () => stateOf(run, answered));
  const drawSummary = () => {
    drawState();
    redraw(facts, [run.status, run.waiting_for, run.wake_at, run.usage], () => factsOf(run));
    redraw(actions, hasEnded(run.status), () => hasEnded(run.status)
      ? can("run.rerun") && artifact && action("Run again", errors, () => rerun(run))
      : can("run.cancel") && action("Cancel run", errors, () => cancel(run, mayHaveUndo(artifact?.graph)).then(settle)));
    redraw(verdict, [run.error, run.diagnostics, run.undoing, run.undone, run.not_undone], () => [verdictOf(run, steps?.show), undoNotices(run)]);
    redraw(output, run.status === "completed", () => run.status === "completed" &&
      captioned("Output", run.output, omission(run, "/output"), async () => (await call("run.inspect", { id, full: true })).output));
    questions.update([{ ...run, drawable: artifact }]);
  };
  const drawTally = async () => {
    const seen = run;
    let tally = await call("run.trace", { id, tally: true, full: artifact?.graph.nodes.length > 100 });
    if (omission(tally, "/steps")) tally = await call("run.trace", { id, tally: true, full: true });
    steps?.update(seen, tally.steps);
    redraw(input, true, () => captioned("The run's input", tally.input, omission(tally, "/input"), async () => (await call("run.trace", { id, tally: true, full: true })).input));
    answered = await readAnswers(tally.steps);
    redraw(answers, answered, () => answerNotices(answered));
    drawState();
  };

  let shown, shownAt, first = true;
  const refresh = await keepFresh(signal, 700, async () => {
    // The page is shown before the trace is read, which takes a while for a long run.
    if (first) return (first = false), drawSummary();
    if (shown) run = await inspectRun(id);
    drawSummary();
    const place = `${run.status} ${run.trace_count} ${run.wake_at} ${run.interrupts.map((interrupt) => interrupt.id)}`;
    if (place !== shown || (run.status === "running" && performance.now() - shownAt > tallyAge)) {
      await Promise.all([timeline.update(run), drawTally()]);
      [shown, shownAt] = [place, performance.now()];
    }
    return !hasEnded(run.status);
  });
  refresh();
  const body = steps?.element ?? h("div.stack.wide", notice("skipped", `Version ${run.version} of ${run.artifact} has been deleted, so its steps can't be drawn.`));
  body.classList.add("of-run");
  body.prepend(h("div.stack.wide.news", verdict, questions.element, answers, output));
  body.append(input);
  const children = mayHaveChildren(artifact?.graph) && await childRuns(signal, id, () => !hasEnded(run.status));
  return [head, errors, body, children, timeline.element];
}

/** @param {any} run @param {import("../run/answers.js").Answered[]} answered @returns {Child} a run that was told no doesn't look like a success */
function stateOf({ status }, answered) {
  const refused = refusalBadge(answered);
  return [refused && status === "completed" ? badge("stopped", "Completed") : badge(status), refused];
}

/** @param {any} run @returns {Child} */
function factsOf(run) {
  return inline(
    link(["deployments", run.deployment], `${run.artifact}, version ${run.version}`),
    ["started ", when(run.started_at), run.started_by && ` by ${starter(run.started_by)}`],
    run.ended_at && `took ${took(run)}`,
    run.usage && usageInWords(run.usage),
    ...(run.waiting_for ?? []).map((wait) => waitInWords(wait, run)),
    run.rerun_of && link(["runs", run.rerun_of], "repeats an earlier run"),
    run.parent && link(["runs", run.parent], "started from another run"));
}

/**
 * @param {{kind: string, until?: string, source?: string, event?: string, key?: string, run?: string, passed_over?: string}} wait one of the run's waiting_for
 * @param {{status: string, wake_at?: string}} run
 * @returns {Child}
 */
function waitInWords({ kind, until, source, event, key, run: ahead, passed_over: passedOver }, run) {
  if (kind === "turn") return ["waits for its turn", key && [" with the key ", h("code", key)], ahead && [", behind ", link(["runs", ahead], "another run")]];
  if (event) {
    return ["waits for the event ", h("code", event), key && [" with the key ", h("code", key)], until && [", and times out ", when(until)],
      passedOver && `; it has passed over ${passedOver}`];
  }
  if (source) return ["waits for the source ", link(["sources"], source)];
  if (kind === "memory") return "waits for free memory";
  if (kind !== "timer") return `waits for ${kind === "answer" ? "an" : "a"} ${kind}`;
  const time = until ?? run.wake_at;
  if (!time) return "waits for a timer";
  return [run.status === "waiting" ? "goes on " : "has a step that goes on ", when(time)];
}

/** @param {any} run @param {(address: string) => void} [showStep] @returns {Child} */
function verdictOf({ status, error, diagnostics: found }, showStep) {
  return [
    status === "cancelled" && error && notice("cancelled", `${sentence(error.message)}.`),
    status === "failed" && notice("failed",
      h("strong", error.step ? `It failed at ${placeInWords(error.step)}` : "It failed"), failureText(error.message),
      h("p.small", inline(h("code", error.code), error.step && showStep && button("Show the step", () => showStep(error.step), "link")))),
    found.length > 0 && card("Warnings at its start", diagnostics({ diagnostics: found })),
  ];
}
