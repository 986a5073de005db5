// What differs between two versions of a deployment's workflow.

import { changeItem } from "../compare/view.js";
import { compareWorkflows } from "../compare/workflows.js";
import { loadArtifact } from "../graph/explorer.js";
import { isStep } from "../graph/kinds.js";
import { graphView } from "../graph/view.js";
import { param, remember } from "../lib/address.js";
import { call } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { must } from "../lib/must.js";
import { count } from "../lib/words.js";
import { attempt, card, choice, empty, heading, link } from "../parts/widgets.js";

/** @import { Mark } from "../graph/draw.js" */
/** @import { Drawable } from "../graph/explorer.js" */
/** @import { Child } from "../lib/dom.js" */
/** @import { Option } from "../parts/widgets.js" */

/**
 * Compares the two versions that the address names.
 * @param {AbortSignal} _
 * @param {string} id the deployment's
 * @returns {Promise<Child>}
 */
export async function changesPage(_, id) {
  const { artifact, version } = await call("deploy.inspect", { id });
  const { versions } = await call("artifact.inspect", { id: artifact, version });
  // What a newer version would change, or else what the deployed one did.
  const latest = must(versions.at(-1));
  const from = version < latest ? version : (versions.at(-2) ?? version);
  const to = Math.max(version, latest);
  const chosen = { from: Number(param("from")) || from, to: Number(param("to")) || to };
  const body = h("div");
  const errors = h("div");
  const draw = async () => {
    const asked = { ...chosen };
    const [older, newer] = await Promise.all([loadArtifact(artifact, asked.from), loadArtifact(artifact, asked.to)]);
    const isStillChosen = asked.from === chosen.from && asked.to === chosen.to;
    if (isStillChosen) fill(body, comparison(older, newer, asked.from === asked.to));
  };
  /** @type {Option[]} */
  const options = versions.map((each) => [each, each === version ? `Version ${each} (deployed)` : `Version ${each}`]);
  /**
   * @param {"from" | "to"} side
   * @param {string} label
   */
  const picker = (side, label) =>
    choice(label, options, chosen[side], (picked) => {
      chosen[side] = Number(picked);
      remember(chosen);
      attempt(h("div"), errors, draw);
    });
  await draw();
  return [
    heading({
      title: `Changes to ${artifact}`,
      above: [link(["deployments"], "Deployments"), " / ", link(["deployments", id], id)],
      actions: [picker("from", "From"), h("span.muted", "to"), picker("to", "To")],
    }),
    errors,
    body,
  ];
}

/**
 * @param {Drawable} older
 * @param {Drawable} newer
 * @param {boolean} same
 * @returns {HTMLElement}
 */
function comparison(older, newer, same) {
  const changes = compareWorkflows(older.workflow, newer.workflow);
  if (changes.length === 0) {
    if (same) return h("div.card", empty("Choose two different versions"));
    const reason = "They differ only in the order of keys, or in what its sources offered when each was saved.";
    return h("div.card", empty("The workflow is the same in both", reason));
  }
  const items = changes.map(changeItem);
  const view = graphView(newer.graph, (step) => {
    view.select(step.id);
    const innermost = changes.findLastIndex(({ path }) => path && `${step.path}/`.startsWith(`${path}/`));
    items[innermost]?.focus();
  });
  // A step that came with a new case or block has no change of its own.
  const oldNames = new Set(older.graph.nodes.filter(isStep).map((step) => step.label));
  const statuses = new Map(changes.map(({ path, status }) => [path, status]));
  /** @type {Map<string, Mark>} */
  const marks = new Map();
  for (const step of newer.graph.nodes.filter(isStep)) {
    const status = oldNames.has(step.label) ? statuses.get(step.path) : "added";
    if (status) marks.set(step.id, { status });
  }
  view.mark(marks);
  return h("div.pair.columns", card(count(changes.length, "change"), h("ul.lines", items)), view.element);
}
