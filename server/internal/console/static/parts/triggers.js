// What starts a deployment by itself.

import { call, can } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { stringify } from "../lib/json.js";
import { moment, sentence, when } from "../lib/words.js";
import { sendChange } from "./change.js";
import { sendOrConfirm } from "./dialog.js";
import { badge, icon, look } from "./status.js";
import { captioned } from "./value.js";
import { action, disclosure, inline, link } from "./widgets.js";

/** @import { Child } from "../lib/dom.js" */

const days = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

/**
 * @param {string} cron
 * @returns {string | undefined} the common schedules in words
 */
function inWords(cron) {
  const [, minute, hour, day] = /^(\d+) (\d+) \* \* (\*|1-5|[0-7])$/.exec(cron) ?? [];
  if (day) {
    const which = { "*": "day", "1-5": "weekday" }[day] ?? days[Number(day)];
    return `Every ${which} at ${hour.padStart(2, "0")}:${minute.padStart(2, "0")}`;
  }
  return cron.startsWith("@") ? sentence(cron.slice(1)) : undefined;
}

/**
 * @param {wf.TriggerItem} trigger
 * @returns {Child}
 */
function cause({ kind, cron = "", timezone, path, url }) {
  if (kind === "webhook") return ["When a request arrives at ", h("code", url ?? path)];
  if (kind === "form") {
    return ["When this form is sent", path && [": ", url ? h("a", { href: url }, url) : h("code", path)]];
  }
  return [inWords(cron) ?? ["On the schedule ", h("code", cron)], timezone && ` (${timezone})`];
}

/**
 * @param {string} id the trigger's
 * @param {boolean} paused
 * @returns {Promise<wf.TriggerItem>}
 */
function setPaused(id, paused) {
  return sendChange(paused ? "trigger.pause" : "trigger.resume", { id }, {
    what: `${paused ? "Pausing" : "Resuming"} ${id}`,
    done: () => `You ${paused ? "paused" : "resumed"} ${id}.`,
    findOut: async () => {
      const trigger = await call("trigger.inspect", { id });
      return (trigger.status === "paused") === paused ? trigger : undefined;
    },
  });
}

/**
 * A replay whose reply is lost has counted if a new firing has the same request.
 * @param {string} id the trigger's
 * @param {number} firing
 * @param {unknown} request the firing's
 * @returns {Promise<unknown>} undefined if the person has declined
 */
async function replayDelivery(id, firing, request) {
  const firings = async () => (await call("trigger.inspect", { id })).firings;
  const newest = Math.max(firing, ...(await firings()).map((each) => each.firing ?? 0));
  const findOut = async () => {
    for (const { firing: later = 0, outcome, run, reason } of await firings()) {
      if (later <= newest) continue;
      const kept = await call("trigger.inspect", { id, firing: later, full: true });
      if (stringify(kept.request) === stringify(request)) return { id, outcome, run, reason };
    }
    return undefined;
  };
  /** @param {wf.ReplayDeliveryReply} reply */
  const done = ({ outcome, run, reason }) =>
    inline("You replayed the delivery", run ? link(["runs", run], look(outcome).label) : look(outcome).label, reason);
  const change = { what: "Replaying the delivery", done, findOut };
  return sendOrConfirm("trigger.replay", { id, firing }, change, { yes: "Replay anyway" });
}

/**
 * @param {string} id the trigger's
 * @param {number} firing
 * @param {() => Promise<unknown>} refresh
 * @returns {Promise<HTMLElement>}
 */
async function keptRequest(id, firing, refresh) {
  const errors = h("div");
  const { request } = await call("trigger.inspect", { id, firing, full: true });
  const replay = async () => {
    if (await replayDelivery(id, firing, request)) await refresh();
  };
  return h(
    "div.stack.tight",
    captioned("Request", request),
    can("trigger.replay") && h("div", action("Replay", errors, replay, "small")),
    errors,
  );
}

/**
 * @param {string} id the trigger's
 * @param {wf.FiringItem} firing
 * @param {() => Promise<unknown>} refresh
 * @returns {HTMLElement}
 */
function firingLine(id, { at, outcome, run, reason, firing }, refresh) {
  const label = look(outcome).label;
  return h(
    "li",
    icon(outcome),
    h(
      "div",
      inline(run ? link(["runs", run], label) : label, when(at)),
      reason && h("p.muted.text", sentence(reason)),
      firing && disclosure("Delivery", () => keptRequest(id, firing, refresh)),
    ),
  );
}

/**
 * Shows a trigger, its latest firings, and the button that pauses or resumes it.
 * @param {wf.TriggerItem} trigger
 * @param {HTMLElement} [into] the element that shows it already
 * @returns {HTMLElement}
 */
export function triggerItem(trigger, into = h("li.stack.tight")) {
  const errors = h("div");
  const isPaused = trigger.status === "paused";
  const operation = isPaused ? "trigger.resume" : "trigger.pause";
  const toggle = async () => {
    triggerItem(await setPaused(trigger.id, !isPaused), into);
    into.querySelector("button")?.focus();
  };
  const refresh = async () => {
    triggerItem(await call("trigger.inspect", { id: trigger.id }), into);
    into.querySelector("summary")?.focus();
  };
  /** @param {wf.FiringItem} firing */
  const line = (firing) => firingLine(trigger.id, firing, refresh);
  const [next] = isPaused ? [] : (trigger.next_times ?? []);
  const [last, ...earlier] = trigger.firings ?? [];
  const rejection = trigger.last_rejection;
  return fill(
    into,
    h(
      "div.row.spread",
      h("div.row", h("strong", trigger.id), badge(trigger.status)),
      can(operation) && action(isPaused ? "Resume" : "Pause", errors, toggle, "small"),
    ),
    h("p", cause(trigger)),
    next && h("p.small.muted", "Next ", when(next), `: ${moment(next)}`),
    rejection && h("p.small.muted", "A request was rejected ", when(rejection.at), `: ${rejection.reason}`),
    last && h("ul.firings", line(last)),
    earlier.length > 0 && disclosure("Earlier", () => h("ul.firings", earlier.map(line))),
    errors,
  );
}
