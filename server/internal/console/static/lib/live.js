// Keeps parts of a page up to date.

import { asRefusal } from "./api.js";
import { fill, h } from "./dom.js";
import { stringify } from "./json.js";

/** @import { Child } from "./dom.js" */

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
  /** @type {number | undefined} */
  let timer;
  let queue = Promise.resolve();

  const refreshAndSchedule = async () => {
    clearTimeout(timer);
    const began = performance.now();
    const goesOn = (await refresh()) !== false;
    const took = performance.now() - began;
    if (goesOn) timer = setTimeout(refreshWhenVisible, Math.max(pause, 4 * took));
  };
  /** @param {Error} error */
  const reportAndRetry = (error) => {
    if (signal.aborted) return;
    fill(outage, `This page is out of date. ${error.message}`);
    if (!asRefusal(error, "not_found")) timer = setTimeout(refreshWhenVisible, Math.max(pause, 2000));
  };
  const refreshNow = () => {
    queue = queue.then(async () => {
      if (signal.aborted) return;
      await refreshAndSchedule().then(() => fill(outage), reportAndRetry);
    });
    return queue;
  };
  const refreshWhenVisible = () => {
    if (document.hidden) document.addEventListener("visibilitychange", refreshWhenVisible, { once: true, signal });
    else refreshNow();
  };

  await refreshAndSchedule();
  return refreshNow;
}

/**
 * The data that each element shows, as JSON.
 * @type {WeakMap<HTMLElement, string>}
 */
const drawn = new WeakMap();

/**
 * @param {Element} control
 * @returns {string} what stays the same when it is drawn again
 */
const identityOf = (control) => control.getAttribute("data-key") ?? control.getAttribute("href") ?? control.textContent;

/**
 * Draws into an element, unless it already shows that data. Focus returns to the control that had it.
 * @param {HTMLElement} element
 * @param {unknown} data all that draw depends on
 * @param {() => Child} draw
 */
export function redraw(element, data, draw) {
  const key = stringify([data]);
  if (drawn.get(element) === key) return;
  drawn.set(element, key);
  const active = document.activeElement;
  const focused = active && element.contains(active) && identityOf(active);
  fill(element, draw());
  if (!focused) return;
  /** @type {NodeListOf<HTMLElement>} */
  const controls = element.querySelectorAll("a, button, summary");
  const successor = [...controls].find((control) => identityOf(control) === focused);
  successor?.focus({ preventScroll: true });
}
