// A list of runs.

import { h } from "../lib/dom.js";
import { count, duration, starter, when } from "../lib/words.js";
import { badge } from "./status.js";
import { button, link, table } from "./widgets.js";

/**
 * @typedef {object} Run
 * @property {string} id
 * @property {string} [title]
 * @property {string} status
 * @property {string} deployment
 * @property {string} artifact
 * @property {number} version
 * @property {number} trace_count
 * @property {string} started_at
 * @property {string} [started_by]
 * @property {string} [ended_at]
 * @property {string} [last_answer]
 * @property {number} [failed_items]
 */

/** @param {{title?: string, deployment?: string}} run @returns {string} */
export const runName = (run) => run.title ?? run.deployment;

/** @param {Run} run @returns {string} how long it took, or "" before its end */
export const took = (run) => (run.ended_at ? duration(Date.parse(run.ended_at) - Date.parse(run.started_at)) : "");

/** @param {Run[]} runs @returns {HTMLElement} */
export function runTable(runs) {
  return table(["Run", "Status", "Started", "Took", "By"], runs.map((run) => [
    link(["runs", run.id], [h("strong", runName(run)), " ", h("code.muted", run.title ? run.deployment : run.id.slice(-6))]),
    [badge(run.status), remarks(run)], when(run.started_at), took(run), starter(run.started_by),
  ]));
}

/** @param {Run} run @returns {import("../lib/dom.js").Child} what the status alone would hide */
function remarks({ last_answer: answer, failed_items: failed }) {
  const said = [answer && answer !== "ok" && `last answer: ${answer}`, failed > 0 && `${count(failed, "item")} failed`].filter(Boolean);
  return said.length > 0 && h("div.small.muted", said.join(", "));
}

/**
 * @param {string[]} cursors those of the pages that lead to the one shown
 * @param {string | undefined} next the cursor of the page after it
 * @param {(cursors: string[]) => void} turn
 * @returns {import("../lib/dom.js").Child} nothing for a list of one page
 */
export function pageButtons(cursors, next, turn) {
  return (cursors.length > 0 || next) && h("div.row",
    cursors.length > 0 && button("Newer", () => turn(cursors.slice(0, -1)), "small"),
    next && button("Older", () => turn([...cursors, next]), "small"));
}
