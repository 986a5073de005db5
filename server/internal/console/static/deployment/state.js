// The state that a deployment keeps between runs, which an author can edit.

import { differences } from "../compare/values.js";
import { differenceList } from "../compare/view.js";
import { asRefusal, call, can, omission, Refusal } from "../lib/api.js";
import { fill, h, set } from "../lib/dom.js";
import { at, isObject, own, parse, readable } from "../lib/json.js";
import { keyedList } from "../lib/list.js";
import { redraw } from "../lib/live.js";
import { size } from "../lib/words.js";
import { sendChange } from "../parts/change.js";
import { captioned } from "../parts/value.js";
import { action, button, card, notice } from "../parts/widgets.js";

/** @import { Row } from "../lib/list.js" */

/** @typedef {{name: string, stored: unknown, initial: unknown}} Property stored is undefined if it has no value yet */

/**
 * Makes the card of a deployment's state, which is hidden while there is none.
 * @param {string} id the deployment's
 * @param {unknown} workflow which declares the properties
 * @param {() => Promise<void>} refresh has update called
 * @returns {{element: HTMLElement, update: (deployment: wf.DeploymentReply) => void, wantsAll: () => boolean}}
 *   wantsAll says that the person has asked for a state that is too large to come unasked
 */
export function stateCard(id, workflow, refresh) {
  const schemas = at(workflow, "/state_schema/properties");
  const declared = Object.keys(isObject(schemas) ? schemas : {}).filter((name) => at(own(schemas, name), "/persist"));
  const list = h("ul.lines");
  const offer = h("div");
  const element = card("Stored state", offer, list);
  const show = keyedList(list, {
    key: (/** @type {Property} */ { name }) => name,
    draw: (property) => propertyRow(id, property, refresh),
  });
  let wantsAll = false;
  const showAll = () => {
    wantsAll = true;
    refresh();
  };
  const showButton = button("Show it", showAll, "link");
  /** @param {wf.DeploymentReply} deployment */
  const update = (deployment) => {
    const { state } = deployment;
    const bytes = omission(deployment, "/state")?.bytes;
    redraw(offer, bytes, () => bytes && h("p.body.muted", `It is large (${size(bytes)}). `, showButton));
    const names = bytes ? [] : [...new Set([...declared, ...Object.keys(isObject(state) ? state : {})])];
    show(names.map((name) => ({ name, stored: own(state, name), initial: own(own(schemas, name), "default") })));
    element.hidden = !bytes && list.childElementCount === 0;
  };
  return { element, update, wantsAll: () => wantsAll };
}

/**
 * While a property is being edited, its row doesn't follow the server.
 * @param {string} id
 * @param {Property} first
 * @param {() => Promise<void>} refresh
 * @returns {Row<Property>}
 */
function propertyRow(id, first, refresh) {
  let property = first;
  const view = h("div.stack.tight");
  const element = h("li", view);
  const close = () => {
    fill(element, view);
    editButton.focus();
  };
  const edit = () => {
    fill(element, editor(id, property, () => refresh().then(close)));
    element.querySelector("textarea")?.focus();
  };
  const editButton = set(button("Edit", edit, "small"), { "aria-label": `Edit ${first.name}` });
  /** @param {Property} current */
  const update = (current) => {
    property = current;
    const { name, stored, initial } = current;
    const shown = stored === undefined ? initial : stored;
    redraw(view, current, () => [
      shown === undefined ? h("h3", name) : captioned(name, shown),
      stored === undefined && h("p.hint", "Nothing is stored yet.", initial !== undefined && " This is its default."),
      can("deploy.state") && h("div", editButton),
    ]);
  };
  return { element, update, keep: () => !view.isConnected };
}

/**
 * A change counts only if the stored value is still the one that the editor has shown.
 * @param {string} id
 * @param {Property} property
 * @param {() => Promise<void>} close
 * @returns {HTMLElement}
 */
function editor(id, { name, stored, initial }, close) {
  let seen = stored;
  const field = h("textarea.code", { rows: 2, spellcheck: "false" });
  field.value = readable(stored === undefined ? (initial ?? null) : stored);
  const news = h("div", { role: "alert" });
  const errors = h("div");
  /** @param {unknown} value undefined to clear the property */
  const send = async (value) => {
    try {
      await writeProperty(id, name, seen, value);
    } catch (error) {
      if (!asRefusal(error, "conflict")) throw error;
      const current = own((await call("deploy.state", { id, full: true })).state, name);
      const title = h("strong", `Nothing was saved: ${name} has changed since you began`);
      const advice = h("p", "Take this into your edit. If you save again, your value replaces it.");
      fill(news, notice("warning", title, differenceList(differences(seen, current)), advice));
      seen = current;
      for (const control of [save, reset]) set(control, { "data-meaning": performance.now() });
      return;
    }
    await close();
  };
  const save = action("Save", errors, async () => send(readJSON(field.value)), "primary");
  const reset = action("Reset to its default", errors, () => send(undefined));
  return h(
    "div.stack.tight",
    h("label.field", h("strong", `${name}, as JSON`), field),
    news,
    errors,
    h("div.row", save, button("Cancel", close), stored !== undefined && reset),
  );
}

/**
 * @param {string} text
 * @returns {unknown}
 * @throws {Refusal}
 */
function readJSON(text) {
  try {
    return parse(text);
  } catch (error) {
    const cause = error instanceof Error ? error.message : "";
    throw new Refusal({ code: "invalid_params", message: `This is not JSON, in which a text needs quotes. ${cause}` });
  }
}

/**
 * @param {string} id
 * @param {string} name
 * @param {unknown} seen what must still be stored
 * @param {unknown} value undefined to clear the property
 * @returns {Promise<unknown>}
 */
function writeProperty(id, name, seen, value) {
  const change = value === undefined ? { clear: [name] } : { set: { [name]: value } };
  const findOut = async () => {
    const reply = await call("deploy.state", { id, full: true });
    return differences(own(reply.state, name), value).length === 0 ? reply : undefined;
  };
  const done = () => `You ${value === undefined ? "reset" : "changed"} ${name} in the state of ${id}.`;
  const params = { id, ...change, if_state: { [name]: seen } };
  return sendChange("deploy.state", params, { what: `Changing ${name}`, done, findOut });
}
