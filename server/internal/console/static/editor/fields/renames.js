// Keeps what refers to an outcome or a branch in step with its name, while that is typed, and with its place.

import { call, Refusal } from "../../lib/api.js";
import { objectOf, textAt } from "../../lib/json.js";
import { sentence } from "../../lib/words.js";
import { idOf } from "../document.js";
import { end } from "../routes.js";
import { placeOf } from "../structure.js";
import { entriesOf } from "./slot.js";

/** @import { Slot } from "./slot.js" */

/**
 * @typedef {object} Rename one that is being typed. On its way, a name may be empty or that of something else.
 * @property {string} from the name that the references have
 * @property {string} to the name as it was last typed
 * @property {string} label
 * @property {string} [group] that of the typing, so that one undo takes back the name and its references
 */

/**
 * @param {unknown} value
 * @returns {string[]} the items of a list, or the keys of an object
 */
const namesIn = (value) => (Array.isArray(value) ? value.map(String) : entriesOf(value).map(([name]) => name));

/**
 * Calls a listener after each write that changes one of a slot's names, and no other.
 * @param {Slot} slot
 * @param {(rename: Rename) => void} listener gets the same object for all keystrokes of one rename
 */
function onRename(slot, listener) {
  /** @type {Rename | undefined} */
  let rename;
  slot.afterWrite = (before, label, group) => {
    const oldNames = namesIn(before);
    const names = namesIn(slot.read());
    const changed = [...names.keys()].filter((i) => names[i] !== oldNames[i]);
    if (names.length !== oldNames.length || changed.length !== 1) return;
    const from = oldNames[changed[0]];
    const to = names[changed[0]];
    if (rename?.to !== from || rename.group !== group) rename = { from, to, label, group };
    rename.to = to;
    const isOwnName = to !== "" && !oldNames.includes(to);
    if (isOwnName) listener(rename);
  };
}

/**
 * Has the route of an outcome follow its name and its place, and go with it.
 * @param {Slot} outcomes
 * @param {Slot} step
 */
export function followOutcomes(outcomes, step) {
  const next = step.child("next");
  onRename(outcomes, (rename) => {
    const { from, to, label, group } = rename;
    const routes = new Map(entriesOf(next.read()));
    if (routes.has(to)) return;
    rename.from = to;
    const isAnothers = namesIn(outcomes.read()).includes(from);
    if (isAnothers || !routes.has(from)) return;
    next.write(objectOf([...routes].map(([name, target]) => [name === from ? to : name, target])), label, group);
  });
  const followName = outcomes.afterWrite;
  outcomes.afterWrite = (before, label, group) => {
    followName?.(before, label, group);
    const oldNames = namesIn(before);
    const names = namesIn(outcomes.read());
    const isRearranged = names.length > 0 && names.every((name) => oldNames.includes(name));
    const isShorter = names.length < oldNames.length;
    const isReordered = names[0] !== oldNames[0] && names.includes(oldNames[0]);
    if (isRearranged && (isShorter || isReordered)) next.write(rearrangedRoutes(step, oldNames, names), label, group);
  };
}

/**
 * @param {Slot} step
 * @param {string[]} oldNames its outcomes before some were moved or removed
 * @param {string[]} names
 * @returns {unknown} its "next", in which each outcome that is left leads where it did. Only the first needs no route.
 */
function rearrangedRoutes(step, oldNames, names) {
  const next = step.child("next").read();
  const [oldFirst] = oldNames;
  const routes = new Map(typeof next === "string" ? [[oldFirst, next]] : entriesOf(next));
  if (names[0] !== oldFirst && !routes.has(oldFirst) && !step.path.endsWith("/undo")) {
    const { steps, index } = placeOf(step.draft.document, step.path);
    routes.set(oldFirst, idOf(steps[index + 1]) ?? end);
  }
  const kept = [...routes].filter(([name]) => names.includes(name) || !oldNames.includes(name));
  return kept.length > 0 ? objectOf(kept) : undefined;
}

/**
 * Has the expressions that read a branch's output follow its name.
 * @param {Slot} branches
 * @param {Slot} step
 */
export function followBranches(branches, step) {
  let queue = Promise.resolve();
  onRename(branches, (rename) => {
    queue = queue.then(() => rewriteReaders(branches, step, rename));
  });
}

/**
 * @param {Slot} branches
 * @param {Slot} step
 * @param {Rename} rename
 */
async function rewriteReaders(branches, step, rename) {
  const { draft } = step;
  for (;;) {
    const { from, to, label, group } = rename;
    const id = textAt(step.read(), "/id");
    const names = namesIn(branches.read());
    if (id === undefined || names.includes(from) || !names.includes(to)) return; // It is done, or has been undone.
    const workflow = draft.document;
    try {
      const { patch, unsure = [] } = await call("draft.rename_steps", { workflow, fields: { [id]: { [from]: to } } });
      if (workflow !== draft.document) continue;
      draft.edit(patch, label, group);
      rename.from = to;
      if (unsure.length > 0) draft.warn(`These expressions may still read the branch's old name: ${unsure.join(", ")}`);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (workflow !== draft.document) continue;
      draft.warn(`Expressions still read the branch as ${from}. ${sentence(error.message)}`);
    }
    return;
  }
}
