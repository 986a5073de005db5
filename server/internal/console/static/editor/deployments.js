// The deployments that a draft is for.

import { param } from "../lib/address.js";
import { listAll } from "../lib/api.js";
import { textAt } from "../lib/json.js";

/**
 * Finds the deployments that a workflow can be published to: those that run a version of it, and its default one.
 * @param {unknown} workflow
 * @returns {Promise<{ids: string[], deployed: Map<string, wf.DeploymentItem>}>} the likeliest id comes first: the
 *   one from whose page the editor was opened, else the default one unless only others exist
 */
export async function deploymentsOf(workflow) {
  const name = textAt(workflow, "/name");
  const standard = `${name}.default`;
  const all = await listAll("deploy.list", {});
  const related = all.filter(({ id, artifact }) => artifact === name || id === standard);
  const deployed = new Map(related.map((item) => [item.id, item]));
  const preferred = [param("deployment"), standard].filter((id) => deployed.has(id));
  return { ids: [...new Set([...preferred, ...deployed.keys(), standard])], deployed };
}
