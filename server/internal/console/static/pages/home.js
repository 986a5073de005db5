// What needs a person, then the recent runs.

import { href, param, remember } from "../lib/address.js";
import { call, listAll } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { keepFresh, redraw } from "../lib/live.js";
import { number, sentence, when } from "../lib/words.js";
import { splitMessage } from "../parts/failure.js";
import { pageButtons, runName, runTable } from "../parts/runs.js";
import { icon, look, summary } from "../parts/status.js";
import { card, choice, empty, heading, link, notice, optionsOf, searchField } from "../parts/widgets.js";

/** @import { Child } from "../lib/dom.js" */

/** @typedef {{status?: string, deployment?: string, query?: string}} Filter */
/**
 * @typedef {object} Notice how an item that needs attention is shown
 * @property {string} status
 * @property {string} headline
 * @property {string} [address] where it is dealt with
 * @property {string} [allAddress] where all of its kind are listed
 */

const runsPerPage = 20;
/** So many characters fit into the bytes that run.list takes. */
const maxQueryLength = 160;
const runStatuses = ["interrupted", "running", "waiting", "queued", "failed", "completed", "cancelled"];

/**
 * @param {wf.AttentionItem} item
 * @returns {Notice | undefined} undefined for a kind that the console doesn't know
 */
function noticeOf(item) {
  const { id } = item;
  switch (item.kind) {
    case "interrupted":
      return {
        status: "interrupted",
        headline: `${runName(item)} needs an answer`,
        address: href(["runs", id]),
        allAddress: href(["approvals"]),
      };
    case "failed":
      return {
        status: "failed",
        headline: `${runName(item)} failed`,
        address: href(["runs", id]),
        allAddress: href([], { status: "failed" }),
      };
    case "unrunnable":
      return {
        status: "unrunnable",
        headline: `${id} can't run`,
        address: href(["deployments", id]),
        allAddress: href(["deployments"]),
      };
    case "source":
      return {
        status: "unavailable",
        headline: `The source ${id} isn't working`,
        address: href(["sources"], { source: id }),
        allAddress: href(["sources"]),
      };
    case "trigger":
      return {
        status: "warning",
        headline: `The trigger ${id} started no run`,
        address: href(["triggers", id]),
        allAddress: href(["deployments"]),
      };
    case "alerts":
      return {
        status: "warning",
        headline: "Alerts aren't getting out",
        address: href(["deployments", id]),
        allAddress: href(["deployments"]),
      };
    case "node":
      return { status: "warning", headline: "A server has gone silent" };
    default:
      return undefined;
  }
}

/**
 * Shows the overview, live. Its filter is kept in the address.
 * @param {AbortSignal} signal
 * @returns {Promise<Child>}
 */
export async function homePage(signal) {
  const needs = h("div");
  const chips = h("div.chips", { role: "group", "aria-label": "Status" });
  const list = h("div");
  const pager = h("footer.pager");
  /** @type {Filter} */
  const filter = {
    status: param("status") || undefined,
    deployment: param("deployment") || undefined,
    query: param("query").trim() || undefined,
  };
  /** @type {string[]} */
  let cursors = [];

  /** @param {string[]} to */
  const turnPage = (to) => {
    cursors = to;
    refresh();
  };
  /** @param {Filter} change */
  const narrow = (change) => {
    Object.assign(filter, change);
    remember(filter);
    turnPage([]);
  };
  const load = async () => {
    const [status, runs] = await Promise.all([
      call("status", {}),
      call("run.list", { ...filter, limit: runsPerPage, cursor: cursors.at(-1) }),
    ]);
    redraw(needs, [status.attention, status.more_attention], () => attention(status));
    redraw(chips, [status.runs, filter], () => statusChips(status.runs, filter, narrow));
    redraw(list, [runs, filter], () =>
      runs.items.length > 0 ? runTable(runs.items) : noRuns(filter, Boolean(runs.next_cursor)),
    );
    redraw(pager, [cursors, runs.next_cursor], () => pageButtons(cursors, runs.next_cursor, turnPage));
  };
  const [deployments, refresh] = await Promise.all([listAll("deploy.list", {}), keepFresh(signal, 3000, load)]);

  const search = searchField("Search the runs", "Search titles and inputs", filter.query ?? "", (text) =>
    narrow({ query: text.trim() || undefined }),
  );
  search.maxLength = maxQueryLength;
  const names = new Set(deployments.map(({ id }) => id));
  if (filter.deployment) names.add(filter.deployment);
  const menu =
    names.size > 0 &&
    choice("Deployment", optionsOf("All deployments", names), filter.deployment ?? "", (id) =>
      narrow({ deployment: id || undefined }),
    );
  return [
    heading({ title: "Overview" }),
    needs,
    card({ title: "Recent runs", tools: [search, menu] }, chips, list, pager),
  ];
}

/**
 * @param {wf.AttentionItem} item
 * @returns {string} what is wrong, as a sentence for a person
 */
const describe = (item) => sentence(splitMessage(summary(item)).words);

/**
 * @param {string} [address]
 * @returns {HTMLElement}
 */
const others = (address) =>
  address ? h("a.all", { href: address }, "See more like these") : h("div.all.muted", "There are more like these.");

/**
 * @param {wf.AttentionItem} item
 * @returns {Child}
 */
function attentionRow(item) {
  const shown = noticeOf(item);
  if (!shown) return undefined;
  const { status, headline, address } = shown;
  const words = h("span.what", h("strong", headline), h("span.clamp", describe(item)));
  return h("li", h(address ? "a" : "div", { href: address }, icon(status), words, item.at && when(item.at)));
}

/**
 * @param {wf.StatusReply} status
 * @returns {Child}
 */
function attention({ attention: items, more_attention: cut = [] }) {
  if (items.length === 0) {
    return notice("ok", h("strong", "Nothing needs you"), h("p", "No run waits for an answer, and nothing is broken."));
  }
  const rows = [...Map.groupBy(items, (item) => item.kind)].map(([kind, alike]) => {
    const first = noticeOf(alike[0]);
    return first && [alike.map(attentionRow), cut.includes(kind) && h("li", others(first.allAddress))];
  });
  return card("Needs you", h("ul.attention", rows));
}

/**
 * @param {Record<string, number>} counts of all deployments' runs
 * @param {Filter} filter
 * @param {(change: Filter) => void} narrow
 * @returns {Child}
 */
function statusChips(counts, filter, narrow) {
  const showsCounts = !filter.deployment && !filter.query;
  /**
   * @param {string | undefined} status
   * @param {string} label
   */
  const chip = (status, label) => {
    const attributes = {
      type: "button",
      click: () => narrow({ status }),
      "aria-pressed": String(filter.status === status),
      "data-key": label,
    };
    return h("button.chip", attributes, label, status && showsCounts && h("span.muted", ` ${number(counts[status])}`));
  };
  const present = runStatuses.filter((status) => counts[status] > 0 || status === filter.status);
  return present.length > 0 && [chip(undefined, "All"), present.map((status) => chip(status, look(status).label))];
}

/**
 * @param {Filter} filter
 * @param {boolean} hasOlder
 * @returns {Child}
 */
function noRuns({ status, deployment, query }, hasOlder) {
  if (hasOlder) return empty("No match among these runs", "Press Older to search further.");
  if (status || deployment || query) return empty("No run matches");
  return empty("No runs yet", "Start one from a ", link(["deployments"], "deployment"), ", or ask your agent to.");
}
