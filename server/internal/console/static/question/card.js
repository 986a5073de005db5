// The card of one question: open, and then closed, in the same place.

import { asRefusal, Refusal, session } from "../lib/api.js";
import { fill, h, newID, set } from "../lib/dom.js";
import { isObject } from "../lib/json.js";
import { placeInWords } from "../lib/place.js";
import { when } from "../lib/words.js";
import { sendChange } from "../parts/change.js";
import { runName } from "../parts/runs.js";
import { badge, refusals } from "../parts/status.js";
import { captioned, text } from "../parts/value.js";
import { disclosure, inline, link, notice } from "../parts/widgets.js";
import { attemptPart } from "../run/attempt.js";
import { findEnding } from "./ending.js";
import { answerControls } from "./forms.js";
import { answerInWords } from "./outcomes.js";
import { questionOf } from "./subject.js";

/** @import { Drawable } from "../graph/explorer.js" */
/** @import { Child } from "../lib/dom.js" */
/** @import { Ending } from "./ending.js" */

/** @typedef {wf.Run & {drawable?: Drawable}} Asking */
/** @typedef {{run: Asking, interrupt: wf.Interrupt}} Question */

/**
 * @typedef {object} CardOptions
 * @property {boolean} namesRun whether the card links to its run
 * @property {() => void} closed is called when the card has been closed
 * @property {() => Promise<unknown>} answered is called when the server has taken an answer, or found it too late
 */

/**
 * An interrupt's id is never used again, so a loop that asks again gets a new card.
 * @param {Question} question
 * @returns {string}
 */
export const keyOf = ({ run, interrupt }) => `${run.id} ${interrupt.id}`;

export class Card {
  /**
   * How the question was closed. A closed card never opens again.
   * @type {Ending | undefined}
   */
  ending;
  /**
   * What became of an answer that was sent from this card.
   * @type {"counted" | "not used" | "unknown" | undefined}
   */
  ownAnswer;

  #question;
  #options;
  /** @type {Promise<void> | undefined} */
  #lookup;
  /** @type {unknown} the payload of this card's own answer, once that has counted */
  #sent;
  #head = h("div.row.small.muted");
  #warning = h("div", { hidden: true });
  #verdict = h("div.verdict", { role: "status", tabindex: -1 });
  #values = h("div.stack.tight");
  #controls;

