// What each status is called, and how it looks. A shape always goes with the colour.

import { h, svg } from "../lib/dom.js";
import { placeInWords } from "../lib/place.js";
import { number, title } from "../lib/words.js";

const marks = {
  tick: "M4.5 8.3l2.4 2.4 4.6-5",
  cross: "M5.3 5.3l5.4 5.4m0-5.4l-5.4 5.4",
  bang: "M8 4.3v4.4M8 11.5v.1",
  pause: "M6.2 5.2v5.6m3.6-5.6v5.6",
  clock: "M8 4.5v3.7l2.4 1.5",
  play: "M6.5 5.2v5.6L11 8z",
  dash: "M5 8h6",
  plus: "M4.8 8h6.4M8 4.8v6.4",
  none: "",
};

/**
 * Each is a label, a tone and a mark.
 * @type {Record<string, [string, string, keyof typeof marks]>}
 */
const statuses = {
  queued: ["Queued", "quiet", "clock"],
  running: ["Running", "busy", "play"],
  waiting: ["Waiting", "busy", "clock"],
  interrupted: ["Needs an answer", "warn", "pause"],
  completed: ["Completed", "good", "tick"],
  failed: ["Failed", "bad", "cross"],
  cancelled: ["Cancelled", "quiet", "dash"],
  ok: ["Done", "good", "tick"],
  error: ["Failed", "bad", "cross"],
  timeout: ["Timed out", "bad", "clock"],
  in_doubt: ["In doubt", "warn", "bang"],
  mixed: ["Some failed", "warn", "bang"],
  rejected: ["Rejected", "warn", "cross"],
  declined: ["Declined", "warn", "cross"],
  denied: ["Denied", "warn", "cross"],
  stopped: ["Stopped", "quiet", "dash"],
  passed_over: ["Passed over", "quiet", "dash"],
  skipped: ["Skipped", "quiet", "dash"],
  skip: ["Skipped", "warn", "dash"],
  unreached: ["Not reached", "quiet", "none"],
  runnable: ["Ready", "good", "tick"],
  unrunnable: ["Can't run", "bad", "cross"],
  ready: ["Ready", "good", "tick"],
  idle: ["Idle", "quiet", "dash"],
  disabled: ["Disabled", "quiet", "pause"],
  unavailable: ["Unavailable", "bad", "cross"],
  active: ["Active", "good", "tick"],
  paused: ["Paused", "quiet", "pause"],
  started: ["Started", "good", "tick"],
  sent: ["Sent an event", "good", "tick"],
  ignored: ["Ignored", "quiet", "dash"],
  refused: ["Refused", "bad", "cross"],
  valid: ["Valid", "good", "tick"],
  problem: ["Problem", "bad", "cross"],
  warning: ["Warning", "warn", "bang"],
  added: ["Added", "good", "plus"],
  removed: ["Removed", "bad", "dash"],
  moved: ["Moved", "busy", "play"],
  changed: ["Changed", "warn", "bang"],
};

/**
 * Returns how a status is shown. One that isn't listed, such as a step's own outcome, looks neutral.
 * @param {string} status
 * @returns {{label: string, tone: string, mark: string}}
 */
export function look(status) {
  if (!Object.hasOwn(statuses, status)) return { label: title(status), tone: "quiet", mark: marks.none };
  const [label, tone, mark] = statuses[status];
  return { label, tone, mark: marks[mark] };
}

/**
 * Draws a status's shape, which screen readers skip.
 * @param {string} status
 * @returns {SVGElement}
 */
export function icon(status) {
  const { tone, mark } = look(status);
  return svg(
    `svg.icon.${tone}`,
    { viewBox: "0 0 16 16", width: 16, height: 16, "aria-hidden": "true", "data-status": status },
    svg("circle", { cx: 8, cy: 8, r: 7.5 }),
    svg("path", { d: mark }),
  );
}

/**
 * Shows a status as its icon and label.
 * @param {string} status
 * @param {string} [label]
 * @returns {HTMLElement}
 */
export const badge = (status, label = look(status).label) => h(`span.badge.${look(status).tone}`, icon(status), label);

/**
 * Reports whether a run's status is final.
 * @param {string} status
 */
export const hasEnded = (status) => ["completed", "failed", "cancelled"].includes(status);

/** The outcomes that are no success. Every other is a step's own. */
export const failures = ["error", "timeout", "in_doubt"];

/** The outcomes of a step's own that are a no. */
export const refusals = ["rejected", "declined", "denied"];

/**
 * Shows a run's status, and that it was told no, if it was. Such a run doesn't look like a success.
 * @param {{status: string, rejections?: number, last_answer?: string}} run
 * @returns {HTMLElement}
 */
export function runBadges({ status, rejections = 0, last_answer: last = "" }) {
  const endsWithNo = refusals.includes(last);
  if (rejections === 0 && !endsWithNo) return badge(status);
  const no = endsWithNo && rejections <= 1 ? badge(last) : badge("rejected", `${number(rejections)} rejected`);
  return h("span.badges", status === "completed" ? badge("stopped", "Completed") : badge(status), no);
}

/**
 * @param {wf.AttentionItem} item
 * @returns {string} where the problem is and why, without what a headline says or what is meant for an agent
 */
export function summary({
  message,
  step,
  reason,
  in_doubt: inDoubt,
  notify_error: notifyError,
  more_interrupts: more,
}) {
  if (!step) return reason ?? message;
  const place = `Step ${placeInWords(step)}${more ? ` and ${more} more` : ""}`;
  if (inDoubt) return `${place}: its call may or may not have taken effect.`;
  if (notifyError) return `${place}: its notification has failed: ${notifyError}`;
  return reason ? `${place}: ${reason}` : place;
}
