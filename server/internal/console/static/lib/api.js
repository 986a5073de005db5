// Calls the server, and knows who is calling.

import { base, reload } from "./address.js";
import { parse, stringify } from "./json.js";
import { size } from "./words.js";

/** @import { StoredFile } from "./json.js" */

/**
 * @typedef {object} Cause why an operation couldn't be done
 * @property {string} code
 * @property {string} message
 * @property {wf.Diagnostic[]} [diagnostics]
 * @property {wf.NextAction[]} [next_actions]
 */
/**
 * @typedef {object} Session
 * @property {string} visitor stands for the name and the role in each request, which is refused if the cookie differs
 * @property {string} name
 * @property {string} role
 * @property {boolean} signed_in
 * @property {boolean} has_provider whether the server signs people in through an OIDC provider
 * @property {string[]} operations
 * @property {number} max_file_bytes
 */

/** An operation that couldn't be done. With the code unreachable, no reply came, so it may have been done. */
export class Refusal extends Error {
  /** @param {Cause} cause */
  constructor({ code, message, diagnostics = [], next_actions = [] }) {
    super(message);
    this.code = code;
    this.diagnostics = diagnostics;
    this.nextActions = next_actions;
  }
}

/**
 * Returns an error if it is a Refusal with that code.
 * @param {unknown} error
 * @param {string} code
 * @returns {Refusal | undefined}
 */
export const asRefusal = (error, code) => (error instanceof Refusal && error.code === code ? error : undefined);

/**
 * Who is calling, and which operations their role allows.
 * @type {Session}
 */
export const session = {
  visitor: "",
  name: "",
  role: "none",
  signed_in: false,
  has_provider: false,
  operations: [],
  max_file_bytes: 0,
};

const roles = ["viewer", "operator", "author", "admin"];

/**
 * Reports whether the caller's role allows an operation.
 * @param {wf.Operation} operation
 */
export const can = (operation) => session.operations.includes(operation);

/**
 * Reports whether the caller's role includes another.
 * @param {string} role
 */
export const hasRole = (role) => roles.indexOf(session.role) >= roles.indexOf(role);

/** @type {((path: string, body: unknown) => Promise<unknown>) | undefined} */
let carrier;

/**
 * Sends every request in another way than by HTTP, as the MCP App must.
 * @param {(path: string, body: unknown) => Promise<unknown>} carry returns what the route would answer
 */
export function sendThrough(carry) {
  carrier = carry;
}

/**
 * @template Reply what the route answers, which is taken on trust
 * @param {string} method
 * @param {string} path
 * @param {unknown} [body] a File is sent as it is, and anything else as JSON
 * @param {AbortSignal} [signal]
 * @returns {Promise<Reply>}
 */
async function send(method, path, body, signal) {
  if (carrier) return /** @type {Reply} */ (await carrier(path, body));
  const isFile = body instanceof File;
  const headers = { "Wf-Visitor": session.visitor, ...(!isFile && { "Content-Type": "application/json" }) };
  let response;
  let text;
  try {
    response = await fetch(base + path, { method, headers, signal, body: isFile ? body : stringify(body) });
    text = await response.text();
    if (response.headers.get("Content-Type") === "application/json") return /** @type {Reply} */ (parse(text));
  } catch {
    throw new Refusal({ code: "unreachable", message: "The server can't be reached." });
  }
  const { status } = response;
  // A proxy may answer so after it has passed the request on.
  if (status < 400 || status >= 500) {
    throw new Refusal({ code: "unreachable", message: `The server answered with status ${status}.` });
  }
  throw new Refusal({ code: codesByStatus.get(status) ?? "refused", message: text.trim().slice(0, 300) });
}

const codesByStatus = new Map([
  [401, "signed_out"],
  [412, "other_visitor"],
]);

/**
 * Reports whether a request was refused because the browser's sign-in is not the one that the page shows.
 * @param {unknown} error
 * @returns {error is Refusal}
 */
export const isSignInChange = (error) => Boolean(asRefusal(error, "signed_out") ?? asRefusal(error, "other_visitor"));

/** Tells the console's other tabs of a sign-in or a sign-out, since they share the cookie. */
const otherTabs = new BroadcastChannel(`wf session ${base}`);
otherTabs.addEventListener("message", followSession);

/**
 * Reads the session (GET), signs in (POST) or signs out (DELETE).
 * @param {"GET" | "POST" | "DELETE"} method
 * @param {string} [token]
 * @returns {Promise<boolean>} whether the visitor is another than the page showed
 */
