// A step's address in words. Addresses count items and pages from 0, and people from 1.

import { number } from "./words.js";

/**
 * @param {string} address such as orders[1].order or invoices.page[2]
 * @returns {{name: string, within: string}} such as "order" and "item 2 of orders"; within is "" for a step that runs once
 */
export function placeOf(address) {
  const [, paged, page] = /^(.+)\.page\[(\d+)\]$/.exec(address) ?? [];
  if (paged) {
    const { name, within } = placeOf(paged);
    return { name, within: [`page ${number(Number(page) + 1)}`, within].filter(Boolean).join(", in ") };
  }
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
