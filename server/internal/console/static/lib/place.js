// A step's address in words. Addresses count items and pages from 0, and people from 1.

import { number } from "./words.js";

/** @typedef {{agent: string, turn: number, isTurn: boolean, tool?: number, inner?: string}} AgentPart */

/**
 * Splits the address of a part of an agent. For any other address it returns undefined.
 * @param {string} address such as help.turn[0], help.turn[0].answer, help.turn[0].tool[1], or one inside that tool call
 * @returns {AgentPart | undefined}
 */
export function partOfAgent(address) {
  const match = /^(.+)\.turn\[(\d+)\](?:\.tool\[(\d+)\](?:\.(.+))?|(\.answer))?$/.exec(address);
  if (!match) return undefined;
  const [, agent, turn, tool, inner, answer] = match;
  return { agent, turn: Number(turn), isTurn: !tool && !answer, tool: tool ? Number(tool) : undefined, inner };
}

/**
 * Returns an address without its item and pass numbers.
 * @param {string} address
 */
export const stepIDOf = (address) => address.replace(/\[\d+\]|#\d+/g, "");

/**
 * Returns the address of the step that a page or a part of an agent belongs to. Any other address stays as it is.
 * @param {string} address
 */
export const wholeStepOf = (address) => partOfAgent(address)?.agent ?? address.replace(/\.page\[\d+\]$/, "");

/**
 * @param {string[]} places from the innermost
 * @returns {string}
 */
const nested = (...places) => places.filter(Boolean).join(", in ");

/**
 * @param {AgentPart} part
 * @returns {{name: string, within: string}}
 */
function placeInAgent({ agent, turn, isTurn, tool, inner }) {
  const { name, within } = placeOf(agent);
  const part = tool === undefined ? "the answer" : `tool call ${number(tool + 1)}`;
  const where = isTurn ? `turn ${number(turn + 1)}` : `${part} of turn ${number(turn + 1)}`;
  if (!inner) return { name, within: nested(where, within) };
  if (inner === "approve") return { name, within: nested(`the approval of ${where}`, within) };
  const step = placeOf(inner);
  return { name: step.name, within: nested(step.within, `${where} of ${name}`, within) };
}

/**
 * Names the step at an address, and says where it ran.
 * @param {string} address such as orders[1].order or invoices.page[2]
 * @returns {{name: string, within: string}} such as "order" and "item 2 of orders";
 *   within is "" for a step that runs once
 */
export function placeOf(address) {
  const [, paged, page] = /^(.+)\.page\[(\d+)\]$/.exec(address) ?? [];
  if (paged) {
    const { name, within } = placeOf(paged);
    return { name, within: nested(`page ${number(Number(page) + 1)}`, within) };
  }
  const part = partOfAgent(address);
  if (part) return placeInAgent(part);
  const levels = [...address.matchAll(/([^[#]+)(?:#(\d+))?(?:\[(\d+)\])?\.?/g)].map(([, name, pass, index]) => {
    const counters = [index && `item ${number(Number(index) + 1)}`, pass && `pass ${number(Number(pass))}`];
    return { name, counters: counters.filter(Boolean) };
  });
  const innermost = levels.pop() ?? { name: address, counters: [] };
  const outer = levels.reverse().map((level) => [...level.counters, level.name].join(" of "));
  return { name: innermost.name, within: [...innermost.counters, ...outer].join(", in ") };
}

/**
 * Writes an address for a person.
 * @param {string} address
 * @returns {string} such as "order, in item 2 of orders"
 */
export function placeInWords(address) {
  const { name, within } = placeOf(address);
  return within ? `${name}, in ${within}` : name;
}

/**
 * Rewrites the addresses in a message of the server that have the number of an item, a pass or a page.
 * @param {string} message
 * @returns {string} with "order (item 2 of orders)" for orders[1].order, which stays clear in a list
 */
export const withPlacesInWords = (message) =>
  message.replace(/[\w-]+(?:\[\d+\]|#\d+|\.[\w-]+)*/g, (word) => {
    if (stepIDOf(word) === word) return word;
    const { name, within } = placeOf(word);
    return `${name} (${within})`;
  });
