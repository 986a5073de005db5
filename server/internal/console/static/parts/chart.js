// A small chart of stacked bars, which takes the width that it is given.

import { h, svg } from "../lib/dom.js";

/** @typedef {{name: string, parts: {value: number, tone: string, label: string}[]}} Bar its parts, from the bottom */

const height = 100;
/** A part that isn't zero is at least so high, so that one failure among thousands can be seen. */
const leastHeight = 2.5;

/**
 * Draws bars from left to right. Each has its values as a tooltip, and the first and the last are named.
 * @param {string} title for screen readers
 * @param {Bar[]} bars at least one
 * @param {(value: number) => string} write
 * @returns {HTMLElement}
 */
export function barChart(title, bars, write) {
  const highest = Math.max(...bars.map(({ parts }) => parts.reduce((sum, { value }) => sum + value, 0)));
  /**
   * @param {Bar} bar
   * @param {number} x
   */
  const drawBar = ({ name, parts }, x) => {
    const shown = parts.filter(({ value }) => value > 0);
    const values = shown.map(({ value, label }) => `${write(value)} ${label}`.trim());
    let y = height;
    const rects = shown.map(({ value, tone }) => {
      const part = Math.max((value / highest) * height, leastHeight);
      y -= part;
      return svg(`rect.${tone}`, { x: x + 0.12, y, width: 0.76, height: part });
    });
    const tooltip = svg("title", `${name}: ${values.join(", ") || "none"}`);
    return svg("g", tooltip, svg("rect.slot", { x, y: 0, width: 1, height }), rects);
  };
  const frame = { viewBox: `0 0 ${bars.length} ${height}`, preserveAspectRatio: "none" };
  return h(
    "div.chart",
    h("span", highest > 0 && write(highest)),
    svg("svg", { ...frame, role: "img", "aria-label": `${title}, as a chart` }, bars.map(drawBar)),
    h("div.row.spread", h("span", bars[0].name), bars.length > 1 && h("span", bars[bars.length - 1].name)),
  );
}
