// Edits a JSON Schema as a list of fields. Keywords that it has no control for are shown as rows, and kept.

import { simplify } from "../../form/schema.js";
import { fill, h, set } from "../../lib/dom.js";
import { isObject, listAt, own } from "../../lib/json.js";
import { dependent, focusIn } from "./entry.js";
import { claim, findingList } from "./findings.js";
import { folded, membersOf, otherMembers, stacked } from "./group.js";
import { valueField } from "./modes.js";
import { memberRows } from "./rows.js";
import { entriesOf, withMembers } from "./slot.js";

/** @import { Child } from "../../lib/dom.js" */
/** @import { Field, Mode, Spec } from "./entry.js" */
/** @import { Slot } from "./slot.js" */

/**
 * @typedef {object} Context
 * @property {string} label
 * @property {Spec["strings"]} strings never "template"
 * @property {Record<string, unknown>} [keywords] the schemas of more keywords that an outermost field may have
 */

/**
 * @param {Context} context
 * @returns {Context} that of what is nested in a field
 */
const inner = ({ label, strings }) => ({ label, strings });

/** @type {Map<string, Record<string, unknown>>} the keywords of each type that the menu has, by its name there */
const types = new Map([
  ["Text", { type: "string" }],
  ["Whole number", { type: "integer" }],
  ["Number", { type: "number" }],
  ["Yes or no", { type: "boolean" }],
  ["Choice", { type: "string", enum: [""] }],
  ["List", { type: "array", items: { type: "string" } }],
  ["Fields", { type: "object" }],
  ["File", { $ref: "wf:file" }],
  ["Anything", {}],
]);

/** Stands for a type that the menu doesn't have, such as a union. */
const otherType = "Other";

/** The keywords that go when the type is changed, since they say what it is or apply to only one. */
const typeKeywords = [
  ...["type", "enum", "const", "$ref", "anyOf", "oneOf", "allOf", "default"],
  ...["items", "properties", "required", "additionalProperties", "format", "pattern"],
];

/**
 * @param {unknown} schema
 * @returns {string} its type's name in the menu
 */
function typeOf(schema) {
  if (schema === true || schema === undefined) return "Anything";
  if (!isObject(schema)) return otherType;
  if (schema.$ref === "wf:file") return "File";
  if (Array.isArray(schema.enum)) return "Choice";
  const isComposed = ["$ref", "anyOf", "oneOf", "allOf", "const"].some((keyword) => keyword in schema);
  const type = schema.type ?? (schema.properties ? "object" : undefined);
  if (type === undefined) return isComposed ? otherType : "Anything";
  return [...types].find(([, keywords]) => keywords.type === type)?.[0] ?? otherType;
}

/**
 * Makes the menu of types. Going back to a type brings back what it had, so that the arrow keys lose nothing.
 * @param {Slot} slot
 * @param {string} label
 * @param {() => string} current
 * @returns {Field}
 */
function typeMenu(slot, label, current) {
  const element = h("select.type", { "aria-label": label });
  /** @type {Map<string, unknown>} */
  const earlier = new Map();
  element.addEventListener("change", () => {
    const schema = slot.read();
    earlier.set(current(), schema);
    const restored = earlier.get(element.value) ?? types.get(element.value);
    const changes = Object.fromEntries(typeKeywords.map((keyword) => [keyword, own(restored, keyword)]));
    slot.write(withMembers(schema, changes), "Change a type");
  });
  const update = () => {
    if (element.value === current()) return;
    const names = current() === otherType ? [...types.keys(), otherType] : [...types.keys()];
    fill(
      element,
      names.map((name) => h("option", { selected: name === current() }, name)),
    );
  };
  return { element, update };
}

/**
 * Makes what a schema's type calls for: its fields, the type of its items, or its choices.
 * @param {Slot} slot
 * @param {Context} context
 * @param {() => string} current
 * @param {boolean} [goesWhenEmpty]
 * @returns {Field}
 */
function contents(slot, context, current, goesWhenEmpty) {
  return dependent(slot, current, (type) => {
    if (type === "Fields") return propertyRows(slot, context, goesWhenEmpty);
    if (type === "List") return schemaRow(slot.child("items"), inner(context), h("span.ordinal", "Each item"));
    if (type !== "Choice") return stacked([]);
    const isText = listAt(slot.read(), "/enum").every((choice) => typeof choice === "string");
    const schema = { type: "array", items: { type: isText ? "string" : undefined, "x-wf-noun": "choice" } };
    const { strings } = context;
    return valueField(slot.child("enum"), { label: "Choices", schema, root: {}, strings, stays: true });
  });
}

/**
 * Folds away a schema's description, its default and all other keywords.
 * @param {Slot} slot
 * @param {Context} context
 * @param {() => string} current
 * @returns {Field}
 */
