// The buttons that lead to the editor, whose code is loaded only when one is pressed.

import { go, href } from "../lib/address.js";
import { can } from "../lib/api.js";
import { action, button } from "./widgets.js";

/** @import { Child } from "../lib/dom.js" */

const editor = () => import("../editor/start.js");

/** @returns {Child} */
export const newWorkflowButton = () =>
  can("draft.create") && button("New workflow", async () => (await editor()).newWorkflow(), "primary");

/**
 * @param {string} id
 * @returns {Child}
 */
export const editDraftButton = (id) =>
  can("draft.patch") && button("Edit", () => go(href(["drafts", id, "edit"])), "primary");

/**
 * @param {{id: string, artifact: string, version: number}} deployment
 * @param {unknown} workflow
 * @param {HTMLElement} errors
 * @returns {Child}
 */
export const editDeploymentButton = (deployment, workflow, errors) =>
  can("draft.create") && action("Edit", errors, async () => (await editor()).editDeployed(deployment, workflow));
