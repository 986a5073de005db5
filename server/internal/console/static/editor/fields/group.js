// The fields of an object: the required ones first, and the seldom used ones folded away.

import { propertiesOf, simplify } from "../../form/schema.js";
import { fill, h } from "../../lib/dom.js";
import { isObject, listAt, objectOf, own, textAt } from "../../lib/json.js";
import { count, title } from "../../lib/words.js";
import { focusIn } from "./entry.js";
import { isWithin } from "./findings.js";
import { adder, memberRows } from "./rows.js";
import { entriesOf } from "./slot.js";

/** @import { Control, Field, Spec } from "./entry.js" */
/** @import { Slot } from "./slot.js" */

/** @typedef {(slot: Slot, spec: Spec) => Field} FieldMaker */
/** @typedef {{name: string, slot: Slot, spec: Spec, isCommon: boolean}} Member */

/** An object with up to so many fields shows them all, unless its schema says which are common. */
const fewFields = 5;

/** These optional fields of a request or a message are used too often to be folded away. */
const usualNames = ["path", "query", "subject", "body", "text"];

/** Past this depth in the document, even a required object is drawn on request, so a schema that holds itself ends. */
const maxOpenDepth = 16;

/**
 * @param {unknown} schema
 * @returns {string} the control that the server names for a key of the workflow language, or else ""
 */
export const controlOf = (schema) => textAt(schema, "/x-wf-control") ?? "";

/**
 * Returns the spec of something within a field, which keeps what holds for all of the field.
 * @param {Spec} outer
 * @param {string} label
 * @param {unknown} schema
 * @returns {Spec}
 */
export function specWithin({ root, strings, fieldFor }, label, schema) {
  return { label, schema: simplify(schema, root), root, strings, fieldFor };
}

/**
 * Lists the fields that an object's schema declares.
 * @param {Slot} slot
 * @param {Spec} spec
 * @returns {Member[]}
 */
export function membersOf(slot, spec) {
  const properties = propertiesOf(spec.schema);
  // Of the fields of which one is required, such as a model's prompt and messages, the first is the usual one.
  const [firstAlternative] = listAt(spec.schema, "/x-wf-one-of");
  const saysWhichAreCommon = properties.some(({ schema }) => controlOf(schema));
  const showsAll = !saysWhichAreCommon && properties.length <= fewFields;
  const asked = properties.filter(({ schema }) => controlOf(schema) !== "graph");
  const leading = [
    ...asked.filter(({ name }) => name === firstAlternative),
    ...asked.filter(({ required }) => required),
    ...usualNames.flatMap((usual) => asked.filter(({ name }) => name === usual)),
  ];
  return [...new Set([...leading, ...asked])].map(({ name, schema, required }) => {
    const inner = specWithin(spec, title(name), schema);
    const isUsual = name === firstAlternative || usualNames.includes(name) || own(schema, "x-wf-common") === true;
    return {
      name,
      slot: slot.child(name),
      spec: { ...inner, label: inner.schema.title ?? inner.label, isRequired: required },
      isCommon: showsAll || required || isUsual,
    };
  });
}

/**
 * @param {Field[]} fields
 * @returns {Field} them below each other
 */
export function stacked(fields) {
  return {
    element: h(
      "div.entries",
      fields.map((field) => field.element),
    ),
    update: (unclaimed) => fields.forEach((field) => field.update(unclaimed)),
  };
}

/**
 * Folds fields away, and builds them when they are first shown. The fold opens for a diagnostic that is in it.
 * @param {() => string} summarize
 * @param {() => string[]} paths those of the fields
 * @param {() => Field} build
 * @returns {Field}
 */
export function folded(summarize, paths, build) {
  const summary = h("summary");
  const element = h("details.more", summary);
  /** @type {Field | undefined} */
  let field;
  let hadDiagnostics = false;
  const ensureBuilt = () => {
    if (field) return;
    field = build();
    element.append(field.element);
    field.update();
  };
  element.addEventListener("toggle", () => {
    ensureBuilt();
    element.dispatchEvent(new Event("built", { bubbles: true }));
  });
  /** @type {Field["update"]} */
  const update = (unclaimed) => {
    if (summary.textContent !== summarize()) fill(summary, summarize());
    if (unclaimed) {
      const hasDiagnostics = [...unclaimed].some(({ path }) => paths().some((outer) => isWithin(path, outer)));
      if (hasDiagnostics && !hadDiagnostics) element.open = true;
      hadDiagnostics = hasDiagnostics;
    }
    if (element.open) ensureBuilt();
    field?.update(unclaimed);
  };
  return { element, update };
}

