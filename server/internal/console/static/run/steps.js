// A run on its workflow's graph, and the panel of the chosen step.

import { explorer } from "../graph/explorer.js";
import { isStep } from "../graph/kinds.js";
import { can } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { at } from "../lib/json.js";
import { redraw } from "../lib/live.js";
import { must } from "../lib/must.js";
import { placeInWords, placeOf } from "../lib/place.js";
import { count, number, title, usageInWords } from "../lib/words.js";
import { badge, hasEnded } from "../parts/status.js";
import { action, button, inline, refusal } from "../parts/widgets.js";
import { rerun } from "./actions.js";
import { agentPanel } from "./agent.js";
import { outcomeCounts, ownOutcomes } from "./answers.js";
import { attemptDetails, readAttempts, verdictOf } from "./attempt.js";
import { failedAddressIn, readFailure } from "./failed.js";
import { finalFailures, progress, stepAt, successes, sum } from "./progress.js";
import { itemsUnderWay } from "./under-way.js";

/** @import { Mark } from "../graph/draw.js" */
/** @import { Drawable } from "../graph/explorer.js" */
/** @import { Child } from "../lib/dom.js" */
/** @import { Attempt } from "./attempt.js" */
/** @import { Timeline } from "./timeline.js" */

/**
 * How a run stood at an update.
 * @typedef {{run: wf.Run, byStep: Map<string, wf.Tally>, marks: Map<string, Mark>}} Standing
 */

/**
 * Draws a run's graph. Its panel follows the run until the reader chooses a step.
 * @param {Drawable} artifact
 * @param {Timeline} timeline
 * @returns {{
 *   element: HTMLElement,
 *   update: (run: wf.Run, tallies: wf.Tally[]) => void,
 *   show: (address: string) => void,
 * }}
 */
export function runSteps(artifact, timeline) {
  const { graph } = artifact;
  const facts = h("div.stack");
  const working = h("div");
  const latest = h("div.stack");
  /** @type {Standing | undefined} */
  let standing;
  /**
   * Changes when the panel must show another trace item.
   * @type {string | undefined}
   */
  let shownKey;
  /**
   * The step that the panel last opened by itself.
   * @type {wf.Step | undefined}
   */
  let followed;
  /** @type {ReturnType<typeof agentPanel> | undefined} */
  let agent;

  /**
   * @param {wf.Run} run
   * @param {wf.Step} step
   * @param {wf.Tally | undefined} tally
   */
  const drawResult = (run, step, tally) => {
    if (!tally?.count) {
      shownKey = undefined;
      return;
    }
    const key = `${tally.last_seq} ${hasEnded(run.status)}`;
    // A busy step would otherwise replace what is being read, several times a second.
    const isBeingRead = shownKey !== undefined && tally.active && latest.matches(":hover, :focus-within");
    if (key === shownKey || isBeingRead) return;
    shownKey = key;
    readResult(run, graph, step, tally).then(
      (result) => key === shownKey && fill(latest, result),
      (error) => fill(latest, refusal(error)),
    );
  };
  /**
   * @param {wf.Step} step
   * @param {Standing} standing
   */
  const drawPanel = (step, { run, byStep, marks }) => {
    const tally = byStep.get(step.id);
    const { status } = must(marks.get(step.id));
    const pages = pagesOf(artifact, step, byStep);
    redraw(facts, [step.id, status, tally, pages, run.status], () => [
      stepFacts(run, graph, step, status, tally, timeline),
      pages && pageFacts(pages, timeline),
    ]);
    redraw(working, [step.id, tally], () => {
      const line = h("p");
      itemsUnderWay(run.id, artifact, step, byStep).then(
        (items) => fill(line, items && h("strong", `Under way: ${items}`)),
        (error) => fill(line, refusal(error)),
      );
      return tally?.active && line;
    });
    const hasTurns = Boolean(byStep.get(`${step.id}.turn`)?.count);
    if (agent && hasTurns) agent.update(run, byStep);
    else drawResult(run, step, tally);
  };
  const view = explorer(artifact, (step) => {
    shownKey = undefined;
    fill(latest);
    agent = step.kind === "agent" ? agentPanel(step) : undefined;
    if (standing) drawPanel(step, standing);
    return [facts, working, agent?.element, latest];
  });

  /**
   * @param {wf.Run} run
   * @param {wf.Tally[]} tallies
   */
  const update = (run, tallies) => {
    const byStep = new Map(tallies.map((tally) => [tally.step, tally]));
    const { marks, taken } = progress(graph, byStep, run.status);
    standing = { run, byStep, marks };
    view.mark(marks, taken);
    const focus = focusOf(graph, run, byStep);
    const chosen = view.chosen();
    const isFollowing = chosen === followed && !view.panel.matches(":focus-within");
    if (isFollowing && focus && focus !== followed) {
      followed = focus;
      view.open(focus, true);
    } else if (chosen) {
      drawPanel(chosen, standing);
    }
  };
  /** @param {string} address */
  const show = (address) => {
    const step = stepAt(graph, address);
    if (step) view.choose(step);
  };
  return { element: view.element, update, show };
}

