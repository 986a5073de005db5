// Draws the trace items of an agent as messages and tool calls. What a model or a tool says is only ever text.

import { h } from "../lib/dom.js";
import { at, listAt, own, stringify, textAt } from "../lib/json.js";
import { must } from "../lib/must.js";
import { partOfAgent } from "../lib/place.js";
import { duration, number, shorten, usageInWords } from "../lib/words.js";
import { failureText } from "../parts/failure.js";
import { hasEnded, icon, look } from "../parts/status.js";
import { captioned, show, uncaptioned } from "../parts/value.js";
import { disclosure, inline, notice } from "../parts/widgets.js";
import { answerInWords } from "../question/outcomes.js";
import { attemptDetails, attemptPart, verdictOf } from "./attempt.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Attempt } from "./attempt.js" */

/** @typedef {{status: string, label: string}} State */
/**
 * A part of a conversation, which is drawn again only if its data differs.
 * @typedef {{data: unknown, draw: () => HTMLElement}} Passage
 */
/**
 * @typedef {object} Excerpt what has been read of a conversation
 * @property {string} id the run's
 * @property {wf.Run} run
 * @property {string} address the agent's
 * @property {Attempt} [first]
 * @property {Attempt[]} items
 * @property {boolean} reachesEnd whether the trace has no later item of it
 */
/**
 * @typedef {object} ToolCall
 * @property {string} address
 * @property {unknown} [asked] as the model wrote it, with a name, and an input or a raw_input
 * @property {Attempt} [approval]
 * @property {Attempt} [result] its last attempt
 */

const previewLength = 300;

/**
 * Splits a conversation into the parts that are drawn.
 * @param {Excerpt} excerpt
 * @returns {{opening: Passage[], rest: Passage[]}}
 */
export function blocksOf(excerpt) {
  const { id, run, address, first, items, reachesEnd } = excerpt;
  const latest = new Map(items.map((item) => [item.step, item]));
  const end = latest.get(address);
  const isLive = reachesEnd && !end && !hasEnded(run.status);
  const turns = items.filter((item) => {
    const part = partOfAgent(item.step);
    return part?.isTurn && part.agent === address;
  });
  const withoutResult = isLive
    ? { status: "running", label: "Under way" }
    : { status: "unreached", label: reachesEnd ? "Not made" : "" };
  /** @type {Passage[]} */
  const rest = [];
  /** @type {ToolCall[]} */
  let calls = [];
  for (const turn of turns) {
    const isAnswer = Boolean(end && !end.error) && turn === turns.at(-1);
    rest.push({ data: ["turn", turn.seq, isAnswer], draw: () => turnBlock(id, turn, isAnswer ? end : undefined) });
    calls = turn.error ? [] : callsOf(turn, latest);
    for (const call of calls) {
      const state = stateOf(call, run, withoutResult);
      rest.push({
        data: [call.address, call.result?.seq, call.approval?.seq, state],
        draw: () => callBlock(id, call, state),
      });
    }
  }
  if (end?.error) {
    const { message, code } = end.error;
    rest.push({ data: "end", draw: () => notice(verdictOf(end).status, failureText(message), h("code.small", code)) });
  }
  const isModelsTurn = isLive && calls.every((call) => call.result);
  if (isModelsTurn) {
    rest.push({ data: "live", draw: () => h("p.row.muted", icon("running"), "The model is answering…") });
  }
  const begins = first && partOfAgent(first.step)?.isTurn;
  return { opening: begins ? [{ data: "opening", draw: () => h("div.conversation", toModel(id, first)) }] : [], rest };
}

/**
 * @param {string} kind a class
 * @param {Child} who
 * @param {...Child} body
 * @returns {HTMLElement}
 */
const message = (kind, who, ...body) => h(`div.message.${kind}`, h("div.who-says", who), body);

/**
 * @param {unknown} content
 * @returns {Child}
 */
const said = (content) => Boolean(content) && uncaptioned("Message", content);

const speakers = new Map([
  ["system", "System"],
  ["user", "User"],
  ["assistant", "Model"],
  ["tool", "Tool"],
]);

/**
 * @param {string} id the run's
 * @param {Attempt} turn
 * @returns {Child} the messages that the turn was the first to send
 */
function toModel(id, turn) {
  if (turn.omitted("/input")) return attemptPart(id, turn, "What the model was given", "/input");
  const isFirst = partOfAgent(turn.step)?.turn === 0;
  const system = own(turn.input, "system");
  const prompt = own(turn.input, "prompt");
  const earlier = listAt(turn.input, "/messages").map((given) => {
    const speaker = isFirst ? speakers.get(textAt(given, "/role") ?? "") : "Correction";
    return givenMessage(given, speaker);
  });
  return [
    Boolean(system) && message("system", h("h3", "System"), said(system)),
    earlier,
    Boolean(prompt) && givenMessage({ role: "user", content: prompt, files: own(turn.input, "files") }, "Prompt"),
  ];
}

