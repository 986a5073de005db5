// Keeps parts of a page up to date.

import { fill, h } from "./dom.js";
import { stringify } from "./json.js";

/** Says why the page is out of date, while it is. */
export const outage = h("div.outage", { role: "status" });

/**
 * Calls refresh now, and then after each pause until it returns false or the signal aborts.
 * A slow refresh lengthens the pause, and a hidden tab makes no call.
 * @param {AbortSignal} signal
 * @param {number} pause in milliseconds
 * @param {() => Promise<boolean | void>} refresh
 * @returns {Promise<() => Promise<void>>} a function that refreshes at once; the first call's failure rejects
 */
export async function keepFresh(signal, pause, refresh) {
  let timer;
  let queue = Promise.resolve();
  const once = async () => {
    clearTimeout(timer);
    const began = performance.now();
    const more = await refresh();
    if (more !== false) timer = setTimeout(due, Math.max(pause, 4 * (performance.now() - began)));
  };
  const retry = (error) => {
    if (signal.aborted) return;
    fill(outage, `This page is out of date. ${error.message}`);
    if (error.code !== "not_found") timer = setTimeout(due, Math.max(pause, 2000));
  };
  const now = () => (queue = queue.then(() => signal.aborted || once().then(() => fill(outage), retry)));
  const due = () => (document.hidden ? document.addEventListener("visibilitychange", due, { once: true, signal }) : now());
  await once();
  return now;
}

const drawn = new WeakMap();

/**
 * Draws into an element, unless it already shows that data. Focus returns to the control that had it.
 * @param {HTMLElement} element
 * @param {unknown} data all that draw depends on
 * @param {() => import("./dom.js").Child} draw
 */
export function redraw(element, data, draw) {
  const key = stringify([data]);
  if (drawn.get(element) === key) return;
  drawn.set(element, key);
  const identity = (control) => control.dataset.key ?? control.getAttribute("href") ?? control.textContent;
  const focused = element.contains(document.activeElement) && identity(document.activeElement);
  fill(element, draw());
  if (focused) [...element.querySelectorAll("a, button, summary")].find((control) => identity(control) === focused)?.focus({ preventScroll: true });
}
