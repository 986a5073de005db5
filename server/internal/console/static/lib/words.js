// Numbers, times and names as people read them.

import { h } from "./dom.js";

/**
 * Writes a number with commas between its thousands.
 * @param {number} n
 * @returns {string} such as "1,200"
 */
export const number = (n) => n.toLocaleString("en");

/**
 * Writes a number and its noun.
 * @param {number} n
 * @param {string} one
 * @param {string} [many]
 * @returns {string} such as "2 steps"
 */
export const count = (n, one, many = `${one}s`) => `${number(n)} ${n === 1 ? one : many}`;

/**
 * Cuts a long text, and marks the cut.
 * @param {string} text
 * @param {number} length how much of it stays at most
 * @returns {string}
 */
export const shorten = (text, length) => (text.length > length ? `${text.slice(0, length)}…` : text);

/**
 * Writes a size in decimal units.
 * @param {number} bytes
 * @returns {string} such as "12 kB"
 */
export function size(bytes) {
  if (bytes < 1e3) return count(bytes, "byte");
  if (bytes < 1e6) return `${Math.round(bytes / 1e3)} kB`;
  return bytes < 1e9 ? `${(bytes / 1e6).toFixed(1)} MB` : `${(bytes / 1e9).toFixed(1)} GB`;
}

/**
 * Writes what models have used.
 * @param {wf.Usage} usage
 * @returns {string} such as "1,200 tokens in, 80 out, cost 0.0048"; a price names no currency
 */
export function usageInWords({ input_tokens: input, output_tokens: output, cost: amount }) {
  const tokens = `${count(input, "token")} in, ${number(output)} out`;
  return amount ? `${tokens}, cost ${cost(amount)}` : tokens;
}

/**
 * Writes what models have cost.
 * @param {number} amount
 * @returns {string} such as "0.0048" or "12.50"
 */
export function cost(amount) {
  const digits = amount < 1 ? { maximumSignificantDigits: 3 } : { minimumFractionDigits: 2, maximumFractionDigits: 2 };
  return amount.toLocaleString("en", digits);
}

/**
 * Names a place in a value.
 * @param {(string | number)[]} keys a number is an index
 * @returns {string} such as "output › lines › item 2"
 */
export const keysInWords = (keys) => keys.map((key) => (typeof key === "number" ? `item ${key + 1}` : key)).join(" › ");

/**
 * Makes a message start as a sentence does.
 * @param {string} text
 * @returns {string} it with a capital, unless it starts with a name such as "a.b" or "a_b"
 */
export const sentence = (text) => text.replace(/^\p{Ll}(?=[\p{Ll}']*(\s|$))/u, (first) => first.toUpperCase());

/**
 * Makes a label of a name.
 * @param {string} name such as "idle_days" or "idleDays"
 * @returns {string} "Idle days"
 */
export function title(name) {
  const spaced = name.replace(/(?<=\p{Ll})\p{Lu}(?=\p{Ll})/gu, (capital) => ` ${capital.toLowerCase()}`);
  return sentence(spaced.replaceAll("_", " ").trim()) || name;
}

/**
 * Writes a duration in at most two units.
 * @param {number} ms
 * @returns {string} such as "2 min 5 s"
 */
export function duration(ms) {
  const seconds = Math.round(ms / 1000);
  if (ms < 1) return "<1 ms";
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (seconds < 60) return `${(ms / 1000).toFixed(seconds < 10 ? 1 : 0)} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  if (seconds < 86400) return `${Math.floor(seconds / 3600)} h ${Math.floor(seconds / 60) % 60} min`;
  return `${Math.floor(seconds / 86400)} d ${Math.floor(seconds / 3600) % 24} h`;
}

/**
 * Writes a date and time in full.
 * @param {string} stamp
 * @returns {string} in the reader's time zone, which it names
 */
export const moment = (stamp) => new Date(stamp).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "long" });

const relativeFormat = new Intl.RelativeTimeFormat("en");

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const secondsByUnit = [
  ["day", 86400],
  ["hour", 3600],
  ["minute", 60],
];

/**
 * @param {string} stamp
 * @returns {string} such as "5 minutes ago"
 */
function relative(stamp) {
  const seconds = (Date.parse(stamp) - Date.now()) / 1000;
  for (const [unit, length] of secondsByUnit) {
    if (Math.abs(seconds) >= length) return relativeFormat.format(Math.round(seconds / length), unit);
  }
  return seconds > 2 ? "in under a minute" : "just now";
}

/**
 * Shows how long ago a time is, with the full time as its tooltip.
 * @param {string} stamp
 * @returns {HTMLElement} a relative time, which refreshTimes keeps true
 */
export const when = (stamp) => h("time", { datetime: stamp, title: moment(stamp) }, relative(stamp));

/** Rewrites every relative time on the page. */
export function refreshTimes() {
  for (const time of document.querySelectorAll("time")) time.textContent = relative(time.dateTime);
}

/**
 * Names what started a run.
 * @param {string} [name] a run's started_by
 * @returns {string} who or what that is, in words
 */
export function starter(name = "") {
  return name === "on_attention" ? "an alert" : name.replace(/^trigger:/, "trigger ");
}
