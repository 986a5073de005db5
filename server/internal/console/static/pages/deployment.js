// One deployment: whether it can run, the form that starts it, and what it is made of.

import { explorer, loadArtifact, markFindings } from "../graph/explorer.js";
import { call, can, listAll } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { own } from "../lib/json.js";
import { keepFresh, redraw } from "../lib/live.js";
import { must } from "../lib/must.js";
import { when } from "../lib/words.js";
import { diagnostics } from "../parts/diagnostics.js";
import { runTable } from "../parts/runs.js";
import { startForm } from "../parts/start.js";
import { badge } from "../parts/status.js";
import { triggerItem } from "../parts/triggers.js";
import { captioned } from "../parts/value.js";
import { action, card, empty, heading, inline, link, notice } from "../parts/widgets.js";

/** @import { Child } from "../lib/dom.js" */

/**
 * Shows a deployment. Only its recent runs are live.
 * @param {AbortSignal} signal
 * @param {string} id
 * @returns {Promise<Child>}
 */
export async function deploymentPage(signal, id) {
  const deployment = await call("deploy.inspect", { id, full: true });
  const runs = h("div");
  const [artifact, triggers] = await Promise.all([
    loadArtifact(deployment.artifact, deployment.version),
    listAll("trigger.list", { deployment: id }),
    keepFresh(signal, 4000, async () => {
      const { items } = await call("run.list", { deployment: id, limit: 5 });
      redraw(runs, items, () => (items.length > 0 ? runTable(items) : empty("No runs yet")));
    }),
  ]);
  const view = explorer(artifact);
  const state = h("span");
  const findings = h("div");
  const bindings = h("div");
  const checked = h("div", { role: "status" });
  /** @param {wf.DeploymentReply} verdict */
  const drawHealth = async (verdict) => {
    const reveal = markFindings(view, artifact.graph, verdict.diagnostics);
    fill(state, badge(verdict.status));
    const title = verdict.status === "runnable" ? "Worth knowing" : "Why it can't run";
    fill(findings, verdict.diagnostics.length > 0 && card(title, diagnostics(verdict, reveal)));
    const sources = await listAll("source.list", {});
    fill(bindings, bindingList(verdict.bindings, sources));
  };
  const check = async () => {
    const verdict = await call("deploy.validate", { id });
    await drawHealth(verdict);
    fill(
      checked,
      verdict.diagnostics.length === 0 && notice("ok", "Its sources answer, and are as the workflow expects them."),
    );
  };
  await drawHealth(deployment);
  return [
    heading({
      title: id,
      above: link(["deployments"], "Deployments"),
      beside: state,
      below: [artifact.description && h("p.text", artifact.description), factsOf(deployment, artifact.versions)],
      actions: can("deploy.validate") && action("Check its sources", checked, check),
    }),
    checked,
    findings,
    h(
      "div.pair.columns",
      can("run.start") && card("Start a run", startForm(deployment, own(artifact.workflow, "input_schema"))),
      h(
        "div.stack.wide",
        card("Sources", bindings),
        card("Triggers", triggerList(triggers)),
        Boolean(deployment.state) && h("div.card.body.whole", captioned("Remembered between runs", deployment.state)),
      ),
    ),
    view.element,
    card({ title: "Recent runs", tools: link([], "All its runs", { deployment: id }) }, runs),
  ];
}

/**
 * A trigger is shown on its deployment's page.
 * @param {AbortSignal} signal
 * @param {string} id
 * @returns {Promise<Child>}
 */
export async function triggerPage(signal, id) {
  const trigger = await call("trigger.inspect", { id });
  return deploymentPage(signal, trigger.deployment);
}

/**
 * @param {wf.TriggerItem[]} triggers
 * @returns {HTMLElement}
 */
function triggerList(triggers) {
  if (triggers.length === 0) return h("p.body.muted", "None: it runs only when it is started.");
  const items = triggers.map((trigger) => triggerItem(trigger));
  return h("ul.lines", items);
}

/**
 * @param {wf.DeploymentReply} deployment
 * @param {number[]} versions of its artifact
 * @returns {Child}
 */
function factsOf({ id, artifact, version, updated_at: at, updated_by: by, tool_name: tool }, versions) {
  const latest = must(versions.at(-1));
  return inline(
    `${artifact}, version ${version}${version < latest ? ` (the latest is ${latest})` : ""}`,
    ["deployed ", when(at), by && ` by ${by}`],
    tool && ["offered to agents as ", h("code", tool)],
    versions.length > 1 && link(["deployments", id, "changes"], "Compare versions"),
  );
}

/**
 * @param {wf.RecordBinding[]} bindings
 * @param {wf.SourceInfo[]} sources
 * @returns {Child}
 */
function bindingList(bindings, sources) {
  if (bindings.length === 0) return h("p.body.muted", "None is connected to it.");
  const items = bindings.map(({ logical_source: logical, concrete_source: concrete }) => {
    const status = sources.find((source) => source.id === concrete)?.status;
    const alias = logical !== concrete && h("span.muted", ` stands in for ${logical}`);
    const name = h("span", link(["sources"], concrete, { source: concrete }), alias);
    return h("li.row.spread", name, status ? badge(status) : badge("unavailable", "Missing"));
  });
  return h("ul.lines", items);
}
