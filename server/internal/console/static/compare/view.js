// Shows differences. Values are written as JSON, so that 5 and "5" don't look alike.

import { h } from "../lib/dom.js";
import { isObject, readable } from "../lib/json.js";
import { keysInWords } from "../lib/words.js";
import { badge } from "../parts/status.js";
import { text } from "../parts/value.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Difference } from "./values.js" */
/** @import { Change } from "./workflows.js" */

/** How many of the characters that two texts share are shown on each side of their difference. */
const context = 120;

/**
 * Shows a change of a workflow.
 * @param {Change} change
 * @returns {HTMLElement} an item for a list of the class "lines"
 */
export function changeItem({ status, step, move, differences }) {
  return h(
    "li.stack.tight",
    { tabindex: -1 },
    h("div.row", badge(status), h("strong", step ?? "The workflow as a whole")),
    move && h("dl.differences", row("Its place", side("del", "from", move.from), side("ins", "to", move.to))),
    differenceList(status === "added" || status === "removed" ? differences.flatMap(settingsOf) : differences),
  );
}

/**
 * Splits a step that was added or removed into its settings.
 * @param {Difference} difference
 * @returns {Difference[]}
 */
function settingsOf(difference) {
  const { place } = difference;
  const side = difference.after === undefined ? "before" : "after";
  const value = difference[side];
  /** @type {[string | number, unknown][]} */
  let members = [];
  if (isObject(value)) members = Object.entries(value).filter(([key]) => place.length > 0 || key !== "id");
  if (Array.isArray(value) && value.some(isObject)) members = [...value.entries()];
  if (members.length === 0) return [difference];
  return members.flatMap(([key, member]) => settingsOf({ place: [...place, key], [side]: member }));
}

/**
 * Shows what each value was, and what it is.
 * @param {Difference[]} differences
 * @returns {HTMLElement}
 */
export const differenceList = (differences) => h("dl.differences", differences.map(differenceRow));

/**
 * @param {Difference} difference
 * @returns {HTMLElement}
 */
function differenceRow({ place, before, after, movedFrom }) {
  const name = keysInWords(place);
  if (movedFrom !== undefined) return row(`${name} (was item ${movedFrom + 1})`, side("ins", "moved", json(after)));
  if (before === undefined) return row(name, side("ins", "added", json(after)));
  if (after === undefined) return row(name, side("del", "removed", json(before)));
  const areTexts = typeof before === "string" && typeof after === "string";
  const [was, now] = areTexts ? markedTexts(before, after) : [json(before), json(after)];
  return row(name, side("del", "from", was), side("ins", "to", now));
}

/**
 * @param {string} name
 * @param {...Child} sides
 */
const row = (name, ...sides) => h("div", name && h("dt", name), h("dd", sides));

/**
 * @param {"del" | "ins"} tag
 * @param {string} word
 * @param {Child} content
 */
const side = (tag, word, content) => h(tag, h("span.side", word), h("div", content));

/** @param {unknown} value */
const json = (value) => text("code.text", readable(value));

/**
 * Writes two texts as JSON, and marks the stretch in which they differ.
 * @param {string} before
 * @param {string} after
 * @returns {HTMLElement[]}
 */
function markedTexts(before, after) {
  const [a, b] = [before, after].map((each) => [...each]);
  const shorter = Math.min(a.length, b.length);
  let start = 0;
  while (start < shorter && a[start] === b[start]) start++;
  let end = 0;
  while (start + end < shorter && a.at(-1 - end) === b.at(-1 - end)) end++;
  return [a, b].map((characters) => {
    const stop = characters.length - end;
    const lead = [start > context && "…", spell(characters.slice(Math.max(start - context, 0), start))];
    const tail = [spell(characters.slice(stop, stop + context)), end > context && "…"];
    return h("code.text", '"', lead, text("mark", spell(characters.slice(start, stop))), tail, '"');
  });
}

/**
 * @param {string[]} characters
 * @returns {string} them as in a JSON string, with a line break after each \n
 */
function spell(characters) {
  const lines = characters.join("").split("\n");
  return lines.map((line) => readable(line).slice(1, -1)).join("\\n\n");
}
