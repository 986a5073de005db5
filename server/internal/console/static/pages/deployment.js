// One deployment: whether it can run, the form that starts it, how its runs go, and what it is made of.

import { health } from "../deployment/health.js";
import { historyCard } from "../deployment/history.js";
import { stateCard } from "../deployment/state.js";
import { statsCard } from "../deployment/stats.js";
import { explorer, loadArtifact, markFindings } from "../graph/explorer.js";
import { reload } from "../lib/address.js";
import { call, can, listAll } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { isObject, own } from "../lib/json.js";
import { keepFresh, redraw } from "../lib/live.js";
import { when } from "../lib/words.js";
import { editDeploymentButton } from "../parts/edit.js";
import { runTable } from "../parts/runs.js";
import { startForm } from "../parts/start.js";
import { triggerList } from "../parts/triggers.js";
import { captioned } from "../parts/value.js";
import { button, card, empty, heading, inline, link, notice } from "../parts/widgets.js";

/** @import { Child } from "../lib/dom.js" */

/**
 * Shows a deployment, live. Only the start form and the graph stay with the version that the page was opened on.
 * @param {AbortSignal} signal
 * @param {string} id
 * @returns {Promise<Child>}
 */
export async function deploymentPage(signal, id) {
  const opened = await call("deploy.inspect", { id });
  const artifact = await loadArtifact(opened.artifact, opened.version);
  const view = explorer(artifact);
  /** @param {wf.DeploymentReply} deployment */
  const isAsOpened = (deployment) => deployment.artifact === opened.artifact && deployment.version === opened.version;
  /** @param {wf.DeploymentReply} deployment */
  const mark = (deployment) => markFindings(view, artifact, isAsOpened(deployment) ? deployment.diagnostics : []);

  /** @type {() => Promise<void>} */
  const refresh = () => refreshNow();
  const condition = health(id, mark, refresh);
  const history = historyCard(id, refresh);
  const state = stateCard(id, artifact.workflow, refresh);
  const triggers = triggerList(id, refresh);
  const facts = h("div");
  const replaced = h("div", { role: "status" });
  const vars = h("div.card.body.whole");
  const runs = h("div");
  const update = async () => {
    const [deployment, sources, listed, recent] = await Promise.all([
      call("deploy.inspect", { id, full: state.wantsAll() }),
      listAll("source.list", {}),
      listAll("trigger.list", { deployment: id }),
      call("run.list", { deployment: id, limit: 5 }),
      history.update(),
    ]);
    condition.update(deployment, sources);
    state.update(deployment);
    triggers.update(listed);
    redraw(facts, deployment.updated_at, () => factsOf(deployment, artifact.versions));
    redraw(replaced, deployment.updated_at, () => !isAsOpened(deployment) && replacedNotice(deployment, opened));
    redraw(vars, deployment.updated_at, () => varsOf(deployment));
    redraw(runs, recent.items, () => (recent.items.length > 0 ? runTable(recent.items) : empty("No runs yet")));
  };
  const [refreshNow, stats] = await Promise.all([keepFresh(signal, 4000, update), statsCard(signal, id)]);
  const start = can("run.start") && card("Start a run", startForm(opened, own(artifact.workflow, "input_schema")));
  const editErrors = h("div");
  return [
    heading({
      title: id,
      above: link(["deployments"], "Deployments"),
      beside: condition.status,
      below: [artifact.description && h("p.text", artifact.description), facts],
      actions: [condition.checkButton, editDeploymentButton(opened, artifact.workflow, editErrors)],
    }),
    editErrors,
    replaced,
    condition.findings,
    stats,
    h(
      "div.pair.columns",
      h("div.stack.wide", start, vars, state.element),
      h("div.stack.wide", card("Triggers", triggers.element), condition.sources, history.element),
    ),
    card({ title: "Recent runs", tools: link([], "All its runs", { deployment: id }) }, runs),
    view.element,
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
 * @param {wf.DeploymentReply} deployment
 * @param {wf.DeploymentReply} opened
 * @returns {HTMLElement}
 */
function replacedNotice(deployment, opened) {
  return notice(
    "warning",
    h("strong", `${deployment.artifact}, version ${deployment.version}, is deployed now`),
    h("p", `The form and the steps below are those of version ${opened.version}. `, button("Update", reload, "link")),
  );
}

/**
 * @param {wf.DeploymentReply} deployment
 * @returns {Child} the vars as a run reads them
 */
function varsOf({ vars, vars_schema: varsSchema }) {
  const declared = own(varsSchema, "properties");
  const given = isObject(vars) ? vars : {};
  const defaults = Object.entries(isObject(declared) ? declared : {})
    .map(([name, schema]) => ({ name, value: own(schema, "default") }))
    .filter(({ name, value }) => value !== undefined && !Object.hasOwn(given, name));
  const all = { ...given, ...Object.fromEntries(defaults.map(({ name, value }) => [name, value])) };
  const names = defaults.map(({ name }) => name).join(", ");
  return Object.keys(all).length > 0 && [captioned("Vars", all), names && h("p.hint", `Left at the default: ${names}`)];
}

/**
 * @param {wf.DeploymentReply} deployment
 * @param {number[]} versions of its artifact
 * @returns {Child}
 */
function factsOf({ id, artifact, version, updated_at: at, updated_by: by, tool_name: tool }, versions) {
  const latest = Math.max(version, ...versions);
  return inline(
    `${artifact}, version ${version}${version < latest ? ` (the latest is ${latest})` : ""}`,
    ["deployed ", when(at), by && ` by ${by}`],
    tool && ["offered to agents as ", h("code", tool)],
    versions.some((each) => each !== version) && link(["deployments", id, "changes"], "Compare versions"),
  );
}
