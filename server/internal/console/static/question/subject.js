// What a question asks, and what it is about.

import { h } from "../lib/dom.js";
import { own, textAt } from "../lib/json.js";
import { partOfAgent, placeInWords } from "../lib/place.js";
import { captioned, text } from "../parts/value.js";

/** @import { Child } from "../lib/dom.js" */

/**
 * @param {wf.Interrupt} interrupt
 * @returns {Child[]} the question, and what it is about
 */
export function questionOf(interrupt) {
  const { kind, step = "", message, request } = interrupt;
  if (kind === "in_doubt") return ["Did this call go through?", doubtStory(interrupt)];
  if (kind === "undo_failed") {
    return [`The undo of ${placeInWords(textAt(request, "/step") ?? step)} has failed`, undoStory(interrupt)];
  }
  const question = text("span.text", message || "This run waits for your answer.");
  const isToolCall = partOfAgent(step)?.inner === "approve" && own(request, "use");
  if (isToolCall) return [question, captioned("The call's input", own(request, "input"))];
  return [question, hasContent(request) && captioned("What it is about", request)];
}

/**
 * Reports whether a value is more than null, {} or [].
 * @param {unknown} value
 * @returns {boolean}
 */
export const hasContent = (value) => value != null && (typeof value !== "object" || Object.keys(value).length > 0);

/**
 * @param {wf.Interrupt} interrupt
 * @returns {Child}
 */
function doubtStory({ message, cause, request }) {
  return [
    h(
      "p",
      "wf called ",
      h("code", textAt(request, "/use")),
      " and got no answer. The call may have done its work, or it may not. ",
      "It isn't known to be safe to repeat, so wf has not sent it again. ",
      "Look in the system that it calls, then say what you found.",
    ),
    h("p.muted.text", cause ? `What went wrong: ${cause}.` : message),
    captioned("What was sent", own(request, "input")),
  ];
}

/**
 * @param {wf.Interrupt} interrupt
 * @returns {Child}
 */
function undoStory({ cause = "" }) {
  return [
    h("p", text("span.text", cause)),
    h("p.muted", "Retry runs the undo again. Skip leaves this step as it is, and goes on with the earlier ones."),
  ];
}
