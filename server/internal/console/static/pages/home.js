// What needs a person, then the recent runs.

import { href, param, remember } from "../lib/address.js";
import { call, listAll } from "../lib/api.js";
import { h, set } from "../lib/dom.js";
import { keepFresh, redraw } from "../lib/live.js";
import { number, sentence, when } from "../lib/words.js";
import { splitMessage } from "../parts/failure.js";
import { pageButtons, runName, runTable } from "../parts/runs.js";
import { icon, look, summary } from "../parts/status.js";
import { card, choice, empty, heading, link, notice, searchField } from "../parts/widgets.js";

/** @typedef {import("../lib/dom.js").Child} Child */
/** @typedef {{kind: string, id: string, title?: string, deployment?: string, at?: string, message: string, step?: string, reason?: string}} Attention */

const runsPerPage = 20;
/** So many characters fit into the bytes that run.list takes. */
const maxQueryLength = 160;
const runStatuses = ["interrupted", "running", "waiting", "queued", "failed", "completed", "cancelled"];

/**
 * For each kind of attention: its status, what it says, where one is dealt with, and where all are listed, if there are such pages.
 * @type {Map<string, (item: Attention) => [string, string, string?, string?]>}
 */
const kinds = new Map([
  ["interrupted", (item) => ["interrupted", `${runName(item)} needs an answer`, href(["runs", item.id]), href(["approvals"])]],
  ["failed", (item) => ["failed", `${runName(item)} failed`, href(["runs", item.id]), href([], { status: "failed" })]],
  ["unrunnable", (item) => ["unrunnable", `${item.id} can't run`, href(["deployments", item.id]), href(["deployments"])]],
  ["source", (item) => ["unavailable", `The source ${item.id} isn't working`, href(["sources"], { source: item.id }), href(["sources"])]],
  ["trigger", (item) => ["warning", `The trigger ${item.id} started no run`, href(["triggers", item.id]), href(["deployments"])]],
  ["alerts", (item) => ["warning", "Alerts aren't getting out", href(["deployments", item.id]), href(["deployments"])]],
  ["node", () => ["warning", "A server has gone silent"]],
]);

/** @param {AbortSignal} signal @returns {Promise<Child>} */
export async function homePage(signal) {
  const [needs, chips, list, pager] = [h("div"), h("div.chips", { role: "group", "aria-label": "Status" }), h("div"), h("footer.pager")];
  const filter = { status: param("status") || undefined, deployment: param("deployment") || undefined, query: param("query").trim() || undefined };
  let cursors = [];
  const turn = (to) => {
    cursors = to;
    refresh();
  };
  const narrow = (change) => {
    remember(Object.assign(filter, change));
    turn([]);
  };
  const deployments = listAll("deploy.list");
  const [refresh] = await Promise.all([keepFresh(signal, 3000, async () => {
    const [status, runs] = await Promise.all([call("status"), call("run.list", { ...filter, limit: runsPerPage, cursor: cursors.at(-1) })]);
    redraw(needs, [status.attention, status.more_attention], () => attention(status));
    redraw(chips, [status.runs, filter], () => statusChips(status.runs, filter, narrow));
    redraw(list, [runs, filter], () => (runs.items.length > 0 ? runTable(runs.items) : noRuns(filter, Boolean(runs.next_cursor))));
    redraw(pager, [cursors, runs.next_cursor], () => pageButtons(cursors, runs.next_cursor, turn));
  }), deployments]);
  const names = new Set([...(await deployments).map(({ id }) => id), filter.deployment].filter(Boolean));
  const search = searchField("Search the runs", "Search titles and inputs", filter.query ?? "", (text) => narrow({ query: text.trim() || undefined }));
  search.maxLength = maxQueryLength;
  const menu = names.size > 0 &&
    choice("Deployment", [["", "All deployments"], ...[...names].map((id) => [id, id])], filter.deployment ?? "", (id) => narrow({ deployment: id || undefined }));
  return [heading({ title: "Overview" }), needs, card({ title: "Recent runs", tools: [search, menu] }, chips, list, pager)];
}

/** @param {Attention} item @returns {string} what is wrong, as a sentence for a person */
const describe = (item) => sentence(splitMessage(summary(item)).words);

/** @param {string} [address] @returns {HTMLElement} */
const others = (address) => (address ? h("a.all", { href: address }, "See more like these") : h("div.all.muted", "There are more like these."));

/** @param {{attention: Attention[], more_attention?: string[]}} status @returns {Child} */
function attention({ attention: items, more_attention: cut = [] }) {
  if (items.length === 0) return notice("ok", h("strong", "Nothing needs you"), h("p", "No run waits for an answer, and nothing is broken."));
  const rows = [...Map.groupBy(items, (item) => item.kind)].filter(([kind]) => kinds.has(kind)).map(([kind, alike]) => [
    alike.map((item) => {
      const [status, headline, address] = kinds.get(kind)(item);
      return h("li", h(address ? "a" : "div", { href: address }, icon(status), h("span.what", h("strong", headline), h("span.clamp", describe(item))), item.at && when(item.at)));
    }),
    cut.includes(kind) && h("li", others(kinds.get(kind)(alike[0])[3])),
  ]);
  return card("Needs you", h("ul.attention", rows));
}

/**
 * @param {Record<string, number>} counts of all deployments' runs
 * @param {{status?: string, deployment?: string, query?: string}} filter
 * @param {(change: object) => void} narrow
 * @returns {Child}
 */
function statusChips(counts, filter, narrow) {
  const chip = (status, label) => set(h("button.chip", { type: "button", click: () => narrow({ status }) },
    label, status && !filter.deployment && !filter.query && h("span.muted", ` ${number(counts[status])}`)), { "aria-pressed": String(filter.status === status), "data-key": label });
  const present = runStatuses.filter((status) => counts[status] > 0 || status === filter.status);
  return present.length > 0 && [chip(undefined, "All"), present.map((status) => chip(status, look(status).label))];
}

/** @param {{status?: string, deployment?: string, query?: string}} filter @param {boolean} hasOlder @returns {Child} */
function noRuns({ status, deployment, query }, hasOlder) {
  if (hasOlder) return empty("No match among these runs", "Press Older to search further.");
  if (status || deployment || query) return empty("No run matches");
  return empty("No runs yet", "Start one from a ", link(["deployments"], "deployment"), ", or ask your agent to.");
}
