// Shows the page that the address names.

import { base, go, segments } from "./lib/address.js";
import { asRefusal, Refusal, session, updateSession } from "./lib/api.js";
import { fill, h } from "./lib/dom.js";
import { exact } from "./lib/json.js";
import { forgetKept } from "./lib/kept.js";
import { outage } from "./lib/live.js";
import { must } from "./lib/must.js";
import { refreshTimes, sentence } from "./lib/words.js";
import { approvalsPage } from "./pages/approvals.js";
import { changesPage } from "./pages/changes.js";
import { deploymentPage, triggerPage } from "./pages/deployment.js";
import { deploymentsPage } from "./pages/deployments.js";
import { draftPage, draftsPage } from "./pages/drafts.js";
import { homePage } from "./pages/home.js";
import { runPage } from "./pages/run.js";
import { signInPage } from "./pages/sign-in.js";
import { sourcesPage } from "./pages/sources.js";
import { clearReceipts, receipts } from "./parts/change.js";
import { topBar } from "./parts/shell.js";
import { button, heading, link } from "./parts/widgets.js";

/** @import { Child } from "./lib/dom.js" */

/** @typedef {(signal: AbortSignal, id: string) => Promise<Child>} Page the signal aborts when the page is left */

/**
 * The pages by their path, whose second segment is an id.
 * @type {Record<string, Page>}
 */
const routes = {
  "": homePage,
  runs: homePage,
  "runs/*": runPage,
  approvals: approvalsPage,
  deployments: deploymentsPage,
  "deployments/*": deploymentPage,
  "deployments/*/changes": changesPage,
  drafts: draftsPage,
  "drafts/*": draftPage,
  "drafts/*/edit": async (signal, id) => (await import("./editor/page.js")).editorPage(signal, id),
  "triggers/*": triggerPage,
  sources: sourcesPage,
  "sign-in": signInPage,
};
const pages = new Map(Object.entries(routes));

const bar = h("div.bar-content");
const main = h("main");
/** @type {AbortController | undefined} */
let visit;
let shownPath = "";
let shownVisitor = "";

/**
 * @param {AbortSignal} signal
 * @returns {Promise<Child>}
 */
async function content(signal) {
  if (!exact) {
    throw new Refusal({
      code: "browser",
      message: "This browser is too old: it would round large numbers. Please update it.",
    });
  }
  if (session.role === "none") await updateSession("GET");
  const path = segments();
  fill(bar, topBar(path[0] ?? ""));
  const route = path.map((segment, i) => (i === 1 ? "*" : segment)).join("/");
  const page = session.role === "none" ? signInPage : pages.get(route);
  if (!page) throw new Refusal({ code: "not_found", message: "There is no page at this address." });
  return page(signal, path[1]);
}

/**
 * @param {Error} error
 * @returns {Child}
 */
function failure(error) {
  if (!(error instanceof Refusal || error instanceof URIError)) reportError(error);
  const isMissing = asRefusal(error, "not_found");
  return [
    heading({
      title: isMissing ? "Not found" : "This page can't be shown",
      below: h("p.text", sentence(error.message)),
    }),
    h("p", isMissing ? link([], "Go to the overview") : button("Try again", show)),
  ];
}

/** Leaves the last page, and draws the one at the address once it has its data. */
async function show() {
  const isFirstPage = !visit;
  visit?.abort();
  visit = new AbortController();
  const { signal } = visit;
  if (location.pathname !== shownPath) forgetKept();
  shownPath = location.pathname;
  main.ariaBusy = "true";
  // The last page stays until the next has its data. If it was drawn for someone else, it must not act meanwhile.
  main.inert = session.visitor !== shownVisitor;
  const page = await content(signal).catch(failure);
  if (signal.aborted) return;
  fill(outage);
  fill(main, page);
  main.ariaBusy = null;
  main.inert = false;
  shownVisitor = session.visitor;
  const title = must(main.querySelector("h1"));
  document.title = `${title.textContent} · wf`;
  scrollTo(0, 0);
  const firstField = main.querySelector("[data-first]");
  if (firstField instanceof HTMLElement) firstField.focus({ preventScroll: true });
  else if (!isFirstPage) title.focus({ preventScroll: true });
}

/**
 * Follows a link within the console without loading it anew.
 * @param {MouseEvent} event
 */
function followLink(event) {
  const anchor = event.target instanceof Element && event.target.closest("a[href]");
  if (!(anchor instanceof HTMLAnchorElement)) return;
  const leadsToPage = anchor.pathname.startsWith(`${base}/`) && !anchor.hasAttribute("download");
  const hasModifier = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
  if (!leadsToPage || hasModifier) return;
  event.preventDefault();
  clearReceipts();
  go(anchor.href);
}

const skipLink = button("Skip to the page", () => main.querySelector("h1")?.focus(), "skip");
fill(document.body, skipLink, h("header.top", bar), outage, main, receipts);
document.addEventListener("click", followLink);
addEventListener("popstate", show);
setInterval(refreshTimes, 20_000);
show();
