// What a run's summary says, in words and notices.

import { h } from "../lib/dom.js";
import { placeInWords } from "../lib/place.js";
import { sentence, starter, usageInWords, when } from "../lib/words.js";
import { diagnostics } from "../parts/diagnostics.js";
import { failureText } from "../parts/failure.js";
import { took } from "../parts/runs.js";
import { badge } from "../parts/status.js";
import { button, card, inline, link, notice } from "../parts/widgets.js";
import { refusalBadge } from "./answers.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Answered } from "./answers.js" */

/**
 * @param {wf.Run} run
 * @returns {string} a text that changes when the run has moved
 */
export function positionOf(run) {
  const questions = run.interrupts.map((interrupt) => interrupt.id);
  return `${run.status} ${run.trace_count} ${run.wake_at} ${questions}`;
}

/**
 * @param {wf.Run} run
 * @returns {HTMLElement} what stands in for its graph
 */
export function deletedNotice({ artifact, version }) {
  const message = `Version ${version} of ${artifact} has been deleted, so its steps can't be drawn.`;
  return h("div.stack.wide", notice("skipped", message));
}

/**
 * @param {wf.Run} run
 * @param {Answered[]} answered
 * @returns {Child} a run that was told no doesn't look like a success
 */
export function stateOf({ status }, answered) {
  const refused = refusalBadge(answered);
  return [refused && status === "completed" ? badge("stopped", "Completed") : badge(status), refused];
}

/**
 * @param {wf.Run} run
 * @returns {Child}
 */
export function factsOf(run) {
  return inline(
    link(["deployments", run.deployment], `${run.artifact}, version ${run.version}`),
    ["started ", when(run.started_at), run.started_by && ` by ${starter(run.started_by)}`],
    run.ended_at && `took ${took(run)}`,
    run.usage && usageInWords(run.usage),
    ...(run.waiting_for ?? []).map((wait) => waitInWords(wait, run)),
    run.rerun_of && link(["runs", run.rerun_of], "repeats an earlier run"),
    run.parent && link(["runs", run.parent], "started from another run"),
    run.trace_id && ["trace ", h("code", run.trace_id)],
  );
}

/**
 * @param {wf.Wait} wait one of the run's waiting_for
 * @param {wf.Run} run
 * @returns {Child}
 */
function waitInWords({ kind, until, source, event, key, run: ahead, passed_over: passedOver }, run) {
  if (kind === "turn") {
    return [
      "waits for its turn",
      key && [" with the key ", h("code", key)],
      ahead && [", behind ", link(["runs", ahead], "another run")],
    ];
  }
  if (event) {
    return [
      "waits for the event ",
      h("code", event),
      key && [" with the key ", h("code", key)],
      until && [", and times out ", when(until)],
      passedOver && `; it has passed over ${passedOver}`,
    ];
  }
  if (source) return ["waits for the source ", link(["sources"], source)];
  if (kind === "memory") return "waits for free memory";
  if (kind !== "timer") return `waits for ${kind === "answer" ? "an" : "a"} ${kind}`;
  const time = until ?? run.wake_at;
  if (!time) return "waits for a timer";
  return [run.status === "waiting" ? "goes on " : "has a step that goes on ", when(time)];
}

/**
 * @param {wf.Run} run
 * @param {(address: string) => void} [showStep]
 * @returns {Child}
 */
export function verdictOf({ status, error, diagnostics: found }, showStep) {
  return [
    status === "cancelled" && error && notice("cancelled", `${sentence(error.message)}.`),
    status === "failed" && error && failureNotice(error, showStep),
    found.length > 0 && card("Warnings at its start", diagnostics({ diagnostics: found })),
  ];
}

/**
 * @param {wf.JournalFailure} error
 * @param {(address: string) => void} [showStep]
 * @returns {HTMLElement}
 */
function failureNotice({ step, code, message }, showStep) {
  const stepButton = step && showStep && button("Show the step", () => showStep(step), "link");
  const headline = step ? `It failed at ${placeInWords(step)}` : "It failed";
  return notice(
    "failed",
    h("strong", headline),
    failureText(message),
    h("p.small", inline(h("code", code), stepButton)),
  );
}
