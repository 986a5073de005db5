// What a person can do to a step. Each command is one edit of the draft.

import { isStep } from "../graph/kinds.js";
import { call } from "../lib/api.js";
import { at, own, textAt } from "../lib/json.js";
import { apply, idOf, stepsOf } from "./document.js";
import { hasOwnID } from "./draft.js";
import { freeID, routed, takenIDs } from "./routes.js";
import { insert, itemOf, move, remove, routeSkip, shift } from "./structure.js";

/** @import { Draft } from "./draft.js" */
/** @import { Describe, Traits } from "./routes.js" */
/** @import { Spot } from "./structure.js" */

/** @typedef {{step: unknown, traits: Traits}} NewStep */

export class Commands {
  /**
   * @param {Draft} draft
   * @param {wf.StepKind[]} kinds
   */
  constructor(draft, kinds) {
    this.draft = draft;
    this.kinds = kinds;
  }

  /**
   * @param {wf.GraphNode} step
   * @returns {wf.StepKind | undefined} undefined if the step can't be read
   */
  kindOf(step) {
    return this.kinds.find((kind) => kind.name === step.kind);
  }

  /**
   * @param {wf.GraphNode} step
   * @returns {string[]} the outcomes with which it succeeds
   */
  successesOf(step) {
    const { nodes, outcomes } = this.draft.graph;
    return outcomes[nodes.find((node) => node.id === step.id)?.path ?? ""] ?? ["ok"];
  }

