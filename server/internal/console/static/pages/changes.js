// What differs between two versions of a deployment's workflow.

import { compare } from "../graph/compare.js";
import { loadArtifact } from "../graph/explorer.js";
import { graphView } from "../graph/view.js";
import { param, remember } from "../lib/address.js";
import { call } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count } from "../lib/words.js";
import { badge } from "../parts/status.js";
import { show } from "../parts/value.js";
import { attempt, card, choice, empty, heading, link } from "../parts/widgets.js";

/** @typedef {import("../lib/dom.js").Child} Child */
/** @typedef {import("../graph/explorer.js").Drawable} Drawable */

/** @param {AbortSignal} _ @param {string} id the deployment's @returns {Promise<Child>} */
export async function changesPage(_, id) {
  const { artifact, version } = await call("deploy.inspect", { id });
  const { versions } = await call("artifact.inspect", { id: artifact, version });
  // What a newer version would change, or else what the deployed one did.
  const [from, to] = version < versions.at(-1) ? [version, versions.at(-1)] : [versions.at(-2) ?? version, version];
  const chosen = { from: Number(param("from")) || from, to: Number(param("to")) || to };
  const [body, errors] = [h("div"), h("div")];
  const draw = async () => {
    const asked = { ...chosen };
    const [older, newer] = await Promise.all([loadArtifact(artifact, asked.from), loadArtifact(artifact, asked.to)]);
    if (asked.from === chosen.from && asked.to === chosen.to) fill(body, comparison(older, newer, asked.from === asked.to));
  };
  const picker = (side, label) => choice(label, versions.map((v) => [v, `Version ${v}${v === version ? " (deployed)" : ""}`]), chosen[side], (v) => {
    remember(Object.assign(chosen, { [side]: Number(v) }));
    attempt(h("div"), errors, draw);
  });
  await draw();
  return [
    heading({
      title: `Changes to ${artifact}`, above: [link(["deployments"], "Deployments"), " / ", link(["deployments", id], id)],
      actions: [picker("from", "From"), h("span.muted", "to"), picker("to", "To")],
    }),
    errors, body,
  ];
}

/** @param {Drawable} older @param {Drawable} newer @param {boolean} same @returns {HTMLElement} */
function comparison(older, newer, same) {
  const { changes, settings } = compare(older, newer);
  if (changes.length + settings.length === 0) {
    return h("div.card", same ? empty("Choose two different versions")
      : empty("The workflow is the same in both", "They differ only in what its sources offered when each was saved."));
  }
  const items = new Map(changes.map(({ status, step, differences }) =>
    [step, h("li.stack.tight", { tabindex: -1 }, h("div.row", badge(status), h("strong", step.label)), differenceList(differences))]));
  const view = graphView(newer.graph, (step) => {
    view.select(step.id);
    items.get(step)?.focus();
  });
  view.mark(new Map(changes.filter(({ status }) => status !== "removed").map(({ step, status }) => [step.id, { status }])));
  const whole = settings.length > 0 && h("li.stack.tight", h("div.row", badge("changed"), h("strong", "The workflow as a whole")), differenceList(settings));
  return h("div.pair.columns", card(count(changes.length + Math.sign(settings.length), "change"), h("ul.lines", [...items.values()], whole)), view.element);
}

/** @param {import("../graph/compare.js").Difference[]} differences @returns {HTMLElement} */
function differenceList(differences) {
  const side = (tag, word, value) => value !== undefined && h(tag, h("span.side", word), h("div", show(value)));
  return h("dl.differences", differences.map(({ setting, before, after }) => h("div", setting && h("dt", setting), h("dd", side("del", "was", before), side("ins", "now", after)))));
}
