// What each kind of step does, in words.

/** @typedef {import("./layout.js").GraphNode} GraphNode */

/** Each gives a short line for the graph from the node's detail, and a sentence for the panel. */
const kinds = {
  use: [(detail) => detail, "Calls a capability of a source."],
  value: [() => "works out a value", "Works out a value from what came before."],
  set: [(detail) => (detail ? `remembers ${detail}` : "goes on"), "Writes to the run's memory, or only leads on."],
  switch: [() => "chooses a way", "Takes the first case whose condition holds."],
  steps: [() => "a group of steps", "Runs its steps as one."],
  foreach: [(detail) => `for each of ${detail}`, "Runs its steps once for each item of a list."],
  parallel: [() => "side by side", "Runs its branches at the same time."],
  interrupt: [() => "asks a person", "Stops, and waits for a person's answer."],
  workflow: [(detail) => `runs ${detail}`, "Runs another workflow."],
  sleep: [(detail) => `waits ${detail}`, "Waits for a time."],
  fail: [() => "stops with an error", "Fails on purpose."],
  broken: [() => "can't be read", "What this step does can't be told from the draft."],
};

/** @param {GraphNode} node @returns {boolean} */
export const isStep = (node) => Object.hasOwn(kinds, node.kind);

/** @param {GraphNode} step @returns {string} */
export const summary = (step) => kinds[step.kind][0](step.detail ?? "");

/** @param {GraphNode} step @returns {string} */
export const purpose = (step) => kinds[step.kind][1];
