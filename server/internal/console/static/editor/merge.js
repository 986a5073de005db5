// Joins two sets of changes to one workflow. Following others and undo both come down to this.
// A step is known by its id, wherever it has shifted or moved to, and any other item of a list by its neighbours.

import { isObject, objectOf, own, stringify } from "../lib/json.js";
import { equal, idOf, stepsOf } from "./document.js";

/** @typedef {"mine" | "theirs"} Side */
/** @typedef {{base: unknown, mine: unknown, theirs: unknown}} Versions undefined stands for a value that isn't there */
/**
 * @typedef {object} Clash a place that both sides have changed, each in its own way
 * @property {string[]} place the step, if it is in one, and the keys from there
 * @property {unknown} mine
 * @property {unknown} theirs
 */

/**
 * Applies the changes from base to mine, and those from base to theirs. A change that both have made counts once.
 * @param {Versions} versions of the whole workflow
 * @param {(clash: Clash) => Side} decide
 * @returns {unknown}
 */
export function merge(versions, decide) {
  if (equal(versions.base, versions.theirs)) return versions.mine;
  if (equal(versions.base, versions.mine)) return versions.theirs;
  const merger = new Merger(versions, decide);
  const merged = merger.value(versions, []);
  // Moves can cancel each other, as when each side has put a step into the other's.
  return merger.hasLostAStep(merged) ? merger.clash(versions, []) : merged;
}

/**
 * Asks about clashes until a merge has none that is undecided.
 * @param {() => Versions} current is read again after each question, since edits may have gone on
 * @param {(clashes: Clash[]) => Promise<Side[]>} ask gives no sides if it must be asked again
 * @param {(merged: unknown) => void} take is called before anything else can change the versions
 */
export async function mergeOrAsk(current, ask, take) {
  /** @type {{clash: Clash, side: Side}[]} */
  const decisions = [];
  for (;;) {
    /** @type {Clash[]} */
    const open = [];
    const merged = merge(current(), (clash) => {
      const decided = decisions.find((decision) => equal(decision.clash, clash));
      if (!decided && !open.some((other) => equal(other, clash))) open.push(clash);
      return decided?.side ?? "mine";
    });
    if (open.length === 0) return take(merged);
    const sides = await ask(open);
    decisions.push(...sides.map((side, i) => ({ clash: open[i], side })));
  }
}

/** One version's steps, by the id that each has in the base. */
class Steps {
  /**
   * @param {unknown} document
   * @param {unknown} base
   */
  constructor(document, base) {
    this.byID = stepsOf(document);
    const before = stepsOf(base);
    const gone = [...before].filter(([id]) => !this.byID.has(id));
    /**
     * A renamed step is one that differs only in its id from one that is gone.
     * @type {Map<string, string>}
     */
    this.formerIDs = new Map();
    for (const [id, { step }] of this.byID) {
      if (before.has(id)) continue;
      const i = gone.findIndex(([, former]) => equal({ ...former.step, id }, step));
      if (i >= 0) this.formerIDs.set(id, gone.splice(i, 1)[0][0]);
    }
    this.byKey = new Map([...this.byID].map(([id, { step }]) => [this.keyOf(id), step]));
  }

  /** @param {string} id */
  keyOf(id) {
    return this.formerIDs.get(id) ?? id;
  }

  /**
   * @param {unknown[]} list
   * @returns {Map<string, unknown> | undefined} undefined unless all its items are steps with ids of their own
   */
  keyed(list) {
    const areSteps = list.every((item) => this.byID.get(idOf(item) ?? "")?.step === item);
    return areSteps ? new Map(list.map((item) => [this.keyOf(idOf(item) ?? ""), item])) : undefined;
  }
}

class Merger {
  /**
   * @param {Versions} versions
   * @param {(clash: Clash) => Side} decide
   */
  constructor({ base, mine, theirs }, decide) {
    this.base = new Steps(base, base);
    this.mine = new Steps(mine, base);
    this.theirs = new Steps(theirs, base);
    this.decide = decide;
    this.hasClashed = false;
    /**
     * The steps that are being merged, so that one is never put inside itself.
     * @type {Set<string>}
     */
    this.entered = new Set();
  }

  /**
   * @param {Pick<Versions, Side>} versions
   * @param {string[]} place
   * @returns {unknown} the version of the side that wins
   */
  clash(versions, place) {
    this.hasClashed = true;
    return versions[this.decide({ place, mine: versions.mine, theirs: versions.theirs })];
  }

