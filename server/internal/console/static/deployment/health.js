// Whether a deployment can run, and the check of its sources.

import { call, can } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { stringify } from "../lib/json.js";
import { redraw } from "../lib/live.js";
import { diagnostics } from "../parts/diagnostics.js";
import { badge } from "../parts/status.js";
import { action, card, link, notice } from "../parts/widgets.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Locate } from "../parts/diagnostics.js" */

/**
 * @typedef {object} Health
 * @property {HTMLElement} status
 * @property {Child} checkButton
 * @property {Child} findings
 * @property {HTMLElement} sources
 * @property {(deployment: wf.DeploymentReply, sources: wf.SourceInfo[]) => void} update
 */

/**
 * Makes the parts of a page that tell of a deployment's health.
 * @param {string} id the deployment's
 * @param {(deployment: wf.DeploymentReply) => Locate | undefined} mark shows its diagnostics in the graph
 * @param {() => Promise<void>} refresh has update called
 * @returns {Health}
 */
export function health(id, mark, refresh) {
  const status = h("span");
  const standing = h("div");
  const checked = h("div", { role: "status" });
  const bindings = h("div");
  /**
   * The diagnostics that the server gives without a check, as JSON.
   * @type {string[]}
   */
  let known = [];
  /** @type {Health["update"]} */
  const update = (deployment, sources) => {
    redraw(status, deployment.status, () => badge(deployment.status));
    redraw(standing, [deployment.version, deployment.diagnostics], () => {
      known = deployment.diagnostics.map((diagnostic) => stringify(diagnostic));
      fill(checked); // What a check has found is out of date.
      const title = deployment.status === "runnable" ? "Worth knowing" : "Why it can't run";
      const locate = mark(deployment);
      return known.length > 0 && card(title, diagnostics(deployment, locate));
    });
    const statuses = deployment.bindings.map(({ concrete_source: name }) => sources.find((s) => s.id === name)?.status);
    redraw(bindings, [deployment.bindings, statuses], () => bindingList(deployment.bindings, statuses));
  };
  const check = async () => {
    const verdict = await call("deploy.validate", { id });
    await refresh();
    const news = verdict.diagnostics.filter((diagnostic) => !known.includes(stringify(diagnostic)));
    fill(checked, checkResult(verdict, news));
  };
  return {
    status,
    checkButton: can("deploy.validate") && action("Check its sources", checked, check),
    findings: [checked, standing],
    sources: card("Sources", bindings),
    update,
  };
}

/**
 * @param {wf.DeploymentReply} verdict
 * @param {wf.Diagnostic[]} news those of its diagnostics that the page doesn't show yet
 * @returns {HTMLElement}
 */
function checkResult(verdict, news) {
  const isClean = verdict.diagnostics.length === 0;
  if (isClean) return notice("ok", "Its sources answer, and are as the workflow expects them.");
  if (news.length === 0) return notice("warning", "Its sources were checked, with the result below.");
  const hasEdit = news.some(({ code }) => code === "source_edited");
  const how = can("source.refresh")
    ? ["To load the edit, press Refresh under ", link(["sources"], "Sources"), "."]
    : "Only an author can load the edit.";
  const advice = hasEdit && h("footer.pager", h("p", "The check has changed nothing. ", how));
  return card("What the check found", diagnostics({ diagnostics: news }), advice);
}

/**
 * @param {wf.RecordBinding[]} bindings
 * @param {(string | undefined)[]} statuses of their sources
 * @returns {Child}
 */
function bindingList(bindings, statuses) {
  if (bindings.length === 0) return h("p.body.muted", "None is connected to it.");
  const items = bindings.map(({ logical_source: logical, concrete_source: concrete }, i) => {
    const status = statuses[i];
    const alias = logical !== concrete && h("span.muted", ` stands in for ${logical}`);
    const name = h("span", link(["sources"], concrete, { source: concrete }), alias);
    return h("li.row.spread", name, status ? badge(status) : badge("unavailable", "Missing"));
  });
  return h("ul.lines", items);
}
