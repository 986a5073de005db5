// The draft as a text. What is typed becomes an edit of the draft once the server can read it, and until then
// stays in this tab. A text that has nothing of its own is written anew when the draft changes.

import { asRefusal, call, isSignInChange, Refusal } from "../../lib/api.js";
import { readable } from "../../lib/json.js";
import { diff, equal } from "../document.js";
import { mergeOrAsk } from "../merge.js";
import { keepText, keptText } from "../storage.js";

/** @import { Ask, Draft } from "../draft.js" */

/** @typedef {"json" | "yaml"} Format */
/**
 * @typedef {object} Text
 * @property {Format} format
 * @property {string} typed what the person sees
 * @property {string} taken the last text whose changes the draft has
 * @property {unknown} base the workflow that the taken text stands for
 */

/** In milliseconds. */
const typingPause = 250;
const retryPause = 2000;

export class TextSession {
  /** @type {wf.LineRemark | undefined} why the typed text can't be read */
  mistake;
  /** @type {wf.LineRemark[]} about the taken text */
  warnings = [];
  isOffline = false;
  /** @type {string | undefined} the text that the mistake is in */
  #unreadable;
  #isShown = false;
  #isWorking = false;
  /** @type {number | undefined} */
  #timer;
  #draft;
  #ask;
  #tell;

  /**
   * @param {Draft} draft
   * @param {Ask} ask
   * @param {() => void} tell is called after each change of the text or of what is known about it
   */
  constructor(draft, ask, tell) {
    this.#draft = draft;
    this.#ask = ask;
    this.#tell = tell;
    /** @type {Text} */
    this.text = keptText(draft.id) ?? { format: "yaml", typed: "", taken: "", base: undefined };
    /** The format that has been chosen. The text has it a moment later. */
    this.format = this.text.format;
    draft.on(["document"], () => this.#work());
    this.#workAfter(0);
  }

  /** Whether the text has changes that the draft lacks. */
  get isAhead() {
    return this.text.typed !== this.text.taken;
  }

  /** @param {boolean} isShown a hidden text doesn't follow the draft */
  show(isShown) {
    this.#isShown = isShown;
    this.#work();
  }

  /** @param {Format} format takes effect once the text can be read */
  choose(format) {
    this.format = format;
    this.#work();
  }

  /** @param {string} typed */
  type(typed) {
    if (typed === this.text.typed) return;
    this.#set({ ...this.text, typed });
    this.#workAfter(typingPause);
  }

  /** Gives up what the draft lacks. */
  discard() {
    this.type(this.text.taken);
  }

  /** @param {Text} text */
  #set(text) {
    this.text = text;
    if (!this.isAhead) {
      this.mistake = undefined;
      this.#unreadable = undefined;
    }
    keepText(this.#draft.id, text);
    this.#tell();
  }

  /** @param {number} pause */
  #workAfter(pause) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.#timer = undefined;
      this.#work();
    }, pause);
  }

  /** @returns {(() => Promise<void>) | undefined} */
  #nextTask() {
    if (this.#timer !== undefined || this.#draft.signal.aborted) return undefined;
    if (this.isAhead) return this.text.typed === this.#unreadable ? undefined : () => this.#read();
    const isCurrent = this.text.format === this.format && equal(this.text.base, this.#draft.document);
    return this.#isShown && !isCurrent ? () => this.#write() : undefined;
  }

  /** Does one task at a time, until the text and the draft agree or the text can't be read. */
  async #work() {
    if (this.#isWorking) return;
    this.#isWorking = true;
    try {
      for (let task = this.#nextTask(); task; task = this.#nextTask()) {
        await task();
        this.isOffline = false;
      }
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.isOffline = true;
      this.#workAfter(retryPause);
    } finally {
      this.#isWorking = false;
      this.#tell();
    }
  }

  /** Makes the text's changes in the draft, whose own changes since the text was written stay. */
  async #read() {
    const { format, typed, base } = this.text;
    const { workflow, mistake, warnings = [] } = await readText(typed, format);
    // The person may have typed on, or have taken it back.
    if (typed !== this.text.typed || this.#draft.signal.aborted) return;
    this.mistake = mistake;
    this.#unreadable = mistake && typed;
    if (mistake) return;
    this.warnings = warnings;
    await mergeOrAsk(
      () => ({ base, mine: workflow, theirs: this.#draft.document }),
      (clashes) => this.#ask(clashes, "patch"),
      (merged) => {
        this.#draft.edit(diff(this.#draft.document, merged), "Edit the text", "text");
        this.#set({ ...this.text, taken: typed, base: workflow });
      },
    );
  }

  async #write() {
    const { format } = this;
    const base = this.#draft.document;
    const typed = format === "json" ? `${readable(base)}\n` : (await call("draft.to_yaml", { workflow: base })).text;
    if (this.isAhead) return;
    this.warnings = [];
    this.#set({ format, typed, taken: typed, base });
  }
}

/**
 * Has the server read a text. A text that it refuses, as for its size, has a mistake in its first line.
 * @param {string} text
 * @param {Format} format
 * @returns {Promise<wf.Reply<"draft.from_text">>}
 * @throws {Refusal} if asking again may help
 */
async function readText(text, format) {
  try {
    return await call("draft.from_text", { text, syntax: format });
  } catch (error) {
    const mayPass = isSignInChange(error) || ["unreachable", "unavailable"].some((code) => asRefusal(error, code));
    if (mayPass || !(error instanceof Refusal)) throw error;
    return { mistake: { line: 1, message: error.message } };
  }
}
