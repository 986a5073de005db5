// Lets a press act only on a control that the person has had time to see.

/**
 * @typedef {object} Sighting a control as it was last seen
 * @property {string} meaning
 * @property {number} shownAt since when it has been shown with that meaning
 * @property {DOMRect} box
 * @property {boolean} isExposed whether its middle is in the window, with nothing on top
 * @property {number} placedAt since when it has been in that box, too, and as exposed
 */

/** How long a control must have stayed as it is, in milliseconds. A slow double tap takes 500. */
const readingTime = 600;
const watchInterval = 100;
/** A shift of up to so many pixels puts no other control under the pointer. */
const harmlessShift = 8;

/** @type {WeakMap<Element, Sighting>} */
const sightings = new WeakMap();
let isKeyHeld = false;
let releaseTimer = 0;

/**
 * Guards a button that has an effect. Its listeners and its form get no press:
 *   - just after it has appeared, come out from under a dialog, or changed its text or its data-meaning;
 *   - by pointer, just after it has moved on the screen, or come out from under anything else;
 *   - from the second half of a double click, or from a key that is held down.
 * The button blinks instead. Set data-meaning if what it does can change while its text stays.
 * @template {HTMLElement} Control
 * @param {Control} control
 * @returns {Control}
 */
export function guarded(control) {
  control.dataset.guarded = "";
  control.addEventListener("click", dropIfUnseen, { capture: true });
  return control;
}

/**
 * @this {HTMLElement}
 * @param {MouseEvent} event
 */
function dropIfUnseen(event) {
  if (isDeliberate(event, observe(this))) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  this.animate({ opacity: [1, 0.35, 1] }, 300);
}

/**
 * It goes by the event's own time, since a busy page handles a press later than it was made.
 * @param {MouseEvent} event
 * @param {Sighting | undefined} sighting
 * @returns {boolean}
 */
function isDeliberate({ detail: clicks, timeStamp }, sighting) {
  if (!sighting) return false;
  const isByKey = clicks === 0;
  if (isByKey) return !isKeyHeld && timeStamp - sighting.shownAt >= readingTime;
  return clicks === 1 && timeStamp - sighting.placedAt >= readingTime;
}

/**
 * Notes how a control is shown now.
 * @param {Element} control
 * @returns {Sighting | undefined} undefined if it can't be seen
 */
function observe(control) {
  const dialog = document.querySelector("dialog:modal");
  const isCovered = dialog !== null && !control.closest("dialog");
  if (document.hidden || isCovered || !control.checkVisibility()) {
    sightings.delete(control);
    return undefined;
  }
  const now = performance.now();
  const meaning = `${control.textContent} ${control.getAttribute("data-meaning")}`;
  const box = control.getBoundingClientRect();
  const isExposed = control.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2));
  let sighting = sightings.get(control);
  if (sighting?.meaning !== meaning) {
    sighting = { meaning, shownAt: now, box, isExposed, placedAt: now };
  } else if (isExposed !== sighting.isExposed || distance(box, sighting.box) > harmlessShift) {
    sighting = { ...sighting, box, isExposed, placedAt: now };
  }
  sightings.set(control, sighting);
  return sighting;
}

/**
 * @param {DOMRect} from
 * @param {DOMRect} to
 */
const distance = (from, to) => Math.hypot(to.x - from.x, to.y - from.y);

/** Notes how all guarded controls are shown now. No event says that an element has moved, so a timer calls this. */
export function observeAll() {
  document.querySelectorAll("[data-guarded]").forEach(observe);
}

/** @param {KeyboardEvent} event */
function noteKey({ key, repeat }) {
  clearTimeout(releaseTimer); // A busy page may run it late, and it is for an earlier key.
  isKeyHeld = repeat && (key === "Enter" || key === " ");
}

/** Space clicks as it is released, so the key counts as held until that click has passed. */
function noteRelease() {
  clearTimeout(releaseTimer);
  releaseTimer = setTimeout(() => (isKeyHeld = false));
}

setInterval(observeAll, watchInterval);
addEventListener("keydown", noteKey, { capture: true });
addEventListener("keyup", noteRelease, { capture: true });
