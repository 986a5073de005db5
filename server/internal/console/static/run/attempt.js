// One attempt of a step: what went in, and what came out.

import { call, omission } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { at, textAt } from "../lib/json.js";
import { duration, moment, title, usageInWords } from "../lib/words.js";
import { failureText } from "../parts/failure.js";
import { failures, look, refusals } from "../parts/status.js";
import { captioned } from "../parts/value.js";
import { inline, link, notice } from "../parts/widgets.js";

/** @import { Child } from "../lib/dom.js" */

/**
 * An item of a trace. Its omitted takes a path such as /input, and gives what stands for a value too large to send.
 * @typedef {wf.TraceItem & {omitted: (path: string) => wf.Omission | undefined}} Attempt
 */

/**
 * Reads items until it has limit of them or there are no more, since a page of large ones ends early.
 * @param {string} id the run's
 * @param {Omit<wf.Params<"run.trace">, "id"> & {from: number, limit: number}} query
 * @returns {Promise<Attempt[]>}
 */
export async function readAttempts(id, query) {
  /** @type {Attempt[]} */
  const attempts = [];
  let { from } = query;
  while (attempts.length < query.limit) {
    const page = await call("run.trace", { id, ...query, from, limit: query.limit - attempts.length });
    for (const [i, item] of page.items.entries()) {
      attempts.push({ ...item, omitted: (path) => omission(page, `/items/${i}${path}`) });
    }
    const next = page.next_actions?.[0].params.from;
    if (page.items.length === 0 || typeof next !== "number") break;
    from = next;
  }
  return attempts;
}

/** The errors that are no fault of their step. */
const statusByCode = new Map([
  ["cancelled", "stopped"],
  ["rejected", "rejected"],
]);

/**
 * Says how an attempt ended. An outcome of the step's own is a success under its own name.
 * @param {Attempt} attempt
 * @returns {{status: string, label: string}}
 */
export function verdictOf({ outcome, error }) {
  const ofCode = outcome === "error" && error && statusByCode.get(error.code);
  const status = ofCode || ([...failures, ...refusals, "passed_over"].includes(outcome) ? outcome : "ok");
  return { status, label: status === "ok" && outcome !== "ok" ? title(outcome) : look(status).label };
}

/**
 * Shows all that is known of an attempt.
 * @param {string} id the run's
 * @param {Attempt} attempt
 * @returns {HTMLElement}
 */
export function attemptDetails(id, attempt) {
  /**
   * @param {string} caption
   * @param {string} path
   */
  const part = (caption, path) => attemptPart(id, attempt, caption, path);
  return h(
    "div.stack",
    h("p.small.muted", factsOf(attempt)),
    attempt.error &&
      notice(
        verdictOf(attempt).status,
        failureText(attempt.error.message, part("What came back", "/error/data")),
        h("code.small", attempt.error.code),
      ),
    attempt.warnings && warningsNotice(attempt.warnings),
    h("div.pair", part("Input", "/input"), part("Output", "/output")),
    attempt.log && captioned("Log", attempt.log.join("\n")),
  );
}

/**
 * @param {Attempt} attempt
 * @returns {HTMLElement}
 */
function factsOf(attempt) {
  const child = attempt.use === "wf run.start" && textAt(attempt.output, "/id");
  return inline(
    attempt.use && h("code", attempt.use),
    moment(attempt.started_at),
    `took ${duration(attempt.duration_ms)}`,
    attempt.usage && usageInWords(attempt.usage),
    attempt.attempt > 1 && `attempt ${attempt.attempt}`,
    attempt.by && `${attempt.event ? "sent" : "answered"} by ${attempt.by}`,
    attempt.event && h("code", attempt.event),
    attempt.next && `went to ${attempt.next === "$end" ? "the end" : attempt.next}`,
    child &&
      link(["runs", child], at(attempt.output, "/created") ? "the run that it started" : "the run that has its key"),
    attempt.copied && "result reused from the earlier run",
    attempt.session_reopened && "the source's session had been lost, and was opened again",
  );
}

/**
 * @param {string} id the run's
 * @param {Attempt} attempt
 * @param {string} caption
 * @param {string} path such as /input
 * @returns {Child} that value if the attempt has it; a large one is fetched on request
 */
export function attemptPart(id, attempt, caption, path) {
  const load = async () =>
    at(await call("run.trace", { id, from: attempt.seq, limit: 1, full: true }), `/items/0${path}`);
  const value = at(attempt, path);
  const omitted = attempt.omitted(path);
  if (value === undefined && !omitted) return undefined;
  return captioned(caption, value, omitted, load);
}

/**
 * @param {wf.Diagnostic[]} warnings
 * @returns {HTMLElement}
 */
function warningsNotice(warnings) {
  const lines = warnings.map(({ message }) => h("p.small.text", message));
  return notice(
    "warning",
    h("p", "The reply differs from its description, in parts that the workflow doesn't read."),
    ...lines,
  );
}
