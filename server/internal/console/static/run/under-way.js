// Which items of a foreach a step is working on. A tally only counts them, so the trace has to tell.

import { at } from "../lib/json.js";
import { must } from "../lib/must.js";
import { number } from "../lib/words.js";
import { readAttempts } from "./attempt.js";
import { executions, successes, sum } from "./progress.js";

/** @import { Drawable } from "../graph/explorer.js" */
/** @import { Attempt } from "./attempt.js" */

const maxRead = 200;
const maxNamed = 10;

/**
 * @param {Attempt} attempt
 * @returns {number} the index of its innermost item
 */
const indexOf = ({ step }) => Number(must(/\[(\d+)\][^[]*$/.exec(step))[1]);

/**
 * Names the items of a foreach that a step is working on.
 * @param {string} id the run's
 * @param {Drawable} artifact
 * @param {wf.GraphNode} step
 * @param {Map<string, wf.Tally>} tallies
 * @returns {Promise<string>} such as "item 2 of orders", or "" where that isn't certain
 */
export async function itemsUnderWay(id, { graph, workflow }, step, tallies) {
  /** @param {string | undefined} nodeID */
  const nodeOf = (nodeID) => graph.nodes.find((each) => each.id === nodeID);
  const loop = nodeOf(step.parent);
  const tally = tallies.get(step.id);
  if (loop?.kind !== "foreach" || !tally?.active || step.if) return "";

  const ways = graph.edges.filter((edge) => edge.to === step.id);
  const isFirst = graph.nodes.find((each) => each.parent === loop.id) === step;
  const hasOneWayIn = ways.length === (isFirst ? 0 : 1);
  const loopTally = tallies.get(loop.id);
  const loopRunsOnce = loopTally?.count === 0 && sum(loopTally.active) === 1;
  // An item that has failed here may have ended, or may be on another attempt.
  const hasFailures = executions(tally) !== successes(tally);
  if (!loopRunsOnce || !hasOneWayIn || hasFailures) return "";
  const before = isFirst ? undefined : tallies.get(ways[0].from);
  if (!isFirst && (!before?.count || nodeOf(ways[0].from)?.if)) return "";

  /**
   * @param {wf.Tally} of
   * @returns {Promise<number[]>} the items that have been through that step
   */
  const itemsPast = async (of) => {
    const attempts = await readAttempts(id, { step: of.step, from: 0, limit: of.count });
    return attempts.map(indexOf);
  };
  /** @type {number[]} */
  let indexes = [];
  const isSequential = (at(workflow, `${loop.path}/concurrency`) ?? 1) === 1;
  if (isSequential) {
    indexes = before ? (await readAttempts(id, { from: before.last_seq, limit: 1 })).map(indexOf) : [successes(tally)];
  } else if (Math.max(tally.count, before?.count ?? 0) <= maxRead) {
    const ended = new Set(await itemsPast(tally));
    const begun = before ? await itemsPast(before) : Array(ended.size + sum(tally.active)).keys();
    indexes = [...new Set(begun)].filter((index) => !ended.has(index)).sort((a, b) => a - b);
  }
  return indexes.length === sum(tally.active) ? `${inWords(indexes)} of ${loop.label}` : "";
}

/**
 * @param {number[]} indexes
 * @returns {string} such as "items 2 and 4"
 */
function inWords(indexes) {
  const names = indexes.slice(0, maxNamed).map((index) => number(index + 1));
  if (indexes.length > maxNamed) names.push(`${number(indexes.length - maxNamed)} more`);
  return `${indexes.length > 1 ? "items" : "item"} ${new Intl.ListFormat("en").format(names)}`;
}
