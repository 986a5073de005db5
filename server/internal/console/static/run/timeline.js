// A run's trace, a page at a time, each attempt with a bar for when it ran.

import { fill, h, set, svg } from "../lib/dom.js";
import { redraw } from "../lib/live.js";
import { keyedList } from "../lib/list.js";
import { must } from "../lib/must.js";
import { partOfAgent, placeOf } from "../lib/place.js";
import { duration, number, sentence } from "../lib/words.js";
import { splitMessage } from "../parts/failure.js";
import { hasEnded, icon, look } from "../parts/status.js";
import { attempt, button, card, choice, disclosure, empty } from "../parts/widgets.js";
import { conversationAround } from "./agent.js";
import { attemptDetails, readAttempts, verdictOf } from "./attempt.js";

/** @import { Option } from "../parts/widgets.js" */
/** @import { Attempt } from "./attempt.js" */

/** @typedef {{step?: string, outcome?: string}} Filter the outcome "failed" stands for last attempts that failed */

/** @typedef {{item: Attempt, bar: {x: string, width: string}}} Timed an item, and where its bar is */

const pageSize = 50;
/** Times are cut to the millisecond, so on a finer scale steps would seem to overlap. */
const shortestSpan = 50;
/** @type {Option[]} */
const outcomes = [
  ["", "All outcomes"],
  ["failed", "Failed for good"],
  ["error", "Every error"],
  ["timeout", "Timed out"],
  ["in_doubt", "In doubt"],
];

