// The form that starts a run.

import { schemaForm } from "../form/form.js";
import { reload } from "../lib/address.js";
import { asRefusal, call } from "../lib/api.js";
import { h, set } from "../lib/dom.js";
import { guarded } from "../lib/guard.js";
import { keeper } from "../lib/kept.js";
import { startRun } from "../run/start.js";
import { attempt, notice } from "./widgets.js";

/** @import { Form } from "../form/form.js" */

/**
 * @typedef {object} Entries what the person has for one deployment
 * @property {number} version the one that the fields were made for
 * @property {Form} fields
 * @property {unknown} [refusedInput] what they tried to start after that version had been replaced
 */

/** @type {(deployment: string, make: () => Entries) => Entries} */
const entriesFor = keeper();

/**
 * Makes the form for one version of a deployment, which starts no other. If another has been deployed by the time
 * it is sent, the page is drawn anew. A form that replaces one of another version says so.
 * @param {wf.DeploymentReply} deployment
 * @param {unknown} schema that version's input_schema
 * @returns {HTMLElement}
 */
export function startForm({ id, version }, schema) {
  /** @param {unknown} [initial] */
  const makeFields = (initial) => schemaForm(schema, "Input", "/input", true, initial);
  const entries = entriesFor(id, () => ({ version, fields: makeFields() }));
  const isReplacement = entries.version !== version;
  const news = isReplacement && replacementNotice(version, entries.refusedInput !== undefined);
  if (isReplacement) {
    entries.version = version;
    entries.fields = makeFields(entries.refusedInput);
    entries.refusedInput = undefined;
  }
  const { fields } = entries;

  /** @param {unknown} input */
  const send = async (input) => {
    try {
      await startRun({ deployment: id, version, input });
    } catch (error) {
      const isOutdated = asRefusal(error, "conflict") && (await call("deploy.inspect", { id })).version !== version;
      if (!isOutdated) throw error;
      entries.refusedInput = input;
      reload();
    }
  };
  const errors = h("div");
  const start = guarded(h("button.primary", "Start run"));
  /** @param {SubmitEvent} event */
  const submit = (event) => {
    event.preventDefault();
    attempt(start, errors, () => fields.submit(send));
  };
  return h("form.stack.body", { novalidate: true, submit }, news, fields.element, errors, h("div.row", start));
}

/**
 * @param {number} version
 * @param {boolean} wasSent
 * @returns {HTMLElement}
 */
function replacementNotice(version, wasSent) {
  const message = notice(
    "warning",
    h("strong", `Version ${version} was deployed while this form was open`),
    h("p", wasSent && "Nothing was started. ", "Check the new version's fields before you start the run."),
  );
  return set(message, { role: "alert" });
}
