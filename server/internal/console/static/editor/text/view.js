// The text view: the draft as JSON or YAML, and beside it what is wrong, line by line.

import { param, remember } from "../../lib/address.js";
import { fill, h } from "../../lib/dom.js";
import { guarded } from "../../lib/guard.js";
import { redraw } from "../../lib/live.js";
import { sentence } from "../../lib/words.js";
import { icon } from "../../parts/status.js";
import { button, notice } from "../../parts/widgets.js";
import * as code from "../../third_party/editor.esm.js";
import { clashDialog } from "../clash.js";
import { equal } from "../document.js";
import { CodeBox } from "../fields/box.js";
import { fixOffer } from "../fields/findings.js";
import { saveTrouble } from "../findings.js";
import { lineRange, rangeOf } from "./places.js";
import { TextSession } from "./session.js";

/** @import { EditorView } from "@codemirror/view" */
/** @import { Child } from "../../lib/dom.js" */
/** @import { Draft } from "../draft.js" */
/** @import { Range } from "./places.js" */
/** @import { Format } from "./session.js" */

/** @typedef {Range & {severity: "error" | "warning", message: string, diagnostic?: wf.Diagnostic}} Mark */

const theme = code.EditorView.theme({
  "&": { position: "absolute !important", inset: "0" },
  ".cm-scroller": { maxHeight: "none", overflow: "auto" },
  ".cm-gutters": { border: "0", background: "var(--sunken)", color: "var(--muted)" },
  ".cm-lineNumbers .cm-gutterElement": { paddingLeft: "0.4rem" },
  ".cm-activeLine": { background: "var(--hover)" },
  ".tok-propertyName": { color: "var(--accent)" },
  // The library's own markers are images from data: addresses, which the policy forbids.
  ".cm-lint-marker": { content: "normal", width: "0.6em", height: "0.6em", margin: "0.45em", borderRadius: "50%" },
  ".cm-lint-marker-error": { background: "var(--bad)" },
  ".cm-lint-marker-warning": { background: "light-dark(#8f5a00, #eebb5c)" },
});

const extensions = [
  code.lintGutter(),
  code.lineNumbers(),
  code.foldGutter(),
  code.highlightActiveLine(),
  code.bracketMatching(),
  code.indentOnInput(),
  code.keymap.of([code.indentWithTab, ...code.foldKeymap]),
  code.Prec.highest(theme),
];

/**
 * Makes two buttons of which one is pressed.
 * @param {string} label
 * @param {HTMLButtonElement[]} buttons
 * @returns {HTMLElement}
 */
const toggle = (label, buttons) => h("div.toggle", { role: "group", "aria-label": label }, buttons);

export class TextView {
  /** @type {{box: CodeBox, format: Format} | undefined} */
  #shown;
  /** Whether the selected step is still to be scrolled to. */
  #seeksStep = false;
  #sheet = h("div.text-sheet");
  #news = h("div", { role: "status" });
  #list = h("ul.found.at-lines");
  #unsaved = button("Text not saved", () => this.open(true), "link.text-unsaved");
  #graphButton = button("Graph", () => this.open(false), "small");
  #textButton = button("Text", () => this.open(true), "small");
  #yamlButton = button("YAML", () => this.#session.choose("yaml"), "small");
  #jsonButton = button("JSON", () => this.#session.choose("json"), "small");
  #draft;
  #graph;
  #session;

