// "Publish": shows what a draft would change in a deployment, and then publishes exactly that.

import { comparison } from "../compare/comparison.js";
import { withLatestVersions } from "../compare/pins.js";
import { schemaForm } from "../form/form.js";
import { loadArtifact } from "../graph/explorer.js";
import { go, href } from "../lib/address.js";
import { asRefusal, call, Refusal } from "../lib/api.js";
import { fill, h, newID, set } from "../lib/dom.js";
import { own } from "../lib/json.js";
import { must } from "../lib/must.js";
import { sendChange } from "../parts/change.js";
import { diagnostics } from "../parts/diagnostics.js";
import { action, attempt, button, card, choice, empty, notice, optionsOf } from "../parts/widgets.js";
import { deploymentsOf } from "./deployments.js";
import { problemsFirst } from "./problems.js";

/** @import { Drawable } from "../graph/explorer.js" */
/** @import { Child } from "../lib/dom.js" */
/** @import { Draft } from "./draft.js" */

/**
 * @typedef {object} Plan what is shown, and so may be published
 * @property {wf.DraftReply} stored the draft at one revision
 * @property {string[]} ids the deployments to choose from
 * @property {string} id the chosen one
 * @property {wf.DeploymentReply} [deployed] absent if it doesn't exist yet
 * @property {Drawable} older what it runs
 * @property {Drawable} newer what it would run
 * @property {wf.Findings} findings
 * @property {boolean} needsVars whether the vars that it has don't suffice
 */

/** @type {Drawable} */
const nothing = { graph: { nodes: [], edges: [], kinds: {} }, workflow: { steps: [] } };

/**
 * @param {Draft} draft
 * @returns {HTMLElement}
 */
export const publishButton = (draft) => button("Publish", () => openDialog(draft), "primary");

/** @param {Draft} draft */
function openDialog(draft) {
  const titleID = newID();
  const errors = h("div");
  const waiting = draft.status === "offline" ? "Waiting for the server to come back…" : "Looking for what changes…";
  const body = h("div.stack.plan", h("p.muted", waiting));
  const buttons = h("div.row.end");
  const title = h("h2", { id: titleID, tabindex: -1, autofocus: true }, "Publish");
  const dialog = h("dialog.publish", { "aria-labelledby": titleID }, title, body, errors, buttons);
  const close = () => dialog.close();
  const back = button("Go back", close);
  /** @param {string} step */
  const showStep = (step) => {
    close();
    draft.select(step);
  };

  /**
   * @param {string} [id]
   * @param {Child} [news]
   * @param {unknown} [entered] the vars that the person had given
   */
  const draw = async (id, news, entered) => {
    fill(buttons, back);
    const plan = await planFor(draft, id);
    if (!plan.stored.valid) {
      fill(body, problemsFirst(plan.stored, showStep));
      return;
    }
    const vars = plan.needsVars ? varsForm(plan, entered) : undefined;
    /** @param {unknown} [given] */
    const send = async (given) => {
      try {
        await publish(plan, given);
      } catch (error) {
        const now = asRefusal(error, "conflict") && (await call("draft.revision", { id: draft.id }));
        if (!now || now.revision === plan.stored.revision) throw error;
        await draw(plan.id, changedNotice(now), given);
      }
    };
    /** @param {string} other */
    const choose = (other) => attempt(body, errors, () => draw(other));
    const hint = h("p.muted", "The workflow needs these before it can run. They belong to the deployment.");
    fill(
      body,
      news,
      destination(plan, choose),
      vars && card("Settings", h("div.stack.body", hint, vars.element)),
      plan.findings.diagnostics.length > 0 && card("Worth knowing", diagnostics(plan.findings)),
      changes(plan),
    );
    const submit = () => (vars ? vars.submit(send) : send());
    buttons.append(action(`Publish to ${plan.id}`, errors, submit, "primary"));
  };

  dialog.addEventListener("close", () => dialog.remove());
  draft.signal.addEventListener("abort", close);
  document.body.append(dialog);
  dialog.showModal();
  attempt(body, errors, draw);
}

/**
 * @param {Draft} draft
 * @param {string} [chosen] a deployment
 * @returns {Promise<Plan>}
 */
async function planFor(draft, chosen) {
  await draft.saved();
  const stored = await call("draft.inspect", { id: draft.id, full: true, graph: true });
  const { ids, deployed: existing } = await deploymentsOf(stored.workflow);
  const id = chosen && ids.includes(chosen) ? chosen : ids[0];
  const deployed = existing.has(id) ? await call("deploy.inspect", { id, full: true }) : undefined;
  const older = deployed ? await loadArtifact(deployed.artifact, deployed.version) : nothing;
  const newer = { graph: must(stored.graph), workflow: await withLatestVersions(stored.workflow) };
  const plan = { stored, ids, id, deployed, older, newer, findings: stored, needsVars: false };
  if (!stored.valid) return plan;
  try {
    return { ...plan, findings: await call("publish", { workflow: stored.workflow, deployment: id, dry_run: true }) };
  } catch (error) {
    const isAboutVars = asRefusal(error, "invalid_params")?.diagnostics.some(({ path }) => path.startsWith("/vars"));
    if (!isAboutVars) throw error;
    return { ...plan, needsVars: true };
  }
}

/**
 * Publishes the plan's revision and no other, and goes to the deployment. Its bindings stay as they are.
 * @param {Plan} plan
 * @param {unknown} [vars] without them, the deployment keeps its own
 */
async function publish({ stored, id }, vars) {
  /** @param {wf.PublishReply} reply */
  const done = ({ valid, version, diagnostics: found }) => {
    if (!valid) throw new Refusal({ code: "invalid", message: `Nothing was published: ${found[0].message}` });
    return `Version ${version} is published to ${id}.`;
  };
  const params = { draft: stored.id, revision: stored.revision, deployment: id, vars };
  await sendChange("publish", params, { what: "Publishing", done, findOut: "repeat" });
  go(href(["deployments", id]));
}

/**
 * @param {Plan} plan
 * @param {unknown} entered
 */
const varsForm = ({ stored, deployed }, entered) =>
  schemaForm(own(stored.workflow, "vars_schema"), "Settings", "/vars", true, entered ?? deployed?.vars);

/**
 * @param {Plan} plan
 * @param {(id: string) => void} choose
 * @returns {HTMLElement}
 */
function destination({ ids, id, deployed }, choose) {
  const name = ids.length > 1 ? choice("Deployment", optionsOf("", ids).slice(1), id, choose) : h("strong", id);
  const effect = deployed
    ? `This replaces version ${deployed.version} of ${deployed.artifact}. ` +
      "The deployment keeps its sources, settings and triggers, and runs that have started keep their version."
    : "This makes a new deployment. It runs when you start it, or when a trigger does.";
  return h("div.stack.tight", h("div.row", "Deployment", name), h("p.muted", effect));
}

/**
 * @param {Plan} plan
 * @returns {HTMLElement}
 */
function changes({ older, newer }) {
  const ifSame = empty("Nothing changes", "The draft is the same as what is deployed.");
  return comparison(older, newer, ifSame);
}

/**
 * @param {wf.DraftItem} now
 * @returns {HTMLElement}
 */
function changedNotice({ updated_by: by }) {
  const head = h("strong", `${by || "Someone"} has changed the draft meanwhile`);
  const message = notice("warning", head, h("p", "Nothing was published. These are the changes as they are now."));
  return set(message, { role: "alert" });
}
