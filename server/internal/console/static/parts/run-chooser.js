// A live table of runs, in which some are ticked to be rerun or cancelled.

import { call, can } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { keyedList } from "../lib/list.js";
import { redraw } from "../lib/live.js";
import { must } from "../lib/must.js";
import { number } from "../lib/words.js";
import { actOnMany, bulkActions } from "./many-runs.js";
import { runCells, runColumns, runName } from "./runs.js";
import { action, button, table } from "./widgets.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Row } from "../lib/list.js" */
/** @import { BulkAction, Chosen } from "./many-runs.js" */
/** @import { Filter } from "./run-filter.js" */

/**
 * @typedef {object} Chooser
 * @property {HTMLElement} element
 * @property {(runs: wf.ListedRun[], hasOtherPages: boolean) => boolean} show reports whether any row is shown.
 *   A ticked run stays, also when it is no longer among the runs.
 * @property {() => void} clear unticks all
 */

/** One action takes so many of the runs that match a filter. */
const maxMatching = 10_000;

/**
 * @param {() => Filter} filter gives that of the list
 * @param {() => Promise<void>} refresh
 * @returns {Chooser}
 */
export function runChooser(filter, refresh) {
  const offered = bulkActions.filter(({ operation }) => can(operation));
  /** @type {Map<string, {run: wf.ListedRun, box: HTMLInputElement}>} the rows that are shown, by id */
  const rows = new Map();
  let hasOtherPages = false;
  let takesAllMatching = false;
  const ticked = () => [...rows.values()].filter(({ box }) => box.checked).map(({ run }) => run);

  /** @param {boolean} checked */
  const tickAll = (checked) => {
    for (const { box } of rows.values()) box.checked = checked;
    takesAllMatching = false;
    drawBar();
  };
  const allBox = h("input", { type: "checkbox" });
  allBox.addEventListener("change", () => tickAll(allBox.checked));
  const summary = h("span");
  const tools = h("div.row");
  const errors = h("div");
  const bar = h("div.row.choosing", h("label.check", allBox, summary), tools);

  /** @param {BulkAction} bulk */
  const act = async (bulk) => {
    const chosen = takesAllMatching ? await findMatching(filter()) : { runs: ticked() };
    await actOnMany(bulk, chosen, () => tickAll(false));
    await refresh();
  };
  const takeAllMatching = () => {
    takesAllMatching = true;
    drawBar();
  };
  const drawBar = () => {
    const runs = ticked();
    allBox.checked = runs.length > 0 && runs.length === rows.size;
    allBox.indeterminate = runs.length > 0 && !allBox.checked;
    if (takesAllMatching) summary.textContent = "All that match, on every page";
    else summary.textContent = runs.length > 0 ? `${number(runs.length)} selected` : "Select these runs";
    const offersAll = hasOtherPages && runs.length > 0 && !takesAllMatching;
    const possible = offered.filter((bulk) => takesAllMatching || runs.some((run) => !bulk.whyNot(run)));
    redraw(tools, [offersAll, possible.map(({ label }) => label)], () => [
      possible.map((bulk) => action(`${bulk.label}…`, errors, () => act(bulk), "small")),
      offersAll && button("Select all that match", takeAllMatching, "link"),
    ]);
  };

  /**
   * @param {wf.ListedRun} first
   * @returns {Row<wf.ListedRun>}
   */
  const drawRow = (first) => {
    const change = () => {
      takesAllMatching = false;
      drawBar();
    };
    const box = h("input", { type: "checkbox", "aria-label": `Select ${runName(first)}`, change });
    box.checked = takesAllMatching;
    const { element, update } = tickableRow(first, offered.length > 0 && box);
    return {
      element,
      update: (run) => {
        rows.set(run.id, { run, box });
        update(run);
      },
      keep: () => {
        const stays = box.checked && !takesAllMatching;
        if (!stays) rows.delete(first.id);
        return stays;
      },
    };
  };
  const list = table(runColumns, []);
  const updateRows = keyedList(must(list.querySelector("tbody")), { key: (run) => run.id, draw: drawRow });
  const element = h("div", offered.length > 0 && bar, errors, list);

  /** @type {Chooser["show"]} */
  const show = (runs, hasOthers) => {
    hasOtherPages = hasOthers;
    updateRows(runs);
    drawBar();
    element.hidden = rows.size === 0;
    return rows.size > 0;
  };
  return { element, show, clear: () => tickAll(false) };
}

/**
 * @param {wf.ListedRun} first
 * @param {Child} box it stands before the run's name, and is never drawn again
 * @returns {Required<Omit<Row<wf.ListedRun>, "keep">>}
 */
function tickableRow(first, box) {
  const cells = runColumns.map((name) => h("td", { "data-column": name }));
  cells[0].append(h("div.check", box, runCells(first)[0]));
  /** @param {wf.ListedRun} run */
  const update = (run) => {
    for (const [i, content] of runCells(run).entries()) {
      if (i > 0) redraw(cells[i], run, () => content);
    }
  };
  return { element: h("tr", cells), update };
}

/**
 * Lists the runs that match, so that the person agrees to these runs and not to a filter, which later ones may match.
 * @param {Filter} filter
 * @returns {Promise<Chosen>}
 */
async function findMatching(filter) {
  /** @type {wf.ListedRun[]} */
  const runs = [];
  /** @type {string | undefined} */
  let cursor;
  do {
    const page = await call("run.list", { ...filter, limit: 1000, cursor });
    runs.push(...page.items);
    cursor = page.next_cursor;
  } while (cursor && runs.length < maxMatching);
  return { runs, hasOlder: Boolean(cursor) };
}
