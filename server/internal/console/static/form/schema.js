// Reads a JSON Schema as far as a form needs to. The server does the validating.

import { at, isFile, isObject, own, stringify } from "../lib/json.js";

/**
 * @typedef {object} Keywords those that forms read
 * @property {string} [title]
 * @property {string} [description]
 * @property {unknown} [default]
 * @property {unknown} [const]
 * @property {unknown[]} [enum]
 * @property {Map<string, string>} [enumTitles] ours: the titles of a oneOf's constants, by their JSON
 * @property {Schema[]} [variants] ours: the members of a oneOf or anyOf, but for null, if there are several
 * @property {string[]} [types] ours: the types that are allowed, if the schema limits them
 * @property {boolean} [nullable] ours: whether null is allowed too
 * @property {string} [format]
 * @property {number | bigint} [minimum]
 * @property {number | bigint} [maximum]
 * @property {number | bigint} [multipleOf]
 * @property {unknown} [items]
 * @property {unknown[]} [prefixItems]
 * @property {number} [minItems]
 * @property {number} [maxItems]
 * @property {boolean} [uniqueItems]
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

/** A union that holds itself is followed only this far, since each hop multiplies the work. */
const maxUnionHops = 6;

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
    return { ...given, type: "file", types: ["file"], properties: undefined, required: [] };
  }
  // A user's schema may have keys with the names of ours.
  const { $ref, allOf, anyOf, oneOf, enumTitles: _titles, variants: _variants, types: _types, ...rest } = given;
  /** @param {unknown} part */
  const inner = (part) => simplify(part, root, hops + 1);
  const parts = (allOf ?? []).map(inner);
  if (typeof $ref === "string" && $ref.startsWith("#")) parts.push(inner(at(root, decodeURIComponent($ref.slice(1)))));
  const members = anyOf ?? oneOf;
  if (members && hops < maxUnionHops) parts.push(union(members.map(inner)));

  /** @type {WrittenSchema[]} */
  const layers = [...parts, rest];
  const merged = layers.reduce(merge, {});
  const types = rest.type ? [rest.type].flat() : merged.types;
  const named = types?.filter((type) => type !== "null") ?? [];
  const nullable = merged.nullable || types?.includes("null");
  /** @type {Schema} */
  const schema = { ...merged, nullable, types, type: named.length === 1 ? named[0] : undefined };
  if (!types && schema.properties) schema.type = "object";
  if (schema.const !== undefined) schema.enum = [schema.const];
  return schema;
}

/**
 * Reads "this or null" as this, and a union of constants as their list. Any other has its variants.
 * @param {Schema[]} members
 * @returns {Schema}
 */
function union(members) {
  const present = members.filter(({ types }) => String(types) !== "null");
  const nullable = members.some((member) => member.nullable);
  if (present.length === 1 && present[0].const === undefined) return { ...present[0], nullable };
  if (present.length > 0 && present.every((member) => member.enum)) {
    const values = present.flatMap((member) => member.enum ?? []);
    return { nullable, enum: values, enumTitles: new Map(present.flatMap(titlesOf)) };
  }
  const types = members.map((member) => member.types ?? (member.type ? [member.type] : member.enum?.map(typeOf)));
  const isLimited = types.every((names) => names !== undefined);
  return { nullable, variants: present, types: isLimited ? [...new Set(types.flat())] : undefined };
}

/**
 * @param {Schema} member
 * @returns {[string, string][]} the JSON and the title of each of its values that has one
 */
function titlesOf({ enum: values = [], enumTitles = new Map(), title }) {
  return values.length === 1 && title ? [[stringify(values[0]), title]] : [...enumTitles];
}

/**
 * @param {unknown} value
 * @returns {string} its type, as a schema names it
 */
function typeOf(value) {
  if (value === null) return "null";
  if (Array.isArray(value)) return "array";
  return typeof value === "bigint" || Number.isInteger(value) ? "integer" : typeof value;
}

/**
 * Reports whether a schema takes values of a type.
 * @param {Schema} schema
 * @param {string} type
 * @returns {boolean}
 */
export function allows({ type: only, types = only ? [only] : undefined, nullable }, type) {
  if (!types || (type === "null" && nullable)) return true;
  return types.includes(type) || (type === "integer" && types.includes("number"));
}

/**
 * Reports whether a value looks like one of a schema: by its type, and an object by its constants and required fields.
 * @param {unknown} value
 * @param {Schema} schema
 * @param {unknown} root
 * @returns {boolean}
 */
export function resembles(value, schema, root) {
  if (schema.enum) return schema.enum.some((allowed) => stringify(allowed) === stringify(value));
  if (schema.type === "file") return isFile(value);
  if (!allows(schema, typeOf(value))) return false;
  if (!isObject(value)) return true;
  return propertiesOf(schema).every(({ name, schema: given, required }) => {
    const member = own(value, name);
    const inner = simplify(given, root);
    return member === undefined ? !required : member === null || !inner.enum || resembles(member, inner, root);
  });
}

/**
 * @param {WrittenSchema} a
 * @param {WrittenSchema} b
 * @returns {WrittenSchema}
 */
function merge(a, b) {
  const both = { ...a, ...b, required: [a.required, b.required].filter((names) => Array.isArray(names)).flat() };
  both.types = b.types ?? a.types;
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
