// Where the steps of a block lead. Two routes are implied by their order: that of a first outcome which isn't routed,
// and that of a skip. An edit works on a Block, which spells them out, so that a new order changes no route.
//
// The language can't route a skip, nor a block's start. Where one must pass over a step, a jump is written there:
// a step that has only an id and a "next".

import { at, below, isObject, listAt, objectOf, own, textAt } from "../lib/json.js";
import { apply, idOf, resolve, stepsOf } from "./document.js";

/**
 * @typedef {object} Traits what the server says of a step
 * @property {string} first the outcome that goes on to the following step, unless it is routed
 * @property {boolean} goesOn false if it never has that outcome, as a step that always fails
 * @property {boolean} [branches] whether that outcome is one of several, and so has a line of its own
 * @property {string[]} blocks where it holds steps, with "*" for every item or member
 */
/** @typedef {(step: unknown) => Traits} Describe */
/**
 * @typedef {object} Item a step, with the routes that it doesn't write. One to a step without an id is left out.
 * @property {unknown} step
 * @property {string} [onward] where its first outcome leads, if that isn't routed
 * @property {string} [skip] where the run goes if its "if" is false
 * @property {string} [jump] the id of the jump that leads there
 */

export const end = "$end";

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

/** @param {unknown} step */
export const canBeSkipped = (step) => own(step, "if") !== undefined;

/**
 * @param {unknown} step
 * @param {Describe} describe
 * @returns {string[]} pointers to its routes and to the jumps of its cases
 */
function routePointers(step, describe) {
  const next = own(step, "next");
  return [
    ...(isObject(next) ? Object.keys(next).map((outcome) => below("/next", outcome)) : ["/next"]),
    ...holdersIn(step, describe(step).blocks).filter(Boolean).map((holder) => `${holder}/next`),
  ];
}

/**
 * @param {unknown} step
 * @param {Describe} describe
 * @returns {string[]} the targets that it writes
 */
export const targetsOf = (step, describe) => routePointers(step, describe).flatMap((path) => textAt(step, path) ?? []);

/**
 * @param {unknown} step
 * @param {(target: string) => string} change
 * @param {Describe} describe
 * @returns {unknown} the step, with that change to each target that it writes
 */
export function retargeted(step, change, describe) {
  const operations = routePointers(step, describe).flatMap((path) => {
    const target = textAt(step, path);
    return target === undefined || change(target) === target ? [] : [{ op: "replace", path, value: change(target) }];
  });
  return apply(step, operations);
}

/**
 * A jump is known by its id, since an expression may read a step that someone else has named.
 * @param {unknown} step
 * @returns {string | undefined} its target, if it has the form of a jump
 */
function jumpTarget(step) {
  const isJump = isObject(step) && Object.keys(step).length === 2 && /(^begin|_skipped)(_\d+)?$/.test(idOf(step) ?? "");
  return isJump ? textAt(step, "/next") : undefined;
}

export class Block {
  /**
   * The start goes to the following step as a skip does, so it is an item too.
   * @type {Item}
   */
  start = { step: undefined };
  /**
   * The steps, without the jumps.
   * @type {Item[]}
   */
  items = [];
  #document;
  #list;
  #describe;

  /**
   * @param {unknown} document
   * @param {string} list the pointer of its steps
   * @param {Describe} describe
   */
  constructor(document, list, describe) {
    this.#document = document;
    this.#list = list;
    this.#describe = describe;
    const steps = listAt(document, resolve(document, list));
    const targets = new Set(steps.flatMap((step) => targetsOf(step, describe)));
    /** @type {(item: Item, target: string | undefined) => void} */
    const leadOn = (item, target) => {
      if (item === this.start || canBeSkipped(item.step)) item.skip = target;
      if (item === this.start) return;
      const { first, goesOn } = describe(item.step);
      if (goesOn && targetOf(item.step, first, first) === undefined) item.onward = target;
    };
    let last = this.start;
    for (const step of steps) {
      const takesJump = last.jump === undefined && (last === this.start || canBeSkipped(last.step));
      const target = takesJump && !targets.has(idOf(step) ?? "") ? jumpTarget(step) : undefined;
      if (last.jump === undefined) leadOn(last, target ?? idOf(step));
      if (target !== undefined) {
        last.jump = idOf(step);
        continue;
      }
      last = { step };
      this.items.push(last);
    }
    if (last.jump === undefined) leadOn(last, end);
  }

  /**
   * @param {number} index
   * @returns {string | undefined} the target that stands for that place
   */
  idAt(index) {
    return index < this.items.length ? idOf(this.items[index].step) : end;
  }

  /**
   * @param {string | undefined} target
   * @returns {number} its place, or -1
   */
  indexOf(target) {
    if (target === undefined) return -1;
    return target === end ? this.items.length : this.items.findIndex(({ step }) => idOf(step) === target);
  }

  /**
   * @param {Item} item
   * @returns {string | undefined} where its first outcome leads
   */
  firstTarget({ step, onward }) {
    const { first } = this.#describe(step);
    return targetOf(step, first, first) ?? onward;
  }

  /** @param {string | undefined} id */
  leadsTo(id) {
    /** @param {Item} item */
    const targets = ({ step, onward, skip }) => [onward, skip, ...targetsOf(step, this.#describe)];
    return [this.start, ...this.items].some((item) => targets(item).includes(id));
  }

  /**
   * Sends all that leads to one target to another.
   * @param {string | undefined} from
   * @param {string | undefined} to
   */
  redirect(from, to) {
    if (from === undefined) return;
    for (const item of [this.start, ...this.items]) {
      if (item.onward === from) item.onward = to;
      if (item.skip === from) item.skip = to;
      item.step = retargeted(item.step, (target) => (target === from ? (to ?? end) : target), this.#describe);
    }
  }

  /** @returns {unknown} the document, with each route written that the order doesn't imply */
  write() {
    const taken = takenIDs(this.#document);
    const steps = [this.start, ...this.items].flatMap((item, i) => {
      const { step, onward, skip, jump } = item;
      const following = this.idAt(i);
      const needsJump = skip !== undefined && skip !== following;
      const name = item === this.start ? "begin" : `${idOf(step) ?? "step"}_skipped`;
      const jumps = needsJump ? [{ id: jump ?? freeID(name, taken), next: skip }] : [];
      if (item === this.start) return jumps;
      const { first } = this.#describe(step);
      const isImplied = onward === undefined || onward === (needsJump ? skip : following);
      return [isImplied ? step : routed(step, first, first, onward), ...jumps];
    });
    return apply(this.#document, [{ op: "add", path: this.#list, value: steps }]);
  }
}