/** It follows a live run's last page until the reader turns a page or opens a row. */
export class Timeline {
  #run;
  /** @type {Filter} */
  #filter = {};
  #from = 0;
  /**
   * Where the earlier pages of a filtered trace began.
   * @type {number[]}
   */
  #earlier = [];
  #following;
  /** @type {Attempt[]} one more than the page shows, if another page follows */
  #attempts = [];
  #loads = 0;
  #list = h("div.timeline");
  #updateRows = keyedList(this.#list, {
    /** @param {Timed} timed */
    key: ({ item }) => item.seq,
    draw: ({ item }) => {
      const element = row(this.#run.id, item);
      return { element, update: ({ bar }) => set(must(element.querySelector("rect")), bar) };
    },
  });
  #tools = h("div.row");
  #errors = h("div");
  #pager = h("footer.pager");

  /** @param {wf.Run} run */
  constructor(run) {
    this.#run = run;
    this.#following = run.status !== "completed";
    this.element = card({ title: "Timeline", tools: this.#tools }, this.#errors, this.#list, this.#pager);
    this.#list.addEventListener("click", () => {
      this.#following = false;
    });
    this.#drawTools();
    this.#list.ariaBusy = "true";
  }

  /**
   * Reads the page again, unless it is full and so can't change.
   * @param {wf.Run} run as it now stands
   */
  async update(run) {
    this.#run = run;
    if (this.#following) this.#from = this.#lastPage();
    if (this.#following || this.#attempts.length <= pageSize) await this.#load();
    else this.#drawPager();
  }

  /**
   * Narrows the timeline, and scrolls to it.
   * @param {Filter} filter
   */
  async showOnly(filter) {
    const loaded = this.#narrow(filter);
    this.#drawTools();
    this.#tools.querySelector("select")?.focus();
    await loaded;
    this.element.scrollIntoView({ block: "start" });
  }

  /** @param {Filter} filter */
  #narrow(filter) {
    this.#filter = filter;
    this.#earlier = [];
    return this.#turn(0);
  }

  /** @returns {boolean} */
  #isFiltered() {
    return Boolean(this.#filter.step || this.#filter.outcome);
  }

  /** @returns {number} */
  #lastPage() {
    return Math.max(this.#run.trace_count - pageSize, 0);
  }

  /**
   * @param {number} from
   * @param {boolean} [following]
   */
  #turn(from, following = false) {
    this.#from = from;
    this.#following = following;
    this.#list.ariaBusy = "true";
    return attempt(h("div"), this.#errors, () => this.#load());
  }

  async #load() {
    this.#loads++;
    const thisLoad = this.#loads;
    const { step, outcome } = this.#filter;
    const filter = outcome === "failed" ? { step, failed: true } : { step, outcome };
    const attempts = await readAttempts(this.#run.id, { ...filter, from: this.#from, limit: pageSize + 1 });
    if (thisLoad !== this.#loads) return;
    this.#attempts = attempts;
    this.#list.ariaBusy = null;
    this.#drawRows(attempts.slice(0, pageSize));
    this.#drawPager();
  }

  #drawTools() {
    const { step, outcome } = this.#filter;
    fill(
      this.#tools,
      step &&
        set(
          button(`Only ${step} ✕`, () => this.showOnly({ outcome: this.#filter.outcome }), "small"),
          { "aria-label": `Show all steps, not only ${step}` },
        ),
      choice("Outcome", outcomes, outcome ?? "", (chosen) => this.#narrow({ step, outcome: chosen || undefined })),
    );
  }

  /** @param {Attempt[]} shown */
  #drawRows(shown) {
    const start = Math.min(...shown.map((item) => Date.parse(item.started_at)));
    const length = Math.max(
      shortestSpan,
      ...shown.map((item) => Date.parse(item.started_at) + item.duration_ms - start),
    );
    const timed = shown.map((item) => {
      const width = Math.max((100 * item.duration_ms) / length, 1);
      const x = Math.min((100 * (Date.parse(item.started_at) - start)) / length, 100 - width);
      return { item, bar: { x: `${x}%`, width: `${width}%` } };
    });
    if (timed.length > 0) this.#updateRows(timed);
    else this.#updateRows([], empty(this.#whyEmpty()));
  }

  /** @returns {string} */
  #whyEmpty() {
    if (this.#isFiltered()) return "Nothing matches";
    return hasEnded(this.#run.status) ? "No step ran" : "No step has ended yet";
  }

  #drawPager() {
    const from = this.#from;
    const total = this.#run.trace_count;
    const filtered = this.#isFiltered();
    const next = this.#attempts[pageSize]?.seq;
    const first = filtered ? this.#earlier.length * pageSize : from;
    const last = first + Math.min(this.#attempts.length, pageSize);
    const earlier = () => this.#turn(filtered ? (this.#earlier.pop() ?? 0) : Math.max(from - pageSize, 0));
    const later = () => {
      this.#earlier.push(from);
      return this.#turn(next);
    };
    redraw(
      this.#pager,
      [from, total, filtered, next, first, last],
      () =>
        (from > 0 || next !== undefined) && [
          h("span.muted", `${number(first + 1)}–${number(last)}`, !filtered && ` of ${number(Math.max(total, last))}`),
          h(
            "div.row",
            pageButton("First", from > 0, () => this.#narrow(this.#filter)),
            pageButton("Earlier", from > 0, earlier),
            pageButton("Later", next !== undefined, later),
            !filtered && pageButton("Latest", next !== undefined, () => this.#turn(this.#lastPage(), true)),
          ),
        ],
    );
  }
}

/**
 * One that can't be used isn't disabled, so that it keeps the focus.
 * @param {string} label
 * @param {boolean} possible
 * @param {() => unknown} turn
 * @returns {HTMLElement}
 */
function pageButton(label, possible, turn) {
  const click = () => {
    if (possible) turn();
  };
  return set(button(label, click, "small"), { "aria-disabled": String(!possible) });
}

/**
 * @param {string} id the run's
 * @param {Attempt} item
 * @returns {HTMLElement}
 */
function row(id, item) {
  const { status, label } = verdictOf(item);
  const { name, within } = placeOf(item.step);
  const part = partOfAgent(item.step);
  const tool = part?.tool !== undefined && !part.inner && item.use;
  const summary = [
    icon(status),
    h(
      "span.what",
      h("strong", { title: item.step }, name),
      within && h("span.muted", ` in ${within}`),
      tool && h("span.muted", ` (${tool})`),
      item.attempt > 1 && h("span.muted", `${within && ","} attempt ${item.attempt}`),
      item.copied && h("span.muted", " reused"),
      item.error && h("span.clamp", sentence(splitMessage(item.error.message).words)),
    ),
    h("span.outcome", label),
    svg(`svg.bar.${look(status).tone}`, { height: 8, "aria-hidden": "true" }, svg("rect", { height: 8, rx: 3 })),
    h("span.took", duration(item.duration_ms)),
  ];
  return disclosure(summary, () => h("div.stack", attemptDetails(id, item), conversationAround(id, item)));
}
