// Edits of a workflow's structure. Each takes a document and gives a new one, in which
// every route that the edit isn't about leads where it led before.

import { Refusal } from "../lib/api.js";
import { at, below, isObject, listAt, objectOf, own, textAt } from "../lib/json.js";
import { apply, idOf, resolve, stepsOf } from "./document.js";

/**
 * @typedef {object} Traits what the server says of a step
 * @property {string} first the outcome that goes on to the following step, unless it is routed
 * @property {boolean} goesOn false if it never has that outcome, as a step that always fails
 * @property {string[]} blocks where it holds steps, with "*" for every item or member
 */
/** @typedef {(step: unknown) => Traits} Describe */
/**
 * Where a step can be put: first or last in a list, right after a step, or on the route of a step's outcome.
 * The pointers may begin with "/steps/@id".
 * @typedef {{list: string, end: "first" | "last"} | {after: string, outcome?: string}} Spot
 */

export const end = "$end";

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
 * Returns the objects in a step that hold a list of steps, or may hold one, such as the cases of a switch.
 * @param {unknown} step
 * @param {string[]} blocks
 * @returns {string[]} pointers from the step; "" is the step itself
 */
export function holdersIn(step, blocks) {
  return blocks.flatMap((block) => {
    let pointers = [""];
    for (const token of block.split("/").slice(0, -1)) {
      pointers = pointers.flatMap((pointer) => {
        const value = at(step, pointer);
        const keys = token === "*" && typeof value === "object" && value ? Object.keys(value) : [token];
        return keys.map((key) => below(pointer, key));
      });
    }
    return pointers.filter((pointer) => isObject(at(step, pointer)));
  });
}

/**
 * @param {unknown} step
 * @param {string} outcome
 * @param {string} first its first outcome
 * @returns {string | undefined} where the step sends the outcome, if that is routed
 */
export function targetOf(step, outcome, first) {
  const next = own(step, "next");
  if (typeof next === "string") return outcome === first ? next : undefined;
  return textAt(next, below("", outcome));
}

/**
 * Returns a step that sends an outcome to a target. It keeps the form of its "next", as far as that can say it.
 * @param {unknown} step
 * @param {string} outcome
 * @param {string} first its first outcome
 * @param {string | undefined} target undefined leaves the outcome unrouted
 * @returns {unknown}
 */
export function routed(step, outcome, first, target) {
  if (!isObject(step) || targetOf(step, outcome, first) === target) return step;
  const { next } = step;
  /** @type {[string, unknown][]} */
  let routes = [];
  if (isObject(next)) routes = Object.entries(next);
  if (typeof next === "string") routes = [[first, next]];
  if (target === undefined) routes = routes.filter(([name]) => name !== outcome);
  else routes.push([outcome, target]);
  if (routes.length === 0) return apply(step, [{ op: "remove", path: "/next" }]);
  const isText = !isObject(next) && outcome === first;
  return apply(step, [{ op: "add", path: "/next", value: isText ? target : objectOf(routes) }]);
}

/**
 * @param {string} wanted
 * @param {Set<string>} taken gets the result too
 * @returns {string} that id, with a number if it is taken
 */
export function freeID(wanted, taken) {
  let id = wanted;
  for (let n = 2; taken.has(id); n++) id = `${wanted.replace(/_\d+$/, "")}_${n}`;
  taken.add(id);
  return id;
}

/** @param {unknown} document */
export const takenIDs = (document) => new Set(stepsOf(document).keys());

/**
 * @param {unknown} document
 * @param {string} list
 * @param {unknown[]} steps
 */
const withSteps = (document, list, steps) => apply(document, [{ op: "add", path: list, value: steps }]);

/** @param {unknown} step */
const canBeSkipped = (step) => own(step, "if") !== undefined;

/**
 * Reports whether a step's first outcome goes on to whichever step follows it.
 * @param {unknown} step
 * @param {Describe} describe
 */
function runsOn(step, describe) {
  const { first, goesOn } = describe(step);
  return goesOn && targetOf(step, first, first) === undefined;
}

/**
 * @param {unknown} step
 * @param {string | undefined} target undefined is the following step
 * @param {Describe} describe
 * @returns {unknown} the step, with its first outcome sent there
 */
function leadingTo(step, target, describe) {
  const { first, goesOn } = describe(step);
  return goesOn ? routed(step, first, first, target) : step;
}

/**
 * Puts a step at a spot, from where it leads on to what came next there.
 * @param {unknown} document
 * @param {Spot} spot
 * @param {unknown} given a step whose id is free
 * @param {Describe} describe
 * @returns {unknown}
 */
