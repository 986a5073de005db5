// A form made from a JSON Schema.

import { asRefusal } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { isFile, isObject } from "../lib/json.js";
import { sentence } from "../lib/words.js";
import { confirm } from "../parts/dialog.js";
import { fieldFor, group, hasTitledVariants } from "./fields.js";
import { uploadChosen } from "./file.js";
import { propertiesOf, simplify } from "./schema.js";

/** @import { Control } from "./controls.js" */
/** @import { Complaints, Field } from "./fields.js" */

/**
 * @typedef {object} Form
 * @property {HTMLElement} [element] absent if it has no fields
 * @property {(send: (value: unknown) => Promise<unknown>, optional?: boolean) => Promise<void>} submit
 *   calls send unless a field is wrong, and shows at its field what the server refuses. If the value is optional,
 *   a wrong one is left out instead, after asking if the person has entered anything.
 */

/**
 * Makes the form for a value.
 * @param {unknown} given the schema
 * @param {string} label what the whole value is called
 * @param {string} parameter where the value stands in the operation's parameters, such as "/input"
 * @param {boolean} [asWritten] whether the schema is the workflow's own text, whose order the form then keeps
 * @param {unknown} [initial] what the fields hold at first
 * @returns {Form}
 */
export function schemaForm(given, label, parameter, asWritten, initial) {
  const { element, read } = rootField(given, label, asWritten, initial);
  const firstInvalid = () => element.querySelector("[aria-invalid], fieldset > .mistake:not(:empty)");
  const focusInvalid = () => {
    const invalid = firstInvalid();
    if (!(invalid instanceof HTMLElement)) return;
    invalid.closest("details")?.setAttribute("open", "");
    invalid.focus();
  };
  const atFirst = entriesIn(element);
  const mayLeaveOut = async () => {
    const hasEntries = [...entriesIn(element)].some(
      ([control, entry]) => entry !== "" && entry !== atFirst.get(control),
    );
    return (
      !hasEntries ||
      confirm({
        title: "Answer without your entries?",
        body: h(
          "p",
          "The form is incomplete or has a mistake, so what you have entered can't be sent. Go back to correct it.",
        ),
        yes: "Answer without them",
      })
    );
  };
  /** @type {Form["submit"]} */
  const submit = async (send, optional) => {
    await uploadChosen(element);
    /** @type {Complaints} */
    const complaints = new Map();
    const value = read(parameter, complaints);
    const sendNothing = () => {
      for (const complain of complaints.values()) complain("");
      return send(undefined);
    };
    if (firstInvalid()) {
      if (optional && (await mayLeaveOut())) await sendNothing();
      else focusInvalid();
      return;
    }
    try {
      await send(value === undefined ? {} : value);
    } catch (error) {
      const refused = asRefusal(error, "invalid_params");
      if (!refused) throw error;
      if (optional && (await mayLeaveOut())) {
        await sendNothing();
        return;
      }
      const isShownAtFields = blame(refused.diagnostics, complaints);
      focusInvalid();
      if (!isShownAtFields) throw error;
    }
  };
  return { element, submit };
}

/**
 * Shows each of the server's findings at the innermost field that holds its place.
 * @param {wf.Diagnostic[]} diagnostics
 * @param {Complaints} complaints
 * @returns {boolean} whether there are any, and each has a field
 */
function blame(diagnostics, complaints) {
  const byField = Map.groupBy(diagnostics, ({ path }) => {
    let holder = path;
    while (holder && !complaints.has(holder)) holder = holder.replace(/\/?[^/]*$/, "");
    return holder;
  });
  for (const [holder, found] of byField) {
    const messages = found.map(({ path, message }) =>
      path === holder ? sentence(message) : `At ${path.slice(holder.length)}: ${message}`,
    );
    complaints.get(holder)?.(messages.join("; "));
  }
  return byField.size > 0 && [...byField.keys()].every((holder) => complaints.has(holder));
}

/**
 * @param {Control["element"]} control
 * @returns {string} what it holds, which is "" for nothing
 */
function entryOf(control) {
  if (control instanceof HTMLInputElement && control.type === "checkbox") return control.checked ? "ticked" : "";
  if (control instanceof HTMLSelectElement && control.selectedIndex === 0) return "";
  return control.value.trim();
}

/**
 * @param {HTMLElement} element
 * @returns {Map<Element, string>} the entry of each control in it
 */
function entriesIn(element) {
  /** @type {NodeListOf<Control["element"]>} */
  const controls = element.querySelectorAll("input, select, textarea");
  return new Map([...controls].map((control) => [control, entryOf(control)]));
}

/**
 * @param {unknown} root
 * @param {string} label
 * @param {boolean} [asWritten]
 * @param {unknown} [initial]
 * @returns {Field}
 */
function rootField(root, label, asWritten, initial) {
  const schema = simplify(root, root);
  const place = { label, required: true, root, asWritten, depth: 0 };
  if (hasTitledVariants(schema)) return fieldFor(root, { ...place, initial });
  if ((schema.type ?? "object") !== "object" || schema.enum) {
    const isForOtherFields = isObject(initial) && !isFile(initial); // It fills the form of another outcome.
    const field = fieldFor(root, { ...place, initial: isForOtherFields ? undefined : initial });
    return { ...field, element: h("div", field.element) };
  }
  if (propertiesOf(schema).length > 0 || schema.additionalProperties === false) {
    return group(schema, { ...place, initial: initial ?? schema.default });
  }
  const extra = fieldFor(root, { ...place, required: false });
  return { ...extra, element: h("details.aside", h("summary", "Add data"), extra.element) };
}