/**
 * @param {Drawable} artifact
 * @param {wf.GraphNode} step
 * @param {Map<string, wf.Tally>} byStep
 * @returns {wf.Tally | undefined} that of the step's pages, if it has any; in a block, `page` may be a step's own id
 */
function pagesOf({ workflow }, step, byStep) {
  return at(workflow, `${step.path}/pages`) ? byStep.get(`${step.id}.page`) : undefined;
}

/**
 * @param {wf.Tally} pages
 * @param {Timeline} timeline
 * @returns {HTMLElement}
 */
function pageFacts(pages, timeline) {
  return h(
    "div.row",
    h(
      "span.small.muted",
      inline(`${count(successes(pages), "page")} fetched`, pages.retries && count(pages.retries, "retry", "retries")),
    ),
    pages.count > 0 && button("List the pages", () => timeline.showOnly({ step: pages.step }), "small"),
  );
}

/**
 * Shows where a step has failed, and else its latest result.
 * @param {wf.Run} run
 * @param {wf.Graph} graph
 * @param {wf.Step} step
 * @param {wf.Tally} tally
 * @returns {Promise<Child>}
 */
async function readResult(run, graph, step, tally) {
  const [latest] = await readAttempts(run.id, { from: tally.last_seq, limit: 1 });
  const failure = await readFailure(run, graph, tally, latest);
  if (!failure) return [resultHeading(latest, tally), attemptDetails(run.id, latest)];
  const heading = failure.step !== step.id && h("h3", `It failed at ${placeInWords(failure.step)}`);
  return [heading, attemptDetails(run.id, failure)];
}

/**
 * @param {Attempt} attempt
 * @param {wf.Tally} tally
 * @returns {HTMLElement | false} whose result it is, unless the step has only the one
 */
function resultHeading(attempt, tally) {
  const { within } = placeOf(attempt.step);
  const whose = within || ((tally.count > 1 || tally.active) && `attempt ${attempt.attempt}`);
  return Boolean(whose) && h("h3", `The latest result, from ${whose}: ${verdictOf(attempt).label.toLowerCase()}`);
}

/**
 * @param {wf.Graph} graph
 * @param {wf.Run} run
 * @param {Map<string, wf.Tally>} byStep
 * @returns {wf.Step | undefined} where the run failed, or stands, or had failed items, or ended
 */
function focusOf(graph, run, byStep) {
  const address = run.error?.step ?? run.interrupts[0]?.step;
  if (address) return stepAt(graph, address);
  const begun = graph.nodes.filter(isStep).filter((step) => byStep.has(step.id));
  /** @param {wf.Step} step */
  const tallyOf = (step) => must(byStep.get(step.id));
  const active = begun.findLast((step) => tallyOf(step).active);
  if (active) return active;
  const inOrder = begun.toSorted((a, b) => tallyOf(a).last_seq - tallyOf(b).last_seq);
  // A block ends after its steps, so the first with a failure is the innermost. A rerun from it keeps the other items.
  const failed = inOrder.filter((step) => finalFailures(tallyOf(step)) > 0);
  const ofItems = run.failed_items ? (failed.find((step) => step.id.includes(".")) ?? failed.at(0)) : undefined;
  return ofItems ?? inOrder.at(-1);
}

/**
 * @param {wf.Run} run
 * @param {wf.Graph} graph
 * @param {wf.GraphNode} step
 * @param {string} status
 * @param {wf.Tally | undefined} tally
 * @param {Timeline} timeline
 * @returns {Child}
 */
function stepFacts(run, graph, step, status, tally, timeline) {
  const skipReason = status === "skipped" && h("p.muted", "Its condition didn't hold: ", h("code", step.if));
  if (!tally) return [h("div.row", badge(status)), skipReason];

  const errors = h("div");
  const failed = finalFailures(tally);
  // An attempt that is being retried can't be told from a last one.
  const failedCount = `${number(failed)} failed${tally.active ? " so far" : ""}`;
  const underWay = sum(tally.active);
  const named = tally.outcomes.ok ? [] : ownOutcomes(tally);
  const label = status === "ok" && named.length === 1 ? title(named[0]) : undefined;
  const counts = inline(
    named.length > 0 ? outcomeCounts(tally) : `${number(successes(tally))} succeeded`,
    failed > 0 && failedCount,
    underWay > 0 && `${number(underWay)} under way`,
    tally.retries && count(tally.retries, "retry", "retries"),
    tally.usage && `in all ${usageInWords(tally.usage)}`,
  );
  const rerunFromHere = async () => rerun(run, { step, address: await failedAddressIn(run, graph, tally) });
  const buttons = [
    tally.count > 1 && button(`List all ${number(tally.count)}`, () => timeline.showOnly({ step: step.id }), "small"),
    tally.count > 1 &&
      failed > 0 &&
      button(`List the ${failedCount}`, () => timeline.showOnly({ step: step.id, outcome: "failed" }), "small"),
    hasEnded(run.status) && can("run.rerun") && action("Run again from here", errors, rerunFromHere, "small"),
  ];
  return [
    h("div.row", badge(status, label), tally.count + underWay > 1 && h("span.small.muted", counts)),
    skipReason,
    tally.count > 0 && h("div.row", buttons),
    errors,
  ];
}