/**
 * Arranges members. Those that are common or have a value are in view, then come the rows, and then the fold.
 * @param {Member[]} members
 * @param {Field[]} rows
 * @param {string} noun what the fold holds
 * @param {FieldMaker} fieldFor
 * @returns {Field}
 */
export function arranged(members, rows, noun, fieldFor) {
  const inView = members.filter(({ slot, isCommon }) => isCommon || slot.read() !== undefined);
  const rest = members.filter((member) => !inView.includes(member));
  /** @param {Member[]} some */
  const fieldsOf = (some) => some.map(({ slot, spec }) => fieldFor(slot, spec));
  if (rest.length === 0) return stacked([...fieldsOf(inView), ...rows]);
  const summarize = () => {
    const given = rest.filter(({ slot }) => slot.read() !== undefined).map(({ spec }) => spec.label);
    const more = count(rest.length, `more ${noun}`);
    if (given.length > 0) return `${more}. Set: ${given.join(", ")}`;
    return `${more}: ${rest.map(({ spec }) => spec.label).join(", ")}`;
  };
  const paths = () => rest.map(({ slot }) => slot.path);
  const fold = folded(summarize, paths, () => stacked(fieldsOf(rest)));
  return stacked([...fieldsOf(inView), ...rows, fold]);
}

/**
 * Returns the value of a new row: the least that has its schema's shape, with empty blocks of steps.
 * @param {Spec} spec
 * @returns {unknown}
 */
export function blankOf({ schema, root }) {
  if (schema.type === "array") return [];
  if (schema.type !== "object") return "";
  const blocks = propertiesOf(schema).filter(
    (property) => controlOf(property.schema) === "graph" && simplify(property.schema, root).type === "array",
  );
  return objectOf(blocks.map(({ name }) => [name, []]));
}

/**
 * Makes rows for the members that an object's schema doesn't declare. They are shown even where it allows none.
 * @param {Slot} slot
 * @param {Spec} spec
 * @param {FieldMaker} fieldFor
 * @param {string} [noun]
 * @returns {Field}
 */
export function otherMembers(slot, spec, fieldFor, noun) {
  const { additionalProperties } = spec.schema;
  const reserved = propertiesOf(spec.schema).map(({ name }) => name);
  const inner = specWithin(spec, "Value", additionalProperties);
  const goesWhenEmpty = !spec.isRequired && !spec.stays;
  return memberRows(slot, {
    label: spec.label,
    noun: noun ?? textAt(inner.schema, "/x-wf-noun") ?? "field",
    reserved,
    blank: additionalProperties === false ? undefined : blankOf(inner),
    draw: (member, { caption, tools }) => fieldFor(member, { ...inner, stays: true, caption, tools }),
    store: (members, { label, group }) => {
      const goes = goesWhenEmpty && reserved.length === 0 && entriesOf(members).length === 0;
      slot.write(goes ? undefined : members, label, group);
    },
  });
}

/**
 * Makes the control for an object. One that is optional is added and removed as a whole.
 * @param {Slot} slot
 * @param {Spec} spec
 * @param {FieldMaker} fieldFor
 * @returns {Control}
 */
export function objectControl(slot, spec, fieldFor) {
  const build = () => arranged(membersOf(slot, spec), [otherMembers(slot, spec, fieldFor)], "field", fieldFor);
  const isNeeded = spec.isSection || spec.stays || (spec.isRequired && slot.path.split("/").length < maxOpenDepth);
  const hasOnlyRows = propertiesOf(spec.schema).length === 0;
  return hasOnlyRows || isNeeded ? build() : optional(slot, spec.label, blankOf(spec), build);
}

/**
 * Makes a button that adds an object, and in its place the object's fields and a button that removes it.
 * @param {Slot} slot
 * @param {string} label
 * @param {unknown} blank
 * @param {() => Field} build
 * @returns {Field}
 */
export function optional(slot, label, blank, build) {
  const body = h("div");
  const toggle = adder("Add", label, () => {
    slot.write(field ? undefined : blank, `${field ? "Remove" : "Add"} ${label}`);
    focusIn(body);
  });
  /** @type {Field | undefined} */
  let field;
  /** @type {Field["update"]} */
  const update = (unclaimed) => {
    const isThere = isObject(slot.read());
    if (isThere !== Boolean(field)) {
      field = isThere ? build() : undefined;
      fill(body, field?.element);
      fill(toggle, isThere ? "Remove" : "Add");
      toggle.ariaLabel = `${toggle.textContent}: ${label}`;
      toggle.classList.toggle("remover", isThere);
    }
    field?.update(unclaimed);
  };
  return { element: h("div.rows-of", body, toggle), update };
}
