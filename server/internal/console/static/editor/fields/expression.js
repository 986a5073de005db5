// The boxes for one expression and for text with expressions in it, with completion from the server's check.

import { call, Refusal } from "../../lib/api.js";
import { h, set } from "../../lib/dom.js";
import { button } from "../../parts/widgets.js";
import { Decoration, EditorView, startCompletion } from "../../third_party/editor.esm.js";
import { CodeBox } from "./box.js";
import { expressionsIn, wholeExpression } from "./template.js";

/** @import { Completion, CompletionSource } from "@codemirror/autocomplete" */
/** @import { Control, Use } from "./entry.js" */
/** @import { Slot } from "./slot.js" */

/**
 * @param {Slot} slot
 * @param {string} opening what the stored string has before the box's text
 * @returns {CompletionSource}
 */
function completionAt(slot, opening) {
  return async ({ state, pos, explicit }) => {
    const text = opening + state.sliceDoc(0, pos);
    const last = expressionsIn(text).at(-1);
    if (!last || last.isClosed || !(explicit || /(\$\{|[\w.]|\.\?)$/.test(text))) return null;
    let reply;
    try {
      reply = await call("draft.scope", { workflow: slot.draft.document, path: slot.path, text });
    } catch (error) {
      if (error instanceof Refusal) return null; // The toolbar tells of a lost connection, and typing goes on.
      throw error;
    }
    const { word = "", replaces = "", items } = reply;
    const options = items.map((item, i) => optionFor(item, i, replaces.length - word.length));
    return { from: pos - word.length, options, validFor: /^\w*$/ };
  };
}

/**
 * @param {wf.Reply<"draft.scope">["items"][number]} item
 * @param {number} rank
 * @param {number} dotLength how much before the word is replaced too
 * @returns {Completion}
 */
function optionFor({ label, insert, kind, type, optional }, rank, dotLength) {
  return {
    label,
    detail: optional ? `${type}, may be absent` : type,
    boost: kind === "function" ? -99 : 0,
    sortText: String(rank).padStart(6, "0"),
    apply: (view, _completion, from, to) => {
      const start = from - dotLength;
      const selection = { anchor: start + insert.length };
      view.dispatch({ changes: { from: start, to, insert }, selection, userEvent: "input.complete" });
    },
  };
}

const expressionMark = Decoration.mark({ class: "expression" });

const markExpressions = EditorView.decorations.compute(["doc"], (state) =>
  Decoration.set(expressionsIn(state.doc.toString()).map(({ from, to }) => expressionMark.range(from, to))),
);

const completeWhenEmpty = EditorView.domEventHandlers({
  focus(_event, view) {
    if (view.state.doc.length === 0) startCompletion(view);
  },
});

/**
 * Makes the box for a template that is one expression. It shows the code without its "${" and "}".
 * @param {Use} use
 * @returns {Control}
 */
export function expressionBox({ slot, spec, value, change }) {
  /** @param {string} code which may have been pasted with its braces */
  const templateOf = (code) => (wholeExpression(code) === undefined ? `\${${code}}` : code);
  const box = new CodeBox({
    text: typeof value === "string" ? value.slice(2, -1) : "",
    label: spec.label,
    placeholder: "Choose a value, or write an expression",
    complete: completionAt(slot, "${"),
    extension: completeWhenEmpty,
    change: (code) => change(code.trim() === "" ? undefined : templateOf(code)),
  });
  return { element: h("div.box.formula", box), input: box, point: (found) => box.underline(found, "${".length) };
}

/**
 * Makes the box for text that may have expressions in it.
 * @param {Use} use
 * @returns {Control}
 */
export function templateBox({ slot, spec, value, change }) {
  const box = new CodeBox({
    text: typeof value === "string" ? value : "",
    label: spec.label,
    placeholder: typeof spec.schema.default === "string" ? spec.schema.default : "",
    hasLines: spec.isProse || String(value).includes("\n"),
    brackets: ["{"],
    complete: completionAt(slot, ""),
    extension: markExpressions,
    change: (text) => change(text || undefined),
  });
  const insertValue = () => {
    if (!box.view) return;
    const { from, to } = box.view.state.selection.main;
    // After a dollar sign, "${" would be plain text.
    const followsDollar = box.value[from - 1] === "$";
    const start = followsDollar ? from - 1 : from;
    const insert = followsDollar ? "${'$'}${}" : "${}";
    box.view.dispatch({ changes: { from: start, to, insert }, selection: { anchor: start + insert.length - 1 } });
    box.focus();
    startCompletion(box.view);
  };
  const inserter = set(button("${ }", insertValue, "insert"), {
    tabindex: -1,
    title: "Insert a value, or type ${",
    "aria-label": `Insert a value into ${spec.label}`,
  });
  const element = h(spec.isProse ? "div.box.prose" : "div.box", box, inserter);
  return { element, input: box, point: (found) => box.underline(found, 0) };
}
