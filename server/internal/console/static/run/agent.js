// What the run's page shows of an agent step: its counts, and its conversation.

import { call } from "../lib/api.js";
import { fill, h, set } from "../lib/dom.js";
import { redraw } from "../lib/live.js";
import { must } from "../lib/must.js";
import { partOfAgent, placeOf, stepIDOf } from "../lib/place.js";
import { count, usageInWords } from "../lib/words.js";
import { disclosure, inline, refusal } from "../parts/widgets.js";
import { readAttempts } from "./attempt.js";
import { Conversation } from "./conversation.js";
import { executions } from "./progress.js";

/** @import { Attempt } from "./attempt.js" */

/**
 * The part of a step's panel for an agent. Of an agent that runs several times, it shows the conversation
 * that the run asks about or has failed in, and else the latest.
 * @param {wf.GraphNode} step
 * @returns {{element: HTMLElement, update: (run: wf.Run, byStep: Map<string, wf.Tally>) => void}}
 *   update is for an agent that has had a turn
 */
export function agentPanel(step) {
  const counts = h("p.small.muted");
  const body = h("div.stack");
  const errors = h("div");
  /** @type {Conversation | undefined} */
  let conversation;
  let updates = 0;

  /**
   * @param {wf.Run} run
   * @param {wf.Tally} turns
   */
  const show = async (run, turns) => {
    updates++;
    const thisUpdate = updates;
    const [latest] = await readAttempts(run.id, { from: turns.last_seq, limit: 1 });
    if (thisUpdate !== updates) return;
    const address = addressInFocus(run, step) ?? must(partOfAgent(latest.step)).agent;
    const isBeingRead = body.matches(":hover, :focus-within");
    if (!conversation || (address !== conversation.address && !isBeingRead)) {
      conversation = new Conversation(run.id, address, turns.last_seq);
      const { within } = placeOf(address);
      fill(body, within && h("h3", `The conversation of ${within}`), conversation.element);
    }
    await conversation.update(run);
  };
  /**
   * @param {wf.Run} run
   * @param {Map<string, wf.Tally>} byStep
   */
  const update = (run, byStep) => {
    const turns = must(byStep.get(`${step.id}.turn`));
    const tools = byStep.get(`${step.id}.turn.tool`);
    redraw(counts, [turns, tools], () =>
      inline(
        count(executions(turns), "turn"),
        tools && tools.count > 0 && count(executions(tools), "tool call"),
        turns.usage && usageInWords(turns.usage),
      ),
    );
    show(run, turns).then(
      () => fill(errors),
      (error) => fill(errors, refusal(error)),
    );
  };
  return { element: h("div.stack", counts, body, errors), update };
}

/**
 * @param {wf.Run} run
 * @param {wf.GraphNode} step
 * @returns {string | undefined}
 */
function addressInFocus(run, step) {
  const places = [run.error, ...run.interrupts].map((place) => place?.step ?? "");
  const agents = places.map((address) => partOfAgent(address)?.agent ?? address);
  return agents.find((address) => stepIDOf(address) === step.id);
}

/**
 * @param {string} id the run's
 * @param {Attempt} item of the timeline
 * @returns {HTMLElement | undefined} for a turn, the way to its whole conversation, also in a subworkflow
 */
export function conversationAround(id, item) {
  const part = partOfAgent(item.step);
  if (!part?.isTurn) return undefined;
  const details = disclosure("The conversation", async () => {
    const conversation = new Conversation(id, part.agent, item.seq);
    await conversation.update(await call("run.inspect", { id }));
    return conversation.element;
  });
  return set(details, { class: "aside" });
}
