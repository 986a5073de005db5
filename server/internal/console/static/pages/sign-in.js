// Asks for a token. The server keeps it in a cookie that no script can read.

import { go, href, reload, segments } from "../lib/address.js";
import { session, updateSession } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { attempt } from "../parts/widgets.js";

/** @import { Child } from "../lib/dom.js" */

/**
 * Shows the form, and after it the page that was asked for.
 * @returns {Promise<Child>}
 */
export async function signInPage() {
  const token = h("input", { id: "token", type: "password", autocomplete: "current-password", "data-first": true });
  const errors = h("div");
  const send = h("button.primary", "Sign in");
  /** @param {SubmitEvent} event */
  const submit = (event) => {
    event.preventDefault();
    attempt(send, errors, async () => {
      await updateSession("POST", token.value);
      if (segments()[0] === "sign-in") go(href([]));
      else reload();
    });
  };
  return h(
    "form.card.body.stack.sign-in",
    { submit },
    h("h1", { tabindex: -1 }, "Sign in"),
    h(
      "p.muted",
      session.role === "none" || session.name
        ? "Enter the access token that you were given for this server."
        : [
            "You need this only to act as an admin. That token is in the file ",
            h("code", "admin.token"),
            ", in the store's folder.",
          ],
    ),
    h("div.field", h("label", { for: "token" }, "Access token"), token),
    errors,
    send,
  );
}
