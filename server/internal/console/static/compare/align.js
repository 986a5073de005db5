// Finds which items of a list have kept their order in its next version.

/** @typedef {{from: number, to: number, previous?: Link}} Link a pair of indexes, and the pair before it */

/**
 * Returns a longest common subsequence, by the algorithm of Hunt and Szymanski.
 * @param {string[]} before
 * @param {string[]} after
 * @returns {Map<number, number>} for each index in after that is in it, the index in before
 */
export function keptInOrder(before, after) {
  /** @type {Map<number, number>} */
  const kept = new Map();
  // Equal ends are taken first, since a long list of equal items would be slow below.
  let start = 0;
  let endBefore = before.length;
  let endAfter = after.length;
  while (start < endBefore && start < endAfter && before[start] === after[start]) {
    kept.set(start, start);
    start++;
  }
  while (start < endBefore && start < endAfter && before[endBefore - 1] === after[endAfter - 1]) {
    endBefore--;
    endAfter--;
    kept.set(endAfter, endBefore);
  }
  const places = Map.groupBy([...before.keys()].slice(start, endBefore).reverse(), (from) => before[from]);
  /**
   * For each length, the chain that ends earliest in before.
   * @type {Link[]}
   */
  const chains = [];
  for (let to = start; to < endAfter; to++) {
    for (const from of places.get(after[to]) ?? []) {
      const length = countEndingBefore(chains, from);
      if (chains[length]?.from !== from) chains[length] = { from, to, previous: chains[length - 1] };
    }
  }
  for (let link = chains.at(-1); link; link = link.previous) kept.set(link.to, link.from);
  return kept;
}

/**
 * @param {Link[]} chains ordered by their ends
 * @param {number} from
 * @returns {number}
 */
function countEndingBefore(chains, from) {
  let low = 0;
  let high = chains.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (chains[middle].from < from) low = middle + 1;
    else high = middle;
  }
  return low;
}
