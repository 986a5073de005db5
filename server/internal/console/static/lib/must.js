/**
 * Returns a value that can't be absent, though its type allows that. Its absence is a bug, and throws.
 * @template T
 * @param {T | null | undefined} value
 * @returns {T}
 */
export function must(value) {
  if (value === null || value === undefined) throw new TypeError("A value that the page relies on is missing.");
  return value;
}
