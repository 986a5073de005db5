// The dialog that makes or changes a trigger, and then shows what a sender needs.

import { schemaForm } from "../form/form.js";
import { asRefusal, call, Refusal } from "../lib/api.js";
import { fill, h, newID } from "../lib/dom.js";
import { guarded } from "../lib/guard.js";
import { isObject, listAt, objectOf, own } from "../lib/json.js";
import { sendChange } from "../parts/change.js";
import { diagnostics } from "../parts/diagnostics.js";
import { takeButtons } from "../parts/take.js";
import { attempt, button, notice } from "../parts/widgets.js";
import { labelled, scheduleFields } from "./schedule.js";
import { bearer, inputNames, partOf, settingsOf } from "./settings.js";

/** @import { Child } from "../lib/dom.js" */

/** @typedef {wf.Params<"trigger.save">} Params */

const inputHints = new Map([
  ["schedule", "Each run gets this input."],
  ["webhook", "A value here is used where the request gives none."],
  ["form", "The form asks for the inputs that you leave empty here."],
]);

/**
 * @param {string} id
 * @returns {Promise<wf.TriggerReply | undefined>}
 */
const find = (id) =>
  call("trigger.inspect", { id, full: true }).catch((error) =>
    asRefusal(error, "not_found") ? undefined : Promise.reject(error),
  );

/**
 * @param {string} deployment
 * @returns {Promise<unknown>} the schema as the workflow has it, with its fields in their order
 */
async function inputSchemaOf(deployment) {
  const { artifact, version } = await call("deploy.inspect", { id: deployment });
  const { workflow } = await call("artifact.inspect", { id: artifact, version, full: true });
  return own(workflow, "input_schema");
}

/**
 * @param {string} deployment
 * @param {string} kind schedule, webhook or form
 * @param {string} [id] of the trigger to change
 * @returns {Promise<boolean>} whether it was saved, once the dialog has closed
 */
export async function editTrigger(deployment, kind, id) {
  const [inputSchema, before] = await Promise.all([
    inputSchemaOf(deployment),
    id === undefined ? undefined : call("trigger.inspect", { id, full: true }),
  ]);
  const fields = triggerFields(deployment, kind, before, inputSchema);
  const title = h("h2", { id: newID() }, before ? `Change the ${kind} ${before.id}` : `New ${kind}`);
  const errors = h("div");
  const submit = guarded(h("button.primary", "Save"));
  const dialog = h("dialog.trigger", { "aria-labelledby": title.id });
  const buttons = h("div.row.end", button("Cancel", () => dialog.close()), submit);
  const form = h("form.stack", { novalidate: true }, title, fields.element, errors, buttons);
  let isSaved = false;

  /** @param {Params} params */
  const send = async (params) => {
    dialog.setAttribute("closedby", "none"); // A key that is pressed by habit must not take the secret away.
    const saved = await save(params, before).finally(() => dialog.removeAttribute("closedby"));
    isSaved = true;
    if (kind === "schedule" && saved.diagnostics.length === 0) return dialog.close();
    if (saved.secret) dialog.setAttribute("closedby", "none");
    const done = guarded(button("Done", () => dialog.close(), "primary"));
    fill(title, `The ${kind} ${saved.id} is saved`);
    fill(dialog, h("div.stack", title, outcome(saved), h("div.row.end", done)));
    done.focus();
  };
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    attempt(submit, errors, () => fields.submit(send));
  });
  const closed = new AbortController();
  addEventListener("popstate", () => dialog.close(), { signal: closed.signal });
  document.body.append(fill(dialog, form));
  dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve));
  closed.abort();
  dialog.remove();
  return isSaved;
}

/**
 * @param {string} deployment
 * @param {string} kind
 * @param {wf.TriggerReply | undefined} before
 * @param {unknown} inputSchema
 * @returns {{element: Child, submit: (send: (params: Params) => Promise<unknown>) => Promise<void>}}
 */
