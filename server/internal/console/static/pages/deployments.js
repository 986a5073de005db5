// The list of deployments.

import { listAll } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { when } from "../lib/words.js";
import { newWorkflowButton } from "../parts/edit.js";
import { badge } from "../parts/status.js";
import { empty, heading, link, table } from "../parts/widgets.js";

/** @import { Child } from "../lib/dom.js" */

/**
 * Lists every deployment.
 * @returns {Promise<Child>}
 */
export async function deploymentsPage() {
  const [deployments, artifacts] = await Promise.all([listAll("deploy.list", {}), listAll("artifact.list", {})]);
  const descriptions = new Map(artifacts.map(({ id, description }) => [id, description]));
  const rows = deployments.map(({ id, artifact, status, version, bindings, updated_at: updatedAt }) => [
    [link(["deployments", id], h("strong", id)), h("span.clamp", descriptions.get(artifact))],
    badge(status),
    version,
    bindings.map((binding) => binding.concrete_source).join(", "),
    when(updatedAt),
  ]);
  return [
    heading({ title: "Deployments", below: "Workflows that are set up to run.", actions: newWorkflowButton() }),
    h(
      "div.card",
      rows.length > 0
        ? table(["Deployment", "Status", "Version", "Sources", "Changed"], rows)
        : empty(
            "No deployments yet",
            "Ask your agent to publish a workflow, or run ",
            h("code", "wf publish workflow.json"),
            ".",
          ),
    ),
  ];
}
