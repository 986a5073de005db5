// Builds elements. Text enters the page only here, and only as text nodes and attribute values.

/** @typedef {Node | string | number | bigint | false | null | undefined | Child[]} Child */
/** @typedef {{[Name in keyof HTMLElementEventMap]?: (event: HTMLElementEventMap[Name]) => unknown}} Listeners */
/** @typedef {{listen(event: Event): unknown}["listen"]} Listener as a method, it may take any kind of event */
/** @typedef {string | number | bigint | boolean | null | undefined | Listener} AttributeValue */
/** @typedef {Listeners & Record<string, AttributeValue>} Attributes */
/**
 * @template {string} Selector
 * @typedef {Selector extends `${infer Tag}.${string}` ? Tag : Selector} TagOf
 */
/**
 * @template {string} Tag
 * @typedef {Tag extends keyof HTMLElementTagNameMap ? HTMLElementTagNameMap[Tag] : HTMLElement} HTMLElementOf
 */

// Control characters but for tab and newline, and those that reorder the text around them.
const hidden = /[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/**
 * Spells out the characters that would hide in a text, or disguise it.
 * @param {string} text
 * @returns {string}
 */
export function visible(text) {
  return text.replaceAll("\r\n", "\n").replace(hidden, (character) => {
    const code = character.charCodeAt(0).toString(16);
    return code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, "0")}`;
  });
}

/**
 * @param {Child} child
 * @returns {(Node | string)[]}
 */
function nodesOf(child) {
  if (Array.isArray(child)) return child.flatMap(nodesOf);
  if (child === false || child === "" || child === null || child === undefined) return [];
  return [child instanceof Node ? child : visible(String(child))];
}

/**
 * Replaces what an element holds. False, null, undefined and "" stand for nothing.
 * @template {Element} E
 * @param {E} element
 * @param {...Child} children
 * @returns {E}
 */
export function fill(element, ...children) {
  element.replaceChildren(...nodesOf(children));
  return element;
}

/**
 * Sets attributes. A function listens to the event of its name, and false, null and undefined remove.
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @returns {E}
 */
export function set(element, attributes) {
  /** @type {Record<string, AttributeValue>} */
  const values = attributes;
  for (const [name, value] of Object.entries(values)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value === false || value == null) element.removeAttribute(name);
    else element.setAttribute(name, value === true ? "" : visible(String(value)));
  }
  return element;
}

/**
 * @param {Attributes | Child} value
 * @returns {value is Attributes}
 */
const isAttributes = (value) => value?.constructor === Object;

/**
 * @template {Element} E
 * @param {E} element
 * @param {string[]} classes
 * @param {Attributes | Child} first
 * @param {Child[]} children
 * @returns {E}
 */
function build(element, classes, first, children) {
  set(element, { class: classes.join(" ") || null });
  if (!isAttributes(first)) return fill(element, first, children);
  set(element, first);
  return fill(element, children);
}

/**
 * Makes an HTML element.
 * @template {string} Selector
 * @param {Selector} selector such as "p.small.muted"
 * @param {Attributes | Child} [first] its attributes, or its first child
 * @param {...Child} children
 */
export function h(selector, first, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = /** @type {HTMLElementOf<TagOf<Selector>>} */ (document.createElement(tag));
  return build(element, classes, first, children);
}

/**
 * Makes an SVG element as h does.
 * @param {string} selector
 * @param {Attributes | Child} [first]
 * @param {...Child} children
 * @returns {SVGElement}
 */
export function svg(selector, first, ...children) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, first, children);
}

let ids = 0;

/** @returns {string} an id that no other element has */
export function newID() {
  ids++;
  return `e${ids}`;
}
