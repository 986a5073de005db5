// The panel for the workflow as a whole. Its keys, labels and hints are the server's, as those of a step are.

import { simplify } from "../form/schema.js";
import { h } from "../lib/dom.js";
import { at, own } from "../lib/json.js";
import { button } from "../parts/widgets.js";
import { keyField } from "./fields/controls.js";
import { entry, focusIn, live } from "./fields/entry.js";
import { claim, findingList } from "./fields/findings.js";
import { arranged, membersOf, otherMembers } from "./fields/group.js";
import { withFallbacks } from "./fields/modes.js";
import { schemaMode } from "./fields/schema.js";
import { entriesOf, Slot } from "./fields/slot.js";
import { triggerSection } from "./triggers.js";

/** @import { Draft } from "./draft.js" */
/** @import { Field, Spec } from "./fields/entry.js" */
/** @import { FieldMaker } from "./fields/group.js" */
/** @import { Language } from "./step.js" */

/** The order in which a person thinks of them. Any other key follows. */
const order = ["name", "description", "title", "input_schema", "output", "state_schema", "vars_schema"];

/** @param {string} name */
const rank = (name) => (order.includes(name) ? order.indexOf(name) : order.length);

/**
 * @param {Draft} draft
 * @param {Language} language
 * @param {AbortSignal} signal
 * @returns {HTMLElement}
 */
export function workflowPanel(draft, language, signal) {
  const triggers = triggerSection(draft);
  const title = h("div.row.spread", h("h2", "The workflow"), button("Triggers", () => triggers.focus(), "link"));
  const head = h("header", title, h("p.small.muted", "Choose a step to see its settings."));
  return h("div.body.stack", head, workflowForm(draft, language, signal), triggers);
}

/**
 * Makes the form. The diagnostics that belong to no field and no step are at its top.
 * @param {Draft} draft
 * @param {Language} language
 * @param {AbortSignal} signal
 * @returns {HTMLElement}
 */
function workflowForm(draft, { form: root }, signal) {
  const stateKeywords = Object.fromEntries(entriesOf(at(root, "/$defs/state/properties")));
  /** @type {FieldMaker} */
  const fieldFor = (slot, spec) =>
    slot.path === "/state_schema"
      ? entry(slot, spec, withFallbacks([schemaMode(stateKeywords)], spec))
      : keyField(slot, spec);
  const slot = new Slot(draft, () => "");
  const schema = simplify(own(root, "workflow"), root);
  /** @type {Spec} */
  const spec = { label: "the workflow", schema, root, strings: "plain", stays: true, fieldFor };
  const members = membersOf(slot, spec).sort((a, b) => rank(a.name) - rank(b.name));
  const fields = arranged(members, [otherMembers(slot, spec, fieldFor)], "setting", fieldFor);
  const findings = findingList(draft, () => focusIn(fields.element));
  /** @type {Field["update"]} */
  const update = (unclaimed) => {
    if (unclaimed) claim(unclaimed, "/steps"); // The graph shows those.
    fields.update(unclaimed);
    if (unclaimed) findings.show(claim(unclaimed, ""));
  };
  return live(slot, { element: h("div.step-form.workflow-form", findings.element, fields.element), update }, signal);
}
