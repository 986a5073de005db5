// The pieces that pages are made of.

import { href } from "../lib/address.js";
import { Refusal } from "../lib/api.js";
import { fill, h, newID, set } from "../lib/dom.js";
import { guarded } from "../lib/guard.js";
import { sentence } from "../lib/words.js";
import { icon, look } from "./status.js";

/** @import { Query } from "../lib/address.js" */
/** @import { Child } from "../lib/dom.js" */

/** @typedef {{title: Child, tools: Child}} CardHead */
/** @typedef {[value: string | number, text: string]} Option */

/**
 * Links to a page of the console.
 * @param {string[]} segments
 * @param {Child} text
 * @param {Query} [query]
 * @returns {HTMLElement}
 */
export const link = (segments, text, query) => h("a", { href: href(segments, query) }, text);

/**
 * @param {{title: string, above?: Child, beside?: Child, below?: Child, actions?: Child}} parts
 * @returns {HTMLElement} the head of a page
 */
export function heading({ title, above, beside, below, actions }) {
  return h(
    "header.heading",
    h(
      "div.heading-text",
      above && h("p.crumbs", above),
      h("div.row", h("h1", { tabindex: -1 }, title), beside),
      below && h("div.lead", below),
    ),
    actions && h("div.row", actions),
  );
}

/**
 * @param {Child | CardHead} head
 * @returns {head is CardHead}
 */
const hasTools = (head) => head?.constructor === Object;

/**
 * Frames a section under its title.
 * @param {Child | CardHead} head
 * @param {...Child} body
 * @returns {HTMLElement}
 */
export function card(head, ...body) {
  const { title, tools } = hasTools(head) ? head : { title: head };
  const id = newID();
  return h(
    "section.card",
    { "aria-labelledby": id },
    h("header", h("h2", { id }, title), tools && h("div.row", tools)),
    body,
  );
}

/**
 * @param {string} title
 * @param {...Child} hint
 * @returns {HTMLElement} what stands in for an empty list
 */
export const empty = (title, ...hint) => h("div.empty", h("strong", title), hint.length > 0 && h("p", hint));

/**
 * Shows a message in the colour of a status.
 * @param {string} status
 * @param {...Child} body
 * @returns {HTMLElement}
 */
export const notice = (status, ...body) => h(`div.notice.${look(status).tone}`, icon(status), h("div", body));

/**
 * @param {Child[]} parts
 * @returns {HTMLElement} them on one line, set apart
 */
export const inline = (...parts) =>
  h(
    "span.inline",
    parts.filter(Boolean).map((part) => h("span", part)),
  );

/**
 * A table that becomes a list on a narrow screen.
 * @param {string[]} columns
 * @param {Child[][]} rows
 * @returns {HTMLElement}
 */
export function table(columns, rows) {
  const headers = columns.map((name) => h("th", { scope: "col" }, name));
  /** @param {Child[]} cells */
  const row = (cells) =>
    h(
      "tr",
      cells.map((cell, i) => h("td", { "data-column": columns[i] }, cell)),
    );
  return h("table.list", h("thead", h("tr", headers)), h("tbody", rows.map(row)));
}

/**
 * Folds something away. If drawing it is refused, the next opening tries again.
 * @param {Child} summary
 * @param {() => Child | Promise<Child>} draw called when it is first opened
 * @returns {HTMLDetailsElement}
 */
export function disclosure(summary, draw) {
  const body = h("div.disclosed");
  const details = h("details", h("summary", summary), body);
  details.addEventListener("toggle", async () => {
    if (!details.open || details.dataset.drawn) return;
    try {
      fill(body, await draw());
      details.dataset.drawn = "yes";
    } catch (error) {
      fill(body, refusal(error));
    }
  });
  return details;
}

/**
 * Shows why something couldn't be done.
 * @param {unknown} error a Refusal; any other is a bug, and is thrown on
 * @returns {HTMLElement}
 */
export function refusal(error) {
  if (!(error instanceof Refusal)) throw error;
  return set(notice("error", sentence(error.message)), { role: "alert" });
}

/**
 * Does what a control asks for, once at a time, and shows a refusal in the place for it.
 * The control isn't disabled meanwhile, since that would take the focus from it.
 * @param {HTMLElement} control
 * @param {HTMLElement} errors
 * @param {() => Promise<unknown>} work
 */
export async function attempt(control, errors, work) {
  if (control.ariaBusy) return;
  control.ariaBusy = "true";
  fill(errors);
  try {
    await work();
  } catch (error) {
    fill(errors, refusal(error));
  } finally {
    control.ariaBusy = null;
  }
}

/**
 * Makes a button that submits no form. One that has an effect must be guarded, as an action is.
 * @param {Child} label
 * @param {(event: MouseEvent) => unknown} click
 * @param {string} [kind] a class
 * @returns {HTMLButtonElement}
 */
export const button = (label, click, kind = "plain") => h(`button.${kind}`, { type: "button", click }, label);

/**
 * Makes a guarded button that does its work through attempt.
 * @param {string} label
 * @param {HTMLElement} errors
 * @param {() => Promise<unknown>} work
 * @param {string} [kind]
 * @returns {HTMLButtonElement}
 */
export function action(label, errors, work, kind) {
  const control = button(label, () => attempt(control, errors, work), kind);
  return guarded(control);
}

const typingPause = 200;

/**
 * Makes a field that searches as one types.
 * @param {string} label
 * @param {string} placeholder
 * @param {string} value
 * @param {(text: string) => void} change is called when the typing pauses, unless the page has been left
 * @returns {HTMLInputElement}
 */
export function searchField(label, placeholder, value, change) {
  const field = h("input", { type: "search", placeholder, "aria-label": label, value });
  /** @type {number | undefined} */
  let timer;
  field.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(() => field.isConnected && change(field.value), typingPause);
  });
  return field;
}

/**
 * Returns the options of a filter: one for all, whose value is "", and one for each name.
 * @param {string} all
 * @param {Iterable<string>} names
 * @returns {Option[]}
 */
export function optionsOf(all, names) {
  /** @type {Option[]} */
  const named = [...names].map((name) => [name, name]);
  return [["", all], ...named];
}

/**
 * Makes a menu, whose label only screen readers get.
 * @param {string} label
 * @param {Option[]} options
 * @param {string | number} chosen
 * @param {(value: string) => void} change
 * @returns {HTMLSelectElement}
 */
export function choice(label, options, chosen, change) {
  const items = options.map(([value, text]) => h("option", { selected: String(value) === String(chosen) }, text));
  const select = h("select", { "aria-label": label }, items);
  select.addEventListener("change", () => {
    const [value] = options[select.selectedIndex];
    change(String(value));
  });
  return select;
}
