// Publishing pins a workflow: it spells out the source of each capability, and the version of each subworkflow.
// A draft and what was published from it are the same workflow, so a comparison must see through that.

import { call } from "../lib/api.js";
import { isObject, objectOf, own, textAt } from "../lib/json.js";

/**
 * Where a step holds other steps; "*" stands for every item or member. Steps
 * at any other place would be compared too, as part of the step that holds them.
 */
export const blockPaths = [
  "steps",
  "parallel/*/steps",
  "switch/*/steps",
  "interrupt/notify/steps",
  "agent/tools/*/notify/steps",
].map((path) => path.split("/"));

const toolsPath = ["agent", "tools", "*"];

/** Where a step holds something that may call. */
const callerPaths = [...blockPaths.map((path) => [...path, "*"]), ["undo"], toolsPath];

/**
 * @param {unknown} value
 * @param {string[]} keys as in blockPaths
 * @param {(inner: unknown) => unknown} change
 * @returns {unknown} a copy, with that change to each value at the keys
 */
function changedAt(value, [key, ...rest], change) {
  if (key === undefined) return change(value);
  if (Array.isArray(value)) return key === "*" ? value.map((item) => changedAt(item, rest, change)) : value;
  if (!isObject(value) || (key !== "*" && !Object.hasOwn(value, key))) return value;
  /** @type {(entry: [string, unknown]) => [string, unknown]} */
  const changed = ([name, member]) => [name, key === "*" || key === name ? changedAt(member, rest, change) : member];
  return objectOf(Object.entries(value).map(changed));
}

/**
 * @param {unknown} holder a workflow, or one of the callers
 * @param {(caller: unknown) => unknown} change
 * @returns {unknown} a copy, with that change to each step, undo and tool in it
 */
function changedCallers(holder, change) {
  /** @param {unknown} caller */
  const deeply = (caller) => change(changedCallers(caller, change));
  return callerPaths.reduce((value, path) => changedAt(value, path, deeply), holder);
}

/**
 * @param {unknown} use the value of a "use"
 * @returns {unknown} the name as people write it, such as "shop.get", if it is pinned
 */
export function plainName(use) {
  const parts = [textAt(use, "/source"), textAt(use, "/capability")];
  return isObject(use) && Object.keys(use).length === 2 && parts.every(Boolean) ? parts.join(".") : use;
}

/**
 * @param {unknown} workflow
 * @returns {unknown} it with the name of each capability as people write it
 */
export function withPlainNames(workflow) {
  /** @param {unknown} tool */
  const bare = (tool) => (isObject(tool) && Object.keys(tool).length === 1 ? (textAt(tool, "/use") ?? tool) : tool);
  return changedCallers(workflow, (caller) => changedAt(changedAt(caller, ["use"], plainName), toolsPath, bare));
}

/**
 * @param {unknown} workflow
 * @returns {Promise<unknown>} it with the version that publishing would give to each subworkflow that names none
 */
export async function withLatestVersions(workflow) {
  /** @param {unknown} caller */
  const unpinned = (caller) => (own(caller, "version") === undefined ? textAt(caller, "/workflow") : undefined);
  /** @type {Map<string | undefined, number | undefined>} */
  const versions = new Map();
  changedCallers(workflow, (caller) => {
    versions.set(unpinned(caller), undefined);
    return caller;
  });
  for (const id of versions.keys()) {
    // The check tells of one that doesn't exist.
    const latest = id ? await call("artifact.inspect", { id }).catch(() => undefined) : undefined;
    versions.set(id, latest?.version);
  }
  return changedCallers(workflow, (caller) => {
    const version = versions.get(unpinned(caller));
    return version && isObject(caller) ? objectOf([...Object.entries(caller), ["version", version]]) : caller;
  });
}
