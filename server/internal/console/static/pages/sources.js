// The sources' health, and a search of what they can do.

import { param, remember } from "../lib/address.js";
import { call, can, listAll } from "../lib/api.js";
import { fill, h, set } from "../lib/dom.js";
import { keepFresh, redraw } from "../lib/live.js";
import { count, sentence } from "../lib/words.js";
import { capabilityItem } from "../parts/capability.js";
import { sendChange } from "../parts/change.js";
import { confirm } from "../parts/dialog.js";
import { badge } from "../parts/status.js";
import {
  action,
  attempt,
  button,
  card,
  choice,
  empty,
  heading,
  notice,
  optionsOf,
  searchField,
  table,
} from "../parts/widgets.js";

/** @import { Child } from "../lib/dom.js" */

const pageSize = 25;
const kinds = new Map([
  ["mcp", "MCP server"],
  ["python", "Python"],
  ["openapi", "HTTP API"],
  ["http", "Plain HTTP"],
  ["smtp", "Mail server"],
  ["model", "Model"],
]);

/** @param {wf.SourceInfo} source */
const isBuiltIn = (source) => source.origin === "platform";

/**
 * Lists the sources, live, above the search.
 * @param {AbortSignal} signal
 * @returns {Promise<Child>}
 */
export async function sourcesPage(signal) {
  const list = h("div.card");
  const outcome = h("div", { role: "status" });
  /** @type {wf.SourceInfo[]} */
  let sources = [];
  /**
   * @param {wf.SourceInfo} source
   * @returns {HTMLElement}
   */
  const refreshButton = ({ id, kind }) => {
    const reconnect = async () => {
      if (kind === "python" && !(await mayLoadCode(id))) return;
      const reply = await sendChange("source.refresh", { id }, { what: `Refreshing ${id}`, findOut: "repeat" });
      await Promise.all([refresh(), catalog.search()]);
      fill(outcome, outcomeOf(reply));
    };
    return set(action("Refresh", outcome, reconnect, "small"), { "aria-label": `Refresh ${id}`, "data-key": id });
  };
  const refresh = await keepFresh(signal, 5000, async () => {
    sources = await listAll("source.list", {});
    sources.sort((a, b) => Number(isBuiltIn(a)) - Number(isBuiltIn(b)));
    redraw(list, sources, () => {
      const rows = sources.map((source) => sourceRow(source, refreshButton));
      return table(["Source", "Status", "Kind", "Offers", ""], rows);
    });
  });
  const catalog = capabilities(
    sources.map(({ id }) => id),
    signal,
  );
  catalog.search();
  return [
    heading({ title: "Sources", below: "The tools and services that workflows can call." }),
    outcome,
    list,
    catalog.element,
  ];
}

/**
 * @param {string} id a Python source's
 * @returns {Promise<boolean>}
 */
function mayLoadCode(id) {
  const body = h("p", "Its Python files are read as they are now. Every later call runs that code, with any edits.");
  return confirm({ title: `Load the code of ${id}?`, body, yes: "Load it" });
}

/**
 * Says what has come of a refresh. Only its reply tells of a config that could not be read again.
 * @param {wf.SourceReply} source
 * @returns {HTMLElement}
 */
function outcomeOf({ id, status, diagnostics, checked, capability_count: offered, next_actions: advice = [] }) {
  const works = status !== "unavailable";
  const headline = works ? `${id} offers ${count(offered, "capability", "capabilities")}` : `${id} doesn't work`;
  const needsAdmin = advice.some(({ operation }) => operation === "config.reload");
  const isClean = works && !diagnostics.some(({ code }) => code === "invalid_config");
  return notice(
    isClean ? "ok" : "warning",
    h("strong", `Refreshed: ${headline}`),
    !isClean && diagnostics.map(({ message }) => h("p.text", sentence(message))),
    checked && h("p", sentence(checked)),
    needsAdmin && h("p", "Its settings were not read again. After a fix in the config, refresh as an admin."),
  );
}

/**
 * @param {wf.SourceInfo} source
 * @param {(source: wf.SourceInfo) => HTMLElement} refreshButton
 * @returns {Child[]}
 */
function sourceRow(source, refreshButton) {
  const description = source.description ?? [source.server, source.account].filter(Boolean).join(", ");
  const findings = (source.diagnostics ?? [])
    .slice(0, 3)
    .map(({ severity, message }) =>
      h(severity === "error" ? "p.small.text.mistake" : "p.small.text.muted", sentence(message)),
    );
  const mayRefresh = can("source.refresh") && !isBuiltIn(source) && source.status !== "disabled";
  return [
    [h("strong", source.id), h("span.clamp", description), findings],
    badge(source.status),
    isBuiltIn(source) ? "Built in" : (kinds.get(source.kind) ?? sentence(source.kind)),
    count(source.capability_count, "capability", "capabilities"),
    mayRefresh && refreshButton(source),
  ];
}

/**
 * @param {string[]} ids of the sources
 * @param {AbortSignal} signal
 * @returns {{element: HTMLElement, search: () => Promise<void>}}
 */
function capabilities(ids, signal) {
  const results = h("div.catalog");
  const errors = h("div");
  const pager = h("footer.pager");
  const filter = { query: param("query"), source: param("source") };
  let searches = 0;
  /** @param {string} [cursor] without it, the results are replaced */
  const fetchPage = async (cursor) => {
    searches++;
    const thisSearch = searches;
    if (!cursor) remember(filter);
    const source = filter.source || undefined;
    const page = await call("cap.list", { query: filter.query, source, limit: pageSize, cursor }).catch((error) => {
      if (thisSearch === searches && !cursor) {
        fill(results);
        fill(pager);
      }
      throw error;
    });
    if (thisSearch !== searches) return;
    const items = page.items.map((item) => capabilityItem(item, source));
    if (cursor) results.append(...items);
    else fill(results, items.length > 0 ? items : empty("Nothing matches", "Try other words for what you want done."));
    fill(pager, page.next_cursor && button("Show more", () => load(page.next_cursor), "small"));
    if (cursor) items[0]?.querySelector("summary")?.focus();
  };
  /**
   * @param {string} [cursor]
   * @returns {Promise<void>}
   */
  const load = (cursor) => attempt(h("div"), errors, () => fetchPage(cursor));
  const search = async () => {
    if (!signal.aborted) await load();
  };
  const field = searchField("Search the capabilities", "Search, such as “read a file”", filter.query, (text) => {
    filter.query = text;
    search();
  });
  const menu = choice("Source", optionsOf("All sources", ids), filter.source, (id) => {
    filter.source = id;
    search();
  });
  return { element: card({ title: "Capabilities", tools: [field, menu] }, errors, results, pager), search };
}
