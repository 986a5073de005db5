// The console's addresses.

/** The path at which the console is served, without a slash at its end. */
export const base = new URL("../..", import.meta.url).pathname.slice(0, -1);

/** @typedef {Record<string, string | number | undefined>} Query */

/**
 * Returns the address of a page of the console.
 * @param {string[]} segments
 * @param {Query} [query] those without a value are left out
 * @returns {string}
 */
export function href(segments, query = {}) {
  const path = `${base}/${segments.map(encodeURIComponent).join("/")}`;
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) {
    if (value) search.set(name, String(value));
  }
  return search.size > 0 ? `${path}?${search}` : path;
}

/** @returns {string[]} the segments of the page's path, below the base */
export const segments = () => location.pathname.slice(base.length).split("/").filter(Boolean).map(decodeURIComponent);

/**
 * @param {string} name
 * @returns {string} the query's parameter, or ""
 */
export const param = (name) => new URLSearchParams(location.search).get(name) ?? "";

/**
 * Writes choices into the query, so that a reload or a link finds them.
 * @param {Query} changes
 */
export function remember(changes) {
  const current = Object.fromEntries(new URLSearchParams(location.search));
  history.replaceState(null, "", href(segments(), { ...current, ...changes }));
}

/**
 * Writes choices into the query as remember does, in a new entry of the history, so that Back undoes them.
 * @param {Query} changes
 */
export function advance(changes) {
  history.pushState(null, "");
  remember(changes);
}

/** Shows the page that the address names, afresh. */
export function reload() {
  dispatchEvent(new PopStateEvent("popstate"));
}

/**
 * Shows another page, and adds it to the history.
 * @param {string} address
 */
export function go(address) {
  history.pushState(null, "", address);
  reload();
}
