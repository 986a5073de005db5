// What starts a deployment by itself.

import { call, can } from "../lib/api.js";
import { h, set } from "../lib/dom.js";
import { stringify } from "../lib/json.js";
import { keyedList } from "../lib/list.js";
import { redraw } from "../lib/live.js";
import { moment, sentence, when } from "../lib/words.js";
import { sendChange } from "./change.js";
import { sendOrConfirm } from "./dialog.js";
import { badge, icon, look } from "./status.js";
import { triggerAdders, triggerTools } from "./trigger-tools.js";
import { captioned } from "./value.js";
import { action, disclosure, inline, link, notice } from "./widgets.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Row } from "../lib/list.js" */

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
  if (kind === "webhook") return ["When a request arrives at ", h("code.address", url ?? path)];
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
 * Makes a list of triggers, each with its latest firings and its buttons.
 * @param {string} deployment
 * @param {() => Promise<unknown>} refresh has update called
 * @returns {{element: HTMLElement, update: (triggers: wf.ListedTrigger[]) => void}}
 */
export function triggerList(deployment, refresh) {
  const list = h("ul.lines");
  const element = h("div.trigger-list", list, triggerAdders(deployment, refresh));
  const none = h("li.muted", "None: it runs only when it is started.");
  const show = keyedList(list, {
    key: (/** @type {wf.ListedTrigger} */ { id }) => id,
    draw: ({ id }) => triggerRow(id, refresh),
  });
  return { element, update: (triggers) => (triggers.length > 0 ? show(triggers) : show([], none)) };
}

/**
 * @param {string} id the trigger's
 * @param {() => Promise<unknown>} refresh
 * @returns {Row<wf.ListedTrigger>}
 */
function triggerRow(id, refresh) {
  const head = h("div.row.spread");
  const about = h("div.stack.tight");
  const firings = h("ul.firings");
  const tools = h("p.row.small");
  const errors = h("div");
  const showFirings = keyedList(firings, {
    key: (/** @type {wf.FiringItem} */ firing) => stringify(firing),
    draw(firing) {
      const element = firingLine(id, firing, refresh);
      // A delivery that is being read stays, however many come after it.
      return { element, keep: () => element.querySelector("details[open]") !== null };
    },
  });
  /** @param {wf.ListedTrigger} trigger */
  const update = (trigger) => {
    const isPaused = trigger.status === "paused";
    const misfit = trigger.diagnostics?.at(0);
    const toggle = () => setPaused(id, !isPaused).then(refresh);
    redraw(head, [isPaused, Boolean(misfit)], () => [
      h("div.row", h("strong", id), misfit && !isPaused ? badge("warning", "Needs a fix") : badge(trigger.status)),
      can(isPaused ? "trigger.resume" : "trigger.pause") &&
        set(action(isPaused ? "Resume" : "Pause", errors, toggle, "small"), { "data-key": "toggle" }),
    ]);
    redraw(about, { ...trigger, firings: null }, () => describe(trigger));
    showFirings(trigger.firings);
    redraw(tools, trigger.kind, () => triggerTools(trigger, errors, refresh));
  };
  return { element: h("li.stack.tight", head, about, firings, tools, errors), update };
}

/**
 * @param {wf.ListedTrigger} trigger
 * @returns {Child}
 */
function describe(trigger) {
  const next = trigger.next_times?.at(0);
  const rejection = trigger.last_rejection;
  const misfit = trigger.diagnostics?.at(0);
  return [
    h("p", cause(trigger)),
    misfit && notice("warning", h("strong", "It doesn't fit the deployed version"), h("p", sentence(misfit.message))),
    next && h("p.small.muted", "Next ", when(next), `: ${moment(next)}`),
    rejection && h("p.small.muted", "A request was rejected ", when(rejection.at), `: ${rejection.reason}`),
  ];
}
