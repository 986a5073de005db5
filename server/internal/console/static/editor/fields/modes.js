// The ways to give a value that a schema allows, and the field that offers them.

import { controlFor } from "../../form/controls.js";
import { Mistake } from "../../form/mistake.js";
import { allows, propertiesOf, resembles } from "../../form/schema.js";
import { fill, h, set } from "../../lib/dom.js";
import { isObject, parse, stringify, textAt } from "../../lib/json.js";
import { title } from "../../lib/words.js";
import { entry } from "./entry.js";
import { expressionBox, templateBox } from "./expression.js";
import { blankOf, objectControl, specWithin } from "./group.js";
import { itemRows } from "./rows.js";
import { escaped, expressionsIn, unescaped, wholeExpression } from "./template.js";

/** @import { Schema } from "../../form/schema.js" */
/** @import { Control, Field, Mode, Spec, Use } from "./entry.js" */
/** @import { Slot } from "./slot.js" */

/** @param {unknown} value */
const isNumber = (value) => typeof value === "number" || typeof value === "bigint";

/** @param {unknown} value */
const isScalar = (value) => isNumber(value) || typeof value === "boolean";

/**
 * Makes the control that the console's other forms have for a constant.
 * @param {Schema} schema
 * @param {Use} use
 * @returns {Control}
 */
export function constantControl(schema, { spec, value, change }) {
  const isInTemplate = spec.strings !== "plain";
  const control = controlFor(schema, isInTemplate && typeof value === "string" ? unescaped(value) : value, false);
  const element = control.frame ?? control.element;
  const read = () => {
    try {
      const entered = control.read();
      if (typeof entered === "string") return (isInTemplate ? escaped(entered) : entered) || undefined;
      return typeof entered === "bigint" ? parse(String(entered)) : entered;
    } catch (error) {
      if (error instanceof Mistake) return error;
      throw error;
    }
  };
  element.addEventListener("input", () => change(read()));
  // As in the other boxes, a new line in a short text takes Shift+Enter.
  const isShortText = control.element instanceof HTMLTextAreaElement && !spec.isProse && !String(value).includes("\n");
  element.addEventListener("keydown", (event) => {
    if (isShortText && event.key === "Enter" && !event.shiftKey) event.preventDefault();
  });
  const { default: preset } = spec.schema;
  const presetText = typeof preset === "string" ? preset : stringify(preset);
  if (!(control.element instanceof HTMLSelectElement)) set(control.element, { placeholder: presetText });
  else if (presetText) fill(control.element.options[0], `Default: ${presetText}`);
  return { element, input: control.element };
}

/** @type {Mode} */
export const expressionMode = {
  name: "Expression",
  holds: (value) => typeof value === "string" && wholeExpression(value) !== undefined,
  suits: () => true,
  draw: expressionBox,
  convert: ({ value, text }) => {
    if (wholeExpression(text) !== undefined) return text;
    const isConstant = isScalar(value) || (text !== "" && expressionsIn(text).length === 0);
    return isConstant ? `\${${stringify(isScalar(value) ? value : text)}}` : undefined;
  },
};

/** @type {Mode} */
const templateMode = {
  name: "Text with values",
  holds: (value) => typeof value === "string",
  draw: templateBox,
  convert: ({ value, text }) => (isScalar(value) ? String(value) : text || undefined),
};

/**
 * @param {Schema} schema
 * @param {Spec} spec
 * @returns {Mode}
 */
function textMode(schema, { strings }) {
  const isPlain = strings === "plain";
  return {
    name: strings === "template" ? "Fixed text" : "Text",
    holds: (value) => typeof value === "string" && (strings !== "template" || expressionsIn(value).length === 0),
    suits: (value) => String(value).includes("$${"),
    draw: (use) => constantControl({ ...schema, type: "string" }, use),
    textOf: isPlain ? undefined : unescaped,
    convert: ({ value, text }) => (isScalar(value) ? String(value) : (isPlain ? text : escaped(text)) || undefined),
  };
}

/**
 * @param {string} name
 * @param {Schema} schema one with an enum
 * @param {Spec} spec
 * @returns {Mode}
 */
function choiceMode(name, schema, { strings }) {
  /** @param {unknown} value */
  const holds = (value) =>
    resembles(strings !== "plain" && typeof value === "string" ? unescaped(value) : value, schema, undefined);
  return {
    name,
    holds,
    suits: () => true,
    draw: (use) => constantControl(schema, use),
    convert: ({ value }) => (value !== undefined && holds(value) ? value : undefined),
  };
}

