// The MCP App: shows inside a chat what a call of run_inspect, run_start or publish has given.

import { loadGraph } from "../static/graph/explorer.js";
import { graphView } from "../static/graph/view.js";
import { call, Refusal, sendThrough, session } from "../static/lib/api.js";
import { fill, h } from "../static/lib/dom.js";
import { at, textAt } from "../static/lib/json.js";
import { outage } from "../static/lib/live.js";
import { refreshTimes } from "../static/lib/words.js";
import { receipts } from "../static/parts/change.js";
import { diagnostics } from "../static/parts/diagnostics.js";
import { badge } from "../static/parts/status.js";
import { card, heading, refusal } from "../static/parts/widgets.js";
import { carry, listen, notify, request, responseOf } from "./host.js";
import { runView } from "./run.js";

/** @import { Child } from "../static/lib/dom.js" */

/** The console's colours, and the host's variables that replace them. */
const hostColours = {
  "--surface": "--color-background-primary",
  "--sunken": "--color-background-secondary",
  "--ink": "--color-text-primary",
  "--muted": "--color-text-secondary",
  "--line": "--color-border-tertiary",
};

const main = h("main", h("p.muted", "Waiting for wf…"));
let visit = new AbortController();

/** @param {unknown} context the host's, or the part of it that has changed */
function followTheme(context) {
  const { style } = document.documentElement;
  const theme = textAt(context, "/theme");
  if (theme) style.colorScheme = theme;
  for (const [own, hosts] of Object.entries(hostColours)) {
    const colour = textAt(context, `/styles/variables/${hosts}`);
    if (colour) style.setProperty(own, colour);
  }
}

/** Learns who is calling. That only decides what is offered, since the server checks each call. */
async function identify() {
  const { caller } = await call("status", {});
  session.name = caller.name ?? "";
  session.role = caller.role;
  session.operations = caller.role === "viewer" ? [] : ["run.resume"];
  session.max_file_bytes = Infinity; // So that an upload is refused for the true reason.
}

/**
 * @param {wf.Reply<"publish">} reply of a call that has started no run
 * @returns {Promise<Child>}
 */
async function published(reply) {
  const { valid, artifact, version, deployment, draft } = reply;
  const state = valid ? badge("ok", artifact ? "Published" : "Valid") : badge("problem", "Not published");
  const graph = artifact && (await loadGraph({ id: artifact, version }));
  return [
    heading({ title: deployment ?? draft ?? "The workflow", beside: state, below: version && `Version ${version}` }),
    reply.diagnostics.length > 0 && card("What the check has found", diagnostics(reply)),
    graph && graphView(graph, () => {}).element,
  ];
}

/**
 * @param {AbortSignal} signal
 * @param {unknown} toolResult
 * @returns {Promise<Child>}
 */
async function content(signal, toolResult) {
  const { result, error } = responseOf(toolResult);
  if (error) throw new Refusal(error);
  const id = textAt(result, "/run/id") ?? textAt(result, "/id");
  if (!id) return published(/** @type {wf.Reply<"publish">} */ (result));
  await identify();
  return runView(signal, id, tellModel);
}

/** @param {unknown} toolResult */
async function show(toolResult) {
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  const page = await content(signal, toolResult).catch(refusal);
  if (!signal.aborted) fill(main, page);
}

/** @param {string} text what the model should know in its next turn */
function tellModel(text) {
  if (!at(host, "/hostCapabilities/updateModelContext")) return;
  // If the host refuses, the model still finds it out with run_inspect.
  request("ui/update-model-context", { content: [{ type: "text", text }] }).catch(() => {});
}

sendThrough(carry);
listen("ui/notifications/tool-result", show);
listen("ui/notifications/tool-cancelled", () =>
  fill(main, h("p.muted", "The call was cancelled. A run that it has started goes on.")),
);
listen("ui/notifications/host-context-changed", followTheme);
listen("ui/resource-teardown", () => visit.abort());
fill(document.body, outage, main, receipts);
// The parts link to the console's pages, which a chat doesn't have.
document.addEventListener("click", (event) => {
  if (event.target instanceof Element && event.target.closest("a")) event.preventDefault();
});
setInterval(refreshTimes, 20_000);

const host = await request("ui/initialize", {
  appInfo: { name: "wf", version: "1" },
  appCapabilities: {},
  protocolVersion: "2026-01-26",
});
followTheme(at(host, "/hostContext"));
notify("ui/notifications/initialized", {});
new ResizeObserver(() => {
  notify("ui/notifications/size-changed", { height: Math.ceil(document.body.getBoundingClientRect().height) });
}).observe(document.body);
