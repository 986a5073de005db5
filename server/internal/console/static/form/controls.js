// The control for each kind of single value.

import { h } from "../lib/dom.js";
import { parse, stringify } from "../lib/json.js";
import { fileChooser } from "./file.js";
import { Mistake } from "./mistake.js";

/** @import { Schema } from "./schema.js" */

/**
 * @typedef {object} Control
 * @property {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} element
 * @property {() => unknown} read gives undefined if it is empty, and throws a Mistake
 * @property {string} [hint]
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
      return textual(schema, initial);
    case "file":
      return fileChooser(initial);
    default:
      return jsonField(schema, initial);
  }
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
    // A user's schema may have a key "enumTitles" of its own.
    const title = titles instanceof Map && titles.get(value);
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
  element.value = String(initial ?? "");
  const untouched = element.value; // A control rewrites line ends, so this may differ from initial.
  const read = () => {
    if (element.validity.badInput) throw new Mistake("This isn't complete.");
    if (element.value === untouched) return initial;
    if (element.value !== "") return element.value;
    return typeof initial === "string" ? "" : undefined;
  };
  return { element, read, hint: format === "date-time" ? "A date and time, such as 2030-01-31T09:00:00Z." : "" };
}

/**
 * A value whose shape the schema leaves open.
 * @param {Schema} schema
 * @param {unknown} initial
 * @returns {Control}
 */
function jsonField({ type }, initial) {
  const element = h("textarea.code", { rows: 2, spellcheck: "false" });
  element.value = initial === undefined ? "" : stringify(initial, 2);
  const read = () => {
    if (element.value.trim() === "") return undefined;
    try {
      return parse(element.value);
    } catch (error) {
      if (!(error instanceof Error)) throw error;
      const isMeantAsJSON = type || /^\s*[[{]/.test(element.value);
      if (isMeantAsJSON) throw new Mistake(`This isn't valid JSON: ${error.message}`);
      return element.value;
    }
  };
  return { element, read, hint: type ? 'JSON, such as {"name": "value"}.' : "Text, a number, or JSON." };
}
