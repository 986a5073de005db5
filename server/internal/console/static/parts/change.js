// The one way in which a page changes something on the server, and says what came of it.

import { asRefusal, call, isSignInChange, Refusal, session } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { stringify } from "../lib/json.js";
import { must } from "../lib/must.js";
import { sentence } from "../lib/words.js";
import { button, notice } from "./widgets.js";

/** @import { Child } from "../lib/dom.js" */

/**
 * @template Reply
 * @typedef {object} Change
 * @property {string} what names it at the start of a sentence, such as "Your answer"
 * @property {(reply: Reply) => Child} [done] says that it has counted. It may throw a Refusal, if the reply is one.
 *   Without it, only a change whose reply was lost leaves a receipt.
 * @property {"repeat" | (() => Promise<Reply | undefined>)} findOut is used if the reply is lost. A function reads the
 *   server's state, and returns a reply if the change has counted. "repeat" sends it again, which is right only if
 *   it can't count twice, as with an idempotency_key.
 * @property {HTMLElement} [receipt] holds the receipt, in place of the foot of the window
 */

/** The receipts at the foot of the window. One that is pending stays on every page. */
export const receipts = h("div.receipts", { role: "status" });

/**
 * The changes that are not settled, as JSON. Their buttons may have been drawn anew, and so no longer be busy.
 * @type {Set<string>}
 */
const unsettled = new Set();

/** A reply that takes longer than this counts as lost. All times are in milliseconds. */
const replyTimeout = 60_000;
const firstPause = 1000;
const longestPause = 15_000;
/** After so many, only the person repeats a change, so that it doesn't take effect long after they have given up. */
const maxRepeats = 5;

/**
 * Sends a change as the person whom the page shows, and leaves a receipt that lasts until the next change or link.
 * If the reply is lost, the receipt says that it may have counted, and the promise is pending until that is known.
 * @template {wf.Operation} Name
 * @param {Name} operation
 * @param {wf.Params<Name>} params
 * @param {Change<wf.Reply<Name>>} change
 * @returns {Promise<wf.Reply<Name>>} the change has counted
 * @throws {Refusal} it has not, which the caller shows. The code is not_counted if findOut has found no sign of it,
 *   unsettled if the same change is still under way, and other_visitor or signed_out if the sign-in has changed.
 */
export async function sendChange(operation, params, change) {
  const request = stringify([operation, { ...params, idempotency_key: "", confirm: true, warning: "" }]);
  if (unsettled.has(request)) {
    const message = "You have sent the same before, and it may have counted. Wait until that is known.";
    throw new Refusal({ code: "unsettled", message });
  }
  unsettled.add(request);
  try {
    return await sendAndSettle(operation, params, change);
  } finally {
    unsettled.delete(request);
  }
}

/**
 * @template {wf.Operation} Name
 * @param {Name} operation
 * @param {wf.Params<Name>} params
 * @param {Change<wf.Reply<Name>>} change
 * @returns {Promise<wf.Reply<Name>>}
 */
async function sendAndSettle(operation, params, { what, done, findOut, receipt }) {
  const place = receipt ?? h("div.receipt");
  const from = location.pathname;
  const sender = session.visitor;
  const send = async () => {
    if (session.visitor !== sender) throw new Refusal({ code: "other_visitor", message: "someone else is signed in" });
    return call(operation, params, AbortSignal.timeout(replyTimeout));
  };
  clearReceipts();
  fill(place);
  try {
    const reply = await send();
    if (done) showReceipt(place, notice("ok", done(reply)));
    return reply;
  } catch (error) {
    // The page is being drawn anew, so only the foot of the window can say this.
    if (isSignInChange(error)) {
      showReceipt(h("div.receipt"), notice("warning", `${what} has not counted: ${error.message}.`));
    }
    if (!asRefusal(error, "unreachable")) throw error;
  }
  try {
    const reply = await untilKnown(place, what, findOut === "repeat" ? send : findOut, findOut === "repeat");
    if (reply === undefined) {
      const message = `${what} got no reply, and the server shows no sign of it. You can send it again.`;
      throw new Refusal({ code: "not_counted", message });
    }
    showReceipt(place, notice("ok", done?.(reply) ?? `${what} has counted.`));
    return reply;
  } catch (error) {
    // The caller shows why, but the person may have left its page by now.
    const hasLeft = location.pathname !== from;
    if (hasLeft && error instanceof Refusal) {
      const why = sentence(error.message);
      showReceipt(h("div.receipt"), notice("warning", h("strong", `${what} has not counted`), h("p", why)));
    }
    fill(place);
    place.removeAttribute("data-pending");
    throw error;
  }
}

/**
 * Reports whether a failed attempt to find out about a change leaves it as doubtful as it was.
 * @param {unknown} error
 * @returns {boolean}
 */
export const settlesNothing = (error) =>
  isSignInChange(error) || ["unreachable", "unavailable", "internal"].some((code) => asRefusal(error, code));

/**
 * Says that a change may have counted, and asks until the server answers.
 * @template Reply
 * @param {HTMLElement} place
 * @param {string} what
 * @param {() => Promise<Reply>} ask
 * @param {boolean} isRepeat whether ask sends the change again
 * @returns {Promise<Reply>}
 */
async function untilKnown(place, what, ask, isRepeat) {
  let wake = () => {};
  const plan = isRepeat ? "It is being sent again, and can't count twice." : "This will say what became of it.";
  const askNow = button(isRepeat ? "Try now" : "Check now", () => wake(), "link");
  const doubt = [h("strong", `${what} may have counted`), h("p", `The server's reply was lost. ${plan} `, askNow)];
  showReceipt(place, notice("in_doubt", doubt), true);
  for (let attempts = 0; ; attempts++) {
    try {
      return await ask();
    } catch (error) {
      if (!settlesNothing(error)) throw error;
    }
    await new Promise((resolve) => {
      wake = () => resolve(undefined);
      const pause = Math.min(firstPause * 2 ** attempts, longestPause);
      if (!isRepeat || attempts < maxRepeats) setTimeout(resolve, pause);
      else fill(must(askNow.parentElement), "It won't be sent again unless you ask, and can't count twice. ", askNow);
    });
  }
}

/**
 * @param {HTMLElement} place the caller's, or one that goes to the foot of the window
 * @param {HTMLElement} message
 * @param {boolean} [isPending] such a receipt can't be dismissed, and outlasts the next change
 */
function showReceipt(place, message, isPending = false) {
  fill(place, message);
  place.toggleAttribute("data-pending", isPending);
  if (!place.classList.contains("receipt")) return;
  if (!isPending) message.append(button("Dismiss", () => place.remove(), "link"));
  if (!place.isConnected) receipts.append(place);
}

/** Removes the receipts of settled changes from the foot of the window. */
export function clearReceipts() {
  for (const settled of receipts.querySelectorAll(".receipt:not([data-pending])")) settled.remove();
}

/** @returns {string} an idempotency_key that no other request has */
export const newKey = () => `console-${crypto.getRandomValues(new BigUint64Array(2)).join("-")}`;
