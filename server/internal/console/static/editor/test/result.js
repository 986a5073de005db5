// How a test has ended, and the forms that let it go on.

import { schemaForm } from "../../form/form.js";
import { explainReply } from "../../form/http.js";
import { asRefusal, omission, Refusal } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { below, stringify } from "../../lib/json.js";
import { placeInWords } from "../../lib/place.js";
import { count } from "../../lib/words.js";
import { failureText } from "../../parts/failure.js";
import { captioned, text } from "../../parts/value.js";
import { action, attempt, button, empty, notice, refusal } from "../../parts/widgets.js";
import { answerForms } from "../../question/forms.js";
import { problemsFirst } from "../problems.js";
import { callForReal } from "./real-call.js";

/** @import { Mark } from "../../graph/draw.js" */
/** @import { Child } from "../../lib/dom.js" */
/** @import { Origin, StandIn, Tester } from "./tester.js" */

/**
 * @param {Tester} tester
 * @returns {Child}
 */
export function resultView(tester) {
  const { result, obstacle } = tester;
  if (obstacle instanceof Refusal) return refusal(obstacle);
  if (obstacle) return problemsFirst(obstacle, (step) => tester.draft.select(step));
  if (!result) return empty("Not tested yet", "A test runs the draft without calling any of your sources.");
  if (result.missing_mock) return missingResult(tester, result.missing_mock);
  if (result.error) {
    const where = result.error.step ? ["The test failed at ", stepLink(tester, result.error.step)] : "The test failed";
    return notice("failed", h("strong", where), failureText(result.error.message));
  }
  const [interrupt] = result.interrupts;
  if (interrupt?.kind === "interrupt") return question(tester, interrupt);
  if (result.status !== "completed") {
    return notice("waiting", h("strong", "The test can't go on"), h("p", interrupt?.message ?? "It waits for ever."));
  }
  return [
    notice("completed", h("strong", "The test ran to the end"), `, in ${count(result.trace_count, "step")}.`),
    captioned("Output", result.output ?? null, omission(result, "/output")),
  ];
}

/**
 * @param {Tester} tester
 * @returns {unknown} what resultView shows. A form in it keeps its entries while that stays the same.
 */
export function resultKey({ result, obstacle }) {
  if (obstacle) return obstacle instanceof Refusal ? obstacle.message : obstacle.diagnostics;
  const questions = result?.interrupts.map((interrupt) => ({ ...interrupt, expires_at: "" }));
  return [result?.status, result?.missing_mock ?? result?.error, questions, result?.output, result?.trace_count];
}

/**
 * @param {Tester} tester
 * @returns {Map<string, Mark>} how each step has fared, by the id of its node
 */
export function marksOf(tester) {
  const { result, obstacle } = tester;
  /** @type {Map<string, Mark>} */
  const marks = new Map();
  if (!result || obstacle) return marks;
  for (const [id, { outcome, count: times, error }] of Object.entries(result.samples ?? {})) {
    const wasCutShort = result.missing_mock && ["cancelled", "mock_missing"].includes(error?.code ?? "");
    const status = error || outcome === "skipped" ? outcome : "ok";
    if (!wasCutShort) marks.set(id, { status, note: times > 1 ? `×${times}` : undefined });
  }
  for (const stop of [result.missing_mock, ...result.interrupts]) {
    const step = stop && tester.stepAt(stop.step);
    if (step) marks.set(step.id, { status: stop === result.missing_mock ? "waiting" : "interrupted" });
  }
  return marks;
}

/**
 * @param {Tester} tester
 * @param {string} address
 */
const stepLink = (tester, address) =>
  button(placeInWords(address), () => tester.draft.select(tester.stepAt(address)), "link");

/**
 * Offers the two ways to a result for a step: typing one, and a real call.
 * @param {Tester} tester
 * @param {wf.MissingMock} missing
 * @returns {Child}
 */
function missingResult(tester, missing) {
  const { use, input } = missing;
  const fields = schemaForm(explainReply(missing.output_schema), "Result", `${below("/mocks", missing.key)}/output`);
  const errors = h("div");
  const goOn = h("button.primary", "Go on with this result");
  /** @param {SubmitEvent} event */
  const submit = (event) => {
    event.preventDefault();
    attempt(goOn, errors, () => fields.submit((output) => goOnWith(tester, missing, "entered", { output })));
  };
  const callErrors = h("div");
  const call = use && action("Call it for real…", callErrors, () => callForReal(tester, { ...missing, use }));
  return [
    notice(
      "waiting",
      h("strong", "The test needs a result for ", stepLink(tester, missing.step)),
      h("p", use ? `It would call ${use}, and a test calls nothing. ` : "", "Enter one that it might give."),
      call && h("div.row.real", call, h("span.small.muted", "That has real effects, and asks first.")),
    ),
    callErrors,
    h("form.stack", { novalidate: true, submit }, fields.element, errors, h("div.row", goOn)),
    use && captioned("What it would send", input ?? {}),
  ];
}

/**
 * @param {Tester} tester
 * @param {wf.Interrupt} interrupt
 * @returns {Child}
 */
function question(tester, interrupt) {
  const step = tester.stepAt(interrupt.step);
  const isOwn = step?.kind === "interrupt";
  const place = { step: interrupt.step, key: isOwn ? step.label : interrupt.step };
  /** @type {(outcome: string, payload?: unknown) => Promise<void>} */
  const answer = async (outcome, output) => {
    try {
      await goOnWith(tester, place, "answer", { outcome, output });
    } catch (error) {
      // The form knows its fields by their places in the payload of a real answer.
      const prefix = `${below("/mocks", place.key)}/output`;
      const found = asRefusal(error, "invalid_params")?.diagnostics ?? [];
      for (const diagnostic of found) diagnostic.path = diagnostic.path.replace(prefix, "/payload");
      throw error;
    }
  };
  const written = isOwn ? tester.draft.read(`${tester.draft.pointerTo(step)}/interrupt`) : undefined;
  const formKey = stringify([tester.draft.id, { ...interrupt, expires_at: "" }]);
  return [
    notice(
      "interrupted",
      h("strong", "The test asks at ", stepLink(tester, interrupt.step)),
      h("p", "Your answer counts only in tests."),
    ),
    text("p.text", interrupt.message),
    answerForms(formKey, interrupt, answer, written),
    interrupt.request !== undefined && captioned("Request", interrupt.request),
  ];
}

/**
 * @param {Tester} tester
 * @param {{step: string, key: string}} place
 * @param {Origin} origin
 * @param {StandIn["mock"]} mock
 */
const goOnWith = (tester, place, origin, mock) => tester.run(tester.start, tester.withStandIn(place, origin, mock));
