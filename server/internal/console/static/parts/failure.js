// An error's message, with the JSON that it quotes folded away.

import { set } from "../lib/dom.js";
import { parse, textAt } from "../lib/json.js";
import { sentence } from "../lib/words.js";
import { captioned, text } from "./value.js";
import { disclosure } from "./widgets.js";

/** @import { Child } from "../lib/dom.js" */

/** Where an API's error usually has its reason. */
const reasonPointers = ["/message", "/detail", "/error/message", "/error", "/title"];

/**
 * Separates a message's words from the data that it quotes.
 * @param {string} message which may end in JSON, whole or cut short
 * @returns {{words: string, data?: unknown}} words end in the reason that the data gives, if it gives one
 */
export function splitMessage(message) {
  const [, words, quoted] = /^(.+?):\s+((?:\[\s*)?\{\s*".*)$/s.exec(message) ?? [];
  if (!quoted) return { words: message };
  try {
    const data = parse(quoted);
    const reason = reasonPointers.map((pointer) => textAt(data, pointer)).find(Boolean);
    return { words: reason ? `${words}: ${reason}` : words, data };
  } catch {
    return { words, data: quoted };
  }
}

/**
 * Shows a message's words, with its data folded below them.
 * @param {string} message
 * @param {Child} [more] a fuller account, which is shown in place of the quoted data
 * @returns {Child}
 */
export function failureText(message, more) {
  const { words, data } = splitMessage(message);
  const details = more || (data !== undefined && captioned("What came back", data));
  return [
    text("p.text", sentence(words)),
    details &&
      set(
        disclosure("More about the error", () => details),
        { class: "aside" },
      ),
  ];
}
