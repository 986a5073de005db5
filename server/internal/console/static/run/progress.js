// Works out from a run's tally how each step stands, and which way the run took.

import { isStep } from "../graph/kinds.js";
import { own } from "../lib/json.js";
import { must } from "../lib/must.js";
import { stepIDOf } from "../lib/place.js";
import { failures, refusals } from "../parts/status.js";

/** @import { Mark } from "../graph/draw.js" */

const compact = new Intl.NumberFormat("en", { notation: "compact" });

/**
 * Adds up a tally's counts.
 * @param {Record<string, number>} [counts]
 * @returns {number}
 */
export const sum = (counts = {}) => Object.values(counts).reduce((a, b) => a + b, 0);

/**
 * @param {wf.Tally} tally
 * @returns {number} its items, without those of the events that a wait has passed over
 */
const attempts = (tally) => tally.count - (tally.outcomes.passed_over ?? 0);

/**
 * @param {wf.Tally} tally
 * @returns {string[]} its outcomes that are no success; an undo's include a person's answers
 */
const setbacks = (tally) => (tally.step?.endsWith(".undo") ? [...failures, "retry", "skip"] : failures);

/**
 * @param {wf.Tally} tally
 * @returns {number} how often the step succeeded
 */
export const successes = (tally) =>
  attempts(tally) - setbacks(tally).reduce((n, outcome) => n + (tally.outcomes[outcome] ?? 0), 0);

/**
 * @param {wf.Tally} tally
 * @returns {number} how often the step ran, however many items each time took
 */
export const executions = (tally) => attempts(tally) - (tally.retries ?? 0) - (tally.settled ?? 0);

/**
 * @param {wf.Tally} tally
 * @returns {number} the executions that failed in the end
 */
export const finalFailures = (tally) => Math.max(executions(tally) - successes(tally) - (tally.stopped ?? 0), 0);

/**
 * @param {wf.Tally} tally
 * @returns {string} one status for all the step's executions
 */
export function statusOf(tally) {
  const active = ["running", "interrupted", "waiting"].find((status) => tally.active?.[status]);
  if (active) return active;
  if (finalFailures(tally) > 0) return successes(tally) > 0 ? "mixed" : (tally.last_outcome ?? "error");
  if (tally.stopped) return tally.last_outcome === "in_doubt" ? "in_doubt" : "stopped";
  return refusals.find((outcome) => tally.outcomes[outcome] === tally.count) ?? "ok";
}

/**
 * @param {wf.GraphEdge} edge
 * @param {wf.Tally} tally of the step that it leaves
 * @returns {boolean}
 */
function follows(edge, tally) {
  if (edge.skip) return false;
  if (edge.jump) return Boolean(own(tally.jumps, edge.jump));
  if (!edge.outcome) return false;
  const times = Number(own(tally.outcomes, edge.outcome) ?? 0);
  if (!failures.includes(edge.outcome)) return times > sum(tally.jumps);
  return times > 0 && finalFailures(tally) > (tally.active?.waiting ?? 0);
}

/**
 * Returns the mark of each node, and the edges that the run has taken.
 * @param {wf.Graph} graph
 * @param {Map<string, wf.Tally>} tallies by step
 * @param {string} status the run's
 * @returns {{marks: Map<string, Mark>, taken: Set<wf.GraphEdge>}}
 */
export function progress({ nodes, edges }, tallies, status) {
  /** @type {Map<string, Mark>} */
  const marks = new Map();
  /** @type {Set<wf.GraphEdge>} */
  const taken = new Set();
  const byID = new Map(nodes.map((node) => [node.id, node]));
  const leaving = Map.groupBy(edges, (edge) => edge.from);
  const blocks = Map.groupBy(nodes.filter(isStep), (node) => node.parent);

  for (const node of nodes) {
    const tally = tallies.get(node.id);
    if (!tally || !isStep(node)) continue;
    const times = executions(tally);
    marks.set(node.id, { status: statusOf(tally), note: times > 1 ? `×${compact.format(times)}` : "" });
    for (const edge of leaving.get(node.id) ?? []) {
      if (follows(edge, tally)) taken.add(edge);
    }
  }
  // A cancel leaves no item for the blocks and subworkflows that it cuts short.
  for (const inner of tallies.keys()) {
    for (const { index } of inner.matchAll(/\./g)) {
      const outer = inner.slice(0, index);
      if (!marks.has(outer)) marks.set(outer, { status: "stopped" });
    }
  }
  if (status !== "queued") {
    marks.set("$start", { status: "ok" });
    taken.add(must(leaving.get("$start"))[0]);
  }

  // A step with an "if" was skipped where the run came to it and it left no item.
  const reached = new Set([...taken].map((edge) => edge.to));
  for (const [parent, steps] of blocks) {
    const isInEndedGroup =
      parent !== undefined && marks.get(parent)?.status === "ok" && byID.get(parent)?.kind === "steps";
    const entered = isInEndedGroup || steps.some((step) => marks.has(step.id));
    for (const [i, step] of steps.entries()) {
      if (marks.has(step.id)) continue;
      const skipped = step.if && (reached.has(step.id) || (i === 0 && entered));
      marks.set(step.id, { status: skipped ? "skipped" : "unreached" });
      const ways = skipped ? (leaving.get(step.id) ?? []) : [];
      const bypass = ways.find((edge) => edge.skip) ?? ways.find((edge) => edge.outcome);
      if (!bypass) continue;
      reached.add(bypass.to);
      taken.add(bypass);
    }
  }
  for (const node of nodes) {
    if (node.kind === "end" && reached.has(node.id)) marks.set(node.id, { status: "ok" });
  }
  return { marks, taken };
}

/**
 * @param {wf.Graph} graph
 * @param {string} address such as each[3].fetch, which may be inside a subworkflow
 * @returns {wf.Step | undefined} the innermost step that the graph has of it
 */
export function stepAt(graph, address) {
  const id = `${stepIDOf(address)}.`;
  return graph.nodes.filter(isStep).findLast((step) => id.startsWith(`${step.id}.`));
}
