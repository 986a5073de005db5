// What differs between two versions of a deployment's workflow.

import { compare } from "../graph/compare.js";
import { loadArtifact } from "../graph/explorer.js";
import { graphView } from "../graph/view.js";
import { param, remember } from "../lib/address.js";
import { call } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { must } from "../lib/must.js";
import { count } from "../lib/words.js";
import { badge } from "../parts/status.js";
import { show } from "../parts/value.js";
import { attempt, card, choice, empty, heading, link } from "../parts/widgets.js";

/** @import { Difference } from "../graph/compare.js" */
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
  const { changes, settings } = compare(older, newer);
  if (changes.length + settings.length === 0) {
    if (same) return h("div.card", empty("Choose two different versions"));
    const reason = "They differ only in what its sources offered when each was saved.";
    return h("div.card", empty("The workflow is the same in both", reason));
  }
  const items = new Map(
    changes.map(({ status, step, differences }) => {
      const head = h("div.row", badge(status), h("strong", step.label));
      return [step, h("li.stack.tight", { tabindex: -1 }, head, differenceList(differences))];
    }),
  );
  const view = graphView(newer.graph, (step) => {
    view.select(step.id);
    items.get(step)?.focus();
  });
  const drawn = changes.filter(({ status }) => status !== "removed");
  view.mark(new Map(drawn.map(({ step, status }) => [step.id, { status }])));
  const whole =
    settings.length > 0 &&
    h(
      "li.stack.tight",
      h("div.row", badge("changed"), h("strong", "The workflow as a whole")),
      differenceList(settings),
    );
  const total = changes.length + (whole ? 1 : 0);
  return h("div.pair.columns", card(count(total, "change"), h("ul.lines", [...items.values()], whole)), view.element);
}

/**
 * @param {Difference[]} differences
 * @returns {HTMLElement}
 */
function differenceList(differences) {
  /**
   * @param {"del" | "ins"} tag
   * @param {string} word
   * @param {unknown} value
   */
  const side = (tag, word, value) => value !== undefined && h(tag, h("span.side", word), h("div", show(value)));
  const rows = differences.map(({ setting, before, after }) =>
    h("div", setting && h("dt", setting), h("dd", side("del", "was", before), side("ins", "now", after))),
  );
  return h("dl.differences", rows);
}
