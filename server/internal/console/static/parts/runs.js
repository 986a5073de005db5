// A list of runs.

import { h } from "../lib/dom.js";
import { count, duration, starter, when } from "../lib/words.js";
import { look, refusals, runBadges } from "./status.js";
import { button, link, table } from "./widgets.js";

/** @import { Child } from "../lib/dom.js" */

/**
 * Returns what a run is called.
 * @param {{title?: string, deployment?: string}} run
 * @returns {string}
 */
export const runName = (run) => run.title ?? run.deployment ?? "";

/**
 * @param {wf.RunItem & wf.Stored} run
 * @returns {string} how long it took, or "" before its end
 */
export const took = (run) => (run.ended_at ? duration(Date.parse(run.ended_at) - Date.parse(run.started_at)) : "");

const dateAndTime = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/**
 * @param {wf.Stored} run
 * @returns {string} in the reader's time zone
 */
export const startTime = (run) => dateAndTime.format(new Date(run.started_at));

/** @param {string} id a run's */
const shortID = (id) => id.slice(-6);

export const runColumns = ["Run", "Status", "Started", "Took", "By"];

/**
 * @param {wf.ListedRun} run
 * @returns {Child[]} what it has in each of runColumns
 */
export const runCells = (run) => [
  h("div", runLink(run), run.rerun_of && h("div.small.muted", "Repeats ", h("code", shortID(run.rerun_of)))),
  [runBadges(run), remarks(run), run.latest_rerun && h("div.small", rerunLink(run.latest_rerun))],
  [h("div.date", startTime(run)), h("div.small", when(run.started_at))],
  took(run),
  starter(run.started_by),
];

/**
 * Lists runs, each with a link to its page.
 * @param {wf.ListedRun[]} runs
 * @returns {HTMLElement}
 */
export const runTable = (runs) => table(runColumns, runs.map(runCells));

/**
 * @param {wf.ListedRun} run
 * @returns {HTMLElement}
 */
export function runLink(run) {
  const detail = run.title ? run.deployment : shortID(run.id);
  return link(["runs", run.id], [h("strong", runName(run)), " ", h("code.muted", detail)]);
}

/**
 * @param {wf.Rerun} rerun
 * @returns {HTMLElement}
 */
function rerunLink({ id, status, rejections }) {
  return link(["runs", id], [`Rerun: ${look(status).label.toLowerCase()}`, rejections && `, ${rejections} rejected`]);
}

/**
 * @param {wf.ListedRun} run
 * @returns {Child} what the status alone would hide
 */
function remarks({ last_answer: answer, failed_items: failed = 0 }) {
  const said = [
    answer && !["ok", ...refusals].includes(answer) && `last answer: ${answer}`,
    failed > 0 && `${count(failed, "item")} failed`,
  ].filter(Boolean);
  return said.length > 0 && h("div.small.muted", said.join(", "));
}

/**
 * Returns the buttons that turn a list's pages.
 * @param {string[]} cursors those of the pages that lead to the one shown
 * @param {string | undefined} next the cursor of the page after it
 * @param {(cursors: string[]) => void} turn
 * @returns {Child} nothing for a list of one page
 */
export function pageButtons(cursors, next, turn) {
  if (cursors.length === 0 && !next) return undefined;
  return h(
    "div.row",
    cursors.length > 0 && button("Newer", () => turn(cursors.slice(0, -1)), "small"),
    next && button("Older", () => turn([...cursors, next]), "small"),
  );
}
