// The filters of a list of runs, and their controls.

import { param } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { number } from "../lib/words.js";
import { look } from "./status.js";
import { button, choice, optionsOf, searchField } from "./widgets.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Option } from "./widgets.js" */

/** @typedef {Pick<wf.Params<"run.list">, (typeof filterNames)[number]>} Filter */
/** @typedef {(change: Filter, isTyping?: boolean) => void} Narrow */

const filterNames = /** @type {const} */ (["query", "deployment", "status", "error_code", "since", "until"]);
const runStatuses = ["interrupted", "running", "waiting", "queued", "failed", "completed", "cancelled"];
/** So many characters fit into the bytes that run.list takes. */
const maxQueryLength = 160;
/** @type {Option[]} */
const ages = [
  ["", "Any time"],
  ["1h", "Last hour"],
  ["24h", "Last 24 hours"],
  ["3d", "Last 3 days"],
  ["7d", "Last 7 days"],
  ["30d", "Last 30 days"],
];

/** @returns {Filter} the one that the address has */
export const filterInAddress = () =>
  Object.fromEntries(filterNames.map((name) => [name, param(name).trim() || undefined]));

/**
 * Makes the controls for the text, the deployment and the time.
 * @param {Filter} filter as it is at first
 * @param {string[]} deployments
 * @param {Narrow} narrow
 * @returns {{tools: Child, period: HTMLElement}} period has the fields for two times, and is shown on request
 */
export function filterControls(filter, deployments, narrow) {
  const search = searchField("Search the runs", "Title, input or id", filter.query ?? "", (text) =>
    narrow({ query: text.trim() || undefined }, true),
  );
  search.maxLength = maxQueryLength;

  const names = new Set(deployments);
  if (filter.deployment) names.add(filter.deployment);
  const deploymentMenu =
    names.size > 0 &&
    choice("Deployment", optionsOf("All deployments", names), filter.deployment ?? "", (id) =>
      narrow({ deployment: id || undefined }),
    );

  const since = timeField(filter.since);
  const until = timeField(filter.until);
  const narrowToPeriod = () => narrow({ since: timeIn(since), until: timeIn(until) }, true);
  const period = h(
    "div.row.period",
    { change: narrowToPeriod },
    h("label.row", "Started from", since),
    h("label.row", "and before", until),
  );
  period.hidden = !filter.until && !since.value;
  /** @type {Option[]} */
  const times = [...ages, ["between", "Between…"]];
  const isOtherAge = period.hidden && !ages.some(([age]) => age === (filter.since ?? ""));
  if (isOtherAge) times.push([String(filter.since), `Since ${filter.since}`]);
  const timeMenu = choice("Started", times, period.hidden ? (filter.since ?? "") : "between", (chosen) => {
    period.hidden = chosen !== "between";
    if (period.hidden) narrow({ since: chosen || undefined, until: undefined });
    else narrowToPeriod();
  });
  return { tools: [search, deploymentMenu, timeMenu], period };
}

/**
 * @param {string} [stamp] a time as run.list takes it; an age leaves the field empty
 * @returns {HTMLInputElement} a field that shows it in the reader's time zone
 */
function timeField(stamp = "") {
  const field = h("input", { type: "datetime-local", max: "9999-12-31T23:59" });
  if (!/^\d{4}-\d\d-\d\d/.test(stamp)) return field;
  const lacksOffset = /:\d\d(\.\d+)?$/.test(stamp) && !/[+-]\d\d:\d\d$/.test(stamp);
  const time = new Date(lacksOffset ? `${stamp}Z` : stamp); // For run.list, a time without an offset is in UTC.
  field.valueAsNumber = time.getTime() - time.getTimezoneOffset() * 60_000;
  return field;
}

/**
 * @param {HTMLInputElement} field
 * @returns {string | undefined} its time, in UTC
 */
const timeIn = (field) => (field.value ? new Date(field.value).toJSON() : undefined);

/**
 * Makes a button for each status that some run has, and one that takes an error code out of the filter.
 * @param {Record<string, number>} counts of all runs
 * @param {Filter} filter
 * @param {Narrow} narrow
 * @returns {Child}
 */
export function statusChips(counts, filter, narrow) {
  const showsCounts = filterNames.every((name) => name === "status" || !filter[name]);
  /**
   * @param {string | undefined} status
   * @param {string} label
   */
  const chip = (status, label) => {
    const attributes = {
      type: "button",
      click: () => narrow({ status, error_code: undefined }),
      "aria-pressed": String(filter.status === status),
      "data-key": label,
    };
    const total = status && showsCounts && h("span.muted", ` ${number(counts[status])}`);
    return h("button.chip", attributes, label, total);
  };
  const code = filter.error_code;
  const present = runStatuses.filter((status) => counts[status] > 0 || status === filter.status);
  return [
    present.length > 0 && [chip(undefined, "All"), present.map((status) => chip(status, look(status).label))],
    code && button(`Error code: ${code} ✕`, () => narrow({ error_code: undefined }), "chip"),
  ];
}
