// The difference between two versions of a workflow, step by step.

import { own, stringify } from "../lib/json.js";
import { definitionOf } from "./explorer.js";
import { isStep } from "./kinds.js";

/** @typedef {import("./explorer.js").Drawable} Drawable */
/** @typedef {{setting?: string, before?: unknown, after?: unknown}} Difference */
/** @typedef {{status: "added" | "removed" | "changed", step: import("./layout.js").GraphNode, differences: Difference[]}} Change */

/**
 * @param {unknown} before
 * @param {unknown} after
 * @param {string[]} [path]
 * @returns {Difference[]} the innermost values that differ
 */
function differences(before, after, path = []) {
  const alike = [before, after].every((v) => typeof v === "object" && v !== null) && Array.isArray(before) === Array.isArray(after);
  if (!alike) return stringify(before) === stringify(after) ? [] : [{ setting: path.join(" › "), before, after }];
  const name = (key) => (Array.isArray(after) ? `item ${Number(key) + 1}` : key);
  return [...new Set([...Object.keys(before), ...Object.keys(after)])].flatMap((key) => differences(own(before, key), own(after, key), [...path, name(key)]));
}

/**
 * @param {Drawable} version
 * @param {Drawable} other
 * @returns {Map<string, {step: import("./layout.js").GraphNode, definition: object, place: object}>} by step id.
 *   A place names only steps that both have, so that adding a step moves no other.
 */
function stepsOf({ graph, workflow }, other) {
  const shared = new Set(other.graph.nodes.filter(isStep).map((step) => step.label));
  const previous = new Map();
  return new Map(graph.nodes.filter(isStep).map((step) => {
    const place = { inside: step.parent?.replace(/\.\$(\d+)/g, (_, i) => ` (case ${Number(i) + 1})`), "comes after": previous.get(step.parent) };
    if (shared.has(step.label)) previous.set(step.parent, step.label);
    return [step.label, { step, definition: definitionOf({ graph, workflow }, step), place }];
  }));
}

/**
 * @param {Drawable} older
 * @param {Drawable} newer
 * @returns {{changes: Change[], settings: Difference[]}} settings are those of the workflow as a whole
 */
export function compare(older, newer) {
  const [before, after] = [stepsOf(older, newer), stepsOf(newer, older)];
  const changes = [...after].map(([id, { step, definition, place }]) => {
    const old = before.get(id);
    if (!old) return { status: "added", step, differences: [{ after: definition }] };
    return { status: "changed", step, differences: [...differences(old.definition, definition), ...differences(old.place, place)] };
  });
  for (const [id, { step, definition }] of before) if (!after.has(id)) changes.push({ status: "removed", step, differences: [{ before: definition }] });
  return {
    changes: changes.filter((change) => change.status !== "changed" || change.differences.length > 0),
    settings: differences({ ...older.workflow, steps: null }, { ...newer.workflow, steps: null }),
  };
}