function details(slot, { strings, keywords }, current) {
  /** @type {Record<string, string[]>} */
  const ownKeywords = { Fields: ["properties", "required"], List: ["items"], Choice: ["enum"], File: ["$ref"] };
  const shownElsewhere = () => (current() === otherType ? [] : ["type", ...(ownKeywords[current()] ?? [])]);
  const names = () => entriesOf(slot.read()).flatMap(([name]) => (shownElsewhere().includes(name) ? [] : [name]));
  const summarize = () => (names().length > 0 ? `More. Set: ${names().join(", ")}` : "More");
  const shape = () => withMembers({}, { type: own(slot.read(), "type"), enum: own(slot.read(), "enum") });
  const build = () => {
    const properties = { description: { type: "string" }, default: shape(), ...keywords };
    /** @type {Spec} */
    const spec = { label: "Keywords", schema: simplify({ properties }, {}), root: {}, strings, stays: true };
    const taken = { ...properties, ...Object.fromEntries(shownElsewhere().map((name) => [name, {}])) };
    const others = otherMembers(slot, { ...spec, schema: { properties: taken } }, valueField, "keyword");
    return stacked([...membersOf(slot, spec).map((member) => valueField(member.slot, member.spec)), others]);
  };
  const paths = () => names().map((name) => slot.child(name).path);
  return folded(summarize, paths, () => dependent(slot, () => [current(), shape()], build));
}

/**
 * Makes the row of one field, or of a list's items.
 * @param {Slot} slot
 * @param {Context} context
 * @param {Child} caption
 * @param {Child} [tools]
 * @returns {Field}
 */
function schemaRow(slot, context, caption, tools) {
  const current = () => typeOf(slot.read());
  const menu = typeMenu(slot, "Type", current);
  const body = stacked([contents(slot, inner(context), current), details(slot, context, current)]);
  const findings = findingList(slot.draft, () => focusIn(element));
  const head = h("div.entry-head", h("div.entry-caption", caption), menu.element, tools);
  const element = h("div.schema-row", head, findings.element, body.element);
  /** @type {Field["update"]} */
  const update = (unclaimed) => {
    menu.update();
    body.update(unclaimed);
    if (unclaimed) findings.show(claim(unclaimed, slot.path));
  };
  return { element, update };
}

/**
 * @param {Slot} slot an object's schema
 * @param {Context} context
 * @param {boolean} [goesWhenEmpty] whether the schema is removed with its last field, unless it says more
 * @returns {Field}
 */
function propertyRows(slot, context, goesWhenEmpty) {
  const required = () => listAt(slot.read(), "/required");
  /** @param {unknown[]} names */
  const unlessEmpty = (names) => (names.length > 0 ? names : undefined);
  return memberRows(slot.child("properties"), {
    label: context.label,
    noun: "field",
    blank: { type: "string" },
    store: (properties, { label, group, from, to }) => {
      const names = required().flatMap((name) => (name === from ? (to ?? []) : [name]));
      // Only a model's answer is part of a template. A model may leave out any field that isn't required.
      if (from === undefined && context.strings === "escaped") names.push(to);
      const base = entriesOf(slot.read()).length > 0 ? slot.read() : { type: "object" };
      const schema = withMembers(base, { properties, required: unlessEmpty(names) });
      const saysMore = Object.keys(schema).some((keyword) => keyword !== "type" && keyword !== "properties");
      const isEmpty = entriesOf(properties).length === 0 && !saysMore;
      slot.write(goesWhenEmpty && isEmpty ? undefined : schema, label, group);
    },
    draw: (property, { name, caption, tools }) => {
      const box = h("input", { type: "checkbox" });
      const toggle = () => {
        const others = required().filter((other) => other !== name());
        const names = box.checked ? [...others, name()] : others;
        slot.child("required").write(unlessEmpty(names), `Make ${name()} ${box.checked ? "required" : "optional"}`);
      };
      const tick = h("label.tick", set(box, { change: toggle }), "Required");
      const row = schemaRow(property, context, caption, [tick, tools]);
      /** @type {Field["update"]} */
      const update = (unclaimed) => {
        box.checked = required().includes(name());
        row.update(unclaimed);
      };
      return { element: row.element, update };
    },
  });
}

/**
 * Returns the mode that edits a JSON Schema.
 * @param {Record<string, unknown>} [keywords] the schemas of more keywords that an outermost field may have
 * @returns {Mode}
 */
export function schemaMode(keywords) {
  /** @type {Mode["draw"]} */
  const draw = ({ slot, spec }) => {
    /** @type {Context} */
    const context = { label: spec.label, strings: spec.strings === "plain" ? "plain" : "escaped", keywords };
    // Most schemas are of objects, so an empty one invites fields.
    const isBlank = () => entriesOf(slot.read()).length === 0 && slot.read() !== false;
    const current = () => (isBlank() ? "Fields" : typeOf(slot.read()));
    const menu = typeMenu(slot, `Type of ${spec.label}`, current);
    const fields = contents(slot, context, current, !spec.stays && !spec.isRequired);
    const more = details(slot, inner(context), current);
    const whole = h("div.schema-whole", h("label.tick", "As a whole", menu.element), more.element);
    /** @type {Field["update"]} */
    const update = (unclaimed) => {
      whole.hidden = slot.read() === undefined;
      for (const part of [menu, fields, more]) part.update(unclaimed);
    };
    return { element: h("div.schema", fields.element, whole), update };
  };
  return { name: "Fields", holds: (value) => isObject(value) || typeof value === "boolean", blank: {}, draw };
}
