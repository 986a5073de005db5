// A question that a run has open, with the form that answers it.

import { schemaForm } from "../form/form.js";
import { explainReply } from "../form/http.js";
import { call, can, hasRole, session } from "../lib/api.js";
import { arrange, h, newID } from "../lib/dom.js";
import { at, own } from "../lib/json.js";
import { partOfAgent, placeInWords } from "../lib/place.js";
import { count, title, when } from "../lib/words.js";
import { stepAt } from "../run/progress.js";
import { runName } from "./runs.js";
import { badge } from "./status.js";
import { captioned, text } from "./value.js";
import { action, attempt, button, inline, link, notice } from "./widgets.js";

/** @typedef {import("./runs.js").Run & {interrupts: Interrupt[], more_interrupts?: number, drawable?: import("../graph/explorer.js").Drawable}} Asking */
/**
 * @typedef {object} Interrupt
 * @property {string} id
 * @property {"interrupt" | "in_doubt" | "undo_failed" | "set_aside"} kind
 * @property {string} step
 * @property {string} message
 * @property {string} [cause] what went wrong with a call in doubt, or with an undo
 * @property {any} request
 * @property {unknown} resume_schema
 * @property {string[]} outcomes
 * @property {Record<string, unknown>} [outcome_schemas]
 * @property {string[]} [payload_optional]
 * @property {unknown} [defaults]
 * @property {string} role
 * @property {string} [expires_at]
 * @property {boolean} [notifies] whether it has a link
 * @property {{message: string, step?: string}} [notify_error]
 */
/** @typedef {(outcome: string, payload?: unknown) => Promise<void>} Answer */

const maxPerRun = 10;

/**
 * The open questions of some runs. A card stays as it is, with what was typed, while its question is open.
 * @param {(run: Asking, answer: string) => Promise<unknown>} answered
 * @param {boolean} namesRuns whether each card links to its run
 * @returns {{element: HTMLElement, update: (runs: Asking[]) => void}}
 */
export function approvals(answered, namesRuns) {
  const element = h("div.stack.wide");
  let cards = new Map();
  const update = (runs) => {
    const order = [...cards.keys()];
    const entries = runs.flatMap((run) =>
      run.interrupts.slice(0, maxPerRun).map((interrupt) => [`${run.id} ${interrupt.id}`, () => approval(run, interrupt, answered, namesRuns)]));
    const left = runs.reduce((n, run) => n + run.interrupts.length + (run.more_interrupts ?? 0), 0) - entries.length;
    // A new card goes last, so that it moves no button under the reader's pointer.
    entries.sort(([a], [b]) => cards.has(b) - cards.has(a) || order.indexOf(a) - order.indexOf(b));
    cards = new Map(entries.map(([key, draw]) => [key, cards.get(key) ?? draw()]));
    for (const run of runs) for (const interrupt of run.interrupts) cards.get(`${run.id} ${interrupt.id}`)?.update(interrupt);
    arrange(element, [...[...cards.values()].map((card) => card.element), ...(left > 0 ? [h("p.muted", `${count(left, "more question")} will appear as you answer these.`)] : [])]);
  };
  return { element, update };
}

/**
 * @param {Asking} run
 * @param {Interrupt} interrupt
 * @param {(run: Asking, answer: string) => Promise<unknown>} answered
 * @param {boolean} namesRun
 * @returns {{element: HTMLElement, update: (interrupt: Interrupt) => void}}
 */
function approval(run, interrupt, answered, namesRun) {
  const inDoubt = interrupt.kind === "in_doubt";
  const answer = async (outcome, payload) => {
    await call("run.resume", { id: run.id, interrupt: interrupt.id, outcome, payload, wait_seconds: 0 });
    await answered(run, inDoubt ? doubtAnswers.find(([name]) => name === outcome)[1] : title(outcome));
  };
  const allowed = can("run.resume") && hasRole(interrupt.role);
  const id = newID();
  const [question, subject] = questionOf(interrupt);
  const warning = h("div", { hidden: true });
  const update = ({ notify_error: failure }) => {
    if (!failure || !warning.hidden) return;
    warning.hidden = false;
    warning.append(notice("error", h("strong", "The notification of this question has failed"),
      h("p", failure.step && `Step ${placeInWords(failure.step)}: `, text("span.text", failure.message))));
  };
  const element = h("section.card.approval", { "aria-labelledby": id },
    h("div.stack.body",
      h("div.row.small.muted", badge(inDoubt ? "in_doubt" : "interrupted"),
        inline(namesRun && link(["runs", run.id], runName(run)), interrupt.step && `Step ${placeInWords(interrupt.step)}`,
          namesRun && ["run started ", when(run.started_at)], interrupt.expires_at && ["times out ", when(interrupt.expires_at)],
          interrupt.notifies && "can also be answered by its link")),
      h("h2.question", { id }, question),
      warning,
      subject,
      allowed ? (inDoubt ? doubtForm(interrupt, answer) : answerForms(interrupt, answer, writtenInterrupt(run, interrupt)))
        : h("p.muted", `Answering needs the role ${interrupt.role}, and yours is ${session.role}.`)));
  return { element, update };
}

