// A deployment's runs over time.

import { param, remember } from "../lib/address.js";
import { call } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { keepFresh, redraw } from "../lib/live.js";
import { cost, count, duration, moment, number, usageInWords } from "../lib/words.js";
import { barChart } from "../parts/chart.js";
import { card, choice, disclosure, empty, inline, notice, table } from "../parts/widgets.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Bar } from "../parts/chart.js" */
/** @import { Option } from "../parts/widgets.js" */

/** @typedef {{key: string, label: string, intervals: number, hours: number}} Period hours is an interval's length */

const hour = 3_600_000;
/** @type {Period[]} */
const periods = [
  { key: "24h", label: "24 hours", intervals: 24, hours: 1 },
  { key: "7d", label: "7 days", intervals: 7, hours: 24 },
  { key: "30d", label: "30 days", intervals: 30, hours: 24 },
];

/**
 * Makes the card, which keeps itself up to date. Its period is in the address.
 * @param {AbortSignal} signal
 * @param {string} id the deployment's
 * @returns {Promise<HTMLElement>}
 */
export async function statsCard(signal, id) {
  let key = param("period");
  const chosen = () => periods.find((period) => period.key === key) ?? periods[1];
  const charts = h("div");
  const rows = h("div");
  const numbers = h("div.lines.numbers", disclosure("The numbers", () => rows));
  const refresh = await keepFresh(signal, 15_000, async () => {
    const period = chosen();
    const stats = await call("deploy.stats", { id, since: startOf(period), every: `${period.hours}h` });
    const { total, items, partial, covered_since: covered } = stats;
    numbers.hidden = runsIn(total) === 0;
    redraw(charts, [items, covered], () => [
      covered && notice("warning", `These figures are complete only from ${moment(covered)}: ${partial}.`),
      numbers.hidden ? empty(`No runs in the last ${period.label}`) : chartsOf(stats, period),
    ]);
    fill(rows, tableOf(items, period));
  });
  /** @type {Option[]} */
  const options = periods.map((period) => [period.key, `Last ${period.label}`]);
  const menu = choice("Period", options, chosen().key, (picked) => {
    key = picked;
    remember({ period: key });
    refresh();
  });
  return card({ title: "Runs over time", tools: menu }, charts, numbers);
}

/**
 * @param {Period} period
 * @returns {string} the time from which its last interval is the reader's present hour or day
 */
function startOf({ intervals, hours }) {
  const start = new Date();
  start.setHours(hours === 1 ? start.getHours() : 0, 0, 0, 0);
  return new Date(start.getTime() - (intervals - 1) * hours * hour).toISOString();
}

/**
 * A day is named after its noon, since a change of the clocks moves its start by an hour.
 * @param {wf.StatsInterval} interval
 * @param {Period} period
 * @returns {string}
 */
function nameOf({ since }, { hours }) {
  if (hours === 1) return new Date(since).toLocaleString(undefined, { weekday: "short", hour: "numeric" });
  return new Date(Date.parse(since) + 12 * hour).toLocaleDateString(undefined, { month: "short", day: "numeric" });
}

/** @param {wf.StatsFigures} figures */
const runsIn = ({ completed, failed, cancelled, unfinished }) => completed + failed + cancelled + unfinished;

/** @param {number | undefined} ms */
const took = (ms) => (ms === undefined ? "–" : duration(ms));

/** @param {wf.StatsFigures} figures */
const tokensIn = (figures) => figures.input_tokens + figures.output_tokens;

/**
 * @param {wf.StatsReply} stats
 * @param {Period} period
 * @returns {HTMLElement}
 */
function chartsOf({ total, items }, period) {
  /**
   * @param {string} title
   * @param {string} headline
   * @param {Child} detail
   * @param {(value: number) => string} write
   * @param {(interval: wf.StatsInterval) => Bar["parts"]} partsOf
   */
  const figure = (title, headline, detail, write, partsOf) => {
    const bars = items.map((interval) => ({ name: nameOf(interval, period), parts: partsOf(interval) }));
    const caption = h("figcaption", h("h3", title), h("p.headline", headline), h("p.small.muted", detail));
    return h("figure", caption, barChart(title, bars, write));
  };
  const counts = inline(...runParts(total).map(legend));
  const slowest = total.completed > 0 ? `95% of the completed runs: up to ${took(total.p95_ms)}` : "None has completed";
  const hasPrice = total.cost !== undefined;
  const writeUsage = hasPrice ? cost : number;
  /** @param {wf.StatsFigures} figures */
  const usageOf = (figures) => (hasPrice ? (figures.cost ?? 0) : tokensIn(figures));
  const tokens = usageInWords({ ...total, cost: undefined });
  return h(
    "div.charts.body",
    figure("Runs", number(runsIn(total)), counts, number, runParts),
    figure("Median duration", took(total.median_ms), slowest, duration, (each) => plain(each.median_ms ?? 0)),
    (hasPrice || tokensIn(total) > 0) &&
      figure(hasPrice ? "Model cost" : "Model tokens", writeUsage(usageOf(total)), tokens, writeUsage, (each) =>
        plain(usageOf(each)),
      ),
  );
}

/**
 * @param {number} value
 * @returns {Bar["parts"]}
 */
const plain = (value) => [{ value, tone: "busy", label: "" }];

/**
 * @param {wf.StatsFigures} figures
 * @returns {Bar["parts"]}
 */
const runParts = ({ completed, failed, cancelled, unfinished }) => [
  { value: completed, tone: "good", label: "completed" },
  { value: failed, tone: "bad", label: "failed" },
  { value: cancelled, tone: "quiet", label: "cancelled" },
  { value: unfinished, tone: "busy", label: "unfinished" },
];

/** @param {Bar["parts"][number]} part */
const legend = ({ value, tone, label }) => value > 0 && h(`span.legend.${tone}`, count(value, label, label));

/**
 * @param {wf.StatsInterval[]} items
 * @param {Period} period
 * @returns {HTMLElement} those that have runs, the latest first
 */
function tableOf(items, period) {
  const withRuns = items.filter((interval) => runsIn(interval) > 0).reverse();
  const rows = withRuns.map((interval) => [
    nameOf(interval, period),
    inline(...runParts(interval).map(legend)),
    interval.median_ms !== undefined && `median ${duration(interval.median_ms)}`,
    tokensIn(interval) > 0 && usageInWords(interval),
  ]);
  return table(["Started", "Runs", "Duration", "Models"], rows);
}
