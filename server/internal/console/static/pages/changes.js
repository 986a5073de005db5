// What differs between two versions of a deployment's workflow.

import { comparison } from "../compare/comparison.js";
import { loadArtifact } from "../graph/explorer.js";
import { param, remember } from "../lib/address.js";
import { call } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { must } from "../lib/must.js";
import { attempt, choice, empty, heading, link } from "../parts/widgets.js";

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
    const reason = "They differ only in the order of keys, or in what its sources offered when each was saved.";
    const isOne = asked.from === asked.to;
    const ifSame = isOne ? empty("Choose two different versions") : empty("The workflow is the same in both", reason);
    if (isStillChosen) fill(body, comparison(older, newer, ifSame));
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
