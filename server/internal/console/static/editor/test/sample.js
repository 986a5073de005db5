// A step's input and output, beside its settings: from the latest test, or else from the latest run.

import { call, Refusal } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { redraw } from "../../lib/live.js";
import { placeOf } from "../../lib/place.js";
import { when } from "../../lib/words.js";
import { failureText } from "../../parts/failure.js";
import { badge } from "../../parts/status.js";
import { captioned } from "../../parts/value.js";
import { action, inline, link, notice, refusal } from "../../parts/widgets.js";
import { origins } from "./drawer.js";
import { callForReal } from "./real-call.js";

/** @import { Child } from "../../lib/dom.js" */
/** @import { Tester } from "./tester.js" */

/** @typedef {Pick<wf.ReplaySample, "step" | "input" | "outcome" | "output" | "error">} Sample */

/** The section stays as the person has left it when they choose another step. */
let isOpen = true;

/**
 * @param {Tester} tester
 * @param {wf.Step} step
 * @param {AbortSignal} signal
 * @returns {HTMLElement}
 */
export function sampleSection(tester, step, signal) {
  const body = h("div.stack");
  const errors = h("div");
  const call = step.kind === "use" && action("Call it for real…", errors, () => callStep(tester, step), "small");
  const section = h(
    "details.sample",
    { open: isOpen },
    h("summary", "Input and output"),
    h("div.stack.values", body, errors, call && h("div.row", call)),
  );
  section.addEventListener("toggle", () => (isOpen = section.open));
  const draw = async () => {
    const { result, obstacle } = tester;
    if (result) {
      const key = [result.samples?.[step.id], result.missing_mock, tester.standIns.length, Boolean(obstacle)];
      redraw(body, key, () => ofTest(tester, result, step));
      return;
    }
    const view = await ofLatestRun(tester, step).catch(refusal);
    if (!tester.result) redraw(body, "run", () => view);
  };
  tester.on(draw, signal);
  tester.on(() => fill(errors), signal);
  draw();
  return section;
}

/**
 * @param {Tester} tester
 * @param {wf.TestReply} result
 * @param {wf.Step} step
 * @returns {Child}
 */
function ofTest(tester, { samples, missing_mock: missing, interrupts }, step) {
  const source = tester.obstacle ? "From an earlier test" : "From the test";
  /** @param {{step: string}} stop */
  const isHere = (stop) => tester.stepAt(stop.step)?.id === step.id;
  if (missing && isHere(missing)) {
    const head = h("p.small.muted", inline(badge("waiting", "Needs a result"), source));
    return [head, missing.input !== undefined && captioned("Input", missing.input)];
  }
  if (interrupts.some(isHere)) return h("p.muted", "The test waits here for an answer.");
  const sample = samples?.[step.id];
  if (!sample) return h("p.muted", "The test has not come to this step.");
  if (missing && sample.error?.code === "cancelled") return h("p.muted", "The test stopped before this step ended.");
  const origin = tester.standIns.find(({ key }) => key === step.label)?.origin;
  return values(attemptToShow(sample), source, origin && `output: ${origins[origin]}`);
}

/**
 * A result stands in for every item of a loop, but it was given for the first. So it goes with that one's input.
 * @param {wf.ReplaySample} sample
 * @returns {wf.ReplaySampleAttempt} the first attempt, unless the last has failed
 */
const attemptToShow = (sample) => (sample.error ? sample : (sample.first ?? sample));

/**
 * @param {Tester} tester
 * @param {wf.Step} step
 * @returns {Promise<Child>}
 */
async function ofLatestRun(tester, step) {
  const [run] = (await tester.past()).runs;
  const none = h("p.muted", "Test the draft to see what this step gets and gives.");
  if (!run) return none;
  const { items } = await call("run.trace", { id: run.id, step: step.id, limit: 1, full: true });
  if (items.length === 0) return none;
  return values(items[0], ["From ", link(["runs", run.id], "the latest run"), ", ", when(run.started_at)]);
}

/**
 * @param {Sample} sample
 * @param {...Child} facts say where it is from
 * @returns {Child}
 */
function values({ step, input, outcome, output, error }, ...facts) {
  return [
    h("p.small.muted", inline(badge(outcome), ...facts, placeOf(step).within)),
    error && notice("error", failureText(error.message)),
    h(
      "div.both",
      input !== undefined && captioned("Input", input),
      !error && outcome !== "skipped" && captioned("Output", output ?? null),
    ),
  ];
}

/**
 * Finds the step's input with a test, so that the call is the one that the draft would send now.
 * @param {Tester} tester
 * @param {wf.Step} step
 */
async function callStep(tester, step) {
  /** @param {string} message */
  const refuse = (message) => new Refusal({ code: "no_input", message });
  const [run] = (await tester.past()).runs;
  const hasStart = Object.keys(tester.start).length > 0;
  const reply = await tester.run(hasStart || !run ? tester.start : { replay: run.id }).catch((error) => {
    const lacksInput = !hasStart && error instanceof Refusal && error.code === "invalid_params";
    throw lacksInput ? refuse("Run a test first, which gives this step its input.") : error;
  });
  if (!reply.valid) throw refuse("The draft has problems. Fix them first.");
  const { missing_mock: missing, samples } = reply;
  if (missing?.use && tester.stepAt(missing.step)?.id === step.id) {
    return callForReal(tester, { ...missing, use: missing.use });
  }
  const page = samples?.[`${step.id}.page`];
  const whole = samples?.[step.id];
  const sample = page ?? whole?.first ?? whole;
  if (!sample) throw refuse("The test doesn't come to this step, so it has no input. Open Test to see why.");
  if (!sample.use || sample.input === undefined) throw refuse("This step sends no call of its own in the test.");
  const key = page ? page.step : step.label;
  return callForReal(tester, { step: sample.step, key, use: sample.use, input: sample.input });
}
