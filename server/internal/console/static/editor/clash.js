// Lets the person decide where their edit and someone else's have met.

import { h, newID } from "../lib/dom.js";
import { guarded } from "../lib/guard.js";
import { readable } from "../lib/json.js";
import { diff } from "./document.js";

/** @import { Ask } from "./draft.js" */
/** @import { Clash, Side } from "./merge.js" */

const wordings = {
  patch: {
    title: "Someone else has changed the same place",
    lead: "All other edits are kept, yours and theirs. Choose what stays here.",
    mine: "Keep mine",
    theirs: "Take theirs",
  },
  undo: {
    title: "Someone else has changed this since",
    lead: "Going back here would overwrite their edit. Choose what stays.",
    mine: "Go back to mine",
    theirs: "Keep theirs",
  },
  doubt: {
    title: "Your last edit isn't in the draft",
    lead: "Its reply was lost, and others have worked on. It either never arrived, or someone has taken it back.",
    mine: "Make my edit",
    theirs: "Leave it out",
  },
};

/** In milliseconds: how long after a key someone counts as typing. */
const typingPause = 1500;

/**
 * Returns what asks about clashes. If the person is typing, it waits for a pause and gives no sides,
 * since the clashes have changed by then.
 * @param {AbortSignal} signal
 * @returns {Ask}
 */
export function clashDialog(signal) {
  let typedAt = -Infinity;
  /** @param {KeyboardEvent} event */
  const noteTyping = (event) => {
    const [target] = event.composedPath();
    if (target instanceof HTMLElement && target.matches(":read-write")) typedAt = performance.now();
  };
  addEventListener("keydown", noteTyping, { signal, capture: true });
  const rest = () => typedAt + typingPause - performance.now();
  return async (clashes, occasion) => {
    if (occasion !== "patch" || rest() <= 0) return showClashes(signal, clashes, occasion);
    while (rest() > 0) await new Promise((resolve) => setTimeout(resolve, rest()));
    return [];
  };
}

/**
 * Asks in a dialog that only an answer closes. If the page is left, the question comes again with the draft.
 * @param {AbortSignal} signal
 * @param {Clash[]} clashes
 * @param {keyof typeof wordings} occasion
 * @returns {Promise<Side[]>}
 */
function showClashes(signal, clashes, occasion) {
  const wording = wordings[occasion];
  const questions = clashes.map((clash) => question(clash, wording));
  const id = newID();
  const form = h(
    "form.stack",
    { method: "dialog" },
    h("h2", { id, tabindex: -1, autofocus: true }, wording.title), // A late key must choose nothing.
    h("p.muted", wording.lead),
    questions.map(({ element }) => element),
    h("div.row.end", guarded(h("button.primary", "Continue"))),
  );
  const dialog = h("dialog.clash", { "aria-labelledby": id, closedby: "none" }, form);
  if (!signal.aborted) {
    document.body.append(dialog);
    dialog.showModal();
  }
  signal.addEventListener("abort", () => dialog.remove());
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => dialog.isConnected && dialog.showModal());
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      dialog.close();
      dialog.remove();
      resolve(questions.map(({ side }) => side()));
    });
  });
}

/**
 * @param {Clash} clash
 * @param {Record<Side, string>} labels
 * @returns {{element: HTMLElement, side: () => Side}}
 */
function question(clash, labels) {
  const name = newID();
  const [mine, theirs] = [0, 1].map(() => h("input", { type: "radio", name, required: true }));
  /**
   * @param {Side} side
   * @param {HTMLElement} radio
   */
  const option = (side, radio) =>
    h("label.option", radio, h("span", h("strong", labels[side]), h("pre.text", describe(clash, side))));
  const legend = h("legend", clash.place.join(" › ") || "The workflow");
  return {
    element: h("fieldset", legend, h("div.options", option("mine", mine), option("theirs", theirs))),
    side: () => (mine.checked ? "mine" : "theirs"),
  };
}

/**
 * @param {Clash} clash
 * @param {Side} side
 * @returns {string} that side's value; of a whole workflow, only where it differs
 */
function describe(clash, side) {
  /** @param {unknown} value */
  const text = (value) => (value === undefined ? "(deleted)" : typeof value === "string" ? value : readable(value));
  if (clash.place.length > 0) return text(clash[side]);
  const changes = diff(clash[side === "mine" ? "theirs" : "mine"], clash[side]);
  return changes.map(({ path, value }) => `${path}: ${text(value)}`).join("\n");
}
