// The changes between two workflow documents, step by step. It needs no server, and the documents need not be valid.

import { below, isObject, own, textAt } from "../lib/json.js";
import { keptInOrder } from "./align.js";
import { blockPaths, withPlainNames } from "./pins.js";
import { canonical, differences } from "./values.js";

/** @import { Claim, Difference } from "./values.js" */

/**
 * @typedef {object} Change
 * @property {"added" | "removed" | "moved" | "changed"} status a step that has both moved and changed is "changed"
 * @property {string} [step] its id; absent for the workflow's own settings
 * @property {string} [path] the step's JSON Pointer in the newer document, if it is there
 * @property {{from: string, to: string}} [move] its places, in words
 * @property {Difference[]} differences
 */
/**
 * @typedef {object} Step
 * @property {string} key its id, made unique within the document
 * @property {string} name
 * @property {string} path
 * @property {unknown} definition
 * @property {unknown[]} block the list that it is in
 * @property {string} position where it is, in words
 */
/** @typedef {{steps: Map<string, Step>, blocks: Map<unknown[], string[]>}} Outline each block has its steps' keys */

/**
 * Lists the changes, in the newer document's order. Steps are matched by their ids, or else if only those differ.
 * What is added or removed counts once, with all the steps inside it.
 * @param {unknown} olderAsWritten
 * @param {unknown} newerAsWritten
 * @returns {Change[]} empty only if the documents are equal, apart from the order of keys and pinned names
 */
export function compareWorkflows(olderAsWritten, newerAsWritten) {
  const [older, newer] = [olderAsWritten, newerAsWritten].map(withPlainNames);
  const before = outlineOf(older);
  const after = outlineOf(newer);
  matchRenamed(before, after);
  /** The blocks of both documents that have a counterpart. Any other is part of what was added or removed. */
  const paired = new Set();
  /** The keys of the steps that have not moved. */
  const staying = new Set();
  /** @type {Claim} */
  const claimBlocks = (oldBlock, newBlock) => {
    const oldKeys = before.blocks.get(oldBlock);
    const newKeys = after.blocks.get(newBlock);
    if (!oldKeys || !newKeys) return false;
    paired.add(oldBlock).add(newBlock);
    for (const index of keptInOrder(oldKeys, newKeys).keys()) staying.add(newKeys[index]);
    return true;
  };
  // All blocks must have been paired before any step's place is judged.
  const settings = differences(older, newer, claimBlocks);
  const compared = [...after.steps.values()].map((step) => {
    const old = before.steps.get(step.key);
    return { step, old, found: old ? differences(old.definition, step.definition, claimBlocks) : [] };
  });

  /** @type {Change[]} */
  const changes = [];
  for (const { step, old, found } of compared) {
    const about = { step: step.name, path: step.path };
    const move = old && !staying.has(step.key) ? { from: old.position, to: step.position } : undefined;
    if (found.length > 0 || move) {
      changes.push({ ...about, status: found.length > 0 ? "changed" : "moved", move, differences: found });
    } else if (!old && paired.has(step.block)) {
      changes.push({ ...about, status: "added", differences: [{ place: [], after: step.definition }] });
    }
  }
  for (const { key, name, block, definition } of before.steps.values()) {
    if (after.steps.has(key) || !paired.has(block)) continue;
    changes.push({ status: "removed", step: name, differences: [{ place: [], before: definition }] });
  }
  if (settings.length > 0) changes.push({ status: "changed", differences: settings });
  return changes;
}

/**
 * Gives a step that is gone the key of a new one that differs from it only in its id.
 * @param {Outline} before
 * @param {Outline} after
 */
function matchRenamed(before, after) {
  /** @type {(outline: Outline, other: Outline) => Step[]} */
  const onlyIn = (outline, other) => [...outline.steps.values()].filter(({ key }) => !other.steps.has(key));
  /** @param {Step} step */
  const content = ({ definition }) => canonical(isObject(definition) ? { ...definition, id: null } : definition);
  const added = Map.groupBy(onlyIn(after, before), content);
  for (const old of onlyIn(before, after)) {
    const renamed = added.get(content(old))?.shift();
    const keys = before.blocks.get(old.block);
    if (!renamed || !keys) continue;
    keys[keys.indexOf(old.key)] = renamed.key;
    before.steps.delete(old.key);
    before.steps.set(renamed.key, { ...old, key: renamed.key });
  }
}

/**
 * @param {unknown} workflow
 * @returns {Outline}
 */
function outlineOf(workflow) {
  /** @type {Outline} */
  const outline = { steps: new Map(), blocks: new Map() };
  /** @type {Map<string, number>} */
  const uses = new Map();
  /**
   * @param {unknown} block
   * @param {string} path
   * @param {string} [holder] names the block, unless it is the outermost
   */
  const addBlock = (block, path, holder) => {
    if (!Array.isArray(block)) return;
    /** @type {string[]} */
    const keys = [];
    outline.blocks.set(block, keys);
    let order = "first";
    for (const [i, definition] of block.entries()) {
      const name = textAt(definition, "/id") || "(no id)";
      const use = (uses.get(name) ?? 0) + 1;
      uses.set(name, use);
      const position = holder ? `${order}, in ${holder}` : order;
      const step = { key: `${use} ${name}`, name, path: below(path, i), definition, block, position };
      outline.steps.set(step.key, step);
      keys.push(step.key);
      order = `after ${name}`;
      for (const inner of blockPaths.flatMap((blockPath) => valuesAt(definition, blockPath, step.path, name))) {
        addBlock(inner.value, inner.path, inner.name);
      }
    }
  };
  addBlock(own(workflow, "steps"), "/steps");
  return outline;
}

/**
 * @param {unknown} value
 * @param {string[]} keys as in blockPaths
 * @param {string} path the value's
 * @param {string} name the value's, to which each "*" adds the item's number or the member's key
 * @returns {{value: unknown, path: string, name: string}[]}
 */
function valuesAt(value, [key, ...rest], path, name) {
  if (key === undefined) return [{ value, path, name }];
  if (key !== "*") return valuesAt(own(value, key), rest, below(path, key), name);
  if (!isObject(value) && !Array.isArray(value)) return [];
  return Object.entries(value).flatMap(([each, member]) => {
    const label = Array.isArray(value) ? `item ${Number(each) + 1}` : each;
    return valuesAt(member, rest, below(path, each), `${name} › ${label}`);
  });
}
