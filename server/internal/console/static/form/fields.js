// Labelled fields, and the groups and lists that hold them.

import { fill, h, newID, set } from "../lib/dom.js";
import { below, own, stringify } from "../lib/json.js";
import { count, title } from "../lib/words.js";
import { button } from "../parts/widgets.js";
import { controlFor } from "./controls.js";
import { formatMistake } from "./formats.js";
import { Mistake } from "./mistake.js";
import { propertiesOf, resembles, simplify } from "./schema.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Schema } from "./schema.js" */

/**
 * @typedef {object} Place where a field stands in its form
 * @property {string} label
 * @property {string} [within] the label of the group around it
 * @property {boolean} required
 * @property {unknown} root the schema that references point into
 * @property {boolean} [asWritten] whether the schema's keys are in their author's order
 * @property {unknown} [initial]
 * @property {number} depth
 */
/** @typedef {Map<string, (message: string) => void>} Complaints shows a message at the field with that JSON Pointer */
/** @typedef {{element: HTMLElement, read: (path: string, complaints: Complaints) => unknown}} Field */

/** Past this depth a group is drawn only on request, so that a schema which holds itself ends. */
const maxOpenDepth = 4;

/**
 * Returns the field, group or list that a schema calls for.
 * @param {unknown} given the field's schema
 * @param {Place} place
 * @returns {Field}
 */
export function fieldFor(given, place) {
  const schema = simplify(given, place.root);
  return fieldOf(schema, { ...place, label: schema.title ?? place.label });
}

/**
 * @param {Schema} schema
 * @param {Place} place
 * @returns {Field}
 */
function fieldOf(schema, place) {
  const here = withFirstValue(schema, place);
  if (hasTitledVariants(schema)) return variantChooser(schema, here);
  const itemsVary = schema.prefixItems || Array.isArray(schema.items) || (schema.variants && !schema.items);
  if (schema.type === "array" && !schema.enum && !itemsVary) return list(schema, here);
  if (schema.type !== "object" || propertiesOf(schema).length === 0) return single(schema, here);
  const needed = here.required && !schema.nullable && here.depth < maxOpenDepth;
  return needed ? framed(schema, here, group(schema, here)) : optionalGroup(schema, here);
}

/**
 * @param {Schema} schema
 * @param {Place} place
 * @returns {Place} with the default if it has no first value. For a null, the field is empty and stands for it.
 */
function withFirstValue(schema, place) {
  if (place.initial === null && schema.nullable) return { ...place, initial: undefined, required: true };
  if (place.initial === null && (!schema.type || schema.enum)) return place;
  return { ...place, initial: place.initial ?? schema.default ?? undefined };
}

/**
 * @param {Schema} schema
 * @returns {boolean} whether it is nothing but a choice between schemas that have titles
 */
export function hasTitledVariants(schema) {
  const { variants = [] } = schema;
  const canBeFilled = variants.every((variant) => variant.title && (variant.type || variant.enum));
  return variants.length > 1 && canBeFilled && !schema.enum && propertiesOf(schema).length === 0;
}

/**
 * A menu of the variants' titles, and below it the fields of the one that is chosen.
 * @param {Schema} schema
 * @param {Place} place
 * @returns {Field}
 */
function variantChooser(schema, place) {
  const { variants = [], description, nullable } = schema;
  const { initial, root } = place;
  const first = initial === undefined ? -1 : variants.findIndex((variant) => resembles(initial, variant, root));
  if (initial !== undefined && first < 0) return single(schema, place);
  const menuSchema = {
    description,
    nullable,
    enum: [...variants.keys()],
    enumTitles: new Map(variants.map((variant, i) => [String(i), variant.title ?? ""])),
  };
  const menu = single(menuSchema, { ...place, initial: first < 0 ? undefined : first });
  /** @type {Field[]} those that have been chosen, which keep their entries while another is */
  const fields = [];
  const slot = h("div");
  const chosen = () => {
    const index = (menu.element.querySelector("select")?.selectedIndex ?? 0) - 1;
    if (index < 0) return undefined;
    fields[index] ??= variantField(variants[index], { ...place, initial: index === first ? initial : undefined });
    return fields[index];
  };
  const showChosen = () => fill(slot, chosen()?.element);
  set(menu.element, { change: showChosen });
  showChosen();
  /** @type {Field["read"]} */
  const read = (path, complaints) => {
    const withoutChoice = menu.read(path, complaints);
    const field = chosen();
    return field ? field.read(path, complaints) : withoutChoice;
  };
  return { element: h("div.variant", menu.element, slot), read };
}

