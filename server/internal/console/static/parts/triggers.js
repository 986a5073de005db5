// What starts a deployment by itself.

import { call, can } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { moment, sentence, when } from "../lib/words.js";
import { callOrConfirm } from "./dialog.js";
import { badge, icon, look } from "./status.js";
import { captioned } from "./value.js";
import { action, disclosure, inline, link } from "./widgets.js";

/** @typedef {{at: string, outcome: string, run?: string, reason?: string, firing?: number}} Firing */
/** @typedef {{id: string, kind: string, status: string, cron?: string, timezone?: string, next_times?: string[], path?: string, url?: string, firings: Firing[], last_rejection?: {at: string, reason: string}}} Trigger */

const days = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

/** @param {string} cron @returns {string | undefined} the common schedules in words */
function inWords(cron) {
  const [, minute, hour, day] = /^(\d+) (\d+) \* \* (\*|1-5|[0-7])$/.exec(cron) ?? [];
  if (day) return `Every ${{ "*": "day", "1-5": "weekday" }[day] ?? days[day]} at ${hour.padStart(2, "0")}:${minute.padStart(2, "0")}`;
  return cron.startsWith("@") ? sentence(cron.slice(1)) : undefined;
}

/** @param {Trigger} trigger @returns {import("../lib/dom.js").Child} */
function cause({ kind, cron, timezone, path, url }) {
  if (kind === "webhook") return ["When a request arrives at ", h("code", url ?? path)];
  if (kind === "form") return ["When this form is sent", path && [": ", url ? h("a", { href: url }, url) : h("code", path)]];
  return [inWords(cron) ?? ["On the schedule ", h("code", cron)], timezone && ` (${timezone})`];
}

/** @param {string} id the trigger's @param {number} firing @param {() => Promise<unknown>} refresh @returns {Promise<HTMLElement>} */
async function keptRequest(id, firing, refresh) {
  const errors = h("div");
  const { request } = await call("trigger.inspect", { id, firing, full: true });
  const replay = async () => {
    if (await callOrConfirm("trigger.replay", { id, firing }, "Replay anyway")) await refresh();
  };
  return h("div.stack.tight", captioned("Request", request), can("trigger.replay") && h("div", action("Replay", errors, replay, "small")), errors);
}

/** @param {string} id the trigger's @param {Firing} firing @param {() => Promise<unknown>} refresh @returns {HTMLElement} */
function firingLine(id, { at, outcome, run, reason, firing }, refresh) {
  const label = look(outcome).label;
  return h("li", icon(outcome), h("div",
    inline(run ? link(["runs", run], label) : label, when(at)),
    reason && h("p.muted.text", sentence(reason)),
    firing && disclosure("Delivery", () => keptRequest(id, firing, refresh))));
}

/**
 * @param {Trigger} trigger
 * @param {HTMLElement} [into] the element that shows it already
 * @returns {HTMLElement}
 */
export function triggerItem(trigger, into = h("li.stack.tight")) {
  const errors = h("div");
  const [operation, label] = trigger.status === "paused" ? ["trigger.resume", "Resume"] : ["trigger.pause", "Pause"];
  const toggle = async () => triggerItem(await call(operation, { id: trigger.id }), into).querySelector("button").focus();
  const refresh = async () => triggerItem(await call("trigger.inspect", { id: trigger.id }), into).querySelector("summary").focus();
  const line = (/** @type {Firing} */ firing) => firingLine(trigger.id, firing, refresh);
  const [next] = trigger.status === "paused" ? [] : (trigger.next_times ?? []);
  const [last, ...earlier] = trigger.firings ?? [];
  const rejection = trigger.last_rejection;
  return fill(into,
    h("div.row.spread", h("div.row", h("strong", trigger.id), badge(trigger.status)), can(operation) && action(label, errors, toggle, "small")),
    h("p", cause(trigger)),
    next && h("p.small.muted", "Next ", when(next), `: ${moment(next)}`),
    rejection && h("p.small.muted", "A request was rejected ", when(rejection.at), `: ${rejection.reason}`),
    last && h("ul.firings", line(last)),
    earlier.length > 0 && disclosure("Earlier", () => h("ul.firings", earlier.map(line))),
    errors);
}
