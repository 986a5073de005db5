// The forms and buttons that answer a question.

import { schemaForm } from "../form/form.js";
import { explainReply } from "../form/http.js";
import { can, hasRole, session } from "../lib/api.js";
import { fill, h, newID } from "../lib/dom.js";
import { guarded } from "../lib/guard.js";
import { at, own } from "../lib/json.js";
import { keeper } from "../lib/kept.js";
import { title } from "../lib/words.js";
import { refusals } from "../parts/status.js";
import { action, attempt, button } from "../parts/widgets.js";
import { stepAt } from "../run/progress.js";
import { doubtAnswers } from "./outcomes.js";
import { hasContent } from "./subject.js";

/** @import { Form } from "../form/form.js" */
/** @import { Child } from "../lib/dom.js" */
/** @import { Asking, Question } from "./card.js" */

/** @typedef {(outcome: string, payload?: unknown) => Promise<void>} Answer */

/**
 * An unsent answer outlasts a change of who is signed in.
 * @type {(key: string, make: () => Form) => Form}
 */
const keptForm = keeper();

/**
 * Returns all that answers a question. A closed card hides its elements of the class "choices".
 * @param {string} key the question's
 * @param {Question} question
 * @param {Answer} answer
 * @returns {Child}
 */
export function answerControls(key, { run, interrupt }, answer) {
  if (!can("run.resume") || !hasRole(interrupt.role)) {
    return h("p.muted.choices", `Answering needs the role ${interrupt.role}, and yours is ${session.role}.`);
  }
  if (interrupt.kind === "in_doubt") return doubtForm(key, interrupt, answer);
  return answerForms(key, interrupt, answer, writtenInterrupt(run, interrupt));
}

/**
 * An interrupt's own copies of its schemas have sorted keys.
 * @param {Asking} run
 * @param {wf.Interrupt} interrupt
 * @returns {unknown} the step's "interrupt" as the run's workflow has it, or undefined if another workflow asks
 */
function writtenInterrupt({ drawable }, interrupt) {
  const step = drawable && stepAt(drawable.graph, interrupt.step);
  return step && at(drawable.workflow, `${step.path}/interrupt`);
}

/**
 * One form for all outcomes, or one for each if they have their own schemas.
 * @param {string} key the question's
 * @param {wf.Interrupt} interrupt
 * @param {Answer} answer
 * @param {unknown} [written] the step's "interrupt", whose keys are in their author's order
 * @returns {HTMLElement | HTMLElement[]}
 */
export function answerForms(key, interrupt, answer, written) {
  const { outcomes, outcome_schemas: schemas } = interrupt;
  if (interrupt.kind === "undo_failed") return answerForm(noFields, outcomes, interrupt, answer);
  /**
   * @param {unknown} schema
   * @param {unknown} asWritten
   */
  const formOf = (schema, asWritten) =>
    schemaForm(asWritten ?? schema, "Answer", "/payload", Boolean(asWritten), interrupt.defaults);
  if (!schemas) {
    const form = keptForm(key, () => formOf(interrupt.resume_schema, own(written, "resume_schema")));
    return answerForm(form, outcomes, interrupt, answer);
  }
  return outcomes.map((outcome) => {
    const schema = own(schemas, outcome);
    const asWritten = own(own(written, "outcomes"), outcome);
    const form = hasContent(schema) ? keptForm(`${key} ${outcome}`, () => formOf(schema, asWritten)) : noFields;
    return answerForm(form, [outcome], interrupt, answer);
  });
}

/** @type {Form} */
const noFields = {
  async submit(send) {
    await send({});
  },
};

/**
 * No button is the form's default, so that Enter in a field approves nothing.
 * @param {Form} form
 * @param {string[]} outcomes those that send this form
 * @param {wf.Interrupt} interrupt
 * @param {Answer} answer
 * @returns {HTMLElement}
 */
function answerForm(form, outcomes, interrupt, answer) {
  const errors = h("div.errors");
  /** @param {string} outcome */
  const submit = async (outcome) => {
    const isPayloadOptional = interrupt.payload_optional?.includes(outcome);
    let isSent = false;
    /** @param {unknown} payload */
    const send = async (payload) => {
      await answer(outcome, payload);
      isSent = true;
    };
    await form.submit(send, isPayloadOptional);
    if (!isSent && !isPayloadOptional && outcomes.length > 1 && refusals.includes(outcome)) {
      fill(errors, h("p.muted", `This workflow needs a valid form also when the request is ${outcome}.`));
    }
  };
  /**
   * @param {string} outcome
   * @returns {HTMLElement}
   */
  const outcomeButton = (outcome) => {
    const kind = outcome === interrupt.outcomes[0] ? "primary" : "plain";
    const press = () => attempt(buttons, errors, () => submit(outcome));
    return guarded(button(verbs.get(outcome) ?? title(outcome), press, kind));
  };
  const buttons = h("div.row.choices", outcomes.map(outcomeButton));
  return h("div.stack.answer", form.element, errors, buttons);
}

const verbs = new Map([
  ["approved", "Approve"],
  ["rejected", "Reject"],
  ["submitted", "Submit"],
  ["accepted", "Accept"],
  ["declined", "Decline"],
  ["denied", "Deny"],
]);

/**
 * @param {string} key the question's
 * @param {wf.Interrupt} interrupt
 * @param {Answer} answer
 * @returns {HTMLElement}
 */
function doubtForm(key, interrupt, answer) {
  const result = keptForm(key, () => schemaForm(explainReply(interrupt.resume_schema), "Result", "/payload"));
  const resultPart = h("fieldset", { hidden: true }, h("legend", "The call's result"), result.element);
  const errors = h("div.errors");
  const name = newID();
  let chosen = "";
  const submit = () => (chosen === "done" ? result.submit((payload) => answer(chosen, payload)) : answer(chosen));
  const send = action("Continue", errors, submit, "primary");
  /** @param {string} outcome */
  const choose = (outcome) => {
    chosen = outcome;
    resultPart.hidden = outcome !== "done";
    send.disabled = false;
  };
  send.disabled = true;
  const options = doubtAnswers.map(({ outcome, label, effect }) => {
    const radio = h("input", { type: "radio", name, value: outcome, change: () => choose(outcome) });
    return h("label.option", radio, h("span", h("strong", label), h("span.hint", effect)));
  });
  return h(
    "div.stack.answer",
    h("div.options", { role: "radiogroup", "aria-label": "What you found" }, options),
    resultPart,
    errors,
    h("div.row.choices", send),
  );
}