/**
 * @param {unknown} value
 * @returns {Field} one that asks nothing
 */
const settled = (value) => ({ element: h("div", { hidden: true }), read: () => value });

/**
 * @param {Schema} variant
 * @param {Place} place
 * @returns {Field} without controls for the constants that the choice of the variant has settled
 */
function variantField(variant, place) {
  const here = { ...place, label: variant.title ?? place.label, required: true };
  if (variant.enum?.length === 1) return settled(variant.enum[0]);
  if (variant.type !== "object" || propertiesOf(variant).length === 0) return fieldOf(variant, here);
  return group(variant, here, true);
}

/**
 * @param {Schema} schema
 * @param {Place} place
 * @param {boolean} [hidesConstants] whether a required field that has only one value gets it unasked
 * @returns {Field} the fields of an object, without a frame
 */
export function group(schema, { label, root, asWritten, initial, depth }, hidesConstants) {
  const within = depth > 0 ? label : undefined;
  const members = propertiesOf(schema, asWritten).map(({ name, schema: inner, required }) => {
    const allowed = hidesConstants && required ? simplify(inner, root).enum : undefined;
    if (allowed?.length === 1) return { name, field: settled(allowed[0]) };
    const place = {
      label: title(name),
      within,
      required,
      root,
      asWritten,
      initial: own(initial, name),
      depth: depth + 1,
    };
    return { name, field: fieldFor(inner, place) };
  });
  return {
    element: h(
      "div.stack",
      members.map(({ field }) => field.element),
    ),
    read: (path, complaints) =>
      Object.fromEntries(members.map(({ name, field }) => [name, field.read(below(path, name), complaints)])),
  };
}

/**
 * @param {Schema} schema
 * @param {Place} place
 * @returns {Child}
 */
function caption(schema, place) {
  const mayStayEmpty = !place.required || schema.nullable || emptyOf(schema) !== undefined;
  return [
    place.within && h("span.within", `${place.within} › `),
    place.label,
    mayStayEmpty && place.initial === undefined && h("span.optional", " optional"),
  ];
}

/**
 * @param {Schema} schema
 * @returns {object | undefined} an empty object or list, if that is what no entry stands for
 */
function emptyOf(schema) {
  if (schema.nullable || schema.enum || (schema.variants && !schema.items)) return undefined;
  if (schema.type === "array") return schema.minItems ? undefined : [];
  return schema.type === "object" && propertiesOf(schema).length === 0 && !schema.minProperties ? {} : undefined;
}

/**
 * @param {Schema} schema
 * @param {Place} place
 * @returns {Field}
 */
function single(schema, place) {
  const needed = place.required && !schema.nullable && !emptyOf(schema);
  const control = controlFor(schema, place.initial, needed);
  const id = newID();
  const hint = [schema.description, control.hint].filter(Boolean).join(" ");
  const mistake = h("p.mistake", { id: `${id}-mistake` });
  /** @param {string} message */
  const complain = (message) => {
    fill(mistake, message);
    control.element.ariaInvalid = message ? "true" : null;
  };
  set(control.element, { id, "aria-required": String(needed), "aria-describedby": `${id}-hint ${id}-mistake` });
  const label = h("label", { for: id }, caption(schema, place));
  const help = h("p.hint", { id: `${id}-hint` }, hint);
  /** @type {Field["read"]} */
  const read = (path, complaints) => {
    complaints.set(path, complain);
    complain("");
    try {
      const value = control.read();
      if (value === undefined && needed) throw new Mistake("This is needed.");
      const wrongFormat = typeof value === "string" && !schema.enum && formatMistake(schema.format, value);
      if (wrongFormat) throw new Mistake(wrongFormat);
      return value === undefined && place.required ? (emptyOf(schema) ?? null) : value;
    } catch (error) {
      if (!(error instanceof Mistake)) throw error;
      complain(error.message);
      return undefined;
    }
  };
  const parts =
    control.element.type === "checkbox"
      ? [h("div.check", control.element, label), help]
      : [label, help, control.frame ?? control.element];
  return { element: h("div.field", parts, mistake), read };
}

