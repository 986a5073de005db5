// What the run's page shows of an agent step: its counts, and its conversation.

import { call } from "../lib/api.js";
import { fill, h, set } from "../lib/dom.js";
import { redraw } from "../lib/live.js";
import { partOfAgent, placeOf } from "../lib/place.js";
import { count, usageInWords } from "../lib/words.js";
import { disclosure, inline, refusal } from "../parts/widgets.js";
import { readAttempts } from "./attempt.js";
import { Conversation } from "./conversation.js";
import { executions } from "./progress.js";

/** @typedef {import("./progress.js").Tally} Tally */

/**
 * The part of a step's panel for an agent. Of an agent that runs several times, it shows the conversation
 * that the run asks about or has failed in, and else the latest.
 * @param {import("../graph/layout.js").GraphNode} step
 * @returns {{element: HTMLElement, update: (run: any, byStep: Map<string, Tally>) => void}} update is for an agent that has had a turn
 */
export function agentPanel(step) {
  const counts = h("p.small.muted");
  const body = h("div.stack");
  const errors = h("div");
  let conversation;
  let updates = 0;

  const show = async (run, turns) => {
    const update = ++updates;
    const [latest] = await readAttempts(run.id, { from: turns.last_seq, limit: 1 });
    if (update !== updates) return;
    const address = addressInFocus(run, step) ?? partOfAgent(latest.step).agent;
    const isBeingRead = conversation && body.matches(":hover, :focus-within");
    if (address !== conversation?.address && !isBeingRead) {
      conversation = new Conversation(run.id, address, turns.last_seq);
      const { within } = placeOf(address);
      fill(body, within && h("h3", `The conversation of ${within}`), conversation.element);
    }
    await conversation.update(run);
  };
  const update = (run, byStep) => {
    const turns = byStep.get(`${step.id}.turn`);
    const tools = byStep.get(`${step.id}.turn.tool`);
    redraw(counts, [turns, tools], () =>
      inline(count(executions(turns), "turn"), tools?.count > 0 && count(executions(tools), "tool call"), turns.usage && usageInWords(turns.usage)));
    show(run, turns).then(() => fill(errors), (error) => fill(errors, refusal(error)));
  };
  return { element: h("div.stack", counts, body, errors), update };
}

/** @param {any} run @param {import("../graph/layout.js").GraphNode} step @returns {string | undefined} */
function addressInFocus(run, step) {
  const places = [run.error, ...run.interrupts].map((place) => place?.step ?? "");
  const agents = places.map((address) => partOfAgent(address)?.agent ?? address);
  return agents.find((address) => address.replace(/\[\d+\]|#\d+/g, "") === step.id);
}

/**
 * @param {string} id the run's
 * @param {import("./attempt.js").Attempt} item of the timeline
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
