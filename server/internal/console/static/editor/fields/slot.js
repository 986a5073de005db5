// A place in the draft that a field reads and writes.

import { newID } from "../../lib/dom.js";
import { below, isObject, objectOf } from "../../lib/json.js";

/** @import { Draft } from "../draft.js" */

export class Slot {
  #locate;
  /** @type {{parent: Slot, key: () => string | number} | undefined} */
  #within;
  /**
   * Is called after each write to this slot or to one within it, so that it can add to that edit.
   * @type {((before: unknown, label: string, group?: string) => void) | undefined}
   */
  afterWrite;

  /**
   * @param {Draft} draft
   * @param {() => string} locate gives its pointer, which changes when a row is renamed or shifts
   */
  constructor(draft, locate) {
    this.draft = draft;
    this.#locate = locate;
  }

  /** The plain JSON Pointer, as diagnostics have it. */
  get path() {
    return this.draft.resolve(this.#locate());
  }

  /** The slot that this one is a child of. */
  get parent() {
    return this.#within?.parent;
  }

  /** @returns {unknown} undefined if nothing is there */
  read() {
    return this.draft.read(this.#locate());
  }

  /**
   * @param {string | (() => string | number)} key a name, or what gives the present name or index
   * @returns {Slot} that member or item
   */
  child(key) {
    const current = typeof key === "string" ? () => key : key;
    const slot = new Slot(this.draft, () => below(this.#locate(), current()));
    slot.#within = { parent: this, key: current };
    return slot;
  }

  /**
   * Changes the value. If what should hold it is no object, it becomes one.
   * @param {unknown} value undefined removes it
   * @param {string} label says what an undo takes back
   * @param {string} [group] as for Draft.edit
   */
  write(value, label, group) {
    const watched = this.#watched();
    const before = watched?.read();
    const together = group ?? (watched && newID()); // One undo takes back what afterWrite adds too.
    this.#store(value, label, together);
    watched?.afterWrite?.(before, label, together);
  }

  /** @returns {Slot | undefined} this slot, or the nearest around it, that has afterWrite */
  #watched() {
    return this.afterWrite ? this : this.parent && this.parent.#watched();
  }

  /** @type {Slot["write"]} */
  #store(value, label, group) {
    const path = this.#locate();
    if (this.read() !== undefined) {
      this.draft.edit([value === undefined ? { op: "remove", path } : { op: "replace", path, value }], label, group);
    } else if (value === undefined) {
      return;
    } else if (this.#within && !isObject(this.#within.parent.read())) {
      this.#within.parent.#store(objectOf([[String(this.#within.key()), value]]), label, group);
    } else {
      this.draft.edit([{ op: "add", path, value }], label, group);
    }
  }
}

/**
 * @param {unknown} value
 * @returns {[string, unknown][]} none if it is no object
 */
export const entriesOf = (value) => (isObject(value) ? Object.entries(value) : []);

/**
 * Returns a copy of an object with some members changed. The others keep their places.
 * @param {unknown} object
 * @param {Record<string, unknown>} changes undefined removes a member
 * @returns {Record<string, unknown>}
 */
export function withMembers(object, changes) {
  const members = new Map([...entriesOf(object), ...Object.entries(changes)]);
  return objectOf([...members].filter(([, value]) => value !== undefined));
}
