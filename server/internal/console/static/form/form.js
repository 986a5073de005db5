// A form made from a JSON Schema.

import { h } from "../lib/dom.js";
import { isFile, isObject } from "../lib/json.js";
import { sentence } from "../lib/words.js";
import { confirm } from "../parts/dialog.js";
import { fieldFor, group } from "./fields.js";
import { uploadChosen } from "./file.js";
import { propertiesOf, simplify } from "./schema.js";

/**
 * @typedef {object} Form
 * @property {HTMLElement} element
 * @property {(send: (value: unknown) => Promise<unknown>, optional?: boolean) => Promise<void>} submit calls send unless a field
 *   is wrong, and shows at its field what the server refuses. If the value is optional, a wrong one is left out instead,
 *   after asking if the person has entered anything.
 */

/**
 * @param {unknown} given the schema
 * @param {string} label what the whole value is called
 * @param {string} parameter where the value stands in the operation's parameters, such as "/input"
 * @param {boolean} [asWritten] whether the schema is the workflow's own text, whose order the form then keeps
 * @param {unknown} [initial] what the fields hold at first
 * @returns {Form}
 */
export function schemaForm(given, label, parameter, asWritten, initial) {
  const { element, read } = rootField(given, label, asWritten, initial);
  const pointOut = () => {
    const wrong = element.querySelector("[aria-invalid]");
    wrong?.closest("details")?.setAttribute("open", "");
    wrong?.focus();
    return wrong !== null;
  };
  const atFirst = entriesIn(element);
  const mayLeaveOut = async () => {
    const hasEntries = [...entriesIn(element)].some(([control, entry]) => entry !== "" && entry !== atFirst.get(control));
    return !hasEntries || confirm({
      title: "Answer without your entries?",
      body: h("p", "The form is incomplete or has a mistake, so what you have entered can't be sent. Go back to correct it."),
      yes: "Answer without them",
    });
  };
  const submit = async (send, optional) => {
    await uploadChosen(element);
    const complaints = new Map();
    const value = read(parameter, complaints);
    if (optional && element.querySelector("[aria-invalid]") && (await mayLeaveOut())) return void (await send(undefined));
    if (pointOut()) return;
    try {
      await send(value === undefined ? {} : value);
    } catch (error) {
      if (optional && error.code === "invalid_params" && (await mayLeaveOut())) return void (await send(undefined));
      const found = error.code === "invalid_params" ? error.diagnostics : [];
      for (const { path, message } of found) complaints.get(path)?.(sentence(message));
      if (!pointOut() || found.some(({ path }) => !complaints.has(path))) throw error;
    }
  };
  return { element, submit };
}

/** @param {HTMLElement} element @returns {Map<Element, string>} what each control holds, which is "" for nothing */
function entriesIn(element) {
  const entryOf = (control) => {
    if (control.type === "checkbox") return control.checked ? "ticked" : "";
    return control.selectedIndex === 0 ? "" : control.value.trim();
  };
  return new Map([...element.querySelectorAll("input, select, textarea")].map((control) => [control, entryOf(control)]));
}

/** @param {unknown} root @param {string} label @param {boolean} [asWritten] @param {unknown} [initial] @returns {import("./fields.js").Field} */
function rootField(root, label, asWritten, initial) {
  const schema = simplify(root, root);
  const place = { label, required: true, root, asWritten, depth: 0 };
  if ((schema.type ?? "object") !== "object" || schema.enum) {
    const isForOtherFields = isObject(initial) && !isFile(initial); // It fills the form of another outcome.
    const field = fieldFor(root, { ...place, initial: isForOtherFields ? undefined : initial });
    return { ...field, element: h("div", field.element) };
  }
  if (propertiesOf(schema).length > 0 || schema.additionalProperties === false) return group(schema, { ...place, initial: initial ?? schema.default });
  const extra = fieldFor(root, { ...place, required: false });
  return { ...extra, element: h("details.aside", h("summary", "Add data"), extra.element) };
}