/**
 * Gives a group or a list its legend, and a place for what is wrong with it as a whole.
 * @param {Schema} schema
 * @param {Place} place
 * @param {Field} inner
 * @returns {Field}
 */
function framed(schema, place, inner) {
  const mistake = h("p.mistake", { id: newID(), tabindex: -1 });
  const element = h(
    "fieldset",
    { "aria-describedby": mistake.id },
    h("legend", caption(schema, place)),
    schema.description && h("p.hint", schema.description),
    mistake,
    inner.element,
  );
  /** @type {Field["read"]} */
  const read = (path, complaints) => {
    complaints.set(path, (message) => fill(mistake, message));
    fill(mistake);
    return inner.read(path, complaints);
  };
  return { element, read };
}

/**
 * @param {Schema} schema
 * @param {Place} place
 * @returns {Field}
 */
function list(schema, place) {
  const needed = place.required && !schema.nullable;
  const blankRows = Math.min(schema.minItems ?? 0, needed && place.depth < maxOpenDepth ? 5 : 0);
  const initial = Array.isArray(place.initial) ? place.initial : Array.from({ length: blankRows });
  const rows = repeated(place.label, initial, schema.maxItems ?? Infinity, (value) =>
    fieldFor(schema.items, {
      ...place,
      label: `${place.label} item`,
      required: true,
      initial: value,
      depth: 1 + place.depth,
    }),
  );
  /** @type {Field["read"]} */
  const read = (path, complaints) => {
    const items = rows.fields().map((field, i) => field.read(below(path, i), complaints));
    const standsForNone = items.length === 0 && !needed && (place.initial === undefined || schema.minItems);
    if (standsForNone) return place.required ? null : undefined;
    const mistake = listMistake(schema, items);
    if (mistake) complaints.get(path)?.(mistake);
    return items;
  };
  return framed(schema, place, { element: rows.element, read });
}

/**
 * @param {Schema} schema
 * @param {unknown[]} items undefined for one that has a mistake of its own
 * @returns {string | undefined}
 */
function listMistake({ minItems = 0, uniqueItems }, items) {
  if (items.length < minItems) return `This needs at least ${count(minItems, "item")}.`;
  if (!uniqueItems) return undefined;
  /** @type {Map<string, number>} */
  const numbers = new Map();
  for (const [index, item] of items.entries()) {
    if (item === undefined) continue;
    const written = stringify(item);
    if (numbers.has(written)) return `Items ${numbers.get(written)} and ${index + 1} are the same. Each must differ.`;
    numbers.set(written, index + 1);
  }
  return undefined;
}

/**
 * @param {Schema} schema
 * @param {Place} place
 * @returns {Field}
 */
function optionalGroup(schema, place) {
  const initialRows = place.initial === undefined ? [] : [place.initial];
  const rows = repeated(place.label, initialRows, 1, (initial) => group(schema, { ...place, initial }));
  /** @type {Field["read"]} */
  const read = (path, complaints) => rows.fields()[0]?.read(path, complaints) ?? (place.required ? null : undefined);
  return framed(schema, place, { element: rows.element, read });
}

/**
 * Rows that the reader adds and removes.
 * @param {string} label
 * @param {unknown[]} initial
 * @param {number} most
 * @param {(initial: unknown) => Field} make
 * @returns {{element: HTMLElement, fields: () => Field[]}}
 */
function repeated(label, initial, most, make) {
  /** @type {Set<Field>} */
  const fields = new Set();
  /**
   * @param {unknown} [value]
   * @returns {HTMLElement}
   */
  const add = (value) => {
    const field = make(value);
    const remove = () => {
      fields.delete(field);
      row.remove();
      adder.hidden = false;
      adder.focus();
    };
    const row = h(
      "div.repeated",
      field.element,
      set(button("Remove", remove, "link"), { "aria-label": `Remove from ${label}` }),
    );
    adder.before(row);
    fields.add(field);
    adder.hidden = fields.size >= most;
    return row;
  };
  const addAndFocus = () => {
    const control = add().querySelector("input, select, textarea, button");
    if (control instanceof HTMLElement) control.focus();
  };
  const adder = set(button("Add", addAndFocus, "small"), { "aria-label": `Add to ${label}` });
  const element = h("div.rows", adder);
  for (const value of initial) add(value);
  return { element, fields: () => [...fields] };
}
