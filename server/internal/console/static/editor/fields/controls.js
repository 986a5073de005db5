// The field for each control that the server's description of a key can name: see form.go in core/internal/workflow.

import { plainName } from "../../compare/pins.js";
import { h } from "../../lib/dom.js";
import { isObject, objectOf, own } from "../../lib/json.js";
import { must } from "../../lib/must.js";
import { javascriptLanguage } from "../../third_party/editor.esm.js";
import { CodeBox } from "./box.js";
import { entry } from "./entry.js";
import { controlOf, otherMembers, specWithin } from "./group.js";
import { expressionMode, listMode, modesOf, objectMode, valueField, withFallbacks } from "./modes.js";
import { followOutcomes } from "./renames.js";
import { itemRows } from "./rows.js";
import {
  capabilityMode,
  deploymentMode,
  fixedInputField,
  inputField,
  modelMode,
  schemaEntry,
  stateField,
  targetMode,
  workflowMode,
} from "./targets.js";

/** @import { Mode, Spec } from "./entry.js" */
/** @import { FieldMaker } from "./group.js" */

/**
 * @param {Spec} spec
 * @returns {Spec} for a template, within which the server's description has no more to say
 */
const asTemplate = (spec) => ({ ...spec, strings: "template", fieldFor: undefined });

/** @type {FieldMaker} */
function proseField(slot, spec) {
  const schema = { ...spec.schema, type: "string" };
  return valueField(slot, asTemplate({ ...spec, schema, isProse: true }));
}

/** @type {FieldMaker} */
function expressionField(slot, given) {
  const types = given.schema.types?.filter((type) => type !== "string" && type !== "null");
  const spec = asTemplate({ ...given, schema: { ...given.schema, types, nullable: false } });
  const constants = modesOf(spec).filter((mode) => mode !== expressionMode);
  const isSeldomConstant = types?.includes("array") || types?.includes("boolean");
  const modes = isSeldomConstant ? [expressionMode, ...constants] : [...constants, expressionMode];
  return entry(slot, spec, withFallbacks(modes, spec));
}

/** @type {Mode} */
const codeMode = {
  name: "JavaScript",
  holds: (value) => [value].flat().every((line) => typeof line === "string"),
  draw: ({ spec, value, change }) => {
    const box = new CodeBox({
      text: [value ?? ""].flat().join("\n"),
      label: spec.label,
      placeholder: "return input.a + 1",
      hasLines: true,
      brackets: ["(", "[", "{"],
      extension: javascriptLanguage,
      change: (text) => change(Array.isArray(value) ? text.split("\n") : text),
    });
    return { element: h("div.box.script", box), input: box };
  },
};

/** @type {FieldMaker} */
function outcomesField(slot, spec) {
  followOutcomes(slot, must(slot.parent?.parent));
  /** @type {Mode} */
  const names = {
    ...listMode({ items: { type: "string" } }, "outcome"),
    name: "Names",
    convert: ({ value }) => (isObject(value) ? Object.keys(value) : undefined),
  };
  const schemas = { ...spec, schema: { additionalProperties: { type: "object" } } };
  /** @type {Mode} */
  const forms = {
    name: "Each with its own form",
    holds: isObject,
    draw: () => otherMembers(slot, schemas, schemaEntry, "outcome"),
    convert: ({ value }) => (Array.isArray(value) ? objectOf(value.map((name) => [String(name), {}])) : undefined),
  };
  return entry(slot, spec, withFallbacks([names, forms], spec));
}

/** @type {FieldMaker} */
function toolsField(slot, spec) {
  const item = specWithin(spec, "Tool", spec.schema.items);
  const withSettings = item.schema.variants?.find(({ type }) => type === "object") ?? {};
  /** @type {Mode[]} */
  const modes = [
    { ...capabilityMode, name: "A capability", convert: ({ value }) => plainName(own(value, "use")) },
    { ...objectMode(withSettings, "With settings"), convert: ({ text }) => (text ? { use: text } : {}) },
  ];
  /** @type {Mode["draw"]} */
  const draw = () =>
    itemRows(slot, {
      label: spec.label,
      noun: "tool",
      blank: "",
      draw: (place, parts) => entry(place, { ...item, stays: true, ...parts }, withFallbacks(modes, item)),
    });
  return entry(slot, spec, withFallbacks([{ name: "List", holds: Array.isArray, draw }], spec));
}

/**
 * @param {Mode} mode
 * @returns {FieldMaker}
 */
const only = (mode) => (slot, spec) => entry(slot, spec, withFallbacks([mode], spec));

/** @type {Record<string, FieldMaker>} */
const controls = {
  template: (slot, spec) => valueField(slot, asTemplate(spec)),
  prose: proseField,
  expression: expressionField,
  condition: expressionField,
  schema: schemaEntry,
  code: only(codeMode),
  outcomes: outcomesField,
  tools: toolsField,
  input: inputField,
  fixed_input: fixedInputField,
  state: stateField,
  capability: only(capabilityMode),
  workflow: only(workflowMode),
  deployment: only(deploymentMode),
  model: only(modelMode),
  target: only(targetMode),
};

/**
 * Makes the field for a key of the workflow language.
 * @type {FieldMaker}
 */
export const keyField = (slot, spec) => (controls[controlOf(spec.schema)] ?? valueField)(slot, spec);
