// What people have answered in a run.

import { isStep, kindOf } from "../graph/kinds.js";
import { h } from "../lib/dom.js";
import { placeInWords } from "../lib/place.js";
import { number, title, when } from "../lib/words.js";
import { badge, failures, refusals } from "../parts/status.js";
import { show, text } from "../parts/value.js";
import { inline, notice } from "../parts/widgets.js";
import { readAttempts } from "./attempt.js";

/** @typedef {import("./progress.js").Tally} Tally */
/** @typedef {{tally: Tally, attempts: import("./attempt.js").Attempt[]}} Answered */

const maxSteps = 5;
/** Of a step with more answers than this, only the latest is shown. */
const maxAnswers = 3;

/** @param {Tally} tally @returns {string[]} the outcomes that the step has named itself */
export const ownOutcomes = (tally) => Object.keys(tally.outcomes ?? {}).filter((outcome) => !["ok", "passed_over", ...failures].includes(outcome));

/** @param {Tally} tally @returns {string} such as "2 approved, 1 rejected" */
export const outcomeCounts = (tally) => ownOutcomes(tally).map((outcome) => `${number(tally.outcomes[outcome])} ${outcome}`).join(", ");

/**
 * @param {string} id the run's
 * @param {import("../graph/layout.js").WorkflowGraph} [graph]
 * @returns {(tallies: Tally[]) => Promise<Answered[]>} gives the steps answered last, and reads only those that have moved
 */
export function answerReader(id, graph) {
  const kinds = new Map(graph?.nodes.filter(isStep).map((step) => [step.id, kindOf(graph, step)]));
  // The graph lacks the steps inside a recipe or a subworkflow, so their items have to tell.
  const mayAsk = (tally) => (kinds.has(tally.step) ? kinds.get(tally.step).asks_person && tally.count > 0 : ownOutcomes(tally).length > 0);
  const read = async (tally) => {
    const query = tally.count > 1 && tally.count <= maxAnswers ? { step: tally.step, from: 0, limit: tally.count } : { from: tally.last_seq, limit: 1 };
    const attempts = await readAttempts(id, query);
    return { tally, attempts: attempts.filter((attempt) => !attempt.error && (attempt.by || !attempt.use)) };
  };
  let known = new Map();
  return async (tallies) => {
    const latest = tallies.filter(mayAsk).sort((a, b) => a.last_seq - b.last_seq).slice(-maxSteps);
    known = new Map(await Promise.all(latest.map(async (tally) => [tally.last_seq, known.get(tally.last_seq) ?? (await read(tally))])));
    return [...known.values()].filter(({ attempts }) => attempts.length > 0);
  };
}

/** @param {Answered[]} answered @returns {HTMLElement | undefined} a badge, if any answer was a no */
export function refusalBadge(answered) {
  const total = (counted) => answered.reduce((n, { tally }) => n + counted(tally), 0);
  const times = (outcome) => total((tally) => tally.outcomes[outcome] ?? 0);
  const [refusal, all] = [refusals.find(times), total((tally) => tally.count)];
  return refusal && badge(refusal, times(refusal) === all ? undefined : `${number(times(refusal))} of ${number(all)} ${refusal}`);
}

/** @param {Answered[]} answered @returns {import("../lib/dom.js").Child} */
export const answerNotices = (answered) => answered.map(({ tally, attempts }) =>
  attempts.map((attempt) => answerNotice(attempt, tally.count > maxAnswers && `the latest of ${outcomeCounts(tally)}`)));

/** @param {{outcome: string, by?: string, copied?: boolean}} answer @returns {string} such as "Approved by ann" */
export function answerInWords({ outcome, by, copied }) {
  const who = copied ? "in the earlier run" : `by ${by || "someone who wasn't signed in"}`;
  return `${outcome === "ok" ? "Answered" : title(outcome)} ${who}`;
}

/** @param {import("./attempt.js").Attempt} attempt @param {string | false} among @returns {HTMLElement} */
function answerNotice({ step, outcome, by, copied, input, output, started_at: asked, duration_ms: took }, among) {
  const answeredAt = new Date(Date.parse(asked) + took).toISOString();
  return notice(refusals.includes(outcome) ? outcome : "ok",
    h("strong", answerInWords({ outcome, by, copied })),
    input?.message && h("p", text("span.text", input.message)),
    Object.keys(output ?? {}).length > 0 && h("div.value", show(output, { left: 20 })),
    h("p.small.muted", inline(`Step ${placeInWords(step)}`, !copied && when(answeredAt), among)));
}
