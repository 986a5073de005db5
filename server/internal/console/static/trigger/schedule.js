// The fields that say when a schedule fires, with its next times.

import { call, Refusal } from "../lib/api.js";
import { fill, h, newID, set } from "../lib/dom.js";
import { sentence } from "../lib/words.js";

/** @import { Child } from "../lib/dom.js" */

const weekdays = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

/** The last three fields of a cron expression, by the words for them. */
const dayPatterns = new Map([
  ["Every day", "* * *"],
  ["Every weekday", "* * 1-5"],
  ...weekdays.map((day, i) => /** @type {const} */ ([`Every ${day}`, `* * ${(i + 1) % 7}`])),
  ["On the first of each month", "1 * *"],
]);

/** The whole expressions that have no time of day. */
const intervals = new Map([
  ["Every 5 minutes", "*/5 * * * *"],
  ["Every 15 minutes", "*/15 * * * *"],
  ["Every hour", "@hourly"],
]);

const custom = "By a cron expression";

/**
 * @param {string} cron
 * @returns {{repeat: string, time: string}} what the fields hold for it
 */
function choicesFor(cron) {
  const [, minute = "0", hour = "9", days] = /^(\d\d?) (\d\d?) (.+)$/.exec(cron) ?? [];
  const known = [...dayPatterns].find(([, text]) => text === days) ?? [...intervals].find(([, text]) => text === cron);
  return { repeat: known?.[0] ?? custom, time: `${hour.padStart(2, "0")}:${minute.padStart(2, "0")}` };
}

/**
 * @param {string} label
 * @param {HTMLElement} control
 * @param {Child} [hint]
 * @returns {HTMLElement}
 */
export function labelled(label, control, hint) {
  const id = newID();
  return h("div.field", h("label", { for: id }, label), hint && h("p.hint", hint), set(control, { id }));
}

/**
 * @param {{cron?: string, timezone?: string}} schedule
 * @returns {{element: HTMLElement, read: () => {cron: string, timezone: string}}}
 */
export function scheduleFields({ cron = "0 9 * * *", timezone = Intl.DateTimeFormat().resolvedOptions().timeZone }) {
  const first = choicesFor(cron);
  const repeats = [...intervals.keys(), ...dayPatterns.keys(), custom];
  const repeat = h("select", repeats.map((name) => h("option", { selected: name === first.repeat }, name)));
  const time = h("input", { type: "time", value: first.time });
  const expression = h("input", { value: cron, autocomplete: "off", spellcheck: "false" });
  const zones = h("datalist", { id: newID() }, Intl.supportedValuesOf("timeZone").map((name) => h("option", name)));
  const zone = h("input", { value: timezone, list: zones.id, autocomplete: "off" });
  const timeField = labelled("At", time);
  const expressionField = labelled("Cron expression", expression, "Minute, hour, day, month and weekday.");
  const next = h("div.next-times.small", { "aria-live": "polite" });
  const read = () => ({ cron: expression.value.trim(), timezone: zone.value.trim() || "UTC" });

  let requests = 0;
  const update = async () => {
    const days = dayPatterns.get(repeat.value);
    timeField.hidden = days === undefined;
    expressionField.hidden = repeat.value !== custom;
    const [hour, minute] = time.value.split(":").map(Number);
    const daily = days && (time.value ? `${minute} ${hour} ${days}` : "");
    expression.value = daily ?? intervals.get(repeat.value) ?? expression.value;
    requests++;
    const request = requests;
    const times = await nextTimes(read());
    if (request === requests) fill(next, times);
  };
  const fields = h("div.schedule", labelled("Repeat", repeat), timeField, labelled("Time zone", zone), zones);
  update();
  return { element: h("div.stack", { input: update }, fields, expressionField, next), read };
}

/**
 * @param {{cron: string, timezone: string}} schedule
 * @returns {Promise<Child>} the times on the clock of the schedule's zone, or why there are none
 */
async function nextTimes(schedule) {
  if (schedule.cron === "") return h("p.mistake", "Say when it is to run.");
  try {
    const { next_times: times } = await call("trigger.next_times", schedule);
    const timeZone = schedule.timezone;
    const clock = new Intl.DateTimeFormat(undefined, { dateStyle: "full", timeStyle: "short", timeZone });
    return [h("strong", "Next times"), h("ul", times.map((time) => h("li", clock.format(new Date(time)))))];
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return h("p.mistake", sentence(error.message));
  }
}
