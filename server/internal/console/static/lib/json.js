// JSON whose integers stay exact: one that a number can't hold is a BigInt.

/** Whether this browser can do that. */
export const exact = "rawJSON" in JSON;

/** A key of digits, which an object would list before its other keys. While it is parsed, it has one more "#". */
const numericKey = /(?<=[{,]\s*)"(#*\d+)"(?=\s*:)/g;

/**
 * Parses JSON as JSON.parse does, but keeps long integers and the order of all keys.
 * @param {string} text
 * @returns {unknown}
 */
export function parse(text) {
  if (/"\d+"\s*:/.test(text)) return JSON.parse(text.replace(numericKey, '"#$1"'), reviveInOrder);
  const hasLongNumber = /\d{16}/.test(text);
  return hasLongNumber ? JSON.parse(text, reviveBigInt) : JSON.parse(text);
}

/**
 * @param {string} key
 * @param {unknown} value
 * @param {{source?: string}} context
 * @returns {unknown}
 */
function reviveInOrder(key, value, context) {
  if (!isObject(value)) return reviveBigInt(key, value, context);
  return objectOf(Object.entries(value).map(([name, member]) => [name.replace(/^#(?=#*\d+$)/, ""), member]));
}

/**
 * Makes an object as Object.fromEntries does, but one that lists keys such as "404" in the given order too.
 * @param {[string, unknown][]} entries
 * @returns {Record<string, unknown>}
 */
export function objectOf(entries) {
  const object = Object.fromEntries(entries);
  const order = new Set(entries.map(([key]) => key));
  const listed = Object.keys(object);
  if ([...order].every((key, i) => key === listed[i])) return object;
  return new Proxy(object, { ownKeys: () => [...order.union(new Set(Object.keys(object)))] });
}

/**
 * @param {string} _key
 * @param {unknown} value
 * @param {{source?: string}} context
 * @returns {unknown}
 */
function reviveBigInt(_key, value, { source = "" }) {
  const isLongInteger = typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+(\.0+)?$/.test(source);
  return isLongInteger ? BigInt(source.split(".")[0]) : value;
}

/**
 * Writes JSON as JSON.stringify does, but each number as the server does.
 * @param {unknown} value
 * @param {number} [indent]
 * @returns {string}
 */
export function stringify(value, indent) {
  return JSON.stringify(value, (_, member) => spellNumber(member), indent);
}

/**
 * Writes a BigInt as its digits, and a large float with an exponent, so that it is read back as a float.
 * @param {unknown} value
 * @returns {unknown} what JSON.stringify is to write for it
 */
function spellNumber(value) {
  if (typeof value === "bigint") return JSON.rawJSON(String(value));
  if (typeof value !== "number" || value === 0 || !Number.isFinite(value)) return value;
  const needsExponent = Math.abs(value) < 1e-6 || Math.abs(value) > 2 ** 53;
  return needsExponent ? JSON.rawJSON(value.toExponential().replace(/e-(\d)$/, "e-0$1")) : value;
}

// Characters that can't be seen, or that reorder the text around them. In JSON, only a string can have one.
const invisible = /(?!\n)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

/**
 * Writes JSON for people: indented, and with an escape for each invisible character. A page shows it unchanged.
 * @param {unknown} value
 * @returns {string}
 */
export function readable(value) {
  /** @param {string} unit */
  const escape = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return stringify(value, 2).replace(invisible, (character) => character.split("").map(escape).join(""));
}

/**
 * Reports whether a value is a JSON object, and so neither null nor a list.
 * @param {unknown} value
 * @returns {value is Record<string, unknown>}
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
  return hasTexts && typeof value.size === "number" && /^[\w-]+$/.test(String(value.id));
}

/**
 * Reads a member whose name is data, and so may be "constructor".
 * @param {unknown} object
 * @param {string} key
 * @returns {unknown}
 */
export function own(object, key) {
  if (object === null || object === undefined) return undefined;
  return Object.getOwnPropertyDescriptor(object, key)?.value;
}

/**
 * Returns what stands at a place in a value, or undefined.
 * @param {unknown} value
 * @param {string} pointer a JSON Pointer
 * @returns {unknown}
 */
export function at(value, pointer) {
  return tokensOf(pointer).reduce(own, value);
}

/** @param {string} pointer a JSON Pointer */
export function tokensOf(pointer) {
  const [, ...tokens] = pointer.split("/");
  return tokens.map((token) => token.replaceAll("~1", "/").replaceAll("~0", "~"));
}

/**
 * Returns the keys that lead to a place in a value. One that is an index in a list is a number.
 * @param {unknown} value
 * @param {string} pointer
 * @returns {(string | number)[]}
 */
export function keysOf(value, pointer) {
  let holder = value;
  return tokensOf(pointer).map((token) => {
    const isIndex = Array.isArray(holder) && /^\d+$/.test(token);
    holder = own(holder, token);
    return isIndex ? Number(token) : token;
  });
}

/**
 * Returns the text at a place in a value, or undefined if none is there.
 * @param {unknown} value
 * @param {string} pointer
 * @returns {string | undefined}
 */
export function textAt(value, pointer) {
  const found = at(value, pointer);
  return typeof found === "string" ? found : undefined;
}

/**
 * Returns the list at a place in a value, or an empty one.
 * @param {unknown} value
 * @param {string} pointer
 * @returns {unknown[]}
 */
export function listAt(value, pointer) {
  const found = at(value, pointer);
  return Array.isArray(found) ? found : [];
}

/**
 * @param {string} pointer
 * @param {string | number} key
 * @returns {string} the pointer to that member or item
 */
export const below = (pointer, key) => `${pointer}/${String(key).replaceAll("~", "~0").replaceAll("/", "~1")}`;
