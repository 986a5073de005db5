// Calls the server, and knows who is calling.

import { base, reload } from "./address.js";
import { parse, stringify } from "./json.js";
import { size } from "./words.js";

/** @typedef {{code: string, severity: string, path: string, step?: string, message: string}} Diagnostic */
/** @typedef {{path: string, bytes: number, preview: string}} Omission */

/** An operation that couldn't be done. */
export class Refusal extends Error {
  /** @param {{code: string, message: string, diagnostics?: Diagnostic[], next_actions?: {params: Record<string, any>}[]}} cause */
  constructor({ code, message, diagnostics = [], next_actions = [] }) {
    super(message);
    this.code = code;
    this.diagnostics = diagnostics;
    this.nextActions = next_actions;
  }
}

/** Who is calling, and which operations their role allows. */
export const session = { name: "", role: "none", signed_in: false, operations: [], max_file_bytes: 0 };

const roles = ["viewer", "operator", "author", "admin"];

/** @param {string} operation @returns {boolean} */
export const can = (operation) => session.operations.includes(operation);

/** @param {string} role @returns {boolean} whether the caller's role includes it */
export const hasRole = (role) => roles.indexOf(session.role) >= roles.indexOf(role);

/**
 * @param {string} method
 * @param {string} path
 * @param {unknown} [body] a File is sent as it is, and anything else as JSON
 * @returns {Promise<any>}
 */
async function send(method, path, body) {
  const content = body instanceof File ? { body } : { headers: { "Content-Type": "application/json" }, body: stringify(body) };
  let response, text;
  try {
    response = await fetch(base + path, { method, ...content });
    text = await response.text();
  } catch {
    throw new Refusal({ code: "unreachable", message: "The server can't be reached." });
  }
  if (response.headers.get("Content-Type") === "application/json") return parse(text);
  const code = response.status === 401 ? "signed_out" : "unreachable";
  throw new Refusal({ code, message: response.status < 500 ? text.trim().slice(0, 300) : `The server answered with status ${response.status}.` });
}

/**
 * Reads the session (GET), signs in (POST) or signs out (DELETE).
 * @param {"GET" | "POST" | "DELETE"} method
 * @param {string} [token]
 */
export async function updateSession(method, token) {
  Object.assign(session, await send(method, "/session", token === undefined ? undefined : { token }));
}

/**
 * @param {string} operation
 * @param {Record<string, unknown>} [params]
 * @returns {Promise<any>} the reply
 * @throws {Refusal}
 */
export async function call(operation, params = {}) {
  const { result, error } = await send("POST", "/rpc", { jsonrpc: "2.0", id: 1, method: operation, params }).catch((refusal) => {
    if (refusal.code === "signed_out" && session.role !== "none") {
      Object.assign(session, { name: "", role: "none", signed_in: false, operations: [] });
      reload();
    }
    throw refusal;
  });
  if (error) throw new Refusal(error.data ?? error);
  return result;
}

/**
 * @param {File} file
 * @returns {Promise<unknown>} the value that stands for the stored file
 * @throws {Refusal}
 */
export async function upload(file) {
  if (file.size > session.max_file_bytes) {
    throw new Refusal({ code: "too_large", message: `This file has ${size(file.size)}, and the server takes up to ${size(session.max_file_bytes)} (max_file_bytes).` });
  }
  const reply = await send("POST", `/files?${new URLSearchParams({ name: file.name })}`, file);
  if (reply.error) throw new Refusal(reply.error);
  return reply;
}

/**
 * @param {string} operation one that lists
 * @param {Record<string, unknown>} [params]
 * @returns {Promise<any[]>} the items of all its pages
 */
export async function listAll(operation, params = {}) {
  const items = [];
  let cursor;
  do {
    const page = await call(operation, { ...params, limit: 1000, cursor });
    items.push(...page.items);
    cursor = page.next_cursor;
  } while (cursor);
  return items;
}

/**
 * @param {{truncated?: Omission[]}} reply
 * @param {string} path
 * @returns {Omission | undefined} what stands for the value there, if that was too large to send
 */
export const omission = (reply, path) => reply.truncated?.find((left) => left.path === path);
