// The list in which runs are searched. Its filters and its page are in the address.

import { advance, param, remember } from "../lib/address.js";
import { asRefusal, call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { redraw } from "../lib/live.js";
import { runChooser } from "./run-chooser.js";
import { filterControls, filterInAddress, statusChips } from "./run-filter.js";
import { pageButtons } from "./runs.js";
import { card, empty, link, refusal } from "./widgets.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Filter, Narrow } from "./run-filter.js" */

const runsPerPage = 20;

/**
 * @param {string[]} deployments those that its menu offers
 * @param {() => Promise<void>} refresh has load called at once
 * @returns {{element: HTMLElement, load: () => Promise<void>, showCounts: (counts: Record<string, number>) => void}}
 */
export function runFinder(deployments, refresh) {
  const chips = h("div.chips", { role: "group", "aria-label": "Status" });
  const message = h("div");
  const pager = h("footer.pager");
  let filter = filterInAddress();
  let cursors = cursorsInHistory();
  let wasTyping = false;
  const chooser = runChooser(() => filter, refresh);

  /**
   * @param {string[]} to
   * @param {boolean} [isTyping] a search makes one entry in the history, however many pauses its typing has
   */
  const turnPage = (to, isTyping = false) => {
    cursors = to;
    const record = isTyping && wasTyping ? remember : advance;
    record({ ...filter, cursor: cursors.at(-1) });
    history.replaceState({ cursors }, "");
    wasTyping = isTyping;
    chooser.clear();
    refresh();
  };
  /** @type {Narrow} */
  const narrow = (change, isTyping) => {
    filter = { ...filter, ...change };
    redraw(pager, undefined, () => undefined); // Its cursors belong to the old filter.
    turnPage([], isTyping);
  };
  /** @param {wf.Reply<"run.list">} page */
  const draw = ({ items, next_cursor: next }) => {
    const isEmpty = !chooser.show(items, cursors.length > 0 || Boolean(next));
    redraw(message, [isEmpty, filter, next], () => isEmpty && noRuns(filter, Boolean(next)));
    redraw(pager, [cursors, next], () => pageButtons(cursors, next, turnPage));
  };
  const load = async () => {
    const asked = cursors;
    try {
      const page = await call("run.list", { ...filter, limit: runsPerPage, cursor: asked.at(-1) });
      if (asked === cursors) draw(page);
    } catch (error) {
      const mistake = asRefusal(error, "invalid_params");
      if (!mistake) throw error;
      chooser.show([], false);
      redraw(message, mistake.message, () => refusal(mistake));
      redraw(pager, [cursors], () => pageButtons(cursors, undefined, turnPage));
    }
  };
  /** @param {Record<string, number>} counts */
  const showCounts = (counts) => redraw(chips, [counts, filter], () => statusChips(counts, filter, narrow));

  const { tools, period } = filterControls(filter, deployments, narrow);
  return { element: card({ title: "Runs", tools }, period, chips, chooser.element, message, pager), load, showCounts };
}

/** @returns {string[]} those of the pages that lead to the one shown; a link has only the last */
function cursorsInHistory() {
  const cursor = param("cursor");
  if (!cursor) return [];
  /** @type {string[]} */
  const known = history.state?.cursors ?? [];
  return known.at(-1) === cursor ? known : [cursor];
}

/**
 * @param {Filter} filter
 * @param {boolean} hasOlder
 * @returns {Child}
 */
function noRuns(filter, hasOlder) {
  if (hasOlder) return empty("No match among these runs", "Press Older to search further.");
  if (Object.values(filter).some(Boolean)) return empty("No run matches");
  return empty("No runs yet", "Start one from a ", link(["deployments"], "deployment"), ", or ask your agent to.");
}
