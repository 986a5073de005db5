// One labelled field of a form: its control, a menu of the ways to give the value, and its diagnostics.
//
// A field is built once and then updated. It redraws its control only for a value that it hasn't written itself,
// so neither a reply nor an edit elsewhere disturbs typing. If that value replaces what is being typed, it asks first.

import { Mistake } from "../../form/mistake.js";
import { fill, h, newID, set } from "../../lib/dom.js";
import { equal } from "../document.js";
import { claim, claimMissing, findingList } from "./findings.js";

/** @import { Schema } from "../../form/schema.js" */
/** @import { Child } from "../../lib/dom.js" */
/** @import { Unclaimed } from "./findings.js" */
/** @import { Slot } from "./slot.js" */

/**
 * @typedef {object} Field
 * @property {HTMLElement} element
 * @property {(unclaimed?: Unclaimed) => void} update shows the draft's value, and with unclaimed also its diagnostics
 */
/**
 * @typedef {object} Spec what a field asks for
 * @property {string} label
 * @property {Schema} schema
 * @property {unknown} root the schema that references point into
 * @property {"template" | "escaped" | "plain"} strings a string may have expressions, is a constant within
 *   a template, or is no template at all
 * @property {boolean} [isRequired]
 * @property {boolean} [stays] whether it is left blank, and not removed, when it is emptied
 * @property {boolean} [isProse]
 * @property {boolean} [isSection] whether its fields are always shown, under a heading
 * @property {Child} [caption] is shown in place of the label
 * @property {Child} [tools] are shown beside the label
 * @property {(slot: Slot, spec: Spec) => Field} [fieldFor] makes the fields within it, if not their schemas alone do
 */
/**
 * @typedef {object} Use what a control is made from
 * @property {Slot} slot
 * @property {Spec} spec
 * @property {unknown} value undefined if it is blank
 * @property {(value: unknown) => void} change takes undefined for an empty control, and a Mistake for a wrong one
 */
/**
 * @typedef {object} Control
 * @property {HTMLElement} element
 * @property {HTMLElement} [input] what the label is for
 * @property {Field["update"]} [update] is there if it holds fields, which follow the draft by themselves
 * @property {(diagnostics: wf.Diagnostic[]) => void} [point] marks their places in its text
 */
/** @typedef {{value: unknown, text: string}} Origin a value, and the text that it was shown as */
/**
 * @typedef {object} Mode a way to give a value, such as a number or an expression
 * @property {string} name
 * @property {(value: unknown) => boolean} holds
 * @property {(value: unknown) => boolean} [suits] tells it from other modes that hold the value too
 * @property {(use: Use) => Control} draw
 * @property {(origin: Origin) => unknown} [convert] keeps what it can of another mode's value
 * @property {(value: string) => string} [textOf] gives the text that is shown for a string
 * @property {unknown} [blank] stands for no entry in a field that stays. Default: "".
 * @property {boolean} [needsValue] whether it can't stand for an empty field
 * @property {boolean} [isFallback] whether it is offered only for a value that no other mode holds
 */

/**
 * Moves the focus to the first control within an element.
 * @param {Element | null | undefined} element
 */
export function focusIn(element) {
  const field = element?.querySelector("input, textarea, wf-code, select:not(.mode)");
  const control = field ?? element?.querySelector("button");
  if (control instanceof HTMLElement) control.focus();
  if (control instanceof HTMLInputElement) control.select();
}

/**
 * @param {Mode[]} modes
 * @param {unknown} value
 * @returns {Mode}
 */
function modeFor(modes, value) {
  if (value === undefined || value === "") return modes[0];
  const holding = modes.filter((mode) => mode.holds(value));
  return holding.find((mode) => mode.suits?.(value)) ?? holding[0] ?? modes[0];
}

/**
 * Makes a field.
 * @param {Slot} slot
 * @param {Spec} spec
 * @param {Mode[]} modes the first is that of an empty field
 * @returns {Field}
 */
