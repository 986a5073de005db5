// Builds elements. Text enters the page only here, and only as text nodes and attribute values.

/** @typedef {Node | string | number | bigint | false | null | undefined | Child[]} Child */
/** @typedef {Record<string, unknown>} Attributes */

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
 * Replaces what an element holds. False, null, undefined and "" stand for nothing.
 * @template {Element} E
 * @param {E} element
 * @param {...Child} children
 * @returns {E}
 */
export function fill(element, ...children) {
  const present = children.flat(Infinity).filter((child) => child !== false && child !== "" && child != null);
  element.replaceChildren(...present.map((child) => (child instanceof Node ? child : visible(String(child)))));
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
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value === false || value == null) element.removeAttribute(name);
    else element.setAttribute(name, value === true ? "" : visible(String(value)));
  }
  return element;
}

/**
 * @param {(tag: string) => Element} create
 * @returns {(selector: string, ...rest: (Attributes | Child)[]) => any}
 */
function builder(create) {
  return (selector, ...rest) => {
    const [tag, ...classes] = selector.split(".");
    const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
    return fill(set(create(tag), { class: classes.join(" ") || null, ...attributes }), rest);
  };
}

/** Makes an HTML element from "tag.class", optional attributes, and children. */
export const h = builder((tag) => document.createElement(tag));

/** Makes an SVG element as h does. */
export const svg = builder((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));

let ids = 0;

/** @returns {string} an id that no other element has */
export const newID = () => `e${++ids}`;

/**
 * Makes an element's children those of the list, and leaves alone the ones that stay,
 * which so keep their focus and what was typed into them.
 * @param {Element} parent
 * @param {Element[]} children
 */
export function arrange(parent, children) {
  for (const old of [...parent.children]) if (!children.includes(old)) old.remove();
  children.forEach((child, i) => {
    if (parent.children[i] !== child) parent.insertBefore(child, parent.children[i] ?? null);
  });
}
