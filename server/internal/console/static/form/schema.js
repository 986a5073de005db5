// Reads a JSON Schema as far as a form needs to. The server does the validating.

import { at, isObject, own, textAt } from "../lib/json.js";

/**
 * @typedef {object} Keywords those that forms read
 * @property {string} [title]
 * @property {string} [description]
 * @property {unknown} [default]
 * @property {unknown} [const]
 * @property {unknown[]} [enum]
 * @property {Map<unknown, string | undefined>} [enumTitles] ours: the titles of a oneOf's constants
 * @property {boolean} [nullable] ours: whether null is allowed too
 * @property {string} [format]
 * @property {number | bigint} [minimum]
 * @property {number | bigint} [maximum]
 * @property {number | bigint} [multipleOf]
 * @property {unknown} [items]
 * @property {unknown[]} [prefixItems]
 * @property {number} [minItems]
 * @property {number} [maxItems]
 * @property {Record<string, unknown>} [properties]
 * @property {unknown} [additionalProperties]
 * @property {string[]} [required]
 * @property {number} [minProperties]
 */
/**
 * @typedef {object} Composition the keywords that simplify resolves
 * @property {string} [$ref]
 * @property {unknown[]} [allOf]
 * @property {unknown[]} [anyOf]
 * @property {unknown[]} [oneOf]
 */
/** @typedef {Keywords & Composition & {type?: string | string[]}} WrittenSchema */
/** @typedef {Keywords & {type?: string}} Schema what simplify gives */

/**
 * Reports whether a schema has keywords. The server has checked their types.
 * @param {unknown} schema
 * @returns {schema is WrittenSchema}
 */
export const isSchema = (schema) => isObject(schema);

const maxHops = 16;

/**
 * Follows $ref, merges allOf, and reads "this or null" as this with nullable set.
 * @param {unknown} given
 * @param {unknown} root the schema that references point into
 * @param {number} [hops]
 * @returns {Schema} whose type is one name, such as "string" or "file", or undefined if it may be several
 */
export function simplify(given, root, hops = 0) {
  if (!isSchema(given) || hops > maxHops) return {};
  // A workflow's own text has the $ref, and the server's copy of a schema has the mark.
  if (given.$ref === "wf:file" || own(given, "x-wf-file")) {
    return { ...given, type: "file", properties: undefined, required: [] };
  }
  const { $ref, allOf, anyOf, oneOf, ...rest } = given;
  const parts = [...(allOf ?? [])];
  if (typeof $ref === "string" && $ref.startsWith("#")) parts.push(at(root, decodeURIComponent($ref.slice(1))));
  const variants = anyOf ?? oneOf ?? [];
  const present = variants.filter((variant) => own(variant, "type") !== "null");
  if (present.length === 1) parts.push(present[0]);
  const constants = present.map((variant) => own(variant, "const"));
  if (constants.length > 1 && !constants.includes(undefined)) {
    rest.enum = constants;
    rest.enumTitles = new Map(present.map((variant, i) => [constants[i], textAt(variant, "/title")]));
  }

  const simplified = parts.map((part) => simplify(part, root, hops + 1));
  const merged = [...simplified, rest].reduce(merge, {});
  const types = [merged.type ?? []].flat();
  const named = types.filter((type) => type !== "null");
  const nullable = merged.nullable || present.length < variants.length || named.length < types.length;
  /** @type {Schema} */
  const schema = { ...merged, nullable, type: named.length === 1 ? named[0] : undefined };
  if (types.length === 0 && schema.properties) schema.type = "object";
  if (schema.const !== undefined) schema.enum = [schema.const];
  return schema;
}

/**
 * @param {WrittenSchema} a
 * @param {WrittenSchema} b
 * @returns {WrittenSchema}
 */
function merge(a, b) {
  const both = { ...a, ...b, required: [a.required, b.required].filter((names) => Array.isArray(names)).flat() };
  if (a.properties && b.properties) both.properties = { ...a.properties, ...b.properties };
  return both;
}

/**
 * Lists the properties of an object's schema.
 * @param {Schema} schema
 * @param {boolean} [asWritten] whether its keys are in their author's order, and not sorted by the server
 * @returns {{name: string, schema: unknown, required: boolean}[]} in that order, or else the required ones first
 */
export function propertiesOf(schema, asWritten) {
  const declared = new Map(Object.entries(schema.properties ?? {}));
  const required = new Set(schema.required);
  const names = asWritten ? [...declared.keys(), ...required] : [...required, ...declared.keys()];
  return [...new Set(names)].map((name) => ({ name, schema: declared.get(name), required: required.has(name) }));
}

/** @type {Record<string, string>} */
const typeNames = {
  string: "text",
  integer: "whole number",
  number: "number",
  boolean: "yes or no",
  array: "list",
  object: "fields",
  file: "file",
};
const maxValuesNamed = 12;

/**
 * Says in plain words what a schema takes.
 * @param {Schema} schema
 * @returns {string}
 */
export function describe(schema) {
  if (!schema.enum) return typeNames[schema.type ?? ""] ?? "anything";
  const named = schema.enum.slice(0, maxValuesNamed).join(", ");
  return schema.enum.length > maxValuesNamed ? `one of ${named}, …` : `one of ${named}`;
}
