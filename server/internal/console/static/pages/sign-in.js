// Asks for a token, or gets one from the provider. The server keeps it in a cookie that no script can read.

import { go, href, param, reload, segments } from "../lib/address.js";
import { beginProviderSignIn, finishProviderSignIn, session, updateSession } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { attempt, button } from "../parts/widgets.js";

/** @import { Child } from "../lib/dom.js" */

/** Under this key, a tab keeps the address of its page while it is at the provider. */
const returnKey = "wf return after sign-in";

async function leaveForProvider() {
  const address = await beginProviderSignIn();
  if (segments()[0] !== "sign-in") sessionStorage.setItem(returnKey, location.href);
  location.assign(address);
}

async function returnFromProvider() {
  const callback = location.search.slice(1);
  history.replaceState(null, "", href(["sign-in"])); // A code works only once.
  await finishProviderSignIn(callback);
  history.replaceState(null, "", sessionStorage.getItem(returnKey) ?? href([]));
  sessionStorage.removeItem(returnKey);
  reload();
}

/**
 * Returns the button that leads to the provider. If the browser has just come back from there, it finishes that sign-in.
 * @returns {Child}
 */
function providerButton() {
  const errors = h("div");
  const start = button("Sign in with your account", () => attempt(start, errors, leaveForProvider), "primary");
  start.dataset.first = "true";
  if (segments()[0] === "sign-in" && param("state")) attempt(start, errors, returnFromProvider);
  return [start, errors];
}

/**
 * Shows the form, and after it the page that was asked for.
 * @returns {Promise<Child>}
 */
export async function signInPage() {
  const token = h("input", { id: "token", type: "password", autocomplete: "current-password", "data-first": true });
  const errors = h("div");
  const send = session.has_provider ? h("button.plain", "Use the token") : h("button.primary", "Sign in");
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
    session.has_provider && providerButton(),
    h(
      "p.muted",
      session.role === "none" || session.name
        ? `${session.has_provider ? "Or enter" : "Enter"} the access token that you were given for this server.`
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
