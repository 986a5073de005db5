// A run on its workflow's graph, and the panel of the chosen step.

import { explorer } from "../graph/explorer.js";
import { isStep } from "../graph/kinds.js";
import { can } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { at } from "../lib/json.js";
import { redraw } from "../lib/live.js";
import { placeOf } from "../lib/place.js";
import { count, number, title, usageInWords } from "../lib/words.js";
import { badge, hasEnded } from "../parts/status.js";
import { action, button, inline, refusal } from "../parts/widgets.js";
import { rerun } from "./actions.js";
import { agentPanel } from "./agent.js";
import { outcomeCounts, ownOutcomes } from "./answers.js";
import { attemptDetails, readAttempts, verdictOf } from "./attempt.js";
import { progress, stepAt, successes, sum } from "./progress.js";
import { itemsUnderWay } from "./under-way.js";

/** @typedef {import("./progress.js").Tally} Tally */
/** @typedef {import("../graph/layout.js").GraphNode} GraphNode */

/**
 * @param {import("../graph/explorer.js").Drawable} artifact
 * @param {import("./timeline.js").Timeline} timeline
 * @returns {{element: HTMLElement, update: (run: any, tallies: Tally[]) => void, show: (address: string) => void}}
 */
export function runSteps(artifact, timeline) {
  const { graph } = artifact;
  const facts = h("div.stack");
  const working = h("div");
  const latest = h("div.stack");
  let run, byStep, marks, shownSeq, picked, agent;

  const describe = (step) => {
    const tally = byStep.get(step.id);
    const { status } = marks.get(step.id);
    const pages = pagesOf(artifact, step, byStep);
    redraw(facts, [step.id, status, tally, pages, run.status], () => [stepFacts(run, step, status, tally, timeline), pages && pageFacts(pages, timeline)]);
    redraw(working, [step.id, tally], () => {
      const line = h("p");
      itemsUnderWay(run.id, artifact, step, byStep).then((items) => fill(line, items && h("strong", `Under way: ${items}`)), (error) => fill(line, refusal(error)));
      return tally?.active && line;
    });
    if (agent && byStep.get(`${step.id}.turn`)?.count > 0) return agent.update(run, byStep);
    const seq = tally?.count > 0 ? tally.last_seq : undefined;
    // A busy step would otherwise replace what is being read, several times a second.
    if (seq === shownSeq || (shownSeq !== undefined && tally.active && latest.matches(":hover, :focus-within"))) return;
    shownSeq = seq;
    if (seq === undefined) return;
    readAttempts(run.id, { from: seq, limit: 1 }).then(
      ([attempt]) => seq === shownSeq && fill(latest, resultHeading(attempt, tally), attemptDetails(run.id, attempt)),
      (error) => fill(latest, refusal(error)));
  };
  const view = explorer(artifact, (step) => {
    shownSeq = undefined;
    fill(latest);
    agent = step.kind === "agent" && agentPanel(step);
    if (marks) describe(step);
    return [facts, working, agent && agent.element, latest];
  });

  const update = (now, tallies) => {
    run = now;
    byStep = new Map(tallies.map((tally) => [tally.step, tally]));
    const found = progress(graph, byStep, run.status);
    marks = found.marks;
    view.mark(marks, found.taken);
    const focus = focusOf(graph, run, byStep);
    // The panel follows the run until the reader chooses a step.
    if (focus && focus !== picked && view.chosen() === picked && !view.panel.matches(":focus-within")) {
      picked = focus;
      view.open(focus, true);
    } else if (view.chosen()) describe(view.chosen());
  };
  return { element: view.element, update, show: (address) => stepAt(graph, address) && view.choose(stepAt(graph, address)) };
}

/**
 * @param {import("../graph/explorer.js").Drawable} artifact
 * @param {GraphNode} step
 * @param {Map<string, Tally>} byStep
 * @returns {Tally | undefined} that of the step's pages, if it has any; in a block, `page` may be a step's own id
 */
function pagesOf({ workflow }, step, byStep) {
  return at(workflow, `${step.path}/pages`) ? byStep.get(`${step.id}.page`) : undefined;
}

/** @param {Tally} pages @param {import("./timeline.js").Timeline} timeline @returns {HTMLElement} */
function pageFacts(pages, timeline) {
  return h("div.row",
    h("span.small.muted", inline(`${count(successes(pages), "page")} fetched`, pages.retries && count(pages.retries, "retry", "retries"))),
    pages.count > 0 && button("List the pages", () => timeline.showOnly({ step: pages.step }), "small"));
}

/**
 * @param {import("./attempt.js").Attempt} attempt
 * @param {Tally} tally
 * @returns {HTMLElement | false} whose result it is, unless the step has only the one
 */
function resultHeading(attempt, tally) {
  const { within } = placeOf(attempt.step);
  const whose = within || ((tally.count > 1 || tally.active) && `attempt ${attempt.attempt}`);
  return Boolean(whose) && h("h3", `The latest result, from ${whose}: ${verdictOf(attempt).label.toLowerCase()}`);
}

/**
 * @param {import("../graph/layout.js").WorkflowGraph} graph
 * @param {any} run
 * @param {Map<string, Tally>} byStep
 * @returns {GraphNode | undefined} where the run failed, or stands, or ended
 */
function focusOf(graph, run, byStep) {
  const address = run.error?.step ?? run.interrupts[0]?.step;
  if (address) return stepAt(graph, address);
  const begun = graph.nodes.filter((node) => isStep(node) && byStep.has(node.id));
  const seq = (step) => byStep.get(step.id).last_seq;
  return begun.findLast((step) => byStep.get(step.id).active) ?? begun.sort((a, b) => seq(a) - seq(b)).at(-1);
}

/**
 * @param {any} run
 * @param {GraphNode} step
 * @param {string} status
 * @param {Tally | undefined} tally
 * @param {import("./timeline.js").Timeline} timeline
 * @returns {import("../lib/dom.js").Child}
 */
function stepFacts(run, step, status, tally, timeline) {
  const errors = h("div");
  const failed = tally?.outcomes.error ?? 0;
  const under = sum(tally?.active);
  const several = tally?.count + under > 1;
  const named = tally ? ownOutcomes(tally) : [];
  return [
    h("div.row", badge(status, status === "ok" && named.length === 1 && !tally.outcomes.ok ? title(named[0]) : undefined), several && h("span.small.muted", inline(
      named.length > 0 && !tally.outcomes.ok ? outcomeCounts(tally) : `${number(successes(tally))} succeeded`,
      under > 0 && `${number(under)} under way`, tally.retries && count(tally.retries, "retry", "retries"), tally.usage && `in all ${usageInWords(tally.usage)}`))),
    status === "skipped" && h("p.muted", "Its condition didn't hold: ", h("code", step.if)),
    tally?.count > 0 && h("div.row",
      tally.count > 1 && button(`List all ${number(tally.count)}`, () => timeline.showOnly({ step: step.id }), "small"),
      tally.count > 1 && failed > 0 && button(`List the ${number(failed)} failed`, () => timeline.showOnly({ step: step.id, outcome: "error" }), "small"),
      hasEnded(run.status) && can("run.rerun") && action("Run again from here", errors, () => rerun(run, step), "small")),
    errors,
  ];
}
