// Shows diagnostics where they belong, each with its fix as a button.

import { h, newID, set } from "../../lib/dom.js";
import { below, stringify } from "../../lib/json.js";
import { keyedList } from "../../lib/list.js";
import { sentence, shorten } from "../../lib/words.js";
import { severity } from "../../parts/diagnostics.js";
import { icon } from "../../parts/status.js";
import { action } from "../../parts/widgets.js";

/** @import { Draft } from "../draft.js" */

/** @typedef {Set<wf.Diagnostic>} Unclaimed those that no field shows yet. Inner fields take theirs first. */

/**
 * @param {string} path
 * @param {string} outer
 */
export const isWithin = (path, outer) => path === outer || path.startsWith(`${outer}/`);

/**
 * Returns the place of a diagnostic. That of a missing field is the object, but its fix names the field.
 * @param {wf.Diagnostic} diagnostic
 * @returns {string}
 */
function placeOf({ path, fix = [] }) {
  return fix.length === 1 && fix[0].op === "add" && isWithin(fix[0].path, path) ? fix[0].path : path;
}

/**
 * Takes the diagnostics at a path and below it.
 * @param {Unclaimed} unclaimed
 * @param {string} path
 * @returns {wf.Diagnostic[]}
 */
export function claim(unclaimed, path) {
  const claimed = [...unclaimed].filter((diagnostic) => isWithin(placeOf(diagnostic), path));
  for (const diagnostic of claimed) unclaimed.delete(diagnostic);
  return claimed;
}

/**
 * Takes the diagnostics that say that a required field is missing. Their path is that of the object around it.
 * @param {Unclaimed} unclaimed
 * @param {string} path the field's
 * @returns {wf.Diagnostic[]}
 */
export function claimMissing(unclaimed, path) {
  const claimed = [...unclaimed].filter(({ path: object, missing = [] }) =>
    missing.some((name) => below(object, name) === path),
  );
  for (const diagnostic of claimed) unclaimed.delete(diagnostic);
  return claimed;
}

const maxPreview = 90;
const outdated = "The fix was not applied, because the draft has changed since it was offered.";

/**
 * @param {wf.PatchOp[]} fix
 * @returns {string} what it does, in a few words
 */
function describeFix(fix) {
  if (fix.length > 1) return `Makes ${fix.length} changes.`;
  const [{ op, path, value }] = fix;
  const name = path.split("/").at(-1);
  if (op === "remove") return `Removes ${name}.`;
  if (value === undefined) return `Moves it to ${name}.`;
  const text = typeof value === "string" && value !== "" ? value : stringify(value);
  const preview = shorten(text, maxPreview);
  return op === "add" ? `Sets ${name} to ${preview}` : `Changes it to ${preview}`;
}

/** @param {wf.Diagnostic} diagnostic */
const keyOf = ({ path, message, fix }) => stringify([path, message, fix]);

/**
 * Applies a fix, once the check has seen all that has been typed.
 * @param {Draft} draft
 * @param {wf.Diagnostic} diagnostic
 * @returns {Promise<boolean>} false if an edit has outdated it
 */
async function applyFix(draft, diagnostic) {
  if (!draft.isSaved) await draft.saved();
  const current = draft.diagnostics.find((other) => keyOf(other) === keyOf(diagnostic));
  if (!current?.fix) return false;
  draft.edit(current.fix, "Apply a fix");
  return true;
}

/**
 * Makes the button for a diagnostic's fix, if it has one.
 * @param {Draft} draft
 * @param {wf.Diagnostic} diagnostic
 * @param {() => void} refocus moves the focus away from the button, which is about to go
 * @returns {HTMLElement[]}
 */
export function fixOffer(draft, diagnostic, refocus) {
  if (!diagnostic.fix) return [];
  const errors = h("div");
  const fix = async () => {
    // By the time that a fix proves outdated, its diagnostic is gone from the page, and this button with it.
    if (!(await applyFix(draft, diagnostic))) draft.warn(outdated);
    refocus();
  };
  const preview = h("span.muted", { id: newID() }, describeFix(diagnostic.fix));
  return [h("p.fix", set(action("Fix", errors, fix, "small"), { "aria-describedby": preview.id }), preview), errors];
}

/**
 * Makes a list of diagnostics. One that stays keeps its element, and so the focus.
 * @param {Draft} draft
 * @param {() => void} refocus moves the focus away from a fix's button, which is about to go
 * @returns {{element: HTMLElement, show: (diagnostics: wf.Diagnostic[]) => void}}
 */
export function findingList(draft, refocus) {
  const element = h("ul.found", { id: newID(), "aria-live": "polite" });
  /** @param {wf.Diagnostic} diagnostic */
  const draw = (diagnostic) => {
    const words = h("div", h("p.text", sentence(diagnostic.message)), fixOffer(draft, diagnostic, refocus));
    return { element: h(diagnostic.severity === "error" ? "li.bad" : "li.warn", icon(severity(diagnostic)), words) };
  };
  return { element, show: keyedList(element, { key: keyOf, draw }) };
}
