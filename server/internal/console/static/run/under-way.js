// Which items of a foreach a step is working on. A tally only counts them, so the trace has to tell.

import { at } from "../lib/json.js";
import { number } from "../lib/words.js";
import { readAttempts } from "./attempt.js";
import { executions, successes, sum } from "./progress.js";

/** @typedef {import("./progress.js").Tally} Tally */

const maxRead = 200;
const maxNamed = 10;

/** @param {import("./attempt.js").Attempt} attempt @returns {number} the index of its innermost item */
const indexOf = ({ step }) => Number(/\[(\d+)\][^[]*$/.exec(step)[1]);

/**
 * @param {string} id the run's
 * @param {import("../graph/explorer.js").Drawable} artifact
 * @param {import("../graph/layout.js").GraphNode} step
 * @param {Map<string, Tally>} tallies
 * @returns {Promise<string>} such as "item 2 of orders", or "" where that isn't certain
 */
export async function itemsUnderWay(id, { graph, workflow }, step, tallies) {
  const node = (name) => graph.nodes.find((each) => each.id === name);
  const [loop, tally] = [node(step.parent), tallies.get(step.id)];
  if (loop?.kind !== "foreach" || !tally?.active || step.if) return "";
  const ways = graph.edges.filter((edge) => edge.to === step.id);
  const isFirst = graph.nodes.find((each) => each.parent === loop.id) === step;
  const once = tallies.get(loop.id).count === 0 && sum(tallies.get(loop.id).active) === 1;
  // An item that has failed here may have ended, or may be on another attempt.
  if (!once || ways.length !== (isFirst ? 0 : 1) || executions(tally) !== successes(tally)) return "";
  const before = isFirst ? undefined : tallies.get(ways[0].from);
  if (!isFirst && (!before?.count || node(ways[0].from).if)) return "";

  let indexes = [];
  if ((at(workflow, `${loop.path}/concurrency`) ?? 1) === 1) {
    indexes = isFirst ? [successes(tally)] : (await readAttempts(id, { from: before.last_seq, limit: 1 })).map(indexOf);
  } else if (Math.max(tally.count, before?.count ?? 0) <= maxRead) {
    const attemptsOf = (each) => readAttempts(id, { step: each.step, from: 0, limit: each.count });
    const ended = new Set((await attemptsOf(tally)).map(indexOf));
    const begun = isFirst ? Array(ended.size + sum(tally.active)).keys() : (await attemptsOf(before)).map(indexOf);
    indexes = [...new Set(begun)].filter((index) => !ended.has(index)).sort((a, b) => a - b);
  }
  return indexes.length === sum(tally.active) ? `${inWords(indexes)} of ${loop.label}` : "";
}

/** @param {number[]} indexes @returns {string} such as "items 2 and 4" */
function inWords(indexes) {
  const names = indexes.slice(0, maxNamed).map((index) => number(index + 1));
  if (indexes.length > maxNamed) names.push(`${number(indexes.length - maxNamed)} more`);
  return `${indexes.length > 1 ? "items" : "item"} ${new Intl.ListFormat("en").format(names)}`;
}
