// What lies over the foot of the graph: why edits aren't saved, and all that the check has found.

import { h } from "../lib/dom.js";
import { redraw } from "../lib/live.js";
import { count, sentence } from "../lib/words.js";
import { diagnostics } from "../parts/diagnostics.js";
import { icon } from "../parts/status.js";
import { action, notice } from "../parts/widgets.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Board } from "./board.js" */
/** @import { Draft } from "./draft.js" */

/**
 * Counts the diagnostics, and lists them when it is opened.
 * @param {Board} board
 * @returns {HTMLElement}
 */
export function findings(board) {
  const { draft } = board;
  const summary = h("summary");
  const list = h("div");
  const element = h("details.bar.checked", summary, list);
  const update = () => {
    const { diagnostics: all, more_diagnostics: more } = draft.findings;
    const problems = all.filter(({ severity }) => severity === "error").length;
    const warnings = all.length - problems;
    const counts = [problems > 0 && count(problems, "problem"), warnings > 0 && count(warnings, "warning")];
    const words = counts.filter(Boolean).join(", ") + (more ? ", and more" : "");
    const status = problems > 0 ? "problem" : warnings > 0 ? "warning" : "ok";
    redraw(summary, words, () => [icon(status), words || "No problems"]);
    if (!element.open) return;
    redraw(list, [all, more], () => {
      return all.length > 0 ? diagnostics(draft.findings, board.locate) : h("p.body.muted", "It can be published.");
    });
  };
  draft.on(["diagnostics"], update);
  element.addEventListener("toggle", update);
  update();
  return element;
}

/**
 * @param {Draft} draft
 * @returns {HTMLElement} says why the draft isn't saved, while that lasts, and shows the draft's warning
 */
export function saveTrouble(draft) {
  const element = h("div", { role: "status" });
  const update = () => {
    const { status, warning } = draft;
    redraw(element, [status, warning], () => [explain(draft), warning && notice("warning", warning)]);
  };
  draft.on(["status", "warning"], update);
  update();
  return element;
}

/**
 * @param {Draft} draft
 * @returns {Child}
 */
function explain(draft) {
  const errors = h("div");
  switch (draft.status) {
    case "offline":
      return notice(
        "warning",
        "The server can't be reached. This tab keeps your edits, and saves them when it is back. ",
        "The graph catches up then.",
      );
    case "refused":
      return notice("problem", `Your last edit isn't saved. ${sentence(draft.reason)}. Undo it, or change it.`);
    case "deleted":
      return notice(
        "warning",
        "This draft has been deleted on the server. ",
        action("Save it again", errors, () => draft.restore(), "link"),
        errors,
      );
    default:
      return undefined;
  }
}
