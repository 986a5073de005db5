// The control for a value whose shape the schema leaves open. It takes JSON, and plain text where a text is allowed.

import { h } from "../lib/dom.js";
import { parse, readable } from "../lib/json.js";
import { Mistake } from "./mistake.js";
import { allows } from "./schema.js";

/** @import { Control } from "./controls.js" */
/** @import { Schema } from "./schema.js" */

/**
 * @param {Schema} schema
 * @param {unknown} initial
 * @returns {Control}
 */
export function openField(schema, initial) {
  const element = h("textarea.code", { rows: 2, spellcheck: "false" });
  element.value = initial === undefined ? "" : readable(initial);
  const untouched = element.value;
  const takesText = allows(schema, "string");
  const read = () => {
    if (element.value === untouched) return initial;
    const typed = element.value.trim();
    if (typed === "") return undefined;
    return takesText && !isMeantAsJSON(typed, schema) ? element.value : parseTyped(typed);
  };
  return { element, read, hint: takesText ? hintBesideText(schema) : 'JSON, such as {"name": "value"} or [1, 2].' };
}

/**
 * @param {Schema} schema
 * @returns {string}
 */
function hintBesideText(schema) {
  if (!allows(schema, "integer")) return "Text or JSON.";
  return 'Text, a number, or JSON. Digits in quotes, as in "12", are text.';
}

/**
 * Tells JSON from text, where both are allowed. A code such as 12e3 or 007 is text.
 * The public pages have the same rule in server/internal/public/value.go. Change the two together.
 * @param {string} typed
 * @param {Schema} schema
 * @returns {boolean}
 */
function isMeantAsJSON(typed, schema) {
  if (typed.startsWith("{")) return allows(schema, "object");
  if (typed.startsWith("[")) return allows(schema, "array");
  if (typed === "true" || typed === "false") return allows(schema, "boolean");
  if (typed === "null") return allows(schema, "null");
  if (/^(0|-?[1-9]\d*)$/.test(typed)) return allows(schema, "integer") && fitsInt64(BigInt(typed));
  if (/^-?(0|[1-9]\d*)\.\d+$/.test(typed)) return allows(schema, "number") && keepsItsDigits(typed);
  return /^"([^"\\\0-\x1f]|\\["\\/bfnrt]|\\u[\da-fA-F]{4})*"$/.test(typed);
}

/** @param {bigint} n */
const fitsInt64 = (n) => BigInt.asIntN(64, n) === n;

/**
 * @param {string} fraction
 * @returns {boolean} whether a float holds all its digits, but for the zeros at the ends
 */
function keepsItsDigits(fraction) {
  /** @param {string} written */
  const digits = (written) => written.replace(/e.*|\D/g, "").replace(/^0+|0+$/g, "");
  return digits(String(Number(fraction))) === digits(fraction);
}

/**
 * @param {string} typed
 * @returns {unknown}
 * @throws {Mistake}
 */
function parseTyped(typed) {
  let value;
  try {
    value = parse(typed);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    throw new Mistake(`This isn't valid JSON: ${error.message}`);
  }
  if (hasInfinity(value)) throw new Mistake("A number in this is too large.");
  return value;
}

/**
 * @param {unknown} value
 * @returns {boolean} whether it has a number such as 1e999, which would be sent as null
 */
function hasInfinity(value) {
  if (typeof value === "number") return !Number.isFinite(value);
  return typeof value === "object" && value !== null && Object.values(value).some(hasInfinity);
}
