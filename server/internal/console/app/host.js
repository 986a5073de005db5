// Talks to the chat that hosts the app, in the JSON-RPC messages of MCP Apps.

import { Refusal } from "../static/lib/api.js";
import { at, parse, stringify, textAt } from "../static/lib/json.js";

/** @import { Cause } from "../static/lib/api.js" */

const requestTimeout = 60_000;

/** @type {Map<unknown, (response: unknown) => void>} takes the response to each request that is out, by its id */
const pending = new Map();
/** @type {Map<string, (params: unknown) => void>} by method */
const listeners = new Map([["ping", () => {}]]);
let lastID = 0;

/** @param {object} message */
const post = (message) => parent.postMessage({ jsonrpc: "2.0", ...message }, "*");

/** @param {MessageEvent<unknown>} event */
function receive({ source, data }) {
  if (source !== parent) return;
  const id = at(data, "/id");
  const method = textAt(data, "/method");
  if (!method) {
    pending.get(id)?.(data);
    return;
  }
  const listener = listeners.get(method);
  listener?.(at(data, "/params"));
  if (id === undefined) return;
  post(listener ? { id, result: {} } : { id, error: { code: -32601, message: `The app has no method ${method}.` } });
}

addEventListener("message", receive);

/**
 * Listens to the host's notifications or requests of one method. A request gets an empty result.
 * @param {string} method
 * @param {(params: unknown) => void} listener
 */
export function listen(method, listener) {
  listeners.set(method, listener);
}

/**
 * @param {string} method
 * @param {object} params
 */
export const notify = (method, params) => post({ method, params });

/**
 * @param {string} method
 * @param {object} params
 * @returns {Promise<unknown>} the host's result
 * @throws {Refusal} with the code unreachable, since a host's error doesn't say whether it has passed the request on
 */
export async function request(method, params) {
  lastID++;
  const id = lastID;
  /** @type {unknown} */
  const response = await new Promise((resolve) => {
    pending.set(id, resolve);
    setTimeout(resolve, requestTimeout, { error: { message: "no reply came" } });
    post({ id, method, params });
  });
  pending.delete(id);
  const failure = textAt(response, "/error/message");
  if (failure === undefined) return at(response, "/result");
  throw new Refusal({ code: "unreachable", message: `The chat couldn't ask wf: ${failure}` });
}

/**
 * Reads a tool's result from its text, in which large integers are exact.
 * @param {unknown} result
 * @returns {{result?: unknown, error?: Cause}} as a response of /rpc has them
 */
export function responseOf(result) {
  const text = textAt(result, "/content/0/text") ?? "The chat has passed on no result.";
  let reply;
  try {
    reply = parse(text);
  } catch {
    return { error: { code: "refused", message: text } }; // These are the host's own words.
  }
  return at(result, "/isError") ? { error: /** @type {Cause} */ (reply) } : { result: reply };
}

/**
 * Carries the console's requests as calls of the app's tools.
 * @param {string} path
 * @param {unknown} body
 * @returns {Promise<unknown>}
 */
export async function carry(path, body) {
  if (path !== "/rpc") {
    throw new Refusal({ code: "refused", message: "A file can't be sent from a chat. Answer in wf's console." });
  }
  const operation = textAt(body, "/method");
  const name = operation === "run.resume" ? "app_answer" : "app_read";
  const params = stringify(at(body, "/params"));
  return responseOf(await request("tools/call", { name, arguments: { operation, params } }));
}
