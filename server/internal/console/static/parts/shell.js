// The bar at the top of every page.

import { base, href, reload } from "../lib/address.js";
import { session, updateSession } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { outage } from "../lib/live.js";
import { clearReceipts } from "./change.js";
import { action, link } from "./widgets.js";

/** @import { Child } from "../lib/dom.js" */

const sections = [
  ["", "Overview"],
  ["approvals", "Approvals"],
  ["deployments", "Deployments"],
  ["drafts", "Drafts"],
  ["sources", "Sources"],
];
const parents = new Map([
  ["runs", ""],
  ["triggers", "deployments"],
]);

/**
 * Returns the bar's content for the current session.
 * @param {string} current the first segment of the page's path
 * @returns {Child}
 */
export function topBar(current) {
  const brand = h(
    "a.brand",
    { href: href([]) },
    h("img", { src: `${base}/static/icon.svg`, alt: "", width: 24, height: 24 }),
    "wf",
  );
  if (session.role === "none") return brand;
  const currentSection = parents.get(current) ?? current;
  const links = sections.map(([path, label]) =>
    h("a", { href: href([path]), "aria-current": path === currentSection && "page" }, label),
  );
  return [brand, h("nav", { "aria-label": "Sections" }, links), h("div.row.who", account())];
}

/** @returns {Child} who is signed in, or the way to sign in */
function account() {
  if (!session.signed_in) return link(["sign-in"], "Admin sign-in");
  const signOut = async () => {
    clearReceipts();
    if (await updateSession("DELETE")) reload();
  };
  const who = session.name === session.role ? session.name : `${session.name} · ${session.role}`;
  return [h("span.muted", who), action("Sign out", outage, signOut, "link")];
}
