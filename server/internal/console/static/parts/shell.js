// The bar at the top of every page.

import { base, href, reload } from "../lib/address.js";
import { session, updateSession } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { outage } from "../lib/live.js";
import { action, link } from "./widgets.js";

const sections = [["", "Overview"], ["approvals", "Approvals"], ["deployments", "Deployments"], ["drafts", "Drafts"], ["sources", "Sources"]];
const parents = new Map([["runs", ""], ["triggers", "deployments"]]);

/** @param {string} current the first segment of the page's path @returns {import("../lib/dom.js").Child} */
export function topBar(current) {
  const brand = h("a.brand", { href: href([]) }, h("img", { src: `${base}/static/icon.svg`, alt: "", width: 24, height: 24 }), "wf");
  if (session.role === "none") return brand;
  return [
    brand,
    h("nav", { "aria-label": "Sections" }, sections.map(([path, label]) =>
      h("a", { href: href([path]), "aria-current": path === (parents.get(current) ?? current) && "page" }, label))),
    h("div.row.who", session.signed_in
      ? [h("span.muted", session.name === session.role ? session.name : `${session.name} · ${session.role}`), action("Sign out", outage, () => updateSession("DELETE").then(reload), "link")]
      : link(["sign-in"], "Admin sign-in")),
  ];
}
