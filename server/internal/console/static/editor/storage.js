// What a tab keeps of a draft across a reload: the edits that the server lacks, those that can be undone, and its test.

import { base } from "../lib/address.js";
import { parse, stringify } from "../lib/json.js";
import { apply, diff } from "./document.js";

/** @import { Entry } from "./draft.js" */
/** @import { Unsaved } from "./sync.js" */
/** @import { Setup } from "./test/tester.js" */
/** @import { Text } from "./text/session.js" */

/** @typedef {{undo: Entry[], redo: Entry[]}} History */

/**
 * @param {string} kind
 * @param {string} id
 * @param {unknown} value undefined removes it
 */
function write(kind, id, value) {
  const key = `wf ${kind} ${base} ${id}`;
  if (value === undefined) return sessionStorage.removeItem(key);
  try {
    sessionStorage.setItem(key, stringify(value));
  } catch {
    // The storage is full. The page still warns before it is closed with unsaved edits.
    sessionStorage.removeItem(key);
  }
}

/**
 * @param {string} kind
 * @param {string} id
 * @returns {unknown}
 */
function read(kind, id) {
  const text = sessionStorage.getItem(`wf ${kind} ${base} ${id}`);
  return text === null ? undefined : parse(text);
}

/**
 * @param {string} id
 * @param {Unsaved | undefined} unsaved
 */
export const keepUnsaved = (id, unsaved) => write("unsaved", id, unsaved);

/** @param {string} id */
export const keptUnsaved = (id) => /** @type {Unsaved | undefined} */ (read("unsaved", id));

/**
 * @param {string} id
 * @param {Setup} setup
 */
export const keepSetup = (id, setup) => write("test", id, setup);

/** @param {string} id */
export const keptSetup = (id) => /** @type {Setup | undefined} */ (read("test", id));

/**
 * @param {string} id
 * @param {Text} text
 */
export const keepText = (id, text) => write("text", id, text);

/** @param {string} id */
export const keptText = (id) => /** @type {Text | undefined} */ (read("text", id));

/** @typedef {{label: string, before: wf.PatchOp[], after: wf.PatchOp[]}} PackedEntry */

/**
 * Stores each document of a history as its difference from the one before.
 * @param {string} id
 * @param {History} history
 */
export function keepHistory(id, { undo, redo }) {
  /** @type {unknown} */
  let previous;
  /** @param {unknown} document */
  const pack = (document) => {
    const patch = diff(previous, document);
    previous = document;
    return patch;
  };
  /** @type {(entry: Entry) => PackedEntry} */
  const packEntry = ({ label, before, after }) => ({ label, before: pack(before), after: pack(after) });
  write("history", id, { undo: undo.map(packEntry), redo: redo.map(packEntry) });
}

/**
 * @param {string} id
 * @returns {History}
 */
export function keptHistory(id) {
  const packed = /** @type {{undo: PackedEntry[], redo: PackedEntry[]} | undefined} */ (read("history", id));
  /** @type {unknown} */
  let previous;
  /** @param {wf.PatchOp[]} patch */
  const unpack = (patch) => (previous = apply(previous, patch));
  /** @type {(entry: PackedEntry) => Entry} */
  const unpackEntry = ({ label, before, after }) => ({ label, before: unpack(before), after: unpack(after) });
  return { undo: packed?.undo.map(unpackEntry) ?? [], redo: packed?.redo.map(unpackEntry) ?? [] };
}

/**
 * Forgets an earlier draft of the same id.
 * @param {string} id
 */
export function forget(id) {
  write("unsaved", id, undefined);
  write("history", id, undefined);
  write("text", id, undefined);
  write("test", id, undefined);
}
