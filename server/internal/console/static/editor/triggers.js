// The triggers of the deployments that run the workflow. They are no part of the draft.

import { listAll } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { textAt } from "../lib/json.js";
import { triggerList } from "../parts/triggers.js";
import { link, refusal } from "../parts/widgets.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Draft } from "./draft.js" */

/**
 * @param {Draft} draft
 * @returns {HTMLElement}
 */
export function triggerSection(draft) {
  const body = h("div.stack");
  triggersOf(textAt(draft.document, "/name"))
    .catch(refusal)
    .then((triggers) => fill(body, triggers));
  return h("section.section.triggers.stack.tight", { tabindex: -1 }, h("h3", "Triggers"), body);
}

/**
 * @param {string | undefined} name the workflow's
 * @returns {Promise<Child>}
 */
async function triggersOf(name) {
  const deployments = (await listAll("deploy.list", {})).filter(({ artifact }) => artifact === name);
  if (deployments.length === 0) {
    return h("p.hint", "Once the workflow is published, a schedule, a webhook or a form can start it.");
  }
  /** @param {wf.DeploymentItem} deployment */
  const part = async ({ id }) => {
    const lead = h("p.hint", "These start ", link(["deployments", id], id), ". Changes to them take effect at once.");
    /** @type {() => Promise<void>} */
    const refresh = async () => list.update(await listAll("trigger.list", { deployment: id }));
    const list = triggerList(id, refresh);
    await refresh();
    return h("div.stack.tight", lead, list.element);
  };
  return Promise.all(deployments.map(part));
}
