// Pans and zooms a drawing. Dragging and the wheel pan; a pinch, or the wheel with Ctrl, zooms.

import { h } from "../lib/dom.js";
import { select, zoom, zoomIdentity, zoomTransform } from "../third_party/editor.esm.js";

const smallestFit = 0.7;
/** What is revealed keeps this far from the frame's border, where the bars are. In pixels. */
const clearance = 64;

export class Viewport {
  /** Holds the drawing. */
  sheet = h("div.sheet");
  element = h("div.viewport", { tabindex: -1 }, this.sheet);
  #frame = select(/** @type {Element} */ (this.element));
  #zoom = zoom().scaleExtent([0.05, 2]).clickDistance(4);

  /** @param {(event: MouseEvent) => boolean} isTaken reports whether a press of the mouse begins something else */
  constructor(isTaken) {
    const { element } = this;
    this.#zoom.filter((event) => {
      if (event instanceof WheelEvent) return event.ctrlKey || event.metaKey;
      return !(event instanceof MouseEvent) || (event.type === "mousedown" && event.button < 2 && !isTaken(event));
    });
    this.#zoom.wheelDelta((event) => -Math.max(Math.min(event.deltaY, 25), -25) / 100);
    this.#zoom.on("zoom", () => {
      const { x, y, k } = zoomTransform(element);
      this.sheet.style.transform = `translate(${x}px, ${y}px) scale(${k})`;
      element.style.backgroundPosition = `${x}px ${y}px`;
    });
    this.#frame.call(this.#zoom);
    /** @param {WheelEvent} event */
    const panByWheel = (event) => {
      event.preventDefault();
      if (!event.ctrlKey && !event.metaKey) this.pan(-event.deltaX, -event.deltaY);
    };
    element.addEventListener("wheel", panByWheel, { passive: false });
    let width = 0;
    new ResizeObserver(() => {
      if (width > 0 && element.clientWidth > 0) this.pan((element.clientWidth - width) / 2, 0);
      width = element.clientWidth || width;
    }).observe(element);
    // The browser scrolls to what it finds in the page. That becomes a pan.
    element.addEventListener("scroll", () => {
      this.pan(-element.scrollLeft, -element.scrollTop);
      element.scrollTo(0, 0);
    });
  }

  /**
   * @param {number} x in pixels of the screen
   * @param {number} y
   */
  pan(x, y) {
    const { k } = zoomTransform(this.element);
    this.#zoom.translateBy(this.#frame, x / k, y / k);
  }

  /** @param {number} factor */
  zoomBy(factor) {
    this.#zoom.scaleBy(this.#frame, factor);
  }

  /**
   * Centres the drawing, with its top in view.
   * @param {boolean} whole shows all of it, even if that is too small to read
   */
  fit(whole) {
    const { clientWidth: width, clientHeight: height } = this.element;
    const { offsetWidth, offsetHeight } = this.sheet;
    const fitting = Math.min(width / offsetWidth, (height - 1.5 * clearance) / offsetHeight, 1);
    const k = Math.max(fitting, whole ? 0.05 : smallestFit);
    const placed = zoomIdentity.translate((width - offsetWidth * k) / 2, 0.75 * clearance).scale(k);
    this.#zoom.transform(this.#frame, placed);
  }

  /**
   * Pans as little as brings the head of something into view.
   * @param {Element} target
   */
  reveal(target) {
    const frame = this.element.getBoundingClientRect();
    const box = target.getBoundingClientRect();
    const bottom = Math.min(box.bottom, box.top + frame.height / 2);
    this.pan(
      Math.max(frame.left + 16 - box.left, Math.min(frame.right - 16 - box.right, 0)),
      Math.max(frame.top + clearance - box.top, Math.min(frame.bottom - clearance - bottom, 0)),
    );
  }
}
