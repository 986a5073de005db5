// The sources' health, and a search of what they can do.

import { param, remember } from "../lib/address.js";
import { call, can, listAll } from "../lib/api.js";
import { fill, h, set } from "../lib/dom.js";
import { keepFresh, redraw } from "../lib/live.js";
import { count, sentence } from "../lib/words.js";
import { capabilityItem } from "../parts/capability.js";
import { badge } from "../parts/status.js";
import { action, attempt, button, card, choice, empty, heading, searchField, table } from "../parts/widgets.js";

/** @typedef {import("../lib/dom.js").Child} Child */

const pageSize = 25;
const kinds = new Map([
  ["mcp", "MCP server"], ["python", "Python"], ["openapi", "HTTP API"], ["http", "Plain HTTP"], ["smtp", "Mail server"],
  ["model", "Model"],
]);

/** @param {AbortSignal} signal @returns {Promise<Child>} */
export async function sourcesPage(signal) {
  const [list, errors] = [h("div.card"), h("div")];
  let sources;
  const reconnect = (id) => set(action("Refresh", errors, async () => {
    await call("source.refresh", { id });
    await Promise.all([refresh(), catalog.search()]);
  }, "small"), { "aria-label": `Refresh ${id}`, "data-key": id });
  const refresh = await keepFresh(signal, 5000, async () => {
    sources = (await listAll("source.list")).sort((a, b) => (a.origin === "platform") - (b.origin === "platform"));
    redraw(list, sources, () => table(["Source", "Status", "Kind", "Offers", ""], sources.map((source) => [
      [h("strong", source.id), h("span.clamp", source.description ?? [source.server, source.account].filter(Boolean).join(", ")),
        (source.diagnostics ?? []).slice(0, 3).map((d) => h(d.severity === "error" ? "p.small.text.mistake" : "p.small.text.muted", sentence(d.message)))],
      badge(source.status),
      source.origin === "platform" ? "Built in" : (kinds.get(source.kind) ?? sentence(source.kind)),
      count(source.capability_count, "capability", "capabilities"),
      can("source.refresh") && source.origin !== "platform" && source.status !== "disabled" && reconnect(source.id),
    ])));
  });
  const catalog = capabilities(sources.map(({ id }) => id), signal);
  catalog.search();
  return [heading({ title: "Sources", below: "The tools and services that workflows can call." }), errors, list, catalog.element];
}

/** @param {string[]} ids of the sources @param {AbortSignal} signal @returns {{element: HTMLElement, search: () => Promise<void>}} */
function capabilities(ids, signal) {
  const [results, errors, pager] = [h("div.catalog"), h("div"), h("footer.pager")];
  const filter = { query: param("query"), source: param("source") };
  let searches = 0;
  const load = (cursor) => attempt(h("div"), errors, async () => {
    const turn = ++searches;
    if (!cursor) remember(filter);
    const source = filter.source || undefined;
    const page = await call("cap.list", { query: filter.query, source, limit: pageSize, cursor }).catch((error) => {
      if (turn === searches && !cursor) [results, pager].forEach((part) => fill(part));
      throw error;
    });
    if (turn !== searches) return;
    const items = page.items.map((item) => capabilityItem(item, source));
    if (cursor) results.append(...items);
    else fill(results, items.length > 0 ? items : empty("Nothing matches", "Try other words for what you want done."));
    fill(pager, page.next_cursor && button("Show more", () => load(page.next_cursor), "small"));
    if (cursor) items[0]?.querySelector("summary").focus();
  });
  const search = async () => signal.aborted || load();
  const field = searchField("Search the capabilities", "Search, such as “read a file”", filter.query, (text) => {
    filter.query = text;
    search();
  });
  const menu = choice("Source", [["", "All sources"], ...ids.map((id) => [id, id])], filter.source, (id) => {
    filter.source = id;
    search();
  });
  return { element: card({ title: "Capabilities", tools: [field, menu] }, errors, results, pager), search };
}
