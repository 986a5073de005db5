// JSON whose integers stay exact: one that a number can't hold is a BigInt.

/** Whether this browser can do that. */
export const exact = "rawJSON" in JSON;

/**
 * @param {string} text
 * @returns {any}
 */
export function parse(text) {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_, value, { source }) =>
    typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(source) ? BigInt(source) : value,
  );
}

/**
 * @param {unknown} value
 * @param {number} [indent]
 * @returns {string}
 */
export function stringify(value, indent) {
  return JSON.stringify(value, (_, v) => (typeof v === "bigint" ? JSON.rawJSON(String(v)) : v), indent);
}

/**
 * @param {unknown} value
 * @returns {value is Record<string, any>}
 */
export const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/** @typedef {{kind: "file", id: string, name: string, content_type: string, size: number, sha256: string}} StoredFile */

/**
 * @param {unknown} value
 * @returns {value is StoredFile} whether it has exactly a file's keys, and an id that is safe in an address
 */
export function isFile(value) {
  if (!isObject(value) || value.kind !== "file" || Object.keys(value).length !== 6) return false;
  const hasTexts = [value.id, value.name, value.content_type, value.sha256].every((text) => typeof text === "string");
  return hasTexts && typeof value.size === "number" && /^[\w-]+$/.test(value.id);
}

/**
 * Reads a member whose name is data, and so may be "constructor".
 * @param {any} object
 * @param {string} key
 * @returns {any}
 */
export const own = (object, key) => (object != null && Object.hasOwn(object, key) ? object[key] : undefined);

/**
 * @param {unknown} value
 * @param {string} pointer a JSON Pointer
 * @returns {any} what stands there, or undefined
 */
export function at(value, pointer) {
  return pointer.split("/").slice(1).reduce((v, token) => own(v, token.replaceAll("~1", "/").replaceAll("~0", "~")), value);
}

/**
 * @param {string} pointer
 * @param {string | number} key
 * @returns {string} the pointer to that member or item
 */
export const below = (pointer, key) => `${pointer}/${String(key).replaceAll("~", "~0").replaceAll("/", "~1")}`;
