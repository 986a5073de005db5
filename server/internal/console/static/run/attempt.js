// One attempt of a step: what went in, and what came out.

import { call, omission } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { at } from "../lib/json.js";
import { duration, moment, title, usageInWords } from "../lib/words.js";
import { failureText } from "../parts/failure.js";
import { failures, look, refusals } from "../parts/status.js";
import { captioned } from "../parts/value.js";
import { inline, link, notice } from "../parts/widgets.js";

/**
 * @typedef {object} Attempt an item of a trace
 * @property {number} seq
 * @property {string} step
 * @property {string} [use]
 * @property {number} attempt
 * @property {string} outcome
 * @property {any} [output]
 * @property {string} [next]
 * @property {{code: string, message: string}} [error]
 * @property {import("../lib/api.js").Diagnostic[]} [warnings]
 * @property {string[]} [log]
 * @property {string} started_at
 * @property {number} duration_ms
 * @property {import("../lib/words.js").Usage} [usage]
 * @property {string} [by]
 * @property {string} [event]
 * @property {boolean} [copied]
 * @property {boolean} [session_reopened]
 * @property {(path: string) => import("../lib/api.js").Omission | undefined} omitted
 */

/**
 * Reads items until it has limit of them or there are no more, since a page of large ones ends early.
 * @param {string} id the run's
 * @param {{from: number, limit: number, step?: string, within?: string, outcome?: string}} query
 * @returns {Promise<Attempt[]>}
 */
export async function readAttempts(id, query) {
  const attempts = [];
  for (let from = query.from; from !== undefined && attempts.length < query.limit; ) {
    const page = await call("run.trace", { id, ...query, from, limit: query.limit - attempts.length });
    attempts.push(...page.items.map((item, i) => ({ ...item, omitted: (path) => omission(page, `/items/${i}${path}`) })));
    from = page.items.length > 0 ? page.next_actions?.[0].params.from : undefined;
  }
  return attempts;
}

/** The errors that are no fault of their step. */
const statusByCode = new Map([["cancelled", "stopped"], ["rejected", "rejected"]]);

/** @param {Attempt} attempt @returns {{status: string, label: string}} */
export function verdictOf({ outcome, error }) {
  const ofCode = outcome === "error" && statusByCode.get(error?.code);
  const status = ofCode || ([...failures, ...refusals, "passed_over"].includes(outcome) ? outcome : "ok");
  return { status, label: status === "ok" && outcome !== "ok" ? title(outcome) : look(status).label };
}

/**
 * @param {string} id the run's
 * @param {Attempt} attempt
 * @returns {HTMLElement}
 */
export function attemptDetails(id, attempt) {
  const part = (caption, path) => attemptPart(id, attempt, caption, path);
  return h("div.stack",
    h("p.small.muted", inline(
      attempt.use && h("code", attempt.use), moment(attempt.started_at), `took ${duration(attempt.duration_ms)}`,
      attempt.usage && usageInWords(attempt.usage),
      attempt.attempt > 1 && `attempt ${attempt.attempt}`, attempt.by && `${attempt.event ? "sent" : "answered"} by ${attempt.by}`, attempt.event && h("code", attempt.event),
      attempt.next && `went to ${attempt.next === "$end" ? "the end" : attempt.next}`,
      attempt.use === "wf run.start" && attempt.output && link(["runs", attempt.output.id], attempt.output.created ? "the run that it started" : "the run that has its key"),
      attempt.copied && "result reused from the earlier run", attempt.session_reopened && "the source's session had been lost, and was opened again")),
    attempt.error && notice(verdictOf(attempt).status, failureText(attempt.error.message, part("What came back", "/error/data")), h("code.small", attempt.error.code)),
    attempt.warnings && warningsNotice(attempt.warnings),
    h("div.pair", part("Input", "/input"), part("Output", "/output")),
    attempt.log && captioned("Log", attempt.log.join("\n")));
}

/**
 * @param {string} id the run's
 * @param {Attempt} attempt
 * @param {string} caption
 * @param {string} path such as /input
 * @returns {import("../lib/dom.js").Child} that value if the attempt has it; a large one is fetched on request
 */
export function attemptPart(id, attempt, caption, path) {
  const load = async () => at(await call("run.trace", { id, from: attempt.seq, limit: 1, full: true }), `/items/0${path}`);
  return (at(attempt, path) !== undefined || attempt.omitted(path)) && captioned(caption, at(attempt, path), attempt.omitted(path), load);
}

/** @param {import("../lib/api.js").Diagnostic[]} warnings @returns {HTMLElement} */
function warningsNotice(warnings) {
  const lines = warnings.map(({ message }) => h("p.small.text", message));
  return notice("warning", h("p", "The reply differs from its description, in parts that the workflow doesn't read."), ...lines);
}
