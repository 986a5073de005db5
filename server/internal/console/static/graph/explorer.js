// A workflow's graph, beside a panel that tells about the chosen step.

import { param, remember } from "../lib/address.js";
import { call } from "../lib/api.js";
import { fill, h, set } from "../lib/dom.js";
import { at, isObject } from "../lib/json.js";
import { severity } from "../parts/diagnostics.js";
import { captioned } from "../parts/value.js";
import { card, disclosure, empty } from "../parts/widgets.js";
import { isStep, kindOf } from "./kinds.js";
import { graphView } from "./view.js";

/** @typedef {import("./layout.js").GraphNode} GraphNode */
/** @typedef {import("../lib/api.js").Diagnostic} Diagnostic */
/** @typedef {{graph: import("./layout.js").WorkflowGraph, workflow: any}} Drawable */

/**
 * @param {string} id
 * @param {number} version
 * @returns {Promise<Drawable & {versions: number[], description?: string, created_at: string, created_by?: string}>}
 */
export async function loadArtifact(id, version) {
  const [artifact, graph] = await Promise.all(["artifact.inspect", "artifact.graph"].map((operation) => call(operation, { id, version, full: true })));
  return { ...artifact, graph };
}

/** @param {{artifact: string, version: number}} run @returns {Promise<Drawable | undefined>} undefined if it has been deleted */
export const loadArtifactOf = ({ artifact, version }) => loadArtifact(artifact, version).catch((error) => {
  if (error.code !== "not_found") throw error;
});

/**
 * @param {any} value
 * @param {string[]} path of keys, in which "*" stands for every item or member
 * @returns {any} a copy of the value without what is at the end of the path
 */
function without(value, [key, ...rest]) {
  if (Array.isArray(value)) return key === "*" ? value.map((item) => without(item, rest)) : value;
  if (!isObject(value)) return value;
  const entries = Object.entries(value);
  if (rest.length === 0) return Object.fromEntries(entries.filter(([name]) => name !== key));
  return Object.fromEntries(entries.map(([name, member]) => [name, key === "*" || key === name ? without(member, rest) : member]));
}

/**
 * @param {Drawable} drawable
 * @param {GraphNode} step
 * @returns {Record<string, unknown>} what the workflow says of the step, without its id and the steps inside it
 */
export function definitionOf({ graph, workflow }, step) {
  let definition = without(at(workflow, step.path), ["id"]);
  for (const path of kindOf(graph, step).blocks ?? []) definition = without(definition, path.split("/"));
  // A capability may be written as an object, and is shown by its qualified name unless that has been cut.
  if (step.kind === "use" && step.detail && !step.detail.endsWith("…")) definition.use = step.detail;
  return definition;
}

/**
 * @param {Drawable} drawable
 * @param {(step: GraphNode) => import("../lib/dom.js").Child} [more] what the panel shows, with the step's definition folded below it
 * @returns {import("./view.js").GraphView & {panel: HTMLElement, choose: (step: GraphNode) => void, chosen: () => GraphNode | undefined, open: (step: GraphNode, unasked?: boolean) => void}}
 *   choose also scrolls the page to the step, where open only fills the panel
 */
export function explorer({ graph, workflow }, more) {
  const panel = h("div.panel", card("Step", empty("Choose a step", "Its details appear here.")));
  let chosen;
  const open = (step, unasked) => {
    chosen = step;
    view.select(step.id, unasked);
    const { description, ...definition } = definitionOf({ graph, workflow }, step);
    const written = () => captioned("As it is written", definition);
    fill(panel, card(`Step ${step.label}`, h("div.stack.body",
      h("p.text", typeof description === "string" ? description : kindOf(graph, step).purpose),
      more ? [more(step), set(disclosure("How it is set up", written), { class: "aside" })] : written())));
  };
  const choose = (step) => {
    open(step);
    remember({ step: step.id });
    panel.scrollIntoView({ block: "nearest" });
  };
  const view = graphView(graph, choose);
  const named = graph.nodes.find((node) => node.id === param("step") && isStep(node));
  if (named) open(named);
  return { ...view, element: h("div.explorer", view.element, panel), panel, choose, open, chosen: () => chosen };
}

/**
 * Marks the steps that diagnostics are about.
 * @param {ReturnType<typeof explorer>} view
 * @param {import("./layout.js").WorkflowGraph} graph
 * @param {Diagnostic[]} diagnostics errors first
 * @returns {(diagnostic: Diagnostic) => (() => void) | undefined} gives what shows a diagnostic's step
 */
export function markFindings(view, graph, diagnostics) {
  const steps = graph.nodes.filter(isStep);
  const stepOf = (d) => steps.findLast((step) => `${d.path}/`.startsWith(`${step.path}/`)) ?? steps.find((step) => step.label === d.step);
  view.mark(new Map(diagnostics.filter(stepOf).reverse().map((d) => [stepOf(d).id, { status: severity(d) }])));
  return (d) => stepOf(d) && (() => view.choose(stepOf(d)));
}