/**
 * @param {Schema} schema
 * @returns {Mode}
 */
function numberMode(schema) {
  const type = allows(schema, "number") ? "number" : "integer";
  return {
    name: "Number",
    holds: isNumber,
    draw: (use) => constantControl({ ...schema, type }, use),
    convert: ({ text }) => {
      const digits = wholeExpression(text) ?? text;
      return /^-?(0|[1-9]\d*)(\.\d+)?$/.test(digits) ? parse(digits) : undefined;
    },
  };
}

/** @type {Mode} */
const nullMode = {
  name: "Nothing",
  holds: (value) => value === null,
  draw: () => ({ element: h("p.absent", "null") }),
  convert: () => null,
  needsValue: true,
};

/**
 * @param {Schema} schema
 * @param {string} [name]
 * @returns {Mode}
 */
export function objectMode(schema, name = "Fields") {
  return {
    name,
    holds: isObject,
    suits: (value) => resembles(value, schema, undefined),
    blank: {},
    draw: ({ slot, spec }) => objectControl(slot, { ...spec, schema }, spec.fieldFor ?? valueField),
  };
}

/**
 * @param {Schema} schema
 * @param {string} [noun]
 * @returns {Mode}
 */
export function listMode(schema, noun) {
  /** @type {Mode["draw"]} */
  const draw = ({ slot, spec }) => {
    const item = specWithin(spec, `${spec.label} item`, schema.items);
    return itemRows(slot, {
      label: spec.label,
      noun: noun ?? textAt(item.schema, "/x-wf-noun") ?? "item",
      blank: blankOf(item),
      stays: spec.stays || spec.isRequired,
      draw: (place, parts) => (spec.fieldFor ?? valueField)(place, { ...item, stays: true, ...parts }),
    });
  };
  return { name: "List", holds: Array.isArray, blank: [], draw };
}

/**
 * @param {Schema} schema one that is no union
 * @param {Spec} spec
 * @param {boolean} isVariant
 * @returns {Mode[]}
 */
function modesOfOne(schema, spec, isVariant) {
  if (schema.enum) return [choiceMode("Choice", schema, spec)];
  const names = propertiesOf(schema).map(({ name }) => name);
  const objectName = isVariant ? (schema.title ?? (title(names.slice(0, 2).join(", ")) || undefined)) : undefined;
  return [
    allows(schema, "string") && spec.strings === "template" && templateMode,
    allows(schema, "string") && textMode(schema, spec),
    allows(schema, "integer") && numberMode(schema),
    allows(schema, "boolean") && choiceMode("Yes or no", { enum: [true, false] }, spec),
    allows(schema, "object") && objectMode(schema, objectName),
    allows(schema, "array") && listMode(schema),
    allows(schema, "null") && nullMode,
  ].filter((mode) => mode !== false);
}

/**
 * Adds modes for the values that the given ones don't hold, so that a wrong value is shown too.
 * @param {Mode[]} modes
 * @param {Spec} spec
 * @returns {Mode[]}
 */
export function withFallbacks(modes, spec) {
  const others = modesOfOne({}, spec, false).map((mode) => ({ ...mode, suits: undefined, isFallback: true }));
  return [...modes, ...others];
}

/**
 * Lists the ways to give a value of a spec's schema.
 * @param {Spec} spec
 * @returns {Mode[]}
 */
export function modesOf(spec) {
  const { schema } = spec;
  const variants = propertiesOf(schema).length === 0 ? schema.variants : undefined;
  const constants = variants
    ? [...variants.flatMap((variant) => modesOfOne(variant, spec, true)), ...(schema.nullable ? [nullMode] : [])]
    : modesOfOne(schema, spec, false);
  // Variants that are objects or choices differ even if they have the same name.
  /** @type {(mode: Mode, i: number) => boolean} */
  const isNew = (mode, i) => constants.findIndex(({ name }) => name === mode.name) === i;
  const distinct = constants.filter((mode, i) => isNew(mode, i) || mode.holds({}) || mode.name === "Choice");
  return spec.strings === "template" ? [...distinct, expressionMode] : distinct;
}

/**
 * Makes the field that a schema calls for.
 * @param {Slot} slot
 * @param {Spec} spec
 * @returns {Field}
 */
export const valueField = (slot, spec) => entry(slot, spec, withFallbacks(modesOf(spec), spec));
