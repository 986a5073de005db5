// Shows a JSON value as fields, lists and tables. However large it is, little is drawn until the reader asks.

import { href } from "../lib/address.js";
import { fill, h } from "../lib/dom.js";
import { isFile, isObject, own, stringify } from "../lib/json.js";
import { count, number, size } from "../lib/words.js";
import { action, button, disclosure } from "./widgets.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { StoredFile } from "../lib/json.js" */

/** @typedef {{left: number}} Budget how many more values may be drawn before the nested ones are folded */

const firstItems = 20;
const moreItems = 200;
const firstCharacters = 1500;
const moreCharacters = 100_000;
const maxColumns = 6;
const maxOpenDepth = 3;

/**
 * @param {unknown} value
 * @returns {value is Record<string, unknown> | unknown[]} whether it has members to show
 */
const isNested = (value) =>
  typeof value === "object" && value !== null && Object.keys(value).length > 0 && !isFile(value);

/**
 * Shows any value. What is deep, or exceeds the budget, is folded.
 * @param {unknown} value
 * @param {Budget} [budget]
 * @param {number} [depth]
 * @returns {Child}
 */
export function show(value, budget = { left: 200 }, depth = 0) {
  budget.left--;
  if (isFile(value)) return download(value);
  if (!isNested(value)) return scalar(value);
  if (budget.left < 0 || depth > maxOpenDepth) {
    const summary = Array.isArray(value) ? count(value.length, "item") : count(Object.keys(value).length, "field");
    return disclosure(summary, () => show(value));
  }
  /** @param {unknown} member */
  const inner = (member) => show(member, budget, depth + 1);
  if (!Array.isArray(value)) {
    const list = h("dl.fields");
    return inParts(list, list, Object.entries(value), budget, ([key, member]) => {
      const shown = key.endsWith("_schema") ? show(member, { left: 0 }) : inner(member);
      return h("div", { class: isNested(member) && "nested" }, h("dt", key), h("dd", shown));
    });
  }
  const columns = columnsOf(value);
  if (!columns) {
    const list = h(value.some(isNested) ? "ol.items" : "ul.items");
    return inParts(list, list, value, budget, (item) => h("li", inner(item)));
  }
  const head = h(
    "thead",
    h(
      "tr",
      columns.map((key) => h("th", { scope: "col" }, key)),
    ),
  );
  const body = h("tbody");
  const grid = h("div.scroll", h("table.grid", head, body));
  return inParts(grid, body, value, budget, (row) => {
    const cells = columns.map((key) => own(row, key));
    return h(
      "tr",
      cells.map((cell) => h("td", cell !== undefined && inner(cell))),
    );
  });
}

/**
 * @param {StoredFile} file
 * @returns {HTMLElement}
 */
function download(file) {
  return h(
    "span.text",
    h("a", { href: href(["files", file.id]), download: true }, file.name || "file"),
    h("span.muted", ` (${size(file.size)})`),
  );
}

/**
 * @param {unknown} value
 * @returns {Child}
 */
function scalar(value) {
  if (typeof value === "boolean") return h("span.word", value ? "Yes" : "No");
  if (value === null || value === undefined) return h("span.absent", "nothing");
  if (typeof value === "number" || typeof value === "bigint") return numeral(value);
  return typeof value === "string" && value !== "" ? text("span.text", value) : h("span.absent", "empty");
}

/**
 * @param {number | bigint} value
 * @returns {HTMLElement} a fraction to 15 digits, past which arithmetic leaves noise
 */
function numeral(value) {
  const isFraction = typeof value === "number" && !Number.isInteger(value) && Math.abs(value) < 1e12;
  const shown = isFraction ? Number(value.toPrecision(15)) : value;
  return h("span.number", { title: shown !== value && value }, String(shown));
}

/**
 * @param {string} selector
 * @param {string} whole
 * @returns {HTMLElement} the text's start, and a way to the rest
 */
export function text(selector, whole) {
  const element = h(selector);
  /**
   * @param {number} length
   * @returns {HTMLElement}
   */
  const upTo = (length) => {
    const rest = whole.length - length;
    const more =
      rest > 0 && button(`Show more (${count(rest, "character")})`, () => upTo(length + moreCharacters), "link");
    return fill(element, whole.slice(0, length), more && ["… ", more]);
  };
  return upTo(firstCharacters);
}

/**
 * @param {unknown[]} list
 * @returns {string[] | undefined} the keys, if it is a list of small flat objects
 */
function columnsOf(list) {
  /** @type {Set<string>} */
  const keys = new Set();
  for (const row of list) {
    if (!isObject(row) || isFile(row) || Object.values(row).some(isNested)) return undefined;
    for (const key of Object.keys(row)) keys.add(key);
    if (keys.size > maxColumns) return undefined;
  }
  return keys.size > 0 ? [...keys] : undefined;
}

/**
 * Draws the first entries into parent, and more with each press of a button.
 * @template T
 * @param {HTMLElement} frame
 * @param {HTMLElement} parent frame, or an element in it
 * @param {T[]} entries
 * @param {Budget} budget
 * @param {(entry: T) => HTMLElement} draw
 * @returns {Child}
 */
function inParts(frame, parent, entries, budget, draw) {
  /** @param {number} n */
  const add = (n) => {
    const shown = parent.children.length;
    parent.append(...entries.slice(shown, shown + n).map(draw));
    more.hidden = shown + n >= entries.length;
    fill(more, `Show more (${number(entries.length - shown - n)} left)`);
  };
  const addMore = () => {
    budget.left = 5 * moreItems;
    add(moreItems);
  };
  const more = button("", addMore, "link");
  add(firstItems);
  return [frame, !more.hidden && more];
}

/**
 * A value under a caption, with a switch to its JSON.
 * @param {string} caption
 * @param {unknown} value
 * @param {wf.Omission} [omitted] says that the value was too large to come along
 * @param {() => Promise<unknown>} [load] fetches such a value
 * @returns {HTMLElement}
 */
export function captioned(caption, value, omitted, load) {
  const block = h("div.value");
  if (omitted && load) {
    const errors = h("div");
    const fetchIt = async () => {
      const loaded = captioned(caption, await load());
      block.replaceWith(loaded);
      loaded.querySelector("button")?.focus();
    };
    return fill(
      block,
      h("div.caption", h("h3", caption)),
      h("p.muted", `This is large (${size(omitted.bytes)}). `, action("Show it", errors, fetchIt, "link")),
      errors,
    );
  }
  const body = h("div", show(value));
  const toggle = h(
    "button.link",
    { type: "button", "aria-pressed": "false", "aria-label": `${caption} as JSON` },
    "JSON",
  );
  toggle.addEventListener("click", () => {
    toggle.ariaPressed = String(toggle.ariaPressed === "false");
    fill(body, toggle.ariaPressed === "true" ? text("pre", stringify(value ?? null, 2)) : show(value));
  });
  return fill(block, h("div.caption", h("h3", caption), toggle), body);
}
