// Rows that a person adds and removes: the members of an object, and the items of a list.

import { fill, h, newID, set } from "../../lib/dom.js";
import { objectOf } from "../../lib/json.js";
import { keyedList } from "../../lib/list.js";
import { button } from "../../parts/widgets.js";
import { equal } from "../document.js";
import { focusIn } from "./entry.js";
import { entriesOf } from "./slot.js";

/** @import { Child } from "../../lib/dom.js" */
/** @import { Field } from "./entry.js" */
/** @import { Unclaimed } from "./findings.js" */
/** @import { Slot } from "./slot.js" */

/**
 * Makes a button that shows only a sign.
 * @param {string} sign
 * @param {string} label
 * @param {() => void} click
 * @returns {HTMLButtonElement}
 */
export const tool = (sign, label, click) => set(button(sign, click, "tool"), { "aria-label": label, title: label });

/**
 * @param {string} text
 * @param {string} label of what it adds to
 * @param {() => void} click
 * @returns {HTMLButtonElement}
 */
export const adder = (text, label, click) => set(button(text, click, "adder"), { "aria-label": `${text}: ${label}` });

/**
 * @param {HTMLElement} list
 * @returns {(rows: {id: string, field: Field}[], unclaimed?: Unclaimed) => void} what shows rows in it, up to date
 */
function rowsIn(list) {
  /** @type {(rows: {id: string, field: Field}[]) => void} */
  const arrange = keyedList(list, { key: (row) => row.id, draw: (row) => ({ element: row.field.element }) });
  return (rows, unclaimed) => {
    arrange(rows);
    for (const row of rows) row.field.update(unclaimed);
  };
}

/**
 * @typedef {object} MemberOptions
 * @property {string} label
 * @property {string} noun such as "field"
 * @property {unknown} [blank] the value of a new member. Without it, none can be added.
 * @property {string[]} [reserved] the names that have fields elsewhere
 * @property {(slot: Slot, parts: {name: () => string, caption: Child, tools: Child}) => Field} draw
 * @property {(members: Record<string, unknown>, change: MemberChange) => void} [store] replaces the plain write
 */
/** @typedef {{label: string, group?: string, from?: string, to?: string}} MemberChange the names before and after */

/**
 * Makes a row for each member of an object, with a field for its name.
 * @param {Slot} slot
 * @param {MemberOptions} options
 * @returns {Field}
 */
export function memberRows(slot, { label, noun, blank, reserved = [], draw, store }) {
  /** @type {Map<string, {id: string, field: Field}>} */
  let rows = new Map();
  const list = h("div.entries");
  const show = rowsIn(list);
  const entries = () => entriesOf(slot.read());
  /** @param {string} name */
  const isTaken = (name) => reserved.includes(name) || entries().some(([other]) => other === name);
  /** @type {(members: [string, unknown][], change: MemberChange) => void} */
  const write = (members, change) =>
    store ? store(objectOf(members), change) : slot.write(objectOf(members), change.label, change.group);

  /** @param {string} name */
  function rowFor(name) {
    const id = newID();
    const input = h("input.name", { "aria-label": `Name of the ${noun}`, autocomplete: "off", spellcheck: "false" });
    const mistake = h("p.mistake", { "aria-live": "polite" });
    input.value = name;
    input.addEventListener("input", () => {
      const from = name;
      const to = input.value;
      const clashes = to !== from && isTaken(to);
      fill(mistake, clashes && "This name is taken.");
      if (clashes || to === "" || to === from) return;
      name = to;
      rows.delete(from);
      rows.set(to, row);
      /** @type {[string, unknown][]} */
      const renamed = entries().map(([key, value]) => [key === from ? to : key, value]);
      write(renamed, { label: `Rename ${noun} of ${label}`, group: id, from, to });
    });
    input.addEventListener("change", () => {
      input.value = name;
      fill(mistake);
    });
    const remove = () => {
      const next = row.field.element.nextElementSibling;
      write(entries().filter(([key]) => key !== name), { label: `Remove ${name} from ${label}`, from: name });
      if (next) focusIn(next);
      else add.focus();
    };
    const parts = { name: () => name, caption: [input, mistake], tools: tool("×", `Remove this ${noun}`, remove) };
    const row = { id, field: draw(slot.child(() => name), parts) };
    return row;
  }

  const add = adder(`Add ${noun}`, label, () => {
    let name = noun;
    for (let n = 2; isTaken(name); n++) name = `${noun}_${n}`;
    write([...entries(), [name, blank]], { label: `Add ${noun} to ${label}`, to: name });
    focusIn(rows.get(name)?.field.element);
  });
  add.hidden = blank === undefined;

  /** @type {Field["update"]} */
  const update = (unclaimed) => {
    const names = entries().flatMap(([name]) => (reserved.includes(name) ? [] : [name]));
    rows = new Map(names.map((name) => [name, rows.get(name) ?? rowFor(name)]));
    element.hidden = add.hidden && rows.size === 0;
    show([...rows.values()], unclaimed);
  };
  const element = h("div.rows-of", list, add);
  return { element, update };
}