  /**
   * @param {Question} question
   * @param {CardOptions} options
   */
  constructor(question, options) {
    this.#question = question;
    this.#options = options;
    const controls = answerControls(keyOf(question), question, (outcome, payload) => this.#answer(outcome, payload));
    this.#controls = h("fieldset.stack.controls", controls);
    const id = newID();
    const [asked, subject] = questionOf(question.interrupt);
    const title = h("h2.question", { id }, asked);
    const body = h("div.stack.body", this.#head, title, this.#warning, subject, this.#controls);
    this.element = h("section.card.approval", { "aria-labelledby": id }, body);
    this.#drawHead();
  }

  /**
   * Shows what is new about the open question.
   * @param {wf.Interrupt} interrupt
   */
  update({ notify_error: failure }) {
    if (!failure || !this.#warning.hidden) return;
    this.#warning.hidden = false;
    this.#warning.append(
      notice(
        "error",
        h("strong", "The notification of this question has failed"),
        h("p", failure.step && `Step ${placeInWords(failure.step)}: `, text("span.text", failure.message)),
      ),
    );
  }

  /** Closes the card if the server says that its question is closed. If the server can't say, the card stays open. */
  async closeIfEnded() {
    if (this.ending) return;
    this.#lookup ??= this.#lookUp();
    await this.#lookup;
  }

  async #lookUp() {
    try {
      const { ending } = await findEnding(this.#question);
      if (ending && !this.ending) this.#close(ending);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
    } finally {
      this.#lookup = undefined;
    }
  }

  /**
   * @param {string} outcome
   * @param {unknown} payload
   */
  async #answer(outcome, payload) {
    const { run, interrupt } = this.#question;
    const by = session.name;
    let isReplyLost = false;
    const findOut = async () => {
      isReplyLost = true;
      const { run: now, ending } = await findEnding(this.#question);
      if (!ending) return undefined;
      if (ending.answer?.outcome === outcome && (ending.answer.by ?? "") === by) return now;
      throw new Refusal({ code: "conflict", message: `${endingInWords(ending, interrupt, true)}.` });
    };
    const params = { id: run.id, interrupt: interrupt.id, outcome, payload, wait_seconds: 0 };
    try {
      await sendChange("run.resume", params, { what: `Your answer to ${runName(run)}`, findOut });
      this.ownAnswer = "counted";
      this.#sent = payload;
      this.#close({ how: "answered", answer: { outcome, by } });
    } catch (error) {
      if (!asRefusal(error, "conflict")) throw error;
      this.ownAnswer = "not used";
      // Without an ending, the server's own words stay on the card until a poll finds one.
      const found = await findEnding(this.#question).catch(() => undefined);
      const ending = found?.ending ?? this.ending;
      if (!ending) throw error;
      if (isReplyLost && ["closed", "deleted"].includes(ending.how)) this.ownAnswer = "unknown";
      this.#close(ending);
    }
    await this.#options.answered();
  }

  /**
   * Puts the ending in place of the form, whose values would pass for those that counted.
   * @param {Ending} ending
   */
  #close(ending) {
    const hasFocus = this.#controls.contains(document.activeElement);
    if (!this.ending) {
      // If the card shrank, the next one would move under the pointer.
      this.element.style.minHeight = `${this.element.getBoundingClientRect().height}px`;
      this.element.classList.add("closed");
      const closing = h("div.stack.tight.answer.closing", this.#verdict, this.#values);
      if (this.#hasFields()) closing.style.setProperty("--room", `${this.#controls.getBoundingClientRect().height}px`);
      this.#controls.replaceWith(closing);
      this.#controls.disabled = true;
    }
    this.ending = ending;
    this.#drawHead();
    fill(this.#verdict, this.#verdictOf(ending));
    fill(this.#values, this.#countedValues(ending), this.#unusedForm());
    if (hasFocus) this.#verdict.focus({ preventScroll: true });
    this.#options.closed();
  }

  /** @returns {boolean} */
  #hasFields() {
    return this.#controls.querySelector("input, select, textarea") !== null;
  }

  /**
   * @param {Ending} ending
   * @returns {Child} the values of the answer that counted, if it has any
   */
  #countedValues({ item }) {
    const caption = "What counted";
    if (!item) return hasValues(this.#sent) && captioned(caption, this.#sent);
    const isShown = item.omitted("/output") || hasValues(item.output);
    return isShown && attemptPart(this.#question.run.id, item, caption, "/output");
  }

  /** @returns {Child} the form, folded away, so that what was typed can still be read and copied */
  #unusedForm() {
    if (!this.#hasFields() || (this.ownAnswer === "counted" && this.#sent !== undefined)) return undefined;
    const fate = { "not used": "not used", unknown: "may have counted", counted: "not sent" };
    const label = `Your form (${this.ownAnswer ? fate[this.ownAnswer] : "not sent"})`;
    return set(
      disclosure(label, () => this.#controls),
      { class: "aside" },
    );
  }

  /**
   * @param {Ending} ending
   * @returns {HTMLElement} it has no link, since a second tap may land on it
   */
  #verdictOf(ending) {
    const { interrupt } = this.#question;
    if (this.ownAnswer === "not used") {
      const words = `${endingInWords(ending, interrupt, true)}; your answer was not used.`;
      return set(notice("problem", h("strong", words)), { role: "alert" });
    }
    if (this.ownAnswer === "unknown") {
      const words = `${endingInWords(ending, interrupt, false)}; your answer may have counted.`;
      return notice("in_doubt", h("strong", words));
    }
    if (this.ownAnswer === "counted" && ending.answer) {
      const { outcome } = ending.answer;
      const words = answerInWords({ outcome, by: "you" }, interrupt.kind);
      return notice(refusals.includes(outcome) ? outcome : "ok", h("strong", `${words}.`));
    }
    return notice("stopped", h("strong", `${endingInWords(ending, interrupt, false)}.`));
  }

  #drawHead() {
    const { run, interrupt } = this.#question;
    const { namesRun } = this.#options;
    const isOpen = !this.ending;
    const facts = inline(
      namesRun && link(["runs", run.id], runName(run)),
      interrupt.step && `Step ${placeInWords(interrupt.step)}`,
      namesRun && ["run started ", when(run.started_at)],
      isOpen && interrupt.expires_at && ["times out ", when(interrupt.expires_at)],
      isOpen && interrupt.notifies && "can also be answered by its link",
    );
    fill(this.#head, stateBadge(interrupt, this.ending), facts);
  }
}

/**
 * @param {wf.Interrupt} interrupt
 * @param {Ending} [ending]
 * @returns {Child}
 */
function stateBadge({ kind }, ending) {
  if (ending) return badge("stopped", ending.answer ? "Answered" : "Closed");
  return badge(kind === "in_doubt" ? "in_doubt" : "interrupted");
}

/**
 * @param {unknown} payload
 * @returns {boolean}
 */
const hasValues = (payload) => (isObject(payload) ? Object.keys(payload).length > 0 : (payload ?? null) !== null);

const unanswered = new Map([
  ["timeout", "Nobody answered in time"],
  ["cancelled", "The run was cancelled"],
  ["deleted", "The run has been deleted"],
]);

/**
 * @param {Ending} ending
 * @param {wf.Interrupt} interrupt
 * @param {boolean} cameFirst whether the person's own answer came after it
 * @returns {string} such as "Already approved by ann"
 */
function endingInWords({ how, answer }, { kind }, cameFirst) {
  if (!answer) return unanswered.get(how) ?? "This question is no longer open";
  const words = answerInWords(answer, kind);
  return cameFirst ? `Already ${words[0].toLowerCase()}${words.slice(1)}` : words;
}