export async function updateSession(method, token) {
  const body = token === undefined ? undefined : { token };
  return exchangeSession(method, "/session", body);
}

/** @returns {Promise<string>} the provider's address, at which the person signs in */
export async function beginProviderSignIn() {
  /** @type {{url: string}} */
  const { url } = await send("POST", "/session/provider", {});
  return url;
}

/** @param {string} callback the query with which the provider has sent the browser back */
export const finishProviderSignIn = (callback) => exchangeSession("POST", "/session/provider", { callback });

/** @type {Promise<unknown>} */
let lastTurn = Promise.resolve();

/**
 * Makes one request for the session at a time, since it may use up a refresh token. That holds across tabs too,
 * except on a page without HTTPS, which has no locks.
 * @param {() => Promise<Session>} request
 * @returns {Promise<Session>}
 */
function inTurn(request) {
  const turn = lastTurn.then(() => navigator.locks?.request(otherTabs.name, request) ?? request());
  lastTurn = turn.catch(() => {});
  return turn;
}

/**
 * @param {string} method
 * @param {string} path
 * @param {unknown} body
 * @returns {Promise<boolean>} whether the visitor is another than the page showed
 */
async function exchangeSession(method, path, body) {
  const current = await inTurn(() => send(method, path, body));
  const hasChanged = current.visitor !== session.visitor;
  Object.assign(session, current);
  if (method !== "GET") otherTabs.postMessage("changed");
  return hasChanged;
}

/** Draws the page anew if the cookie has become someone else's. If that can't be read, the next call finds it out. */
async function followSession() {
  if (await updateSession("GET").catch(() => false)) reload();
}

/**
 * Posts as the person whom the page shows. If their access token has expired, it is renewed and the request sent again.
 * @template Reply
 * @param {string} path
 * @param {unknown} body
 * @param {AbortSignal} [signal]
 * @returns {Promise<Reply>}
 */
async function postAsVisitor(path, body, signal) {
  const { visitor } = session;
  try {
    return await send("POST", path, body, signal);
  } catch (error) {
    if (!isSignInChange(error)) throw error;
    await followSession();
    if (!session.has_provider || session.visitor !== visitor) throw error;
    return send("POST", path, body, signal);
  }
}

/**
 * Calls an operation as the person whom the page shows. If the cookie is no longer theirs, the call is refused
 * and the page follows the cookie. An operation that changes something goes through sendChange.
 * @template {wf.Operation} Name
 * @param {Name} operation
 * @param {wf.Params<Name>} params
 * @param {AbortSignal} [signal] ends the wait for the reply
 * @returns {Promise<wf.Reply<Name>>}
 * @throws {Refusal}
 */
export async function call(operation, params, signal) {
  /** @type {{result: wf.Reply<Name>, error?: Cause & {data?: Cause}}} */
  const response = await postAsVisitor("/rpc", { jsonrpc: "2.0", id: 1, method: operation, params }, signal);
  if (response.error) throw new Refusal(response.error.data ?? response.error);
  return response.result;
}

/**
 * Stores a file on the server.
 * @param {File} file
 * @returns {Promise<StoredFile>} the value that stands for it
 * @throws {Refusal}
 */
export async function upload(file) {
  if (file.size > session.max_file_bytes) {
    const limit = size(session.max_file_bytes);
    const message = `This file has ${size(file.size)}, and the server takes up to ${limit} (max_file_bytes).`;
    throw new Refusal({ code: "too_large", message });
  }
  /** @type {StoredFile | {error: Cause}} */
  const reply = await postAsVisitor(`/files?${new URLSearchParams({ name: file.name })}`, file);
  if ("error" in reply) throw new Refusal(reply.error);
  return reply;
}

/**
 * Returns the items of all the pages of a list.
 * @template {wf.Listing} Name
 * @param {Name} operation
 * @param {wf.Params<Name>} params
 * @returns {Promise<wf.Reply<Name>["items"][number][]>}
 */
export async function listAll(operation, params) {
  const items = [];
  /** @type {string | undefined} */
  let cursor;
  do {
    const page = await call(operation, { ...params, limit: 1000, cursor });
    items.push(...page.items);
    cursor = page.next_cursor;
  } while (cursor);
  return items;
}

/**
 * Returns what stands for a reply's value, if that was too large to send.
 * @param {wf.Bounds} reply
 * @param {string} path the value's JSON Pointer
 * @returns {wf.Omission | undefined}
 */
export const omission = (reply, path) => reply.truncated?.find((left) => left.path === path);