/** @param {Interrupt} interrupt @returns {import("../lib/dom.js").Child[]} the question, and what it is about */
function questionOf(interrupt) {
  const { kind, step = "", message, request } = interrupt;
  if (kind === "in_doubt") return ["Did this call go through?", doubtStory(interrupt)];
  if (kind === "undo_failed") return [`The undo of ${placeInWords(request.step)} has failed`, undoStory(interrupt)];
  const question = text("span.text", message || "This run waits for your answer.");
  const isToolCall = partOfAgent(step)?.inner === "approve" && request?.use;
  if (isToolCall) return [question, captioned("The call's input", request.input)];
  return [question, hasContent(request) && captioned("What it is about", request)];
}

/**
 * An interrupt's own copies of its schemas have sorted keys.
 * @param {Asking} run
 * @param {Interrupt} interrupt
 * @returns {any} the step's "interrupt" as the run's workflow has it, or undefined if another workflow asks
 */
function writtenInterrupt({ drawable }, interrupt) {
  const step = drawable && stepAt(drawable.graph, interrupt.step);
  return step && at(drawable.workflow, `${step.path}/interrupt`);
}

/** @param {unknown} value @returns {boolean} */
const hasContent = (value) => value != null && (typeof value !== "object" || Object.keys(value).length > 0);

/**
 * One form for all outcomes, or one for each if they have their own schemas.
 * @param {Interrupt} interrupt
 * @param {Answer} answer
 * @param {any} [written] the step's "interrupt", whose keys are in their author's order
 * @returns {HTMLElement | HTMLElement[]}
 */
function answerForms(interrupt, answer, written) {
  const { outcomes, outcome_schemas: schemas } = interrupt;
  if (interrupt.kind === "undo_failed") return answerForm(noFields, outcomes, interrupt, answer);
  const formOf = (schema, asWritten) => schemaForm(asWritten ?? schema, "Answer", "/payload", Boolean(asWritten), interrupt.defaults);
  if (!schemas) return answerForm(formOf(interrupt.resume_schema, written?.resume_schema), outcomes, interrupt, answer);
  return outcomes.map((outcome) => {
    const schema = own(schemas, outcome);
    return answerForm(hasContent(schema) ? formOf(schema, own(written?.outcomes, outcome)) : noFields, [outcome], interrupt, answer);
  });
}

/** @type {import("../form/form.js").Form} */
const noFields = { element: null, submit: (send) => send({}) };

/**
 * No button is the form's default, so that Enter in a field approves nothing. Nor does the
 * second half of a double click, which may land on the card that has moved up.
 * @param {import("../form/form.js").Form} form
 * @param {string[]} outcomes those that send this form
 * @param {Interrupt} interrupt
 * @param {Answer} answer
 * @returns {HTMLElement}
 */
function answerForm(form, outcomes, interrupt, answer) {
  const errors = h("div");
  const submit = (outcome) => form.submit((payload) => answer(outcome, payload), interrupt.payload_optional?.includes(outcome));
  const send = (outcome) => (event) => event.detail < 2 && attempt(buttons, errors, () => submit(outcome));
  const look = (outcome) => (outcome === interrupt.outcomes[0] ? "primary" : "plain");
  const buttons = h("div.row", outcomes.map((outcome) => button(verbs.get(outcome) ?? title(outcome), send(outcome), look(outcome))));
  return h("div.stack.answer", form.element, errors, buttons);
}

const verbs = new Map([["approved", "Approve"], ["rejected", "Reject"], ["submitted", "Submit"], ["accepted", "Accept"], ["declined", "Decline"], ["denied", "Deny"]]);

/** @param {Interrupt} interrupt @returns {import("../lib/dom.js").Child} */
function doubtStory({ message, cause, request }) {
  return [
    h("p", "wf called ", h("code", request.use), " and got no answer. The call may have done its work, or it may not. ",
      "It isn't known to be safe to repeat, so wf has not sent it again. Look in the system that it calls, then say what you found."),
    h("p.muted.text", cause ? `What went wrong: ${cause}.` : message),
    captioned("What was sent", request.input),
  ];
}

/** @param {Interrupt} interrupt @returns {import("../lib/dom.js").Child} */
function undoStory({ cause }) {
  return [
    h("p", text("span.text", cause)),
    h("p.muted", "Retry runs the undo again. Skip leaves this step as it is, and goes on with the earlier ones."),
  ];
}

const doubtAnswers = [
  ["done", "It went through", "Nothing is sent again. The run goes on, with what you enter as the call's result."],
  ["retry", "It didn't: send it again", "The same call goes out once more. If the first did go through, its effect happens twice."],
  ["error", "Give up on this step", "Nothing is sent again and nothing is undone. The step fails, and so does the run unless the workflow handles that."],
];

/** @param {Interrupt} interrupt @param {Answer} answer @returns {HTMLElement} */
function doubtForm(interrupt, answer) {
  const result = schemaForm(explainReply(interrupt.resume_schema), "Result", "/payload");
  const resultPart = h("fieldset", { hidden: true }, h("legend", "The call's result"), result.element);
  const errors = h("div");
  const name = newID();
  let chosen;
  const send = action("Continue", errors, () => (chosen === "done" ? result.submit((payload) => answer(chosen, payload)) : answer(chosen)), "primary");
  const choose = (outcome) => {
    chosen = outcome;
    resultPart.hidden = outcome !== "done";
    send.disabled = false;
  };
  send.disabled = true;
  return h("div.stack.answer",
    h("div.options", { role: "radiogroup", "aria-label": "What you found" }, doubtAnswers.map(([outcome, label, effect]) =>
      h("label.option", h("input", { type: "radio", name, value: outcome, change: () => choose(outcome) }), h("span", h("strong", label), h("span.hint", effect))))),
    resultPart, errors, h("div.row", send));
}