export function insert(document, spot, given, describe) {
  const step = leadingTo(given, undefined, describe);
  if ("list" in spot) {
    const steps = listAt(document, resolve(document, spot.list));
    return withSteps(document, spot.list, spot.end === "first" ? [step, ...steps] : [...steps, step]);
  }
  const { list, index, steps } = placeOf(document, spot.after);
  const { first } = describe(steps[index]);
  const { outcome } = spot;
  const target = outcome === undefined ? undefined : targetOf(steps[index], outcome, first);
  if (outcome === undefined || target === undefined) {
    return withSteps(document, list, steps.toSpliced(index + 1, 0, step));
  }

  const rerouted = steps.with(index, routed(steps[index], outcome, first, idOf(step)));
  // It is simplest right before its target, if nothing else gets there by running on.
  const before = target === end ? steps.length : steps.findIndex((other) => idOf(other) === target);
  const isOwnWay = before === index + 1 && outcome === first;
  const isClear = before > index && !canBeSkipped(steps[before - 1]) && !runsOn(steps[before - 1], describe);
  if (isOwnWay || isClear) return withSteps(document, list, rerouted.toSpliced(before, 0, step));

  // Else it follows its source, which must be led past it.
  const following = idOf(steps[index + 1]) ?? end;
  const added = [leadingTo(step, target === following ? undefined : target, describe)];
  if (canBeSkipped(steps[index])) {
    // A skipped step takes no route, so a step of its own makes that jump.
    added.unshift({ id: freeID("go_on", takenIDs(document).add(idOf(step) ?? "")), next: following });
  } else if (runsOn(steps[index], describe)) {
    rerouted[index] = leadingTo(rerouted[index], following, describe);
  }
  return withSteps(document, list, rerouted.toSpliced(index + 1, 0, ...added));
}

/**
 * Takes a step out. What led to it leads to what came after it.
 * @param {unknown} document
 * @param {string} pointer
 * @param {Describe} describe
 * @returns {unknown}
 */
export function remove(document, pointer, describe) {
  const { list, index, steps } = placeOf(document, pointer);
  const step = steps[index];
  const { first } = describe(step);
  const following = idOf(steps[index + 1]) ?? end;
  const target = canBeSkipped(step) ? undefined : targetOf(step, first, first);
  const leadsForward = target === end || steps.slice(index + 1).some((other) => idOf(other) === target);
  const heir = target !== undefined && leadsForward ? target : following;

  const id = idOf(step);
  const rest = steps.toSpliced(index, 1);
  const isOnlyOne = id !== undefined && !rest.some((other) => idOf(other) === id);
  const kept = isOnlyOne ? rest.map((other) => retargeted(other, (to) => (to === id ? heir : to), describe)) : rest;
  if (index > 0 && heir !== following && runsOn(kept[index - 1], describe)) {
    kept[index - 1] = leadingTo(kept[index - 1], heir, describe);
  }
  return withSteps(document, list, kept);
}

/**
 * @param {unknown} step
 * @param {(target: string) => string} change
 * @param {Describe} describe
 * @returns {unknown} the step, with that change to each of its routes and to the jumps of its cases
 */
function retargeted(step, change, describe) {
  const next = own(step, "next");
  const pointers = [
    ...(isObject(next) ? Object.keys(next).map((outcome) => below("/next", outcome)) : ["/next"]),
    ...holdersIn(step, describe(step).blocks).filter(Boolean).map((holder) => `${holder}/next`),
  ];
  const operations = pointers.flatMap((path) => {
    const target = textAt(step, path);
    return target === undefined || change(target) === target ? [] : [{ op: "replace", path, value: change(target) }];
  });
  return apply(step, operations);
}

/**
 * Moves a step to a spot outside itself. A route can't leave its block, so in another block its routes end that.
 * @param {unknown} document
 * @param {string} pointer
 * @param {Spot} spot
 * @param {Describe} describe
 * @returns {unknown}
 */
export function move(document, pointer, spot, describe) {
  const { index, steps } = placeOf(document, pointer);
  const rest = remove(document, pointer, describe);
  const neighbours = "list" in spot ? listAt(rest, resolve(rest, spot.list)) : placeOf(rest, spot.after).steps;
  const reachable = new Set([steps[index], ...neighbours].map(idOf));
  const step = retargeted(steps[index], (target) => (reachable.has(target) ? target : end), describe);
  return insert(rest, spot, step, describe);
}

/**
 * Swaps a step with the one before or after it, and leaves all routes as they are written.
 * @param {unknown} document
 * @param {string} pointer
 * @param {-1 | 1} by
 * @returns {unknown}
 */
export function shift(document, pointer, by) {
  const { list, index, steps } = placeOf(document, pointer);
  if (!(index + by in steps)) return document;
  return withSteps(document, list, steps.with(index, steps[index + by]).with(index + by, steps[index]));
}