  /**
   * Reports whether a merge that nobody was asked about lacks a step that neither side has deleted.
   * @param {unknown} merged
   */
  hasLostAStep(merged) {
    if (this.hasClashed) return false;
    const present = new Set([...stepsOf(merged).keys()].map((id) => this.mine.keyOf(this.theirs.keyOf(id))));
    return [...this.mine.byKey.keys()].some((key) => this.theirs.byKey.has(key) && !present.has(key));
  }

  /**
   * @param {Versions} versions
   * @param {string[]} place
   * @returns {unknown}
   */
  value({ base, mine, theirs }, place) {
    if (equal(mine, theirs)) return mine;
    // Even what only one side has changed is walked: a step that the other has changed may have been moved there.
    if (isObject(mine) && isObject(theirs) && (isObject(base) || base === undefined)) {
      return this.object(base ?? {}, mine, theirs, place);
    }
    if (Array.isArray(base) && Array.isArray(mine) && Array.isArray(theirs)) {
      return this.list(base, mine, theirs, place);
    }
    if (equal(base, theirs)) return this.adopt(mine, "mine", place);
    if (equal(base, mine)) return this.adopt(theirs, "theirs", place);
    return this.clash({ mine, theirs }, place);
  }

  /**
   * Takes what only one side has, with the other side's changes to the steps that have been moved into it.
   * @param {unknown} value
   * @param {Side} side
   * @param {string[]} place
   * @returns {unknown}
   */
  adopt(value, side, place) {
    if (Array.isArray(value)) {
      if (!this[side].keyed(value)) return value.map((item) => this.adopt(item, side, place));
      return side === "mine" ? this.list([], value, [], place) : this.list([], [], value, place);
    }
    if (!isObject(value)) return value;
    return objectOf(Object.entries(value).map(([key, member]) => [key, this.adopt(member, side, [...place, key])]));
  }

  /**
   * @param {Record<string, unknown>} base
   * @param {Record<string, unknown>} mine
   * @param {Record<string, unknown>} theirs
   * @param {string[]} place
   * @returns {unknown}
   */
  object(base, mine, theirs, place) {
    const keys = mergeOrder(Object.keys(base), Object.keys(mine), Object.keys(theirs), () => "mine");
    /** @type {[string, unknown][]} */
    const entries = keys.map((key) => {
      const versions = { base: own(base, key), mine: own(mine, key), theirs: own(theirs, key) };
      return [key, this.value(versions, [...place, key])];
    });
    return objectOf(entries.filter(([, member]) => member !== undefined));
  }

  /**
   * @param {unknown[]} baseList
   * @param {unknown[]} myList
   * @param {unknown[]} theirList
   * @param {string[]} place
   * @returns {unknown[]}
   */
  list(baseList, myList, theirList, place) {
    const steps = [this.base.keyed(baseList), this.mine.keyed(myList), this.theirs.keyed(theirList)];
    const areSteps = steps.every((keyed) => keyed !== undefined);
    const [base, mine, theirs] = areSteps ? steps : [baseList, myList, theirList].map((list) => align(baseList, list));
    const decideOrder = () => {
      /** @param {unknown[]} list */
      const shown = (list) => (areSteps ? list.map(idOf) : list);
      const orders = { mine: shown(myList), theirs: shown(theirList) };
      return this.clash(orders, [...place, "order"]) === orders.mine ? "mine" : "theirs";
    };
    const keys = mergeOrder([...base.keys()], [...mine.keys()], [...theirs.keys()], decideOrder);
    const items = keys.map((key, i) => {
      const here = { base: base.get(key), mine: mine.get(key), theirs: theirs.get(key) };
      return areSteps ? this.step(key, here) : this.value(here, [...place, `item ${i + 1}`]);
    });
    return items.filter((item) => item !== undefined);
  }

