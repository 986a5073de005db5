// The two ways to a draft to edit: a new workflow, and a copy of a deployment's. Neither touches a draft that exists.

import { withLatestVersions } from "../compare/pins.js";
import { compareWorkflows } from "../compare/workflows.js";
import { go, href } from "../lib/address.js";
import { asRefusal, call, Refusal } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { sendChange } from "../parts/change.js";
import { action, link } from "../parts/widgets.js";
import { askName, showDialog } from "./dialogs.js";
import { forget } from "./storage.js";

/** @returns {AbortSignal} aborts when the page is left */
function whileOnPage() {
  const left = new AbortController();
  addEventListener("popstate", () => left.abort(), { once: true });
  return left.signal;
}

/**
 * @template Reply
 * @param {Promise<Reply>} reply
 * @returns {Promise<Reply | undefined>} undefined if what was asked for isn't there
 */
const ifFound = (reply) => reply.catch((error) => (asRefusal(error, "not_found") ? undefined : Promise.reject(error)));

/**
 * @param {string} id
 * @param {string} [deployment] the one that the draft is tested on and published to
 */
const open = (id, deployment) => go(href(["drafts", id, "edit"], { deployment }));

/**
 * @param {wf.Params<"draft.create">} params
 * @param {string} [deployment]
 */
async function createAndOpen(params, deployment) {
  const { id } = params;
  const findOut = () => ifFound(call("draft.inspect", { id }));
  await sendChange("draft.create", params, { what: "The new draft", findOut });
  forget(id);
  open(id, deployment);
}

/** Asks for a name, and opens an empty workflow. */
export function newWorkflow() {
  const question = { title: "New workflow", hint: "Such as weekly_report. A space becomes _.", yes: "Create" };
  askName(whileOnPage(), question, async (id) => {
    // Publishing under a name that is taken would replace that workflow.
    const isPublished = await ifFound(call("artifact.inspect", { id }));
    if (isPublished || (await ifFound(call("draft.revision", { id })))) {
      const message = `There is a ${isPublished ? "workflow" : "draft"} named ${id} already. Choose another name.`;
      throw new Refusal({ code: "conflict", message });
    }
    await createAndOpen({ id, workflow: { name: id, steps: [] } });
  });
}

/**
 * Opens a draft of a published workflow. If its draft holds other work, the person chooses between that and a new one.
 * @param {{id: string, artifact: string, version: number}} deployed
 * @param {unknown} workflow as that version has it
 */
export async function editDeployed({ id: deployment, artifact, version }, workflow) {
  const existing = await ifFound(call("draft.inspect", { id: artifact, full: true }));
  if (!existing) return createAndOpen({ id: artifact, artifact, version }, deployment);
  const changes = compareWorkflows(workflow, await withLatestVersions(existing.workflow));
  if (changes.length === 0) return open(artifact, deployment);
  const startAnother = async () => {
    let n = 2;
    while (await ifFound(call("draft.revision", { id: `${artifact}-${n}` }))) n++;
    await createAndOpen({ id: `${artifact}-${n}`, artifact, version }, deployment);
  };
  const errors = h("div");
  showDialog(
    whileOnPage(),
    "This workflow has a draft already",
    h("p", "The draft ", link(["drafts", artifact], artifact), ` differs from version ${version}, which is deployed.`),
    errors,
    h(
      "div.row.end",
      action(`New draft from version ${version}`, errors, startAnother),
      action("Continue that draft", errors, async () => open(artifact, deployment), "primary"),
    ),
  );
}