function triggerFields(deployment, kind, before, inputSchema) {
  const name = h("input", { value: `${deployment.replace(/\.default$/, "")}-${kind}`, autocomplete: "off" });
  const schedule = kind === "schedule" ? scheduleFields(before ?? {}) : undefined;
  const properties = settingsOf(kind, before, inputSchema);
  const required = ["missed", "overlap", "verify"].filter((key) => key in properties);
  const settings = schemaForm({ properties, required, additionalProperties: false }, "Settings", "", true, before);
  const asked = inputNames(inputSchema);
  const askedSchema = schedule ? inputSchema : partOf(inputSchema);
  const inputFields = asked.length > 0 ? schemaForm(askedSchema, "Input", "/input", true, before?.input) : undefined;
  const inputHint = h("p.hint", inputHints.get(kind));
  const inputPart = inputFields && h("fieldset", h("legend", "Input"), inputHint, inputFields.element);

  /** @type {(chosen: unknown, input: unknown) => Params} */
  const paramsOf = (chosen, input) => {
    const entered = Object.fromEntries(Object.keys(properties).map((key) => [key, own(chosen, key)]));
    return {
      id: before?.id ?? name.value.trim(),
      deployment,
      ...(schedule ? schedule.read() : { [kind]: true }),
      map: before?.map, // A save replaces all settings, and the form may have no field for this one.
      ...entered,
      ...(entered.verify === bearer && { verify: undefined }),
      ...(listAt(entered, "/methods").length === 0 && { methods: undefined }),
      // A save keeps the variable. Naming it again would be refused beside a new secret.
      ...(entered.secret_env === before?.secret_env && { secret_env: undefined }),
      input,
    };
  };
  /** @param {(input: unknown) => Promise<unknown>} use */
  const submitInput = (use) =>
    inputFields ? inputFields.submit((input) => use(withUnasked(input, before?.input, asked))) : use(before?.input);
  return {
    element: [!before && labelled("Name", name), schedule?.element, settings.element, inputPart],
    submit: (send) => settings.submit((chosen) => submitInput((input) => send(paramsOf(chosen, input)))),
  };
}

/**
 * Returns the entered input, with what the trigger had under names that the form doesn't ask for.
 * @param {unknown} entered
 * @param {unknown} before
 * @param {string[]} asked
 * @returns {unknown}
 */
function withUnasked(entered, before, asked) {
  const unasked = Object.entries(isObject(before) ? before : {}).filter(([name]) => !asked.includes(name));
  const members = [...Object.entries(isObject(entered) ? entered : {}), ...unasked];
  return members.some(([, value]) => value !== undefined) ? objectOf(members) : undefined;
}

/**
 * Saves, unless that would replace a trigger which the person hasn't seen as it is now.
 * @param {Params} params
 * @param {wf.TriggerReply | undefined} before
 * @returns {Promise<wf.TriggerReply>}
 */
async function save(params, before) {
  const { id } = params;
  const changedSince = async () => {
    const now = await find(id);
    return now?.updated_at === before?.updated_at ? undefined : now;
  };
  if (await changedSince()) {
    const message = before
      ? "Someone has changed this trigger since you opened it. Cancel, and open it again."
      : `There is a trigger named ${id} already. Choose another name.`;
    throw new Refusal({ code: "conflict", message });
  }
  return sendChange("trigger.save", params, { what: `Saving ${id}`, findOut: changedSince });
}

/**
 * @param {wf.TriggerReply} saved
 * @returns {Child} its address, its secret if this save has made one, and the warnings
 */
function outcome(saved) {
  const errors = h("div");
  /** @type {(label: string, text: string | undefined) => Child} */
  const copyable = (label, text) => {
    const head = h("div.row.spread", h("strong", label), h("span.row.small", takeButtons(label, () => text, errors)));
    return text && h("div.stack.tight.copyable", head, h("code", text));
  };
  const secretNote = saved.secret
    ? notice("warning", "Copy the secret now. It is shown only this once.")
    : h("p.hint", "A secret is shown only by the save that makes it. Change the webhook to make a new one.");
  const needsSecret = saved.kind === "webhook" && saved.verify !== "none";
  return [
    copyable("Address", saved.url ?? saved.path),
    copyable("Secret", saved.secret),
    needsSecret && secretNote,
    saved.diagnostics.length > 0 && diagnostics(saved),
    errors,
  ];
}
