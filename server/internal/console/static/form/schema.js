// Reads a JSON Schema as far as a form needs to. The server does the validating.

import { at, isObject } from "../lib/json.js";

/** @typedef {Record<string, any>} Schema */

const maxHops = 16;

/**
 * Follows $ref, merges allOf, and reads "this or null" as this with nullable set.
 * @param {unknown} given
 * @param {unknown} root the schema that references point into
 * @param {number} [hops]
 * @returns {Schema} whose type is one name, such as "string" or "file", or undefined if it may be several
 */
export function simplify(given, root, hops = 0) {
  if (!isObject(given) || hops > maxHops) return {};
  // A workflow's own text has the $ref, and the server's copy of a schema has the mark.
  if (given.$ref === "wf:file" || given["x-wf-file"]) return { ...given, type: "file", properties: undefined, required: [] };
  const { $ref, allOf, anyOf, oneOf, ...rest } = given;
  const parts = [...(allOf ?? [])];
  if (typeof $ref === "string" && $ref.startsWith("#")) parts.push(at(root, decodeURIComponent($ref.slice(1))));
  const variants = anyOf ?? oneOf ?? [];
  const present = variants.filter((variant) => variant?.type !== "null");
  if (present.length === 1) parts.push(present[0]);
  if (present.length > 1 && present.every((variant) => variant?.const !== undefined)) {
    rest.enum = present.map((variant) => variant.const);
    rest.enumTitles = new Map(present.map((variant) => [variant.const, variant.title]));
  }

  const schema = [...parts.map((part) => simplify(part, root, hops + 1)), rest].reduce(merge, {});
  const types = [schema.type ?? []].flat();
  const named = types.filter((type) => type !== "null");
  schema.nullable ||= present.length < variants.length || named.length < types.length;
  schema.type = named.length === 1 ? named[0] : types.length === 0 && schema.properties ? "object" : undefined;
  if (schema.const !== undefined) schema.enum = [schema.const];
  return schema;
}

/** @param {Schema} a @param {Schema} b @returns {Schema} */
function merge(a, b) {
  const both = { ...a, ...b, required: [a.required, b.required].filter(Array.isArray).flat() };
  if (a.properties && b.properties) both.properties = { ...a.properties, ...b.properties };
  return both;
}

/**
 * @param {Schema} schema a simplified one
 * @param {boolean} [asWritten] whether its keys are in their author's order, and not sorted by the server
 * @returns {{name: string, schema: unknown, required: boolean}[]} in that order, or else the required ones first
 */
export function propertiesOf(schema, asWritten) {
  const declared = new Map(Object.entries(schema.properties ?? {}));
  const required = new Set(schema.required);
  const names = asWritten ? [...declared.keys(), ...required] : [...required, ...declared.keys()];
  return [...new Set(names)].map((name) => ({ name, schema: declared.get(name), required: required.has(name) }));
}

const kinds = { string: "text", integer: "whole number", number: "number", boolean: "yes or no", array: "list", object: "fields", file: "file" };

/** @param {Schema} schema a simplified one @returns {string} what it takes, in plain words */
export function describe(schema) {
  return schema.enum ? `one of ${schema.enum.slice(0, 12).join(", ")}${schema.enum.length > 12 ? ", …" : ""}` : (kinds[schema.type] ?? "anything");
}
