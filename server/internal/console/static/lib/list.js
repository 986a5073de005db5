// Keeps the rows of a list in place while its data is read again and again.

/**
 * @template Item
 * @typedef {object} Row
 * @property {Element} element
 * @property {(item: Item) => void} [update] is called by each update that lists the item, also the first
 * @property {() => boolean} [keep] is called by each update that doesn't. While it returns true, the row stays.
 */

/**
 * @template Item
 * @typedef {object} ListOptions
 * @property {(item: Item) => string | number} key differs between the items of one update
 * @property {(item: Item) => Row<Item>} draw is called once for a key, for as long as its row stays
 * @property {boolean} [appends] rows keep their order and new ones go last, so that none is pushed down
 */

/**
 * Makes an element's children follow a list. A row that stays is the same element, and so keeps its
 * focus, what was typed into it and what was unfolded. A row that is kept stays behind the one that it followed.
 * @template Item
 * @param {Element} parent
 * @param {ListOptions<Item>} options
 * @returns {(items: Item[], ...after: Element[]) => void} the update; after is shown below the rows
 */
export function keyedList(parent, { key: keyOf, draw, appends = false }) {
  /** @type {Map<string | number, Row<Item>>} */
  let rows = new Map();
  return (items, ...after) => {
    /** @type {typeof rows} */
    const listed = new Map();
    for (const item of items) {
      const key = keyOf(item);
      const row = rows.get(key) ?? draw(item);
      row.update?.(item);
      listed.set(key, row);
    }
    const staying = [...rows].filter(([key, row]) => listed.has(key) || row.keep?.());
    rows = new Map(appends ? [...staying, ...listed] : withKept([...listed], staying));
    const elements = [...rows.values()].map((row) => row.element);
    arrange(parent, [...elements, ...after]);
  };
}

/**
 * @template {[unknown, unknown]} Entry a key and its row
 * @param {Entry[]} listed in their new order
 * @param {Entry[]} staying in their old order
 * @returns {Entry[]} the listed ones, with each other one behind the one that it followed
 */
function withKept(listed, staying) {
  const merged = [...listed];
  let place = 0;
  for (const entry of staying) {
    const found = merged.findIndex(([key]) => key === entry[0]);
    if (found < 0) merged.splice(place, 0, entry);
    else place = found;
    place++;
  }
  return merged;
}

/**
 * Makes an element's children those of the list, and leaves alone the ones that stay,
 * which so keep their focus and what was typed into them.
 * @param {Element} parent
 * @param {Element[]} children
 */
function arrange(parent, children) {
  for (const old of [...parent.children]) {
    if (!children.includes(old)) old.remove();
  }
  children.forEach((child, i) => {
    if (parent.children[i] !== child) parent.insertBefore(child, parent.children[i] ?? null);
  });
}
