// The difference between two versions of a workflow, step by step.

import { isObject, own, stringify } from "../lib/json.js";
import { definitionOf } from "./explorer.js";
import { isStep } from "./kinds.js";

/** @import { Drawable } from "./explorer.js" */

/** @typedef {{setting?: string, before?: unknown, after?: unknown}} Difference */
/** @typedef {{status: "added" | "removed" | "changed", step: wf.Step, differences: Difference[]}} Change */

/** @typedef {{step: wf.Step, definition: object, place: object}} PlacedStep */

/**
 * @param {unknown} value
 * @returns {value is object}
 */
const hasMembers = (value) => typeof value === "object" && value !== null;

/**
 * @param {unknown} before
 * @param {unknown} after
 * @param {string[]} [path]
 * @returns {Difference[]} the innermost values that differ
 */
function differences(before, after, path = []) {
  const haveSameShape = hasMembers(before) && hasMembers(after) && Array.isArray(before) === Array.isArray(after);
  if (!haveSameShape) {
    return stringify(before) === stringify(after) ? [] : [{ setting: path.join(" › "), before, after }];
  }
  const keys = new Set([...Object.keys(before), ...Object.keys(after)]);
  return [...keys].flatMap((key) => {
    const name = Array.isArray(after) ? `item ${Number(key) + 1}` : key;
    return differences(own(before, key), own(after, key), [...path, name]);
  });
}

/**
 * Returns a version's steps by id.
 * A place names only steps that both versions have, so that adding a step moves no other.
 * @param {Drawable} version
 * @param {Drawable} other
 * @returns {Map<string, PlacedStep>}
 */
function stepsOf(version, other) {
  const shared = new Set(other.graph.nodes.filter(isStep).map((step) => step.label));
  /** @type {Map<string | undefined, string>} */
  const lastInBlock = new Map();
  /** @type {Map<string, PlacedStep>} */
  const steps = new Map();
  for (const step of version.graph.nodes.filter(isStep)) {
    const inside = step.parent?.replace(/\.\$(\d+)/g, (_, i) => ` (case ${Number(i) + 1})`);
    const place = { inside, "comes after": lastInBlock.get(step.parent) };
    steps.set(step.label, { step, definition: definitionOf(version, step), place });
    if (shared.has(step.label)) lastInBlock.set(step.parent, step.label);
  }
  return steps;
}

/**
 * @param {Drawable} version
 * @returns {object} its workflow without the steps
 */
const settingsOf = ({ workflow }) => (isObject(workflow) ? { ...workflow, steps: null } : {});

/**
 * Lists the steps that differ, and the settings of the workflow as a whole that do.
 * @param {Drawable} older
 * @param {Drawable} newer
 * @returns {{changes: Change[], settings: Difference[]}}
 */
export function compare(older, newer) {
  const before = stepsOf(older, newer);
  const after = stepsOf(newer, older);
  /** @type {Change[]} */
  const changes = [];
  for (const [id, { step, definition, place }] of after) {
    const old = before.get(id);
    if (!old) {
      changes.push({ status: "added", step, differences: [{ after: definition }] });
      continue;
    }
    const found = [...differences(old.definition, definition), ...differences(old.place, place)];
    if (found.length > 0) changes.push({ status: "changed", step, differences: found });
  }
  for (const [id, { step, definition }] of before) {
    if (!after.has(id)) changes.push({ status: "removed", step, differences: [{ before: definition }] });
  }
  return { changes, settings: differences(settingsOf(older), settingsOf(newer)) };
}
