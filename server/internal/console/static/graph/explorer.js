// A workflow's graph, beside a panel that tells about the chosen step.

import { param, remember } from "../lib/address.js";
import { asRefusal, call } from "../lib/api.js";
import { fill, h, set } from "../lib/dom.js";
import { at, isObject, keysOf } from "../lib/json.js";
import { severity } from "../parts/diagnostics.js";
import { captioned } from "../parts/value.js";
import { card, disclosure, empty } from "../parts/widgets.js";
import { isStep, kindOf } from "./kinds.js";
import { graphView } from "./view.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Locate } from "../parts/diagnostics.js" */
/** @import { Mark } from "./draw.js" */
/** @import { GraphView } from "./view.js" */

/** @typedef {{graph: wf.Graph, workflow?: unknown}} Drawable */
/**
 * @typedef {object} StepPanel
 * @property {HTMLElement} panel
 * @property {(step: wf.Step, unasked?: boolean) => void} open fills the panel
 * @property {(step: wf.Step) => void} choose also scrolls the page to it, and writes the step into the address
 * @property {() => wf.Step | undefined} chosen
 */
/** @typedef {GraphView & StepPanel} Explorer */

/**
 * Fetches the whole graph of an artifact or a draft.
 * @param {wf.Params<"artifact.graph">} params
 * @returns {Promise<wf.Graph>}
 */
export async function loadGraph(params) {
  const { nodes, edges, kinds } = await call("artifact.graph", { ...params, full: true });
  return { nodes: nodes ?? [], edges: edges ?? [], kinds };
}

/**
 * Fetches a version of an artifact, with its graph.
 * @param {string} id
 * @param {number} version
 * @returns {Promise<wf.ArtifactReply & Drawable>}
 */
export async function loadArtifact(id, version) {
  const [artifact, graph] = await Promise.all([
    call("artifact.inspect", { id, version, full: true }),
    loadGraph({ id, version }),
  ]);
  return { ...artifact, graph };
}

/**
 * Fetches the artifact that a run uses.
 * @param {wf.RunItem} run
 * @returns {Promise<Drawable | undefined>} undefined if it has been deleted
 */
export async function loadArtifactOf({ artifact, version }) {
  try {
    return await loadArtifact(artifact, version);
  } catch (error) {
    if (asRefusal(error, "not_found")) return undefined;
    throw error;
  }
}

/**
 * @param {unknown} value
 * @param {string[]} path of keys, in which "*" stands for every item or member
 * @returns {unknown} a copy of the value without what is at the end of the path
 */
function without(value, [key, ...rest]) {
  if (Array.isArray(value)) return key === "*" ? value.map((item) => without(item, rest)) : value;
  if (!isObject(value)) return value;
  const entries = Object.entries(value);
  if (rest.length === 0) return Object.fromEntries(entries.filter(([name]) => name !== key));
  return Object.fromEntries(
    entries.map(([name, member]) => [name, key === "*" || key === name ? without(member, rest) : member]),
  );
}

/**
 * Returns what the workflow says of a step, without its id and the steps inside it.
 * @param {Drawable} drawable
 * @param {wf.Step} step
 * @returns {Record<string, unknown>}
 */
function definitionOf({ graph, workflow }, step) {
  let definition = without(at(workflow, step.path), ["id"]);
  for (const path of kindOf(graph, step).blocks ?? []) definition = without(definition, path.split("/"));
  if (!isObject(definition)) return {};
  // A capability may be written as an object, and is shown by its qualified name unless that has been cut.
  if (step.kind === "use" && step.detail && !step.detail.endsWith("…")) definition.use = step.detail;
  return definition;
}

/**
 * Draws a graph and its panel, and opens the step that the address names.
 * @param {Drawable} drawable
 * @param {(step: wf.Step) => Child} [more] what the panel shows, with the step's definition folded below it
 * @returns {Explorer}
 */
export function explorer({ graph, workflow }, more) {
  const panel = h("div.panel", card("Step", empty("Choose a step", "Its details appear here.")));
  /** @type {wf.Step | undefined} */
  let chosen;
  /** @type {StepPanel["open"]} */
  const open = (step, unasked) => {
    chosen = step;
    view.select(step.id, unasked);
    const { description, ...definition } = definitionOf({ graph, workflow }, step);
    const written = () => captioned("As it is written", definition);
    const purpose = typeof description === "string" ? description : kindOf(graph, step).purpose;
    const details = more ? [more(step), set(disclosure("How it is set up", written), { class: "aside" })] : written();
    fill(panel, card(`Step ${step.label}`, h("div.stack.body", h("p.text", purpose), details)));
  };
  /** @type {StepPanel["choose"]} */
  const choose = (step) => {
    open(step);
    remember({ step: step.id });
    panel.scrollIntoView({ block: "nearest" });
  };
  const view = graphView(graph, choose);
  const named = graph.nodes.filter(isStep).find((step) => step.id === param("step"));
  if (named) open(named);
  return { ...view, element: h("div.explorer", view.element, panel), panel, choose, open, chosen: () => chosen };
}

/**
 * Marks the steps that diagnostics are about.
 * @param {Pick<Explorer, "mark" | "choose">} view
 * @param {Drawable} drawable
 * @param {wf.Diagnostic[]} diagnostics errors first
 * @returns {Locate} finds the place of one of them
 */
export function markFindings(view, { graph, workflow }, diagnostics) {
  const steps = graph.nodes.filter(isStep);
  /** @param {wf.Diagnostic} diagnostic */
  const stepOf = (diagnostic) => {
    const innermost = steps.findLast((step) => `${diagnostic.path}/`.startsWith(`${step.path}/`));
    return innermost ?? steps.find((step) => step.label === diagnostic.step);
  };
  /** @type {Map<string, Mark>} */
  const marks = new Map();
  for (const diagnostic of diagnostics) {
    const step = stepOf(diagnostic);
    if (step && !marks.has(step.id)) marks.set(step.id, { status: severity(diagnostic) });
  }
  view.mark(marks);
  return (diagnostic) => {
    if (!diagnostics.includes(diagnostic)) return undefined;
    const step = stepOf(diagnostic);
    const keys = keysOf(workflow, diagnostic.path);
    const isInStep = step && `${diagnostic.path}/`.startsWith(`${step.path}/`);
    return {
      step: step && { name: step.label, show: () => view.choose(step) },
      keys: isInStep ? keys.slice(keysOf(workflow, step.path).length) : keys,
      written: at(workflow, diagnostic.path),
    };
  };
}