  /**
   * @param {Draft} draft
   * @param {HTMLElement} graph what the text takes the place of
   */
  constructor(draft, graph) {
    const { signal } = draft;
    this.#draft = draft;
    this.#graph = graph;
    this.#session = new TextSession(draft, clashDialog(signal), () => this.#update());
    const note =
      "Comments and layout aren't stored. They go when the draft is changed in any other way, or the tab is closed.";
    const side = h(
      "div.body.stack",
      h("div.row.spread", h("h2", "The workflow as text"), toggle("Format", [this.#yamlButton, this.#jsonButton])),
      h("p.small.muted", note),
      saveTrouble(draft),
      this.#news,
      this.#list,
    );
    this.element = h("div.workspace.as-text", this.#sheet, h("aside.text-side", { "aria-label": "Problems" }, side));
    /** For the toolbar. */
    this.switcher = h("div.row", this.#unsaved, toggle("View", [this.#graphButton, this.#textButton]));
    draft.on(["diagnostics"], () => this.#update());
    addEventListener("beforeunload", (event) => this.#session.isAhead && event.preventDefault(), { signal });
    // The text can be marked only once it is on the page.
    new ResizeObserver(() => this.#update()).observe(this.#sheet);
    this.open(param("view") === "text");
  }

  /** @param {boolean} asText */
  open(asText) {
    this.element.hidden = !asText;
    this.#graph.hidden = asText;
    this.#textButton.ariaPressed = String(asText);
    this.#graphButton.ariaPressed = String(!asText);
    this.#seeksStep = asText;
    remember({ view: asText ? "text" : undefined });
    this.#session.show(asText);
    this.#update();
  }

  #update() {
    const session = this.#session;
    this.#unsaved.hidden = !session.isAhead || !(session.mistake || session.isOffline);
    this.#yamlButton.ariaPressed = String(session.format === "yaml");
    this.#jsonButton.ariaPressed = String(session.format === "json");
    this.#yamlButton.disabled = Boolean(session.mistake);
    this.#jsonButton.disabled = Boolean(session.mistake);
    if (this.element.hidden) return;
    redraw(this.#news, [session.isOffline, Boolean(session.mistake)], () => this.#explain());
    const view = session.text.base === undefined ? undefined : this.#showText();
    if (!view) return;
    const isChecked = !session.isAhead && equal(session.text.base, this.#draft.graphDocument);
    if (isChecked || session.mistake) this.#showMarks(view);
    const step = this.#draft.selected;
    if (isChecked && this.#seeksStep && step) reveal(view, rangeOf(view.state, step.path));
    if (isChecked) this.#seeksStep = false;
  }

  /** @returns {Child} why the draft lacks what has been typed */
  #explain() {
    const session = this.#session;
    if (session.isOffline) {
      return notice("warning", "The server, which reads the text, doesn't answer. This tab keeps your text.");
    }
    if (!session.mistake) return undefined;
    return notice(
      "warning",
      h("strong", "This text can't be read yet"),
      h("p", "This tab keeps it. The draft, which is what gets tested and published, has the last text that was read."),
      guarded(button("Go back to that text", () => session.discard(), "link")),
    );
  }

  /** @returns {EditorView | undefined} undefined until it is on the page */
  #showText() {
    const { format, typed } = this.#session.text;
    const view = this.#shown?.format === format ? this.#shown.box.view : undefined;
    if (view) {
      replaceText(view, typed);
      return view;
    }
    const box = new CodeBox({
      text: typed,
      label: "The workflow as text",
      hasLines: true,
      extension: [format === "json" ? code.json() : code.yaml(), extensions],
      // The box is in the middle of an update, during which it can't be marked.
      change: () => queueMicrotask(() => this.#session.type(box.value)),
    });
    this.#shown = { box, format };
    fill(this.#sheet, box);
    return box.view;
  }

  /**
   * @param {EditorView} view
   * @returns {Mark[]}
   */
  #marks({ state }) {
    const { mistake, warnings } = this.#session;
    if (mistake) return [{ ...lineRange(state, mistake.line), severity: "error", message: mistake.message }];
    /** @type {(warning: wf.LineRemark) => Mark} */
    const atLine = ({ line, message }) => ({ ...lineRange(state, line), severity: "warning", message });
    /** @type {(diagnostic: wf.Diagnostic) => Mark} */
    const atPath = (diagnostic) => ({
      ...rangeOf(state, diagnostic.path),
      severity: diagnostic.severity === "error" ? "error" : "warning",
      message: diagnostic.message,
      diagnostic,
    });
    return [...warnings.map(atLine), ...this.#draft.diagnostics.map(atPath)].sort((a, b) => a.from - b.from);
  }

  /** @param {EditorView} view */
  #showMarks(view) {
    const marks = this.#marks(view);
    view.dispatch(code.setDiagnostics(view.state, marks));
    const more = !this.#session.mistake && this.#draft.findings.more_diagnostics;
    redraw(this.#list, [this.#shown?.format, marks, more], () => [
      marks.map((mark) => this.#item(view, mark)),
      marks.length === 0 && h("li.ok", icon("ok"), "No problems"),
      Boolean(more) && h("li.muted", `And ${more} more.`),
    ]);
  }

  /**
   * @param {EditorView} view
   * @param {Mark} mark
   * @returns {HTMLElement}
   */
  #item(view, mark) {
    const line = button(`Line ${view.state.doc.lineAt(mark.from).number}`, () => reveal(view, mark), "link");
    const offer = mark.diagnostic && fixOffer(this.#draft, mark.diagnostic, () => view.focus());
    const isError = mark.severity === "error";
    const words = h("div", line, h("p.text", sentence(mark.message)), offer);
    return isError ? h("li.bad", icon("problem"), words) : h("li.warn", icon("warning"), words);
  }
}

/**
 * @param {EditorView} view
 * @param {Range} range
 */
function reveal(view, { from }) {
  const anchor = Math.min(from, view.state.doc.length);
  view.dispatch({ selection: { anchor }, effects: code.EditorView.scrollIntoView(anchor, { y: "center" }) });
  view.focus();
}

/**
 * Replaces only the part that differs, so that the cursor and the scroll position stay.
 * @param {EditorView} view
 * @param {string} text
 */
function replaceText(view, text) {
  const old = view.state.doc.toString();
  if (old === text) return;
  const shorter = Math.min(old.length, text.length);
  let from = 0;
  while (from < shorter && old[from] === text[from]) from++;
  let tail = 0;
  while (from + tail < shorter && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
  const changes = { from, to: old.length - tail, insert: text.slice(from, text.length - tail) };
  view.dispatch({ changes, annotations: code.Transaction.addToHistory.of(false) });
}
