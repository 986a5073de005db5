// Tells the text of a template from its expressions, as the server's parser does.

/** @typedef {{from: number, to: number, isClosed: boolean}} Span an expression, with its "${" and "}" */

/** A quoted literal, raw or not, or else a brace or a quote that is never closed. */
const token = /[rR]("""|'''|"|')[^]*?\1|("""|'''|"|')(?:\\[^]|[^\\])*?\2|[{}"']/g;

/**
 * @param {string} text
 * @param {number} from where a "${" stands
 * @returns {Span} one that is not closed takes the rest of the text
 */
function spanAt(text, from) {
  let depth = 0;
  token.lastIndex = from;
  for (let found = token.exec(text); found; found = token.exec(text)) {
    if (found[0] === '"' || found[0] === "'") break;
    if (found[0] === "{") depth++;
    if (found[0] === "}") depth--;
    if (depth === 0) return { from, to: token.lastIndex, isClosed: true };
  }
  return { from, to: text.length, isClosed: false };
}

/**
 * Finds the expressions of a template. "$${" is plain text.
 * @param {string} text
 * @returns {Span[]}
 */
export function expressionsIn(text) {
  const spans = [];
  let from = text.indexOf("${");
  while (from >= 0) {
    const span = text[from - 1] === "$" ? undefined : spanAt(text, from);
    if (span) spans.push(span);
    from = text.indexOf("${", span ? span.to : from + 2);
  }
  return spans;
}

/**
 * @param {string} text
 * @returns {string | undefined} the code of a template that is exactly one expression
 */
export function wholeExpression(text) {
  const [first] = expressionsIn(text);
  const isWhole = first?.from === 0 && first.to === text.length && first.isClosed;
  return isWhole ? text.slice(2, -1) : undefined;
}

/**
 * @param {string} text
 * @returns {string} the template that gives exactly this text
 */
export const escaped = (text) => text.replaceAll("${", () => "$${");

/**
 * @param {string} template one without expressions
 * @returns {string} the text that it gives
 */
export const unescaped = (template) => template.replaceAll("$${", () => "${");
