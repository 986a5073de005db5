// What the answers to a question are called.

import { title } from "../lib/words.js";

/** The answers to a call in doubt. */
export const doubtAnswers = [
  {
    outcome: "done",
    label: "It went through",
    effect: "Nothing is sent again. The run goes on, with what you enter as the call's result.",
  },
  {
    outcome: "retry",
    label: "It didn't: send it again",
    effect: "The same call goes out once more. If the first did go through, its effect happens twice.",
  },
  {
    outcome: "error",
    label: "Give up on this step",
    effect:
      "Nothing is sent again and nothing is undone. " +
      "The step fails, and so does the run unless the workflow handles that.",
  },
];

/**
 * Says what was answered, and by whom.
 * @param {{outcome: string, by?: string, copied?: boolean}} answer
 * @param {string} [kind] the interrupt's
 * @returns {string} such as "Approved by ann", or "Answered “Hold” by ann"
 */
export function answerInWords({ outcome, by, copied }, kind) {
  const who = copied ? "in the earlier run" : `by ${by || "someone who wasn't signed in"}`;
  if (outcome === "ok") return `Answered ${who}`;
  if (/^[a-z]{3,}ed$/.test(outcome)) return `${title(outcome)} ${who}`;
  const ofDoubt = kind === "in_doubt" ? doubtAnswers.find((each) => each.outcome === outcome) : undefined;
  return `Answered “${ofDoubt?.label ?? title(outcome)}” ${who}`;
}
