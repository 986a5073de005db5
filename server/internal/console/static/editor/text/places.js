// Finds where a value stands in a JSON or YAML text, from the syntax tree that colours it.

import { ensureSyntaxTree, syntaxTree } from "../../third_party/editor.esm.js";

/** @import { EditorState } from "@codemirror/state" */
/** @import { SyntaxNode } from "@lezer/common" */

/** @typedef {{from: number, to: number}} Range */

/** How long the parser may take to reach the end of the text, in milliseconds. */
const parseTime = 500;

const mappings = ["Object", "BlockMapping", "FlowMapping"];
const lists = ["Array", "BlockSequence", "FlowSequence"];
/** These only hold a value. */
const wrappers = ["JsonText", "Stream", "Document", "Item", "Anchored", "Tagged"];

/**
 * @param {SyntaxNode} node
 * @returns {SyntaxNode[]} its children, without punctuation, comments and what the parser has skipped
 */
function partsOf(node) {
  const parts = [];
  for (let child = node.firstChild; child; child = child.nextSibling) {
    if (/^[A-Z]/.test(child.name) && !["Comment", "DocEnd"].includes(child.name)) parts.push(child);
  }
  return parts;
}

/**
 * @param {SyntaxNode} node
 * @returns {SyntaxNode}
 */
function unwrap(node) {
  const inner = wrappers.includes(node.name) && partsOf(node).at(-1);
  return inner ? unwrap(inner) : node;
}

/**
 * Returns the first line of the member or item at a pointer, or of the nearest one around it that the text has.
 * @param {EditorState} state
 * @param {string} pointer
 * @returns {Range}
 */
export function rangeOf(state, pointer) {
  const tree = ensureSyntaxTree(state, state.doc.length, parseTime) ?? syntaxTree(state);
  /** @param {SyntaxNode} pair */
  const keyOf = ({ firstChild: key }) => key && state.sliceDoc(key.from, key.to).replace(/^(["'])(.*)\1$/, "$2");
  let value = unwrap(tree.topNode);
  let found = value;
  for (const token of pointer.split("/").slice(1)) {
    const key = token.replaceAll("~1", "/").replaceAll("~0", "~");
    const pair = mappings.includes(value.name) && partsOf(value).find((part) => keyOf(part) === key);
    const child = pair || (lists.includes(value.name) && partsOf(value)[Number(key)]);
    if (!child) break;
    found = child;
    value = unwrap(pair ? (partsOf(pair).at(-1) ?? pair) : child);
  }
  return { from: found.from, to: Math.min(found.to, state.doc.lineAt(found.from).to) };
}

/**
 * @param {EditorState} state
 * @param {number} number counts from 1, and may lie beyond the text
 * @returns {Range} that line without its indentation
 */
export function lineRange({ doc }, number) {
  const { text, to } = doc.line(Math.max(1, Math.min(number, doc.lines)));
  return { from: to - text.trimStart().length, to };
}