export function entry(slot, spec, modes) {
  const id = newID();
  const label = h("label", { for: id }, spec.label);
  const menu = h("select.mode", { "aria-label": `How to give ${spec.label}` });
  const body = h("div.entry-body");
  const hint = h("p.hint", { id: `${id}-hint` }, spec.schema.description);
  const mistake = h("p.mistake", { id: `${id}-mistake`, "aria-live": "polite" });
  const findings = findingList(slot.draft, () => focusIn(body));
  const caption = spec.caption ?? [label, spec.isRequired && !spec.stays && h("span.needed", "required")];
  const head = h("div.entry-head", h("div.entry-caption", caption), menu);
  // Tab leads from a row's name to its value, and only then to the button that removes it.
  const tools = spec.tools && h("div.entry-tools", spec.tools);
  const parts = [head, body, mistake, findings.element, hint, tools];
  const element = h(spec.isSection ? "div.entry.section" : "div.entry", parts);

  /** The value that the control stands for. */
  let shown = slot.read();
  let mode = modeFor(modes, shown);
  /** @type {Mode[]} */
  let offered = [];
  /** @type {(Origin & {mode: Mode}) | undefined} from before the menu was used, so that going back loses nothing */
  let origin;
  let control = draw();
  /** Whether the person has typed here, and the focus has stayed. It does while another window is in front. */
  let isTyping = false;
  /** @type {{theirs: unknown} | undefined} what has replaced the typing, until the person has chosen */
  let rival;
  body.addEventListener("focusout", () => (isTyping &&= !document.hasFocus()));

  /** @param {unknown} value */
  function write(value) {
    const blank = "blank" in mode ? mode.blank : "";
    shown = value === undefined && spec.stays ? blank : value;
    slot.write(shown, `Change ${spec.label}`, id);
  }

  /** @param {unknown} value */
  function change(value) {
    fill(mistake, value instanceof Mistake && value.message);
    if (value instanceof Mistake) return;
    origin = undefined;
    isTyping = Boolean(control.input?.matches("wf-code, :read-write")) && body.contains(document.activeElement);
    write(value);
  }

  /** @param {unknown} theirs */
  async function contest(theirs) {
    const isAsking = rival !== undefined;
    rival = { theirs };
    if (isAsking) return;
    const chosen = await slot.draft.choose(() => ({ place: [spec.label], mine: shown, theirs: rival?.theirs }));
    rival = undefined;
    isTyping = false;
    if (!element.isConnected) return;
    slot.write(chosen, `Change ${spec.label}`);
    update();
  }

  /** @returns {Control} */
  function draw() {
    const made = mode.draw({ slot, spec, value: shown === "" ? undefined : shown, change });
    const describedBy = `${mistake.id} ${findings.element.id} ${hint.id}`;
    const ownLabel = spec.caption ? spec.label : null;
    if (made.input) set(made.input, { id, "aria-describedby": describedBy, "aria-label": ownLabel });
    set(element, { role: made.input ? null : "group", "aria-label": made.input ? null : spec.label });
    element.classList.toggle("nesting", !made.input);
    offered = modes.filter((other) => !other.isFallback || other === mode);
    fill(menu, offered.map((other) => h("option", { selected: other === mode }, other.name)));
    menu.hidden = offered.length < 2;
    fill(mistake);
    const hadFocus = body.contains(document.activeElement);
    fill(body, made.element);
    made.update?.();
    if (hadFocus) focusIn(body);
    return made;
  }

  menu.addEventListener("change", () => {
    const text = typeof shown === "string" ? (mode.textOf?.(shown) ?? shown) : "";
    origin ??= { mode, value: shown, text };
    mode = offered[menu.selectedIndex];
    control = { element: body }; // The old one must not be shown the new value.
    write(mode === origin.mode ? origin.value : mode.convert?.(origin));
    control = draw();
  });

  /** @type {Field["update"]} */
  function update(unclaimed) {
    const value = slot.read();
    const isNew = !equal(value, shown);
    if (isNew && (rival || (isTyping && slot.draft.hasFollowed))) {
      contest(value);
    } else if (isNew) {
      shown = value;
      origin = undefined;
      const fits = value === undefined ? !mode.needsValue : mode.holds(value);
      if (!fits) mode = modeFor(modes, value);
      if (!fits || !control.update) control = draw();
    }
    control.update?.(unclaimed);
    if (!unclaimed) return;
    const found = claim(unclaimed, slot.path);
    if (value === undefined) found.push(...claimMissing(unclaimed, slot.path));
    findings.show(found);
    if (control.input) control.input.ariaInvalid = found.some(({ severity }) => severity === "error") ? "true" : null;
    control.point?.(found); // It lays the page out, so it comes last.
  }

  return { element, update };
}

/**
 * Makes a field that is built anew whenever something else in the draft changes, such as the capability.
 * @template Key
 * @param {Slot} slot
 * @param {() => Key} keyOf
 * @param {(key: Key) => Field | Promise<Field>} build
 * @returns {Field}
 */
export function dependent(slot, keyOf, build) {
  const element = h("div.dependent");
  /** @type {{key: Key} | undefined} */
  let latest;
  /** @type {Field | undefined} */
  let field;
  /** @param {Field} built */
  const show = (built) => {
    field = built;
    fill(element, built.element);
    element.ariaBusy = null;
  };
  /** @type {Field["update"]} */
  const update = (unclaimed) => {
    const key = keyOf();
    if (!latest || !equal(key, latest.key)) {
      const request = { key };
      latest = request;
      const building = build(key);
      if (building instanceof Promise) {
        element.ariaBusy = "true";
        building.then((built) => {
          if (latest !== request) return;
          show(built);
          built.update();
          element.dispatchEvent(new Event("built", { bubbles: true }));
        });
      } else {
        show(building);
      }
    }
    if (field) field.update(unclaimed);
    else if (unclaimed) claim(unclaimed, slot.path); // They are shown when it has been built.
  };
  return { element, update };
}

/**
 * Keeps a field up to date with the draft until the signal aborts.
 * @param {Slot} slot the field's
 * @param {Field} field
 * @param {AbortSignal} signal
 * @returns {HTMLElement}
 */
export function live(slot, field, signal) {
  const { draft } = slot;
  const showDiagnostics = () => field.update(new Set(draft.diagnostics));
  draft.on(["document"], () => field.update(), signal);
  draft.on(["diagnostics"], showDiagnostics, signal);
  field.element.addEventListener("built", showDiagnostics, { signal });
  showDiagnostics();
  return field.element;
}
