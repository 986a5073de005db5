// The form of a step, made from the server's description of its kind and from the schema of what it calls.

import { simplify } from "../form/schema.js";
import { h } from "../lib/dom.js";
import { at, below, isObject, own } from "../lib/json.js";
import { stepsOf } from "./document.js";
import { keyField } from "./fields/controls.js";
import { dependent, entry, focusIn, live } from "./fields/entry.js";
import { claim, findingList, isWithin } from "./fields/findings.js";
import { arranged, blankOf, controlOf, membersOf, otherMembers } from "./fields/group.js";
import { withFallbacks } from "./fields/modes.js";
import { followBranches } from "./fields/renames.js";
import { entriesOf, Slot, withMembers } from "./fields/slot.js";

/** @import { Draft } from "./draft.js" */
/** @import { Field, Mode, Spec } from "./fields/entry.js" */
/** @import { FieldMaker, Member } from "./fields/group.js" */

/** @typedef {wf.Reply<"draft.language">} Language */

/** An undo is a step without these keys. */
const notInUndo = ["set", "undo"];

/**
 * @param {Language} language
 * @param {unknown} step
 * @returns {string | undefined} the key that gives it its kind
 */
function kindOf({ form }, step) {
  return entriesOf(own(form, "kinds")).find(([kind]) => own(step, kind) !== undefined)?.[0];
}

/**
 * @param {Language} language
 * @param {string | undefined} kind
 * @returns {Spec} that of a whole step of that kind
 */
function stepSpec(language, kind) {
  const root = language.form;
  const parts = [kind && at(root, below("/kinds", kind)), own(root, "common")];
  /** @type {FieldMaker} */
  const fieldFor = (slot, spec) =>
    controlOf(spec.schema) === "step" ? undoField(language, slot, spec) : keyField(slot, spec);
  return { label: "the step", schema: simplify({ allOf: parts }, root), root, strings: "plain", stays: true, fieldFor };
}

/**
 * Makes the fields of a step. Those of an object such as "interrupt" stand among the step's own.
 * @param {Language} language
 * @param {Slot} slot
 * @param {string | undefined} kind
 * @returns {Field}
 */
function stepFields(language, slot, kind) {
  const spec = stepSpec(language, kind);
  const fieldFor = spec.fieldFor ?? keyField;
  const isUndo = slot.path.endsWith("/undo");
  /** @type {(member: Member) => boolean} */
  const applies = (member) => member.slot.read() !== undefined || !(isUndo && notInUndo.includes(member.name));
  let members = membersOf(slot, spec).filter(applies);
  const rows = [otherMembers(slot, spec, fieldFor)];

  const main = members.find(({ name }) => name === kind);
  if (main && language.kinds.some(({ name, branches }) => name === kind && branches)) followBranches(main.slot, slot);
  if (main?.spec.schema.properties) {
    const inner = membersOf(main.slot, main.spec);
    /** @type {(member: Member) => boolean} */
    const isRepeat = (member) => member.slot.read() === undefined && inner.some(({ name }) => name === member.name);
    members = [...inner, ...members.filter((member) => member !== main && !isRepeat(member))];
    rows.push(otherMembers(main.slot, main.spec, fieldFor));
  } else if (main) {
    main.spec.stays = true; // Without this key, the step would be of another kind.
  }
  for (const member of members) {
    member.isCommon ||= !kind && controlOf(member.spec.schema) === "state";
  }
  return arranged(members, rows, "setting", fieldFor);
}

/**
 * Makes the field for an undo, whose modes are the kinds of step.
 * @param {Language} language
 * @param {Slot} slot
 * @param {Spec} spec
 * @returns {Field}
 */
function undoField(language, slot, spec) {
  /** @type {Mode} */
  const none = { name: "None", holds: (value) => value === undefined, draw: () => ({ element: h("div") }) };
  const modes = language.kinds.flatMap(({ name: kind, purpose }) => {
    if (!at(language.form, below("/kinds", kind))) return [];
    const step = stepSpec(language, kind);
    const main = membersOf(slot, step).find(({ name }) => name === kind);
    /** @type {Mode} */
    const mode = {
      name: purpose.replace(/[.,].*/, ""),
      holds: (value) => isObject(value) && kindOf(language, value) === kind,
      needsValue: true,
      convert: () => ({ [kind]: main ? blankOf(main.spec) : [], ...withMembers(blankOf(step), {}) }),
      draw: () => stepFields(language, slot, kind),
    };
    return [mode];
  });
  const plain = { ...spec, schema: { description: spec.schema.description } };
  return entry(slot, plain, withFallbacks([none, ...modes], plain));
}

/**
 * @param {Draft} draft
 * @param {wf.Step} step
 * @returns {string} a pointer that stays right when steps shift. That of an undo begins at the step that it undoes.
 */
function lastingPointer(draft, step) {
  const around = [...stepsOf(draft.document)].findLast(([, { path }]) => isWithin(step.path, path));
  if (!around || around[0].includes("/")) return step.path;
  const [id, { path }] = around;
  return `/steps/@${id}${step.path.slice(path.length)}`;
}

/**
 * Makes a step's form. The step's diagnostics that belong to no field are at its top.
 * @param {Draft} draft
 * @param {Language} language
 * @param {wf.Step} step
 * @param {AbortSignal} signal
 * @returns {HTMLElement}
 */
export function stepForm(draft, language, step, signal) {
  const pointer = lastingPointer(draft, step);
  const slot = new Slot(draft, () => pointer);
  const fields = dependent(
    slot,
    () => kindOf(language, slot.read()),
    (kind) => stepFields(language, slot, kind),
  );
  const findings = findingList(draft, () => focusIn(fields.element));
  /** @type {Field["update"]} */
  const update = (unclaimed) => {
    if (slot.read() === undefined) return; // It has been deleted or renamed, and the form is about to go.
    if (!unclaimed) return fields.update();
    for (const { path } of stepsOf(draft.document).values()) {
      if (path.startsWith(`${slot.path}/`)) claim(unclaimed, path); // An inner step shows its own.
    }
    fields.update(unclaimed);
    findings.show(claim(unclaimed, slot.path));
  };
  return live(slot, { element: h("div.step-form", findings.element, fields.element), update }, signal);
}
