// A step's address in words. Addresses count items and pages from 0, and people from 1.

import { number } from "./words.js";

/**
 * @param {string} address such as help.turn[0], help.turn[0].answer, help.turn[0].tool[1], or one inside that tool call
 * @returns {{agent: string, turn: number, isTurn: boolean, tool?: number, inner?: string} | undefined} undefined if it is no part of an agent
 */
export function partOfAgent(address) {
  const [, agent, turn, tool, inner, answer] = /^(.+)\.turn\[(\d+)\](?:\.tool\[(\d+)\](?:\.(.+))?|(\.answer))?$/.exec(address) ?? [];
  return agent ? { agent, turn: Number(turn), isTurn: !tool && !answer, tool: tool ? Number(tool) : undefined, inner } : undefined;
}

/** @param {string[]} places from the innermost @returns {string} */
const nested = (...places) => places.filter(Boolean).join(", in ");

/** @param {NonNullable<ReturnType<typeof partOfAgent>>} part @returns {{name: string, within: string}} */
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
 * @param {string} address such as orders[1].order or invoices.page[2]
 * @returns {{name: string, within: string}} such as "order" and "item 2 of orders"; within is "" for a step that runs once
 */
export function placeOf(address) {
  const [, paged, page] = /^(.+)\.page\[(\d+)\]$/.exec(address) ?? [];
  if (paged) {
    const { name, within } = placeOf(paged);
    return { name, within: nested(`page ${number(Number(page) + 1)}`, within) };
  }
  const part = partOfAgent(address);
  if (part) return placeInAgent(part);
  const levels = [...address.matchAll(/([^[#]+)(?:#(\d+))?(?:\[(\d+)\])?\.?/g)].map(([, name, pass, index]) =>
    ({ name, turns: [index && `item ${number(Number(index) + 1)}`, pass && `pass ${number(Number(pass))}`].filter(Boolean) }));
  const { name = address, turns = [] } = levels.pop() ?? {};
  return { name, within: [...turns, ...levels.reverse().map((level) => [...level.turns, level.name].join(" of "))].join(", in ") };
}

/** @param {string} address @returns {string} such as "order, in item 2 of orders" */
export function placeInWords(address) {
  const { name, within } = placeOf(address);
  return within ? `${name}, in ${within}` : name;
}
