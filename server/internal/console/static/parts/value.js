// Shows a JSON value as fields, lists and tables. However large it is, little is drawn until the reader asks.

import { href } from "../lib/address.js";
import { fill, h } from "../lib/dom.js";
import { isFile, isObject, own, readable } from "../lib/json.js";
import { count, number, size } from "../lib/words.js";
import { takeButtons } from "./take.js";
import { action, button, disclosure } from "./widgets.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { StoredFile } from "../lib/json.js" */

/** @typedef {{left: number}} Budget how many more values may be drawn before the nested ones are folded */

const firstItems = 20;
const moreItems = 200;
const firstCharacters = 1500;
const moreCharacters = 100_000;
const briefText = 12;
const longText = 200;
const maxColumns = 20;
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
      const tools = isDocument(member) && toolsBelow(key, member);
      return h("div", { class: isNested(member) && "nested" }, h("dt", key), h("dd", shown, tools));
    });
  }
  const columns = columnsOf(value);
  if (!columns) {
    const list = h(value.some(isNested) ? "ol.items" : "ul.items");
    return inParts(list, list, value, budget, (item) => h("li", inner(item)));
  }
  const body = h("tbody");
  return inParts(grid(columns, body), body, value, budget, (row) => {
    const cells = columns.map((key) => {
      const cell = own(row, key);
      const isBrief = typeof cell === "string" && cell.length <= briefText; // A date, say, is not wrapped.
      return h("td", { "data-column": key, class: isBrief && "brief" }, cell !== undefined && inner(cell));
    });
    return h("tr", cells);
  });
}

/**
 * Frames a table so that no column is out of sight unnoticed. If it is too wide, the frame gets the class
 * "overflows": a phone then shows each row as a list of fields, and a wider screen says that there is more.
 * @param {string[]} columns
 * @param {HTMLElement} body
 * @returns {HTMLElement}
 */
function grid(columns, body) {
  const headers = columns.map((key) => h("th", { scope: "col" }, key));
  const scroller = h("div.scroll", h("table.grid", h("thead", h("tr", headers)), body));
  const frame = h("div.table", h("p.hint", `Scroll sideways to see all ${count(columns.length, "column")}.`), scroller);
  let measuredWidth = 0;
  const measure = () => {
    if (frame.clientWidth !== measuredWidth) frame.classList.remove("overflows");
    measuredWidth = frame.clientWidth;
    if (scroller.scrollWidth > scroller.clientWidth) frame.classList.add("overflows");
  };
  // An observer must not resize what it observes before the next frame.
  new ResizeObserver(() => requestAnimationFrame(measure)).observe(frame);
  return frame;
}

/**
 * @param {unknown} value
 * @returns {boolean} whether it is a text that one may want by itself, such as a report
 */
const isDocument = (value) => typeof value === "string" && (value.length > longText || value.includes("\n"));

/**
 * @param {string} name
 * @param {unknown} value
 * @returns {Child} Copy and Download, for below a value that has no caption
 */
function toolsBelow(name, value) {
  const errors = h("div");
  const buttons = takeButtons(name, () => value, errors);
  return [h("div.tools.below", buttons), errors];
}

/**
 * A value that needs no caption where it stands, with Copy and Download below it.
 * @param {string} name what screen readers call it, and its file
 * @param {unknown} value
 * @param {Budget} [budget]
 * @returns {HTMLElement}
 */
export const uncaptioned = (name, value, budget) => h("div.value", show(value, budget), toolsBelow(name, value));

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
 * @param {number} [first] how many characters to show at first
 * @returns {HTMLElement} the text's start, and a way to the rest
 */
export function text(selector, whole, first = firstCharacters) {
  const element = h(selector);
  /**
   * @param {number} length
   * @returns {HTMLElement}
   */
  const upTo = (length) => {
    const start = whole.slice(0, length).replace(/[\ud800-\udbff]$/, ""); // Half a character can't be shown.
    const rest = whole.length - start.length;
    const more =
      rest > 0 && button(`Show more (${count(rest, "character")})`, () => upTo(length + moreCharacters), "link");
    return fill(element, start, more && ["… ", more]);
  };
  return upTo(first);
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
 * A value under a caption, with Copy, Download and a switch to its JSON.
 * @param {string} caption
 * @param {unknown} value
 * @param {wf.Omission} [omitted] says that the value was too large to come along
 * @param {() => Promise<unknown>} [load] fetches such a value
 * @returns {HTMLElement}
 */
export function captioned(caption, value, omitted, load) {
  if (omitted && load) return onRequest(caption, omitted, load);
  const errors = h("div");
  const body = h("div.shown", show(value));
  const toggle = h(
    "button.link",
    { type: "button", "aria-pressed": "false", "aria-label": `${caption} as JSON` },
    "JSON",
  );
  const showsJSON = () => toggle.ariaPressed === "true";
  toggle.addEventListener("click", () => {
    toggle.ariaPressed = String(!showsJSON());
    fill(body, showsJSON() ? text("pre", readable(value ?? null), moreCharacters) : show(value));
  });
  const buttons = takeButtons(caption, () => value, errors, showsJSON);
  return h("div.value", captionLine(caption, [buttons, toggle]), errors, body);
}

/**
 * @param {string} caption
 * @param {Child} tools
 * @returns {HTMLElement}
 */
const captionLine = (caption, tools) => h("div.caption", h("h3", caption), h("div.tools", tools));

/**
 * A large value, which is fetched once: when it is first shown, copied or downloaded.
 * @param {string} caption
 * @param {wf.Omission} omitted
 * @param {() => Promise<unknown>} load
 * @returns {HTMLElement}
 */
function onRequest(caption, omitted, load) {
  /** @type {unknown} */
  let value;
  const get = async () => {
    value ??= await load();
    return value;
  };
  const showIt = async () => {
    const loaded = captioned(caption, await get());
    block.replaceWith(loaded);
    loaded.querySelector("button")?.focus();
  };
  const errors = h("div");
  const block = h(
    "div.value",
    captionLine(caption, takeButtons(caption, get, errors)),
    h("p.muted", `This is large (${size(omitted.bytes)}). `, action("Show it", errors, showIt, "link")),
    errors,
  );
  return block;
}
