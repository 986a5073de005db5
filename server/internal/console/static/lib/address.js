// The console's addresses.

/** The path at which the console is served, without a slash at its end. */
export const base = new URL("../..", import.meta.url).pathname.slice(0, -1);

/**
 * @param {string[]} segments
 * @param {Record<string, unknown>} [query] those without a value are left out
 * @returns {string}
 */
export function href(segments, query = {}) {
  const search = String(new URLSearchParams(Object.entries(query).filter(([, value]) => value)));
  return `${base}/${segments.map(encodeURIComponent).join("/")}${search && "?"}${search}`;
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
 * @param {Record<string, unknown>} changes
 */
export function remember(changes) {
  history.replaceState(null, "", href(segments(), { ...Object.fromEntries(new URLSearchParams(location.search)), ...changes }));
}

/** Shows the page that the address names, afresh. */
export function reload() {
  dispatchEvent(new PopStateEvent("popstate"));
}

/** @param {string} address */
export function go(address) {
  history.pushState(null, "", address);
  reload();
}
