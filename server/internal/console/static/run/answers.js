// What people have answered in a run.

import { isStep, kindOf } from "../graph/kinds.js";
import { h } from "../lib/dom.js";
import { textAt } from "../lib/json.js";
import { placeInWords } from "../lib/place.js";
import { number, when } from "../lib/words.js";
import { badge, failures, refusals } from "../parts/status.js";
import { text, uncaptioned } from "../parts/value.js";
import { inline, notice } from "../parts/widgets.js";
import { answerInWords } from "../question/outcomes.js";
import { readAttempts } from "./attempt.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Attempt } from "./attempt.js" */

/** @typedef {{tally: wf.Tally, attempts: Attempt[]}} Answered */

const maxSteps = 5;
/** Of a step with more answers than this, only the latest is shown. */
const maxAnswers = 3;

/**
 * @param {wf.Tally} tally
 * @returns {string[]} the outcomes that the step has named itself
 */
export const ownOutcomes = (tally) =>
  Object.keys(tally.outcomes ?? {}).filter((outcome) => !["ok", "passed_over", ...failures].includes(outcome));

/**
 * Counts a step's own outcomes in words.
 * @param {wf.Tally} tally
 * @returns {string} such as "2 approved, 1 rejected"
 */
export const outcomeCounts = (tally) =>
  ownOutcomes(tally)
    .map((outcome) => `${number(tally.outcomes[outcome])} ${outcome}`)
    .join(", ");

/**
 * Returns a function that finds a run's answers from its tallies.
 * @param {string} id the run's
 * @param {wf.Graph} [graph]
 * @returns {(tallies: wf.Tally[]) => Promise<Answered[]>}
 *   gives the steps answered last, and reads only those that have moved
 */
export function answerReader(id, graph) {
  const kinds = new Map(graph?.nodes.filter(isStep).map((step) => [step.id, kindOf(graph, step)]));
  // The graph lacks the steps inside a recipe or a subworkflow, so their items have to tell.
  /** @param {wf.Tally} tally */
  const mayAsk = (tally) => {
    const kind = kinds.get(tally.step);
    return kind ? kind.asks_person && tally.count > 0 : ownOutcomes(tally).length > 0;
  };
  /**
   * @param {wf.Tally} tally
   * @returns {Promise<Answered>}
   */
  const read = async (tally) => {
    const hasFew = tally.count > 1 && tally.count <= maxAnswers;
    const query = hasFew ? { step: tally.step, from: 0, limit: tally.count } : { from: tally.last_seq, limit: 1 };
    const attempts = await readAttempts(id, query);
    return { tally, attempts: attempts.filter((attempt) => !attempt.error && (attempt.by || !attempt.use)) };
  };
  /** @type {Map<number, Answered>} by the step's last item */
  let known = new Map();
  return async (tallies) => {
    const latest = tallies
      .filter(mayAsk)
      .sort((a, b) => a.last_seq - b.last_seq)
      .slice(-maxSteps);
    const answered = await Promise.all(latest.map((tally) => known.get(tally.last_seq) ?? read(tally)));
    known = new Map(answered.map((each) => [each.tally.last_seq, each]));
    return [...known.values()].filter(({ attempts }) => attempts.length > 0);
  };
}

/**
 * @param {Answered[]} answered
 * @returns {HTMLElement | undefined} a badge, if any answer was a no
 */
export function refusalBadge(answered) {
  /** @param {string} outcome */
  const timesOf = (outcome) => answered.reduce((sum, { tally }) => sum + (tally.outcomes[outcome] ?? 0), 0);
  const refusal = refusals.find((outcome) => timesOf(outcome) > 0);
  if (!refusal) return undefined;
  const times = timesOf(refusal);
  const all = answered.reduce((sum, { tally }) => sum + tally.count, 0);
  return badge(refusal, times === all ? undefined : `${number(times)} of ${number(all)} ${refusal}`);
}

/**
 * Shows who answered what.
 * @param {Answered[]} answered
 * @returns {Child}
 */
export function answerNotices(answered) {
  return answered.map(({ tally, attempts }) => {
    const among = tally.count > maxAnswers && `the latest of ${outcomeCounts(tally)}`;
    return attempts.map((attempt) => answerNotice(attempt, among));
  });
}

/**
 * @param {Attempt} attempt
 * @param {string | false} among
 * @returns {HTMLElement}
 */
function answerNotice({ step, outcome, by, copied, input, output, started_at: asked, duration_ms: took }, among) {
  const answeredAt = new Date(Date.parse(asked) + took).toISOString();
  const question = textAt(input, "/message");
  return notice(
    refusals.includes(outcome) ? outcome : "ok",
    h("strong", answerInWords({ outcome, by, copied })),
    question && h("p", text("span.text", question)),
    Object.keys(output ?? {}).length > 0 && uncaptioned("Answer", output, { left: 20 }),
    h("p.small.muted", inline(`Step ${placeInWords(step)}`, !copied && when(answeredAt), among)),
  );
}
