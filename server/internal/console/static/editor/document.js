// A workflow as a value that is never modified. A change makes a new one, which shares what has stayed.

import { Refusal } from "../lib/api.js";
import { at, below, isObject, objectOf, own, tokensOf } from "../lib/json.js";

/**
 * Reports whether two values are the same JSON, with their keys in the same order.
 * @param {unknown} a
 * @param {unknown} b
 * @returns {boolean}
 */
export function equal(a, b) {
  if (a === b) return true;
  if (Array.isArray(a) && Array.isArray(b)) return a.length === b.length && a.every((item, i) => equal(item, b[i]));
  if (!isObject(a) || !isObject(b)) return false;
  const keys = Object.keys(a);
  return equal(keys, Object.keys(b)) && keys.every((key) => equal(a[key], b[key]));
}

/** @typedef {{path: string, step: Record<string, unknown>}} PlacedStep */

/**
 * @param {unknown} value
 * @returns {string | undefined} its id, if it may be a step
 */
export const idOf = (value) => (isObject(value) && typeof value.id === "string" ? value.id : undefined);

/** @type {WeakMap<object, Map<string, PlacedStep>>} */
const indexes = new WeakMap();

/**
 * Finds all that has an id and stands in a list named "steps". Of two with one id, it keeps the outer or the first.
 * @param {unknown} document
 * @returns {Map<string, PlacedStep>} by id
 */
export function stepsOf(document) {
  if (!isObject(document)) return new Map();
  const known = indexes.get(document);
  if (known) return known;
  /** @type {Map<string, PlacedStep>} */
  const steps = new Map();
  /** @type {[string, unknown][]} */
  const queue = [["", document]];
  for (const [path, value] of queue) {
    if (typeof value !== "object" || value === null) continue;
    const id = idOf(value);
    if (id !== undefined && isObject(value) && /\/steps\/\d+$/.test(path) && !steps.has(id)) {
      steps.set(id, { path, step: value });
    }
    for (const [key, member] of Object.entries(value)) {
      if (typeof member === "object") queue.push([below(path, key), member]);
    }
  }
  indexes.set(document, steps);
  return steps;
}

/**
 * Replaces a leading "/steps/@id" with the place of that step, wherever it is nested.
 * @param {unknown} document
 * @param {string} pointer
 * @returns {string} the pointer as it was, if there is no such step
 */
export function resolve(document, pointer) {
  return pointer.replace(/^\/steps\/@([^/]*)/, (whole, id) => stepsOf(document).get(id)?.path ?? whole);
}

/**
 * Applies a JSON Patch. An "add" also makes the objects on its way that are missing.
 * @param {unknown} document
 * @param {wf.PatchOp[]} operations
 * @returns {unknown}
 * @throws {Refusal} with the code conflict, if a place isn't there or a test fails
 */
export const apply = (document, operations) => operations.reduce(applyOne, document);

/** @returns {Refusal} */
const misfit = () => new Refusal({ code: "conflict", message: "This edit doesn't fit the draft, which has changed." });

/**
 * @param {unknown} document
 * @param {wf.PatchOp} operation
 * @returns {unknown}
 */
function applyOne(document, { op, path, from, value }) {
  const tokens = tokensOf(resolve(document, path));
  if (op === "test") {
    if (!equal(at(document, resolve(document, path)), value)) throw misfit();
    return document;
  }
  if (from === undefined) return changed(document, tokens, op, value);
  const source = resolve(document, from);
  const moved = at(document, source);
  if (moved === undefined) throw misfit();
  const rest = op === "move" ? changed(document, tokensOf(source), "remove") : document;
  return changed(rest, tokens, "add", moved);
}

/**
 * @param {unknown} parent
 * @param {string[]} tokens
 * @param {string} op add, remove or replace
 * @param {unknown} [value]
 * @returns {unknown}
 */
function changed(parent, [key, ...rest], op, value) {
  if (key === undefined) return value;
  const isLast = rest.length === 0;
  if (Array.isArray(parent)) {
    const i = key === "-" ? parent.length : Number(key);
    if (isLast && op === "add" && i <= parent.length) return parent.toSpliced(i, 0, value);
    if (!(i in parent)) throw misfit();
    return isLast && op === "remove" ? parent.toSpliced(i, 1) : parent.with(i, changed(parent[i], rest, op, value));
  }
  if (!isObject(parent) || (op !== "add" && !Object.hasOwn(parent, key))) throw misfit();
  const entries = Object.entries(parent);
  if (isLast && op === "remove") return objectOf(entries.filter(([name]) => name !== key));
  return objectOf([...entries, [key, changed(own(parent, key) ?? {}, rest, op, value)]]);
}

/** Above so many changes in one list or object, it is replaced whole, since a patch has a limit of operations. */
const maxOperations = 500;

/**
 * Returns the JSON Patch that turns one value into another, with the order of its keys.
 * @param {unknown} from
 * @param {unknown} to
 * @param {string} [path]
 * @returns {wf.PatchOp[]}
 */
export function diff(from, to, path = "") {
  if (equal(from, to)) return [];
  let operations;
  if (Array.isArray(from) && Array.isArray(to)) operations = diffLists(from, to, path);
  if (isObject(from) && isObject(to)) operations = diffObjects(from, to, path);
  return operations && operations.length <= maxOperations ? operations : [{ op: "replace", path, value: to }];
}

/**
 * @param {Record<string, unknown>} from
 * @param {Record<string, unknown>} to
 * @param {string} path
 * @returns {wf.PatchOp[] | undefined} undefined if adding keys at the end can't give the order
 */
function diffObjects(from, to, path) {
  const kept = Object.keys(from).filter((key) => Object.hasOwn(to, key));
  const removed = Object.keys(from).filter((key) => !Object.hasOwn(to, key));
  const added = Object.keys(to).filter((key) => !Object.hasOwn(from, key));
  if (!equal([...kept, ...added], Object.keys(to))) return undefined;
  return [
    ...removed.map((key) => ({ op: "remove", path: below(path, key) })),
    ...kept.flatMap((key) => diff(from[key], to[key], below(path, key))),
    ...added.map((key) => ({ op: "add", path: below(path, key), value: to[key] })),
  ];
}

/**
 * @param {unknown[]} from
 * @param {unknown[]} to
 * @param {string} path
 * @returns {wf.PatchOp[]}
 */
function diffLists(from, to, path) {
  let sameAtEnd = 0;
  const shorter = Math.min(from.length, to.length);
  while (sameAtEnd < shorter && equal(from.at(-1 - sameAtEnd), to.at(-1 - sameAtEnd))) sameAtEnd++;
  const paired = shorter - sameAtEnd;
  const removed = from.slice(paired, from.length - sameAtEnd);
  const added = to.slice(paired, to.length - sameAtEnd);
  return [
    ...from.slice(0, paired).flatMap((item, i) => diff(item, to[i], below(path, i))),
    ...removed.map(() => ({ op: "remove", path: below(path, paired) })),
    ...added.map((value, i) => ({ op: "add", path: below(path, paired + i), value })),
  ];
}
