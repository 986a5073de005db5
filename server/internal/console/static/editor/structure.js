// Edits of a workflow's structure. Each takes a document and gives a new one, in which
// every route that the edit isn't about leads where it led before.

import { Refusal } from "../lib/api.js";
import { at, listAt } from "../lib/json.js";
import { idOf, resolve } from "./document.js";
import { Block, canBeSkipped, end, retargeted, routed, targetOf, targetsOf } from "./routes.js";

/** @import { Describe, Item } from "./routes.js" */

/**
 * Where a step can be put: first or last in a list, on the route of a step's outcome, or, with no outcome, on the way
 * that is taken when that step is skipped. The pointers may begin with "/steps/@id".
 * @typedef {{list: string, end: "first" | "last"} | {after: string, outcome?: string}} Spot
 */

/**
 * @param {unknown} document
 * @param {string} pointer of a step
 * @returns {{list: string, index: number, steps: unknown[]}}
 * @throws {Refusal} if the step is gone
 */
export function placeOf(document, pointer) {
  const path = resolve(document, pointer);
  const [, list, index] = /^(.*)\/(\d+)$/.exec(path) ?? [];
  if (list === undefined || at(document, path) === undefined) {
    throw new Refusal({ code: "conflict", message: "That step is no longer in the draft." });
  }
  return { list, index: Number(index), steps: listAt(document, list) };
}

/**
 * @param {unknown} document
 * @param {string} pointer of a step
 * @param {Describe} describe
 * @returns {{block: Block, item: Item, index: number, isJump: boolean}} for a jump, the item whose skip it routes
 */
export function itemOf(document, pointer, describe) {
  const { list, index, steps } = placeOf(document, pointer);
  const block = new Block(document, list, describe);
  const own = block.items.find(({ step }) => step === steps[index]);
  const item = own ?? block.items.find(({ jump }) => jump === idOf(steps[index])) ?? block.start;
  return { block, item, index: block.items.indexOf(item), isJump: !own };
}

/**
 * Is itemOf, for an edit that makes no sense for a jump.
 * @type {typeof itemOf}
 */
function realItemOf(document, pointer, describe) {
  const found = itemOf(document, pointer, describe);
  if (!found.isJump) return found;
  const { jump, step } = found.item;
  const message = step
    ? `${jump} only says where the run goes when ${idOf(step)} is skipped. Change that in the Routes of ${idOf(step)}.`
    : `${jump} only leads past steps that nothing else leads to. It goes when they are moved or deleted.`;
  throw new Refusal({ code: "refused", message });
}

/**
 * Puts a step at a spot, from where it leads on to what came next there.
 * @param {unknown} document
 * @param {Spot} spot
 * @param {unknown} given a step whose id is free
 * @param {Describe} describe
 * @param {string} [skip] where it leads when it is skipped, if not on
 * @returns {unknown}
 */
export function insert(document, spot, given, describe, skip) {
  const { block, target, index } =
    "list" in spot ? openEnd(document, spot, idOf(given), describe) : openRoute(document, spot, idOf(given), describe);
  const { first, goesOn } = describe(given);
  block.items.splice(index, 0, {
    step: goesOn ? routed(given, first, first, undefined) : given,
    onward: goesOn ? target : undefined,
    skip: canBeSkipped(given) ? (skip ?? target) : undefined,
  });
  return block.write();
}

/** @typedef {{block: Block, target: string | undefined, index: number}} Opening what came next, and a place to stand */

/**
 * Leads the start of a block, or all that ends it, to a new step.
 * @param {unknown} document
 * @param {{list: string, end: "first" | "last"}} spot
 * @param {string | undefined} id
 * @param {Describe} describe
 * @returns {Opening}
 */
function openEnd(document, spot, id, describe) {
  const block = new Block(document, spot.list, describe);
  if (spot.end === "last") {
    block.redirect(end, id);
    return { block, target: end, index: block.items.length };
  }
  const target = block.start.skip;
  block.start.skip = id;
  return { block, target, index: 0 };
}

/**
 * Leads one route of a step to a new step. After an outcome that wasn't routed, such as an error, the block ends.
 * @param {unknown} document
 * @param {{after: string, outcome?: string}} spot
 * @param {string | undefined} id
 * @param {Describe} describe
 * @returns {Opening}
 */
