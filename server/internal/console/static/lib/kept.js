// Keeps what a person has entered while a page is drawn anew, as it is when someone else signs in.

/** @type {Set<Map<string, unknown>>} */
const stores = new Set();

/**
 * Makes a store for things such as forms. They last until the person goes to another page.
 * @template Thing
 * @returns {(key: string, make: () => Thing) => Thing} returns the thing of that key, which it makes if need be
 */
export function keeper() {
  /** @type {Map<string, Thing>} */
  const things = new Map();
  stores.add(things);
  return (key, make) => {
    const thing = things.get(key) ?? make();
    things.set(key, thing);
    return thing;
  };
}

/** Empties every store. */
export function forgetKept() {
  for (const things of stores) things.clear();
}
