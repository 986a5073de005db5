// The control for each kind of single value.

import { h, set } from "../lib/dom.js";
import { stringify } from "../lib/json.js";
import { fileChooser } from "./file.js";
import { formatMistake } from "./formats.js";
import { Mistake } from "./mistake.js";
import { openField } from "./open.js";
import { timePicker } from "./time.js";

/** @import { Schema } from "./schema.js" */

/**
 * @typedef {object} Control
 * @property {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} element
 * @property {() => unknown} read gives undefined if it is empty, and throws a Mistake
 * @property {string} [hint]
 * @property {HTMLElement} [frame] holds the element and what goes with it
 */

/**
 * Returns the control that suits a schema, holding its first value.
 * @param {Schema} schema
 * @param {unknown} initial
 * @param {boolean} required
 * @returns {Control}
 */
export function controlFor(schema, initial, required) {
  if (schema.enum) return menu(schema.enum, initial, schema.enumTitles);
  switch (schema.type) {
    case "boolean":
      return required || typeof initial === "boolean" ? checkbox(initial) : menu([true, false], initial);
    case "integer":
    case "number":
      return numeric(schema, initial);
    case "string":
      return suitsTimePicker(schema, initial) ? timePicker(initial) : textual(schema, initial);
    case "file":
      return fileChooser(initial);
    default:
      return openField(schema, initial);
  }
}

/**
 * @param {Schema} schema
 * @param {unknown} initial
 * @returns {initial is string | undefined} false for a first value that is no time, which the picker would hide
 */
function suitsTimePicker({ format }, initial) {
  if (format !== "date-time") return false;
  return initial === undefined || (typeof initial === "string" && !formatMistake(format, initial));
}

/**
 * @param {unknown} value
 * @returns {string}
 */
function optionLabel(value) {
  if (typeof value === "boolean") return value ? "Yes" : "No";
  return typeof value === "string" ? value : stringify(value);
}

/**
 * @param {unknown[]} values
 * @param {unknown} initial
 * @param {Schema["enumTitles"]} [titles]
 * @returns {Control}
 */
function menu(values, initial, titles) {
  const options = values.map((value) => {
    const title = titles?.get(stringify(value));
    return h("option", { selected: stringify(value) === stringify(initial) }, title || optionLabel(value));
  });
  const element = h("select", h("option", "Choose…"), options);
  return { element, read: () => values[element.selectedIndex - 1] };
}

/**
 * @param {unknown} initial
 * @returns {Control}
 */
function checkbox(initial) {
  const element = h("input", { type: "checkbox", checked: initial === true });
  return { element, read: () => element.checked };
}

/**
 * It is a text field, because one of type "number" rounds long integers.
 * @param {Schema} schema @param {unknown} initial @returns {Control}
 */
function numeric({ type, minimum, maximum, multipleOf }, initial) {
  const step = Number(multipleOf);
  const allowsThreeDecimals = type !== "integer" && Math.round(step * 100) / 100 !== step;
  const element = h("input.short", { type: "text", autocomplete: "off", value: String(initial ?? "") });
  const read = () => {
    const typed = element.value.trim().replace(/^\+/, "").replace("−", "-");
    if (typed === "") return undefined;
    if (typeof initial === "number" && typed === String(initial)) return initial; // A large float stays one.
    if (/^-?\d+$/.test(typed)) return BigInt(typed);
    if (!allowsThreeDecimals && /^-?[1-9]\d{0,2}\.\d{3}$/.test(typed)) {
      throw new Mistake(
        `${typed} can be read in two ways. Write ${typed.replace(".", "")} if the point marks thousands, and else use fewer decimals.`,
      );
    }
    const value = /^-?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(typed) ? Number(typed) : NaN;
    if (type === "integer" ? Number.isSafeInteger(value) : Number.isFinite(value)) return value;
    throw new Mistake(
      type === "integer"
        ? "Enter a whole number in digits, such as 1200."
        : "Enter a number in digits, such as 1200 or 2.5.",
    );
  };
  const bounds = [minimum !== undefined && `At least ${minimum}.`, maximum !== undefined && `At most ${maximum}.`];
  return { element, read, hint: bounds.filter(Boolean).join(" ") };
}

const inputTypes = new Map([
  ["date", "date"],
  ["email", "email"],
  ["uri", "url"],
  ["password", "password"],
]);

/**
 * @param {Schema} schema
 * @param {unknown} initial
 * @returns {Control}
 */
function textual({ format = "" }, initial) {
  const type = inputTypes.get(format);
  const element = type ? h("input", { type, autocomplete: "off" }) : h("textarea", { rows: 1 });
  const first = String(initial ?? "");
  element.value = first;
  const isDroppedByPicker = type === "date" && element.value !== first;
  if (isDroppedByPicker) {
    set(element, { type: "text" });
    element.value = first;
  }
  const untouched = element.value; // A control rewrites line ends, so this may differ from initial.
  const mayBeEmpty = typeof initial === "string" && !formatMistake(format, "");
  const read = () => {
    if (element.validity.badInput) throw new Mistake("This isn't complete.");
    if (element.value === "") return mayBeEmpty ? "" : undefined;
    return element.value === untouched ? initial : element.value;
  };
  return { element, read };
}