  /**
   * @param {string} key
   * @param {Versions} here the step, in each version that has it in this list
   * @returns {unknown} undefined if it doesn't belong in this list
   */
  step(key, here) {
    const [base, mine, theirs] = [this.base, this.mine, this.theirs].map((steps) => steps.byKey.get(key));
    const place = [`Step ${idOf(mine) ?? idOf(theirs)}`];
    const isOnOneSide = !here.mine || !here.theirs;
    if (isOnOneSide && mine && theirs) {
      const hasMovedAway = here.base !== undefined;
      if (hasMovedAway) return undefined;
      const side = here.mine ? "mine" : "theirs";
      if (!this.hasStayed(key, side === "mine" ? "theirs" : "mine")) {
        const blocks = { mine: this.blockOf(key, "mine"), theirs: this.blockOf(key, "theirs") };
        if (this.clash(blocks, [...place, "its block"]) !== blocks[side]) return undefined;
      }
    }
    // One side has deleted it, and the other has moved it here.
    if (isOnOneSide && base && !here.base && !(mine && theirs)) return this.clash({ mine, theirs }, place);
    if (this.entered.has(key)) return undefined;
    this.entered.add(key);
    const isNew = !base && !(mine && theirs);
    let merged;
    if (isNew) merged = this.adopt(mine ?? theirs, mine ? "mine" : "theirs", place);
    else if (!base && !equal(mine, theirs)) merged = this.clash({ mine, theirs }, place);
    else merged = this.value({ base, mine, theirs }, place);
    this.entered.delete(key);
    return merged;
  }

  /**
   * @param {string} key
   * @param {Side | "base"} version
   * @returns {string} the block in which that version has the step, in words that don't change as steps shift
   */
  blockOf(key, version) {
    const steps = this[version];
    const path = steps.byID.get(idOf(steps.byKey.get(key)) ?? "")?.path ?? "";
    const owner = [...steps.byID].findLast(([, placed]) => path.startsWith(`${placed.path}/`));
    if (!owner) return path && "at the top";
    const within = path.slice(owner[1].path.length).replace(/\/steps\/\d+$/, "");
    return `in ${steps.keyOf(owner[0])}${within}`;
  }

  /**
   * @param {string} key
   * @param {Side} side
   */
  hasStayed(key, side) {
    return this.blockOf(key, side) === this.blockOf(key, "base");
  }
}

/**
 * Gives each item of a list a key. One that comes from the base has its index there, also if it has been changed.
 * @param {unknown[]} base
 * @param {unknown[]} list
 * @returns {Map<string, unknown>}
 */
function align(base, list) {
  const unused = new Set(base.keys());
  const origins = list.map((item, i) => {
    const origin = equal(base[i], item) && unused.has(i) ? i : [...unused].find((j) => equal(base[j], item));
    if (origin !== undefined) unused.delete(origin);
    return origin;
  });
  /** @type {Map<string, unknown>} */
  const keyed = new Map();
  let previous = -1;
  for (const [i, item] of list.entries()) {
    const origin = origins[i] ?? (isChangedInPlace(origins, i, previous, unused) ? previous + 1 : undefined);
    if (origin !== undefined) {
      unused.delete(origin);
      previous = origin;
    }
    // The same new item on both sides gets the same key, and so counts once.
    let key = origin === undefined ? `+${stringify(item)}` : String(origin);
    while (keyed.has(key)) key += "+";
    keyed.set(key, item);
  }
  return keyed;
}

/**
 * Reports whether as many unknown items follow from here as the base has lost here. They then stand for those.
 * @param {(number | undefined)[]} origins
 * @param {number} i
 * @param {number} previous the origin of the last item that has one
 * @param {Set<number>} unused
 */
function isChangedInPlace(origins, i, previous, unused) {
  let run = 0;
  while (i + run < origins.length && origins[i + run] === undefined) run++;
  let lost = 0;
  while (unused.has(previous + 1 + lost)) lost++;
  return run === lost;
}

/**
 * Returns the keys that either side has. The side that has reordered them gives the order,
 * and a key that only the other has goes after the key that it follows there.
 * @param {string[]} base
 * @param {string[]} mine
 * @param {string[]} theirs
 * @param {() => Side} decide is asked if both have reordered them
 * @returns {string[]}
 */
function mergeOrder(base, mine, theirs, decide) {
  const common = new Set(base).intersection(new Set(mine)).intersection(new Set(theirs));
  const [before, myOrder, theirOrder] = [base, mine, theirs].map((keys) => keys.filter((key) => common.has(key)));
  let leader = equal(myOrder, before) && !equal(theirs, base) ? "theirs" : "mine";
  if (!equal(myOrder, before) && !equal(theirOrder, before) && !equal(myOrder, theirOrder)) leader = decide();
  const [first, second] = leader === "mine" ? [mine, theirs] : [theirs, mine];
  const keys = [...first];
  const known = new Set(first);
  for (const [i, key] of second.entries()) {
    if (!known.has(key)) keys.splice(keys.indexOf(second[i - 1]) + 1, 0, key);
  }
  return keys;
}