/**
 * @typedef {object} ItemOptions
 * @property {string} label
 * @property {string} noun such as "item"
 * @property {unknown} blank the value of a new item
 * @property {boolean} [stays] whether an empty list is kept, and not removed
 * @property {(slot: Slot, parts: {caption: Child, tools: Child}) => Field} draw
 */

/**
 * Makes a row for each item of a list. A row stays with its item when others are added or removed before it.
 * @param {Slot} slot
 * @param {ItemOptions} options
 * @returns {Field}
 */
export function itemRows(slot, { label, noun, blank, stays, draw }) {
  /** @type {{id: string, field: Field, place: {index: number}, number: HTMLElement, up: HTMLElement}[]} */
  let rows = [];
  /** @type {unknown[]} */
  let shown = [];
  const list = h("div.entries");
  const show = rowsIn(list);
  const items = () => {
    const value = slot.read();
    return Array.isArray(value) ? value : [];
  };

  /** @param {number} index */
  function rowFor(index) {
    const place = { index };
    const moveUp = () => {
      const i = place.index;
      slot.write(items().toSpliced(i - 1, 2, items()[i], items()[i - 1]), `Reorder ${label}`);
      if (i > 1) rows[i - 1].up.focus();
      else focusIn(rows[0].field.element);
    };
    const remove = () => {
      const rest = items().toSpliced(place.index, 1);
      slot.write(rest.length > 0 || stays ? rest : undefined, `Remove ${noun} from ${label}`);
      add.focus();
    };
    const number = h("span.ordinal");
    const up = tool("↑", "Move this up", moveUp);
    const parts = { caption: number, tools: [up, tool("×", `Remove this ${noun}`, remove)] };
    const item = slot.child(() => place.index);
    return { id: newID(), place, number, up, field: draw(item, parts) };
  }

  const add = adder(`Add ${noun}`, label, () => {
    slot.write([...items(), blank], `Add ${noun} to ${label}`);
    focusIn(rows.at(-1)?.field.element);
  });

  /** @type {Field["update"]} */
  const update = (unclaimed) => {
    const now = items();
    if (now.length !== shown.length) {
      const shorter = Math.min(now.length, shown.length);
      let start = 0;
      while (start < shorter && equal(now[start], shown[start])) start++;
      const added = Array.from({ length: now.length - shorter }, (_, i) => rowFor(start + i));
      rows = rows.toSpliced(start, shown.length - shorter, ...added);
    }
    shown = now;
    rows.forEach((row, i) => {
      row.place.index = i;
      row.up.hidden = i === 0;
      if (row.number.textContent !== String(i + 1)) fill(row.number, i + 1);
    });
    show(rows, unclaimed);
  };
  return { element: h("div.rows-of", list, add), update };
}