  /**
   * @param {wf.GraphNode | undefined} step
   * @returns {Traits}
   */
  #traitsOf(step) {
    if (!step) return { first: "ok", goesOn: true, blocks: [] };
    const kind = this.kindOf(step);
    const [first] = this.successesOf(step);
    const { edges } = this.draft.graph;
    const branches = edges.some(({ from, outcome, label }) => from === step.id && outcome === first && label);
    return { first, goesOn: !kind?.always_fails, branches, blocks: kind?.blocks ?? [] };
  }

  /**
   * @param {NewStep} [added] one that the graph doesn't have yet
   * @returns {Describe}
   */
  #describer(added) {
    const steps = this.draft.graph.nodes.filter(isStep).filter(hasOwnID);
    const byID = new Map(steps.map((step) => [step.label, this.#traitsOf(step)]));
    return (step) => {
      const id = idOf(step) ?? "";
      return added && id === idOf(added.step) ? added.traits : (byID.get(id) ?? this.#traitsOf(undefined));
    };
  }

  /**
   * @param {unknown} document
   * @param {string} label
   */
  #become(document, label) {
    this.draft.edit([{ op: "replace", path: "", value: document }], label);
  }

  /**
   * Adds a step, under an id that is free, and selects it.
   * @param {Spot} spot
   * @param {NewStep} added
   */
  insert(spot, { step: given, traits }) {
    const { document } = this.draft;
    const id = freeID(idOf(given) ?? "step", takenIDs(document));
    const step = apply(given, [{ op: "add", path: "/id", value: id }]);
    this.#become(insert(document, spot, step, this.#describer({ step, traits })), `Add ${id}`);
    this.draft.select(id);
  }

  /** @param {wf.Step} step */
  remove(step) {
    const { draft } = this;
    const pointer = draft.pointerTo(step);
    const label = `Delete ${step.label}`;
    if (isInList(step)) this.#become(remove(draft.document, pointer, this.#describer()), label);
    else draft.edit([{ op: "remove", path: pointer }], label);
  }

  /**
   * @param {wf.Step} step
   * @param {Spot} spot
   */
  move(step, spot) {
    const { draft } = this;
    this.#become(move(draft.document, draft.pointerTo(step), spot, this.#describer()), `Move ${step.label}`);
  }

  /**
   * @param {wf.Step} step
   * @param {-1 | 1} by
   */
  shift(step, by) {
    const { draft } = this;
    this.#become(shift(draft.document, draft.pointerTo(step), by, this.#describer()), `Move ${step.label}`);
  }

  /**
   * @param {wf.Step} step
   * @param {string} outcome
   * @param {string | undefined} target undefined leaves the outcome unrouted
   */
  route(step, outcome, target) {
    const { draft } = this;
    const path = draft.pointerTo(step);
    const value = routed(draft.read(path), outcome, this.#traitsOf(step).first, target);
    const label = `Route ${outcome} of ${step.label}`;
    // The arrow keys choose each target of a menu in turn.
    draft.edit([{ op: "replace", path, value }], label, label);
  }

  /**
   * @param {wf.Step} step
   * @returns {ReturnType<typeof itemOf>} where it leads, and its block
   */
  routesOf(step) {
    return itemOf(this.draft.document, this.draft.pointerTo(step), this.#describer());
  }

  /**
   * @param {wf.Step} step
   * @param {string} target where the run goes when it is skipped
   */
  routeSkip(step, target) {
    const { draft } = this;
    const value = routeSkip(draft.document, draft.pointerTo(step), target, this.#describer());
    const label = `Route the skip of ${step.label}`;
    draft.edit([{ op: "replace", path: "", value }], label, label);
  }

  /**
   * Puts a copy after a step. The steps inside the copy get ids of their own, and read each other by those.
   * @param {wf.Step} step
   */
  async duplicate(step) {
    const { draft } = this;
    const after = draft.pointerTo(step);
    const workflow = { name: "copy", steps: [draft.read(after)] };
    const inside = draft.graph.nodes.filter(isStep).filter((node) => `${node.id}.`.startsWith(`${step.id}.`));
    const ids = inside.filter(hasOwnID).map((node) => node.label);
    const taken = takenIDs(draft.document);
    const copied = ids.filter((id) => stepsOf(workflow).has(id));
    const steps = Object.fromEntries(copied.map((id) => [id, freeID(id, taken)]));
    const { patch } = await call("draft.rename_steps", { workflow, steps });
    const traits = this.#traitsOf(step);
    this.insert({ after, outcome: traits.first }, { step: at(apply(workflow, patch), "/steps/0"), traits });
  }

  /**
   * Gives a step another id, also in all that reads it or leads to it.
   * @param {wf.Step} step
   * @param {string} id
   * @returns {Promise<string[]>} the places that may still have the old id
   */
  async rename(step, id) {
    const { draft } = this;
    const label = `Rename ${step.label}`;
    if (!hasOwnID(step)) {
      draft.edit([{ op: "add", path: `${draft.pointerTo(step)}/id`, value: id }], label);
      draft.select(id);
      return [];
    }
    for (;;) {
      const workflow = draft.document;
      const { patch, unsure = [] } = await call("draft.rename_steps", { workflow, steps: { [step.label]: id } });
      if (workflow !== draft.document) continue;
      draft.edit(patch, label);
      return unsure;
    }
  }
}

/**
 * Reports whether a step stands in a list of steps, as all but an undo do.
 * @param {wf.Step} step
 */
export const isInList = (step) => /\/steps\/\d+$/.test(step.path);

/**
 * Returns a step that calls a capability. It takes from the workflow's input only what that has.
 * @param {string} name
 * @param {unknown} document
 * @returns {Promise<NewStep>}
 */
export async function stepThatCalls(name, document) {
  const { step, outcomes } = await call("cap.inspect", { name });
  const inputs = at(document, "/input_schema/properties");
  const input = Object.entries(step.input ?? {}).filter(([field]) => own(inputs, field) !== undefined);
  return {
    step: { ...step, input: Object.fromEntries(input) },
    traits: { first: outcomes[0] ?? "ok", goesOn: true, blocks: [] },
  };
}

/**
 * @param {wf.StepKind} kind
 * @returns {NewStep}
 */
export function stepOfKind({ name, starter, always_fails, blocks = [] }) {
  const first = textAt(starter, `/${name}/outcomes/0`) ?? "ok";
  return { step: starter, traits: { first, goesOn: !always_fails, blocks } };
}
