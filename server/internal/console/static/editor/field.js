// Fields for any place in the draft. Each follows the draft, and shows the diagnostics of its place.
// To build a whole form of them, start at fields/entry.js.

import { simplify } from "../form/schema.js";
import { entry, live } from "./fields/entry.js";
import { valueField, withFallbacks } from "./fields/modes.js";
import { schemaMode } from "./fields/schema.js";
import { Slot } from "./fields/slot.js";

/** @import { Draft } from "./draft.js" */
/** @import { Spec } from "./fields/entry.js" */

/**
 * @typedef {object} Options
 * @property {string} label
 * @property {string} [hint]
 * @property {unknown} [schema] the JSON Schema of the value. Default: anything.
 * @property {boolean} [isRequired]
 * @property {boolean} [isProse] whether it is text of several lines
 */

/**
 * @param {Options} options
 * @param {Spec["strings"]} strings
 * @returns {Spec}
 */
function specOf({ label, hint, schema: root, isRequired, isProse }, strings) {
  const schema = simplify(root, root);
  return { label, schema: { ...schema, description: hint ?? schema.description }, root, strings, isRequired, isProse };
}

/**
 * Makes the field for a template: a constant, an expression, text with expressions, or rows of those.
 * @param {Draft} draft
 * @param {string} pointer
 * @param {Options} options
 * @param {AbortSignal} signal
 * @returns {HTMLElement}
 */
export function templateField(draft, pointer, options, signal) {
  const slot = new Slot(draft, () => pointer);
  return live(slot, valueField(slot, specOf(options, "template")), signal);
}

/**
 * Makes the field for a value that is no template, such as a description.
 * @param {Draft} draft
 * @param {string} pointer
 * @param {Options} options
 * @param {AbortSignal} signal
 * @returns {HTMLElement}
 */
export function constantField(draft, pointer, options, signal) {
  const slot = new Slot(draft, () => pointer);
  return live(slot, valueField(slot, specOf(options, "plain")), signal);
}

/**
 * Makes the editor of a JSON Schema.
 * @param {Draft} draft
 * @param {string} pointer
 * @param {{label: string, hint?: string, keywords?: Record<string, unknown>}} options keywords has the schema of
 *   each further keyword that an outermost field may have, such as the state's "reducer"
 * @param {AbortSignal} signal
 * @returns {HTMLElement}
 */
export function schemaField(draft, pointer, options, signal) {
  const slot = new Slot(draft, () => pointer);
  const spec = specOf(options, "plain");
  return live(slot, entry(slot, spec, withFallbacks([schemaMode(options.keywords)], spec)), signal);
}
