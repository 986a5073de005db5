// A CodeMirror editor that behaves like a form's control.

import { h } from "../../lib/dom.js";
import {
  autocompletion,
  classHighlighter,
  closeBrackets,
  closeBracketsKeymap,
  defaultKeymap,
  EditorState,
  EditorView,
  highlightSpecialChars,
  history,
  historyKeymap,
  keymap,
  placeholder,
  setDiagnostics,
  syntaxHighlighting,
} from "../../third_party/editor.esm.js";

/** @import { CompletionSource } from "@codemirror/autocomplete" */
/** @import { Extension } from "@codemirror/state" */

/** When Chromium itself types over coloured text, it makes an inline style, which the policy refuses. */
const typeOverSelection = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    if (inputType !== "insertText" || !data || view.state.selection.main.empty) return false;
    view.dispatch(view.state.replaceSelection(data), { userEvent: "input.type", scrollIntoView: true });
    return true;
  },
});

/** What each editor of the console needs. The page's style sheets don't reach a shadow root, but its variables do. */
export const consoleSetup = [
  typeOverSelection,
  highlightSpecialChars(),
  syntaxHighlighting(classHighlighter),
  EditorView.theme({
    "&.cm-focused": { outline: "none" },
    ".cm-scroller": { fontFamily: "inherit", lineHeight: "1.5" },
    ".cm-content": { caretColor: "var(--ink)" },
    ".cm-placeholder": { color: "var(--edge)" },
    ".expression": { borderRadius: "4px", background: "var(--expression)", font: "0.9em var(--mono)" },
    ".expression, .tok-keyword, .tok-bool, .tok-atom": { color: "var(--accent)" },
    ".tok-string, .tok-string2": { color: "light-dark(#1a7445, #68ce98)" },
    ".tok-number": { color: "light-dark(#8f5a00, #eebb5c)" },
    ".tok-comment": { color: "var(--muted)" },
    // The library's own underline is an image from a data: address, which the policy forbids.
    ".cm-lintRange": { backgroundImage: "none", paddingBottom: "0", textDecoration: "underline wavy var(--bad)" },
    ".cm-lintRange-warning": { textDecorationColor: "light-dark(#8f5a00, #eebb5c)" },
    ".cm-tooltip": {
      overflow: "hidden",
      border: "1px solid var(--outline)",
      borderRadius: "8px",
      background: "var(--surface)",
      boxShadow: "0 4px 18px #0a0d1433",
    },
    ".cm-tooltip.cm-tooltip-autocomplete > ul": {
      width: "min(27rem, 90vw)",
      maxHeight: "15rem",
      font: "0.8125rem var(--mono)",
    },
    ".cm-tooltip.cm-tooltip-autocomplete > ul > li": { display: "flex", gap: "1rem", padding: "0.3rem 0.6rem" },
    ".cm-tooltip-autocomplete ul li[aria-selected]": { background: "var(--expression)", color: "inherit" },
    ".cm-completionMatchedText": { color: "var(--accent)", fontWeight: "600", textDecoration: "none" },
    ".cm-completionDetail": {
      overflow: "hidden",
      marginLeft: "auto",
      color: "var(--muted)",
      fontStyle: "normal",
      textOverflow: "ellipsis",
    },
  }),
];

/** In milliseconds. Enter takes a suggestion as soon as it is shown. */
const delays = { activateOnTypingDelay: 30, interactionDelay: 0 };

const boxTheme = EditorView.theme({
  ".cm-scroller": { maxHeight: "22rem" },
  ".cm-content": { minHeight: "var(--box-height, 0)", padding: "0.42rem 0" },
  ".cm-line": { padding: "0 var(--box-end, 0.65rem) 0 var(--box-start, 0.65rem)" },
});

/**
 * @typedef {object} BoxOptions
 * @property {string} text
 * @property {string} label
 * @property {string} [placeholder]
 * @property {boolean} [hasLines] whether Enter begins a new line. Shift+Enter always does.
 * @property {string[]} [brackets] those that are closed as they are typed
 * @property {CompletionSource} [complete]
 * @property {Extension} [extension]
 * @property {(text: string) => void} change
 */

/**
 * The editor lives in a shadow root, where its styles need no inline style element.
 * As a form-associated element, it can have a label.
 */
export class CodeBox extends HTMLElement {
  static formAssociated = true;
  #root = this.attachShadow({ mode: "open", delegatesFocus: true });
  #state;
  /** @type {import("@codemirror/view").EditorView | undefined} */
  view;

  /** @param {BoxOptions} options */
  constructor({ text, label, placeholder: example = "", hasLines, brackets = [], complete, extension = [], change }) {
    super();
    const enter = hasLines ? [] : [{ key: "Enter", run: () => true }];
    const extensions = [
      EditorState.lineSeparator.of("\n"), // A carriage return stays in the text.
      EditorState.languageData.of(() => [{ closeBrackets: { brackets } }]),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": label }),
      EditorView.updateListener.of((update) => update.docChanged && change(update.state.doc.toString())),
      history(),
      closeBrackets(),
      complete ? autocompletion({ override: [complete], icons: false, ...delays }) : [],
      keymap.of([...enter, ...closeBracketsKeymap, ...defaultKeymap, ...historyKeymap]),
      example ? placeholder(example) : [],
      consoleSetup,
      boxTheme,
      extension,
    ];
    this.#state = EditorState.create({ doc: text, extensions });
    // The page's shortcuts must not act on a key that the editor has used.
    this.#root.addEventListener("keydown", (event) => event.defaultPrevented && event.stopPropagation());
  }

  connectedCallback() {
    const parent = h("div");
    this.#root.replaceChildren(parent);
    this.view = new EditorView({ state: this.#state, parent, root: this.#root });
    this.view.contentDOM.ariaDescribedByElements = this.ariaDescribedByElements;
  }

  disconnectedCallback() {
    this.#state = this.view?.state ?? this.#state;
    this.view?.destroy();
    this.view = undefined;
  }

  get value() {
    return (this.view?.state ?? this.#state).doc.toString();
  }

  focus() {
    this.view?.focus();
  }

  select() {
    this.view?.dispatch({ selection: { anchor: 0, head: this.value.length } });
  }

  /**
   * Underlines the word at which each diagnostic points.
   * @param {wf.Diagnostic[]} diagnostics
   * @param {number} hidden how many characters of the stored string come before the text that is shown
   */
  underline(diagnostics, hidden) {
    const state = this.view?.state;
    if (!state) return;
    const characters = [...this.value];
    const marks = diagnostics.flatMap(({ character, message, severity }) => {
      const index = Math.min((character ?? 0) - 1 - hidden, characters.length - 1);
      if (index < 0) return [];
      const from = characters.slice(0, index).join("").length;
      const to = Math.max(state.wordAt(from)?.to ?? 0, from + characters[index].length);
      /** @type {"error" | "warning"} */
      const level = severity === "error" ? "error" : "warning";
      return [{ from, to, message, severity: level }];
    });
    this.view?.dispatch(setDiagnostics(state, marks));
  }
}

customElements.define("wf-code", CodeBox);
