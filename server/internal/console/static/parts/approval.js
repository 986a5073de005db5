// A question that a run has open, with the form that answers it.

import { schemaForm } from "../form/form.js";
import { explainReply } from "../form/http.js";
import { call, can, hasRole, session } from "../lib/api.js";
import { h, newID } from "../lib/dom.js";
import { guarded } from "../lib/guard.js";
import { at, own, textAt } from "../lib/json.js";
import { keeper } from "../lib/kept.js";
import { keyedList } from "../lib/list.js";
import { partOfAgent, placeInWords } from "../lib/place.js";
import { count, title, when } from "../lib/words.js";
import { stepAt } from "../run/progress.js";
import { runName } from "./runs.js";
import { badge } from "./status.js";
import { captioned, text } from "./value.js";
import { action, attempt, button, inline, link, notice } from "./widgets.js";

/** @import { Form } from "../form/form.js" */
/** @import { Drawable } from "../graph/explorer.js" */
/** @import { Child } from "../lib/dom.js" */

/** @typedef {wf.Run & {drawable?: Drawable}} Asking */
/** @typedef {(run: Asking, answer: string) => Promise<unknown>} OnAnswered is given the answer in words */
/** @typedef {{run: Asking, interrupt: wf.Interrupt}} Question */
/** @typedef {{element: HTMLElement, update: (question: Question) => void}} Card */
/** @typedef {(outcome: string, payload?: unknown) => Promise<void>} Answer */

const maxPerRun = 10;

/**
 * An unsent answer outlasts a change of who is signed in.
 * @type {(key: string, make: () => Form) => Form}
 */
const keptForm = keeper();

/**
 * The open questions of some runs. A card stays as it is, with what was typed, while its question is open.
 * @param {OnAnswered} answered
 * @param {boolean} namesRuns whether each card links to its run
 * @returns {{element: HTMLElement, update: (runs: Asking[]) => void}}
 */
export function approvals(answered, namesRuns) {
  const element = h("div.stack.wide");
  const updateCards = keyedList(element, {
    /** @param {Question} question */
    key: ({ run, interrupt }) => `${run.id} ${interrupt.id}`,
    draw: ({ run, interrupt }) => approval(run, interrupt, answered, namesRuns),
    appends: true,
  });
  /** @param {Asking[]} runs */
  const update = (runs) => {
    const questions = runs.flatMap((run) =>
      run.interrupts.slice(0, maxPerRun).map((interrupt) => ({ run, interrupt })),
    );
    const total = runs.reduce((sum, run) => sum + run.interrupts.length + (run.more_interrupts ?? 0), 0);
    const left = total - questions.length;
    const more = left > 0 ? [h("p.muted", `${count(left, "more question")} will appear as you answer these.`)] : [];
    updateCards(questions, ...more);
  };
  return { element, update };
}

/**
 * @param {Asking} run
 * @param {wf.Interrupt} interrupt
 * @param {OnAnswered} answered
 * @param {boolean} namesRun
 * @returns {Card}
 */
function approval(run, interrupt, answered, namesRun) {
  const inDoubt = interrupt.kind === "in_doubt";
  /** @type {Answer} */
  const answer = async (outcome, payload) => {
    await call("run.resume", { id: run.id, interrupt: interrupt.id, outcome, payload, wait_seconds: 0 });
    const doubtAnswer = inDoubt ? doubtAnswers.find((each) => each.outcome === outcome) : undefined;
    await answered(run, doubtAnswer?.label ?? title(outcome));
  };
  const controls = () => {
    const isAllowed = can("run.resume") && hasRole(interrupt.role);
    if (!isAllowed) return h("p.muted", `Answering needs the role ${interrupt.role}, and yours is ${session.role}.`);
    const key = `${run.id} ${interrupt.id}`;
    if (inDoubt) return doubtForm(key, interrupt, answer);
    return answerForms(key, interrupt, answer, writtenInterrupt(run, interrupt));
  };
  const id = newID();
  const [question, subject] = questionOf(interrupt);
  const warning = h("div", { hidden: true });
  /** @type {Card["update"]} */
  const update = ({ interrupt: { notify_error: failure } }) => {
    if (!failure || !warning.hidden) return;
    warning.hidden = false;
    warning.append(
      notice(
        "error",
        h("strong", "The notification of this question has failed"),
        h("p", failure.step && `Step ${placeInWords(failure.step)}: `, text("span.text", failure.message)),
      ),
    );
  };
  const facts = inline(
    namesRun && link(["runs", run.id], runName(run)),
    interrupt.step && `Step ${placeInWords(interrupt.step)}`,
    namesRun && ["run started ", when(run.started_at)],
    interrupt.expires_at && ["times out ", when(interrupt.expires_at)],
    interrupt.notifies && "can also be answered by its link",
  );
  const head = h("div.row.small.muted", badge(inDoubt ? "in_doubt" : "interrupted"), facts);
  const body = h("div.stack.body", head, h("h2.question", { id }, question), warning, subject, controls());
  const element = h("section.card.approval", { "aria-labelledby": id }, body);
  return { element, update };
}

