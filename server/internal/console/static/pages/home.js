// What needs a person, then the recent runs.

import { href } from "../lib/address.js";
import { call, listAll } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { keepFresh, redraw } from "../lib/live.js";
import { number, sentence, when } from "../lib/words.js";
import { splitMessage } from "../parts/failure.js";
import { runFinder } from "../parts/run-finder.js";
import { runName } from "../parts/runs.js";
import { icon, summary } from "../parts/status.js";
import { card, heading, notice } from "../parts/widgets.js";

/** @import { Child } from "../lib/dom.js" */

/**
 * @typedef {object} Notice how an item that needs attention is shown
 * @property {string} status
 * @property {string} headline
 * @property {string} [address] where it is dealt with
 * @property {string} [groupAddress] where the runs that it stands for are listed
 * @property {string} [allAddress] where all of its kind are listed
 */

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
      return failureNoticeOf(item);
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
 * @param {wf.AttentionItem} item the latest of a group of failures that are alike
 * @returns {Notice}
 */
function failureNoticeOf(item) {
  const { id, deployment, error_code: code, alike = 0, more_alike: mayBeMore } = item;
  const common = { status: "failed", allAddress: href([], { status: "failed" }) };
  if (alike === 0) return { ...common, headline: `${runName(item)} failed`, address: href(["runs", id]) };
  return {
    ...common,
    headline: `${mayBeMore ? "At least " : ""}${number(alike + 1)} runs of ${deployment} failed in the same way`,
    address: href(["runs", id]),
    groupAddress: href([], { status: "failed", deployment, error_code: code }),
  };
}

/**
 * Shows the overview, live.
 * @param {AbortSignal} signal
 * @returns {Promise<Child>}
 */
export async function homePage(signal) {
  const needs = h("div");
  const deployments = (await listAll("deploy.list", {})).map(({ id }) => id);
  const finder = runFinder(deployments, () => refresh());
  const refresh = await keepFresh(signal, 3000, async () => {
    const [status] = await Promise.all([call("status", {}), finder.load()]);
    redraw(needs, [status.attention, status.more_attention], () => attention(status));
    finder.showCounts(status.runs);
  });
  return [heading({ title: "Overview" }), needs, finder.element];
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
  const { status, headline, address, groupAddress } = shown;
  const words = h("span.what", h("strong", headline), h("span.clamp", describe(item)));
  return h(
    "li",
    h(address ? "a" : "div", { href: address }, icon(status), words, item.at && when(item.at)),
    groupAddress && h("a.all", { href: groupAddress }, "List failures like these"),
  );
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
    const groups = alike.filter((item) => !item.repeat);
    // Repeats come last, so if there is one, every group is listed.
    const isCut = cut.includes(kind) && groups.length === alike.length;
    return first && [groups.map(attentionRow), isCut && h("li", others(first.allAddress))];
  });
  return card("Needs you", h("ul.attention", rows));
}