function openRoute(document, { after, outcome }, id, describe) {
  const { block, item, index, isJump } = itemOf(document, after, describe);
  const { first, goesOn, branches } = describe(item.step);
  if (isJump || outcome === undefined || (outcome === first && !goesOn)) {
    const target = item.skip ?? block.idAt(index + 1);
    if (item.skip !== undefined) item.skip = id;
    return { block, target, index: index + 1 };
  }

  const written = targetOf(item.step, outcome, first);
  const isImplied = outcome === first && written === undefined;
  const target = isImplied ? item.onward : (written ?? end);
  if (isImplied) item.onward = id;
  else item.step = routed(item.step, outcome, first, id);
  // A step with one outcome has one line for that and its skip, if they lead to the same place.
  const takesSkip = outcome === first && !branches && item.skip !== undefined && item.skip === target;
  if (takesSkip) item.skip = id;

  // Right before its target it needs no route, but right after its source is better than to come between two others.
  const before = block.indexOf(target);
  if (takesSkip || before <= index + 1) return { block, target, index: index + 1 };
  const { onward, skip } = block.items[before - 1];
  const savesJump = item.skip !== undefined;
  const isClear = skip === undefined && (onward === undefined || savesJump);
  return { block, target, index: isClear ? before : index + 1 };
}

/**
 * Says where the run goes when a step is skipped.
 * @param {unknown} document
 * @param {string} pointer
 * @param {string | undefined} target undefined is the following step
 * @param {Describe} describe
 * @returns {unknown}
 */
export function routeSkip(document, pointer, target, describe) {
  const { block, item } = realItemOf(document, pointer, describe);
  item.skip = target;
  return block.write();
}

/**
 * Takes a step out. What led to it leads to what came after it.
 * @param {unknown} document
 * @param {string} pointer
 * @param {Describe} describe
 * @returns {unknown}
 */
export function remove(document, pointer, describe) {
  const { block, item, index } = realItemOf(document, pointer, describe);
  const target = describe(item.step).branches ? block.firstTarget(item) : (item.skip ?? block.firstTarget(item));
  const leadsForward = block.indexOf(target) > index;
  block.items.splice(index, 1);
  // If nothing came after it, the following step takes over, unless that belongs to another route.
  const following = block.idAt(index);
  const isAnothers = following !== undefined && block.leadsTo(following);
  const heir = leadsForward ? target : isAnothers ? end : following;
  const id = idOf(item.step);
  if (block.indexOf(id) < 0) block.redirect(id, heir);
  return block.write();
}

/**
 * Moves a step to a spot outside itself. A route can't leave its block, so in another block its routes end that.
 * @param {unknown} document
 * @param {string} pointer
 * @param {Spot} chosen
 * @param {Describe} describe
 * @returns {unknown}
 */
export function move(document, pointer, chosen, describe) {
  const spot = withoutJump(document, chosen, describe);
  const { block, item } = realItemOf(document, pointer, describe);
  const rest = remove(document, pointer, describe);
  const neighbours = "list" in spot ? listAt(rest, resolve(rest, spot.list)) : placeOf(rest, spot.after).steps;
  const reachable = new Set([item.step, ...neighbours].map(idOf));
  /** @param {string} target */
  const within = (target) => (reachable.has(target) ? target : end);
  const hasOwnSkip = describe(item.step).branches && item.skip !== block.firstTarget(item);
  const skip = hasOwnSkip && item.skip !== undefined ? within(item.skip) : undefined;
  return insert(rest, spot, retargeted(item.step, within, describe), describe, skip);
}

/**
 * @param {unknown} document
 * @param {Spot} spot
 * @param {Describe} describe
 * @returns {Spot} the same place, not named by a jump, since that may go with the step that is moved
 */
function withoutJump(document, spot, describe) {
  if ("list" in spot) return spot;
  const { item, isJump } = itemOf(document, spot.after, describe);
  return isJump && item.step ? { after: `/steps/@${idOf(item.step)}` } : spot;
}

/**
 * Swaps a step with the one before or after it.
 * @param {unknown} document
 * @param {string} pointer
 * @param {-1 | 1} by
 * @param {Describe} describe
 * @returns {unknown}
 * @throws {Refusal} unless the one simply runs after the other
 */
export function shift(document, pointer, by, describe) {
  const { block, index } = realItemOf(document, pointer, describe);
  if (!(index + by in block.items)) return document;
  const [earlier, later] = block.items.slice(Math.min(index, index + by));
  const [earlierID, laterID] = [idOf(earlier.step), idOf(later.step)];
  const { first, goesOn } = describe(later.step);
  const ways = [earlier.onward, ...targetsOf(earlier.step, describe)].filter((target) => target === laterID);
  if (block.firstTarget(earlier) !== laterID || ways.length > 1 || !goesOn) {
    const message = `Swapping ${earlierID} and ${laterID} would change where their routes lead. Use Move instead.`;
    throw new Refusal({ code: "refused", message });
  }
  return move(document, `/steps/@${earlierID}`, { after: `/steps/@${laterID}`, outcome: first }, describe);
}
