// The control for a date and a time. A browser's picker knows no time zone, so a menu beside it names one.

import { fill, h } from "../lib/dom.js";
import { Mistake } from "./mistake.js";

/** @import { Control } from "./controls.js" */

/** Stands for the reader's own zone, whose offset depends on the day. */
const local = "local";

/**
 * Returns a picker, which shows its first value in the zone that this is written in.
 * @param {string} [initial] a valid date-time
 * @returns {Control}
 */
export function timePicker(initial) {
  const [, clock = "", offset = local] = initial?.toUpperCase().match(/^(.{19}).*?(Z|[+-].{5})$/) ?? [];
  const hasSeconds = clock !== "" && !clock.endsWith(":00");
  const element = h("input", { type: "datetime-local", max: "9999-12-31T23:59:59", step: hasSeconds && 1 });
  element.value = clock;
  const untouched = element.value;
  const options = [...new Set([local, "Z", offset])].map((zone) =>
    h("option", { value: zone, selected: zone === offset }, zoneName(zone)),
  );
  const zones = h("select", { "aria-label": "Time zone" }, options);
  const read = () => {
    if (element.validity.badInput) throw new Mistake("Enter both a date and a time.");
    if (element.value === untouched && zones.value === offset) return initial;
    if (element.value === "") return undefined;
    const withSeconds = /T\d\d:\d\d$/.test(element.value) ? `${element.value}:00` : element.value;
    return withSeconds + (zones.value === local ? localOffset(withSeconds) : zones.value);
  };
  const echo = h("p.hint");
  const showValue = () => {
    try {
      const value = read();
      fill(echo, value && `This is sent as ${value}.`);
    } catch (error) {
      if (!(error instanceof Mistake)) throw error;
      fill(echo); // The field tells of it when the form is sent.
    }
  };
  showValue();
  return { element, read, frame: h("div.time", { input: showValue }, element, zones, echo) };
}

/**
 * @param {string} zone
 * @returns {string}
 */
function zoneName(zone) {
  if (zone === local) return `Your time (${new Intl.DateTimeFormat().resolvedOptions().timeZone})`;
  return zone === "Z" ? "UTC" : `UTC${zone}`;
}

/**
 * @param {string} clock such as "2030-01-31T09:00:00"
 * @returns {string} the offset of the reader's zone at that time, such as "+01:00"; of an hour that repeats, the first
 * @throws {Mistake}
 */
function localOffset(clock) {
  const time = new Date(clock);
  /** @param {number} n */
  const pad = (n) => String(n).padStart(2, "0");
  if (!clock.includes(`${pad(time.getDate())}T${pad(time.getHours())}:${pad(time.getMinutes())}`)) {
    throw new Mistake("Your time zone skips this time, as its clocks go forward. Choose another.");
  }
  const east = -Math.round(time.getTimezoneOffset());
  if (east === 0) return "Z";
  return `${east < 0 ? "-" : "+"}${pad(Math.floor(Math.abs(east) / 60))}:${pad(Math.abs(east) % 60)}`;
}
