// Runs in each new engine, before the step's code. It adds the console, and evaluates to the function that starts the code.

(() => {
  "use strict";

  const { wfLog, wfEnd } = globalThis;
  Reflect.deleteProperty(globalThis, "wfLog");
  Reflect.deleteProperty(globalThis, "wfEnd");
  const { parse, stringify, rawJSON } = JSON;

  // More than the worker keeps of a line or a message.
  const maxTextLength = 4096;

  /** @param {bigint} n @returns {boolean} whether wf holds it exactly */
  const fits64Bits = (n) => n >= -(2n ** 63n) && n < 2n ** 64n;

  /** @param {string} _key @param {unknown} value @param {{source?: string}} context @returns {unknown} */
  function reviveBigInt(_key, value, { source = "" }) {
    const isLongInteger = typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(source);
    return isLongInteger && fits64Bits(BigInt(source)) ? BigInt(source) : value;
  }

  /** The objects and lists around the value that is being written, outermost first. @type {{key: string, value: object}[]} */
  const holders = [];

  /** @param {string} key @returns {string} the path to a field of the innermost holder, such as rows[0].sum */
  function pathTo(key) {
    const keys = [...holders.slice(1).map((holder) => holder.key), key];
    const steps = holders.map((holder, i) => (Array.isArray(holder.value) ? `[${keys[i]}]` : `.${keys[i]}`));
    return steps.join("").replace(/^\./, "");
  }

  /** @param {string} key @param {string} what @returns {never} */
  function refuse(key, what) {
    throw `${holders.length === 0 ? "it" : stringify(pathTo(key))} is ${what}`;
  }

  /** @param {object} value @returns {string} such as "Map" */
  const classOf = (value) => Object.prototype.toString.call(value).slice("[object ".length, -1);

  /** @param {object} value @returns {value is Iterable<unknown>} */
  const isIterable = (value) => Symbol.iterator in value;

  /**
   * The replacer for a result. It keeps holders up to date.
   * @this {Record<string, unknown>} @param {string} key @param {unknown} value @returns {unknown}
   */
  function toResult(key, value) {
    while (holders.length > 0 && holders[holders.length - 1].value !== this) holders.pop();
    const written = toJSONValue(this, key, value);
    if (typeof written === "object" && written !== null) holders.push({ key, value: written });
    return written;
  }

  /**
   * Refuses what JSON.stringify would turn into null or {} without a word.
   * @param {Record<string, unknown>} holder @param {string} key @param {unknown} value @returns {unknown}
   */
  function toJSONValue(holder, key, value) {
    switch (typeof value) {
      case "string":
        return value.toWellFormed();
      case "number":
        return Number.isFinite(value) ? value : refuse(key, String(value));
      case "bigint":
        return fits64Bits(value) ? rawJSON(String(value)) : refuse(key, "an integer of more than 64 bits; return it as a string");
      case "function":
      case "symbol":
        return refuse(key, `a ${typeof value}`);
      case "object":
        break;
      default:
        return value;
    }
    if (value === null) return holder[key] instanceof Date ? refuse(key, "an invalid Date") : null;
    if (Array.isArray(value) || classOf(value) === "Object") return value;
    if (value instanceof Map) return Object.fromEntries(value);
    if (value instanceof Promise) return refuse(key, "a Promise; await it");
    if (isIterable(value)) return Array.from(value);
    return refuse(key, `of the class ${classOf(value)}`);
  }

  /** The replacer for the log, which refuses nothing. @param {string} _key @param {unknown} value @returns {unknown} */
  function toShown(_key, value) {
    if (typeof value === "bigint") return rawJSON(String(value));
    if (value instanceof Map) return Object.fromEntries(value);
    if (value instanceof Set) return Array.from(value);
    const isNoNumber = typeof value === "number" && !Number.isFinite(value);
    return isNoNumber || value instanceof Error || value instanceof RegExp ? String(value) : value;
  }

  /** @param {unknown} value @returns {string} */
  function show(value) {
    try {
      const isData = typeof value === "object" && !(value instanceof Error);
      return (isData ? stringify(value, toShown) : String(value)).slice(0, maxTextLength);
    } catch (error) {
      return `[${error}]`;
    }
  }

  let isLogOpen = true;

  /** @param {unknown[]} values */
  function log(...values) {
    isLogOpen &&= wfLog(values.map(show).join(" "));
  }

  globalThis.console = { log, info: log, warn: log, error: log, debug: log, dir: log, table: log };

  /** @param {(input: unknown) => Promise<unknown>} code @param {string} input as JSON @param {boolean} hasLongNumber */
  return async (code, input, hasLongNumber) => {
    let result;
    try {
      result = await code(parse(input, hasLongNumber ? reviveBigInt : undefined));
    } catch (error) {
      const hasStack = typeof error === "object" && error !== null && "stack" in error;
      wfEnd("threw", show(error), String(hasStack ? error.stack : undefined));
      return;
    }
    try {
      wfEnd("returned", stringify(result ?? null, toResult) ?? "null", "");
    } catch (error) {
      wfEnd("unfit", show(error), "");
    }
  };
})();