/**
 * @param {wf.Interrupt} interrupt
 * @returns {Child[]} the question, and what it is about
 */
function questionOf(interrupt) {
  const { kind, step = "", message, request } = interrupt;
  if (kind === "in_doubt") return ["Did this call go through?", doubtStory(interrupt)];
  if (kind === "undo_failed") {
    return [`The undo of ${placeInWords(textAt(request, "/step") ?? step)} has failed`, undoStory(interrupt)];
  }
  const question = text("span.text", message || "This run waits for your answer.");
  const isToolCall = partOfAgent(step)?.inner === "approve" && own(request, "use");
  if (isToolCall) return [question, captioned("The call's input", own(request, "input"))];
  return [question, hasContent(request) && captioned("What it is about", request)];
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
 * @param {unknown} value
 * @returns {boolean}
 */
const hasContent = (value) => value != null && (typeof value !== "object" || Object.keys(value).length > 0);

/**
 * One form for all outcomes, or one for each if they have their own schemas.
 * @param {string} key the question's
 * @param {wf.Interrupt} interrupt
 * @param {Answer} answer
 * @param {unknown} [written] the step's "interrupt", whose keys are in their author's order
 * @returns {HTMLElement | HTMLElement[]}
 */
function answerForms(key, interrupt, answer, written) {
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
  const errors = h("div");
  /**
   * @param {string} outcome
   * @returns {HTMLElement}
   */
  const outcomeButton = (outcome) => {
    const isPayloadOptional = interrupt.payload_optional?.includes(outcome);
    const submit = () => form.submit((payload) => answer(outcome, payload), isPayloadOptional);
    const kind = outcome === interrupt.outcomes[0] ? "primary" : "plain";
    return guarded(button(verbs.get(outcome) ?? title(outcome), () => attempt(buttons, errors, submit), kind));
  };
  const buttons = h("div.row", outcomes.map(outcomeButton));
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
 * @param {wf.Interrupt} interrupt
 * @returns {Child}
 */
function doubtStory({ message, cause, request }) {
  return [
    h(
      "p",
      "wf called ",
      h("code", textAt(request, "/use")),
      " and got no answer. The call may have done its work, or it may not. ",
      "It isn't known to be safe to repeat, so wf has not sent it again. Look in the system that it calls, then say what you found.",
    ),
    h("p.muted.text", cause ? `What went wrong: ${cause}.` : message),
    captioned("What was sent", own(request, "input")),
  ];
}

/**
 * @param {wf.Interrupt} interrupt
 * @returns {Child}
 */
function undoStory({ cause = "" }) {
  return [
    h("p", text("span.text", cause)),
    h("p.muted", "Retry runs the undo again. Skip leaves this step as it is, and goes on with the earlier ones."),
  ];
}

const doubtAnswers = [
  {
    outcome: "done",
    label: "It went through",
    effect: "Nothing is sent again. The run goes on, with what you enter as the call's result.",
  },
  {
    outcome: "retry",
    label: "It didn't: send it again",
    effect: "The same call goes out once more. If the first did go through, its effect happens twice.",
  },
  {
    outcome: "error",
    label: "Give up on this step",
    effect:
      "Nothing is sent again and nothing is undone. The step fails, and so does the run unless the workflow handles that.",
  },
];

/**
 * @param {string} key the question's
 * @param {wf.Interrupt} interrupt
 * @param {Answer} answer
 * @returns {HTMLElement}
 */
function doubtForm(key, interrupt, answer) {
  const result = keptForm(key, () => schemaForm(explainReply(interrupt.resume_schema), "Result", "/payload"));
  const resultPart = h("fieldset", { hidden: true }, h("legend", "The call's result"), result.element);
  const errors = h("div");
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
    h("div.row", send),
  );
}
