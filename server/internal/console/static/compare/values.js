// The differences between two JSON values. The order of an object's keys is none.

import { isObject, own, stringify } from "../lib/json.js";
import { keptInOrder } from "./align.js";

/** @typedef {(string | number)[]} Place keys and indexes; only a removed item has its earlier index */
/**
 * @typedef {object} Difference
 * @property {Place} place
 * @property {unknown} [before] absent for what was added or moved
 * @property {unknown} [after] absent for what was removed
 * @property {number} [movedFrom] the earlier index of an item that has only moved
 */
/** @typedef {(before: unknown[], after: unknown[]) => boolean} Claim says that the caller compares two lists itself */

/** Looking for the most similar item takes quadratic time, so it is done among at most so many pairs. */
const maxPairsWeighed = 10_000;

/**
 * Lists the innermost values that differ. An item that is added, removed or moved changes no other item.
 * @param {unknown} before
 * @param {unknown} after
 * @param {Claim} [claim] is offered each two lists that stand for each other, also equal ones
 * @param {Place} [place] where the two values stand
 * @returns {Difference[]}
 */
export function differences(before, after, claim = () => false, place = []) {
  if (Array.isArray(before) && Array.isArray(after)) {
    return claim(before, after) ? [] : listDifferences(before, after, claim, place);
  }
  if (isObject(before) && isObject(after)) {
    const keys = new Set([...Object.keys(after), ...Object.keys(before)]);
    return [...keys].flatMap((key) => differences(own(before, key), own(after, key), claim, [...place, key]));
  }
  return before === after ? [] : [{ place, before, after }];
}

/**
 * @param {unknown[]} before
 * @param {unknown[]} after
 * @param {Claim} claim
 * @param {Place} place
 * @returns {Difference[]}
 */
function listDifferences(before, after, claim, place) {
  const beforeTexts = before.map(canonical);
  const afterTexts = after.map(canonical);
  const kept = keptInOrder(beforeTexts, afterTexts);
  const moved = equalOthers(beforeTexts, afterTexts, kept);
  const edited = editedItems(before, after, kept, moved);
  const origins = new Map([...kept, ...moved, ...edited]);
  const taken = new Set(origins.values());
  const removed = before.flatMap((item, from) => (taken.has(from) ? [] : [{ place: [...place, from], before: item }]));
  const others = after.flatMap((item, to) => {
    const from = origins.get(to);
    const here = [...place, to];
    if (from === undefined) return [{ place: here, after: item }];
    const inside = differences(before[from], item, claim, here);
    return moved.has(to) ? [{ place: here, after: item, movedFrom: from }, ...inside] : inside;
  });
  return [...removed, ...others];
}

/**
 * @param {unknown} value
 * @returns {string} a text that only equal values share
 */
export function canonical(value) {
  if (Array.isArray(value)) return `[${value.map(canonical)}]`;
  if (!isObject(value)) return stringify(value);
  const members = Object.keys(value).map((key) => `${stringify(key)}:${canonical(value[key])}`);
  return `{${members.sort()}}`;
}

/**
 * Pairs the equal items that are not among the kept ones.
 * @param {string[]} before
 * @param {string[]} after
 * @param {Map<number, number>} kept
 * @returns {Map<number, number>} as keptInOrder's
 */
function equalOthers(before, after, kept) {
  const taken = new Set(kept.values());
  const left = [...before.keys()].filter((from) => !taken.has(from));
  const places = Map.groupBy(left, (from) => before[from]);
  /** @type {Map<number, number>} */
  const moved = new Map();
  for (const [to, text] of after.entries()) {
    const from = kept.has(to) ? undefined : places.get(text)?.shift();
    if (from !== undefined) moved.set(to, from);
  }
  return moved;
}

/**
 * Pairs the remaining items that lie between the same two kept ones.
 * @param {unknown[]} before
 * @param {unknown[]} after
 * @param {Map<number, number>} kept
 * @param {Map<number, number>} moved
 * @returns {Map<number, number>} as keptInOrder's
 */
function editedItems(before, after, kept, moved) {
  const oldGaps = gapsOf(before, new Set(kept.values()), new Set(moved.values()));
  const newGaps = gapsOf(after, new Set(kept.keys()), new Set(moved.keys()));
  return new Map(newGaps.flatMap((tos, i) => pairsInGap(before, after, oldGaps[i], tos)));
}

/**
 * @param {unknown[]} list
 * @param {Set<number>} kept
 * @param {Set<number>} moved
 * @returns {number[][]} the other indexes, split at each kept one
 */
function gapsOf(list, kept, moved) {
  /** @type {number[][]} */
  const gaps = [[]];
  for (const i of list.keys()) {
    if (kept.has(i)) gaps.push([]);
    else if (!moved.has(i)) gaps[gaps.length - 1].push(i);
  }
  return gaps;
}

/**
 * Pairs the two most similar items, and then those before them and those behind them.
 * Items with nothing in common are paired only if there are as many on each side.
 * @param {unknown[]} before
 * @param {unknown[]} after
 * @param {number[]} froms indexes in before
 * @param {number[]} tos indexes in after
 * @returns {[to: number, from: number][]}
 */
function pairsInGap(before, after, froms, tos) {
  let best = { shared: 0, i: 0, j: 0 };
  if (froms.length * tos.length <= maxPairsWeighed) {
    const newLeaves = tos.map((to) => new Set(leavesOf(after[to]).map(({ text }) => text)));
    for (const [i, from] of froms.entries()) {
      const oldLeaves = leavesOf(before[from]);
      for (const [j, leaves] of newLeaves.entries()) {
        const shared = oldLeaves.reduce((sum, { text, weight }) => (leaves.has(text) ? sum + weight : sum), 0);
        if (shared > best.shared) best = { shared, i, j };
      }
    }
  }
  if (best.shared === 0) return froms.length === tos.length ? tos.map((to, i) => [to, froms[i]]) : [];
  return [
    ...pairsInGap(before, after, froms.slice(0, best.i), tos.slice(0, best.j)),
    [tos[best.j], froms[best.i]],
    ...pairsInGap(before, after, froms.slice(best.i + 1), tos.slice(best.j + 1)),
  ];
}

/**
 * Lists a value's scalars, each with its key. A deeper one weighs less, so that a case is known by its condition first.
 * @param {unknown} value
 * @param {string} [key] the one that it stands under
 * @param {number} [weight]
 * @returns {{text: string, weight: number}[]}
 */
function leavesOf(value, key = "", weight = 1) {
  if (!isObject(value) && !Array.isArray(value)) return [{ text: `${key}:${stringify(value)}`, weight }];
  const members = Object.entries(value);
  const share = weight / members.length / 2;
  return members.flatMap(([name, member]) => leavesOf(member, Array.isArray(value) ? key : name, share));
}