/**
 * @param {unknown} given a message, unless the turn has failed for it
 * @param {string} [who]
 * @returns {Child}
 */
function givenMessage(given, who) {
  if (!who) return uncaptioned("Message", given);
  const kind = own(given, "role") === "user" ? "user" : "system";
  const files = own(given, "files");
  const calls = own(given, "tool_calls");
  return message(
    kind,
    h("h3", who),
    said(own(given, "content")),
    Boolean(files) && show(files),
    Boolean(calls) && uncaptioned("Tool calls", calls),
  );
}

/**
 * @param {string} id the run's
 * @param {Attempt} turn one attempt of it
 * @param {Attempt} [end] the agent's own item, if this turn gave its answer
 * @returns {HTMLElement}
 */
function turnBlock(id, turn, end) {
  const index = must(partOfAgent(turn.step)).turn;
  const facts = inline(
    end && `turn ${number(index + 1)}`,
    turn.attempt > 1 && `attempt ${turn.attempt}`,
    turn.usage && usageInWords(turn.usage),
    turn.copied ? "reused" : duration(turn.duration_ms),
  );
  const who = [h("h3", end ? "Answer" : `Turn ${number(index + 1)}`), h("span.small.muted", facts)];
  const isCorrected = index > 0 && turn.attempt === 1 && turn.input !== undefined;
  return h(
    "div.conversation",
    isCorrected && toModel(id, turn),
    message(end ? "final" : "model", who, replyOf(id, turn, end)),
  );
}

/**
 * @param {string} id the run's
 * @param {Attempt} turn
 * @param {Attempt} [end]
 * @returns {Child}
 */
function replyOf(id, turn, end) {
  if (turn.error) return notice(verdictOf(turn).status, failureText(turn.error.message));
  if (turn.omitted("/output")) return attemptPart(id, turn, "What the model said", "/output");
  const value = own(end?.output, "value");
  return value === undefined ? said(at(turn.output, "/message/content")) : uncaptioned("Answer", value);
}

/**
 * @param {Attempt} turn
 * @param {Map<string, Attempt>} latest by address
 * @returns {ToolCall[]}
 */
function callsOf(turn, latest) {
  const asked = listAt(turn.output, "/message/tool_calls");
  /** @type {ToolCall[]} */
  const calls = [];
  // Where the turn's output is too large to have come along, only the items tell of its calls.
  for (let i = 0; ; i++) {
    const address = `${turn.step}.tool[${i}]`;
    const call = { address, asked: asked[i], approval: latest.get(`${address}.approve`), result: latest.get(address) };
    if (!call.asked && !call.approval && !call.result) return calls;
    calls.push(call);
  }
}

/**
 * @param {ToolCall} call
 * @param {wf.Run} run
 * @param {State} withoutResult
 * @returns {State}
 */
function stateOf({ address, result }, run, withoutResult) {
  const question = run.interrupts.find(({ step = "" }) => `${step}.`.startsWith(`${address}.`));
  if (question?.step === `${address}.approve`) return { status: "interrupted", label: "Waits for approval" };
  if (question) return { status: "interrupted", label: look("interrupted").label };
  return result ? verdictOf(result) : withoutResult;
}

/**
 * @param {unknown} value
 * @returns {Child} the start of its JSON, or of a text
 */
function preview(value) {
  if (value === undefined) return false;
  const whole = typeof value === "string" ? value : stringify(value);
  return h("code.text", shorten(whole, previewLength));
}

/**
 * @param {string} id the run's
 * @param {ToolCall} call
 * @param {State} state
 * @returns {HTMLElement}
 */
function callBlock(id, { asked, approval, result }, { status, label }) {
  const given = asked ? (own(asked, "input") ?? own(asked, "raw_input")) : result?.input;
  /**
   * @param {string} name
   * @param {Child} body
   */
  const line = (name, body) => body && h("span.line", h("span.muted", name), h("span.clamp", body));
  const summary = [
    h(
      "span.row",
      icon(status),
      h("strong.code.what", textAt(asked, "/name") ?? result?.use ?? "A tool"),
      h("span.small.muted", label),
    ),
    line("Input", preview(given)),
    line("Approval", approval && !approval.error && approvalInWords(approval)),
    line("Result", result && !result.error && preview(result.output ?? result.omitted("/output")?.preview)),
    line("Error", status !== "rejected" && result?.error?.message),
  ];
  // The call's own input has them too, unless they were refused or it is yet to end.
  const details = () =>
    h(
      "div.stack",
      given !== undefined && result?.input === undefined && captioned("The model's arguments", given),
      result && attemptDetails(id, result),
    );
  return h("div.tool-call", disclosure(summary, details));
}

/**
 * @param {Attempt} approval
 * @returns {string}
 */
function approvalInWords(approval) {
  return [answerInWords(approval), own(approval.output, "reason")].filter(Boolean).join(": ");
}
