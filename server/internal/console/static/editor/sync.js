// Keeps a page's document and the server's draft the same.
//
// A patch is the difference between the two, and is guarded by the draft's revision. One whose reply is lost is sent
// again unchanged, so it can't count twice. If someone else was quicker, their draft is fetched and merged in.

import { asRefusal, call, isSignInChange, Refusal } from "../lib/api.js";
import { keepFresh } from "../lib/live.js";
import { settlesNothing } from "../parts/change.js";
import { diff, equal } from "./document.js";
import { merge, mergeOrAsk } from "./merge.js";

/** @import { Clash, Side } from "./merge.js" */

/** @typedef {"saved" | "saving" | "offline" | "clash" | "refused" | "deleted"} Status */
/**
 * @typedef {object} Unsaved all that a reload must not lose
 * @property {number} revision
 * @property {unknown} base the draft at that revision
 * @property {unknown} [sent] what a patch that has no reply yet makes of it
 * @property {unknown} document
 */
/**
 * @typedef {object} Owner
 * @property {(topic: "document" | "status") => void} tell
 * @property {(reply: wf.DraftReply, document: unknown) => void} checked takes what the server says of a document
 * @property {(clashes: Clash[], occasion: "patch" | "doubt") => Promise<Side[]>} ask
 */

/** In milliseconds. */
const pollPause = 1000;
const replyTimeout = 30_000;
const firstPause = 500;
const longestPause = 5000;

export class Sync {
  /** @type {Status} */
  status = "saved";
  /** Why the server has refused the last patch. */
  reason = "";
  /** Whether the patch that was sent may have counted without a reply. */
  #isInDoubt = false;
  #isBehind = false;
  /** @type {Promise<void> | undefined} */
  #work;
  #wake = () => {};
  /**
   * When the draft was written, as of the last time that it was compared whole. It is undefined after a patch.
   * @type {string | undefined}
   */
  #comparedAt = "";

  /**
   * @param {wf.DraftReply} stored
   * @param {Unsaved | undefined} unsaved from before a reload
   * @param {Owner} owner
   * @param {AbortSignal} signal
   */
  constructor(stored, unsaved, owner, signal) {
    this.id = stored.id;
    this.owner = owner;
    this.signal = signal;
    /** @type {Unsaved} */
    this.state = unsaved ?? { revision: stored.revision, base: stored.workflow, document: stored.workflow };
    this.#isInDoubt = this.state.sent !== undefined;
    this.#isBehind = !this.#isBase(stored);
  }

  /** Sends what is unsaved, and follows the draft until the page is left. */
  start() {
    this.save();
    addEventListener("online", () => this.#wake(), { signal: this.signal });
    keepFresh(this.signal, pollPause, () => this.#poll());
  }

  /**
   * Sends the document's changes, unless that is under way.
   * @returns {Promise<void>} settles when they are saved or refused
   */
  save() {
    this.#wake();
    this.#work ??= this.#saveAll();
    return this.#work;
  }

  /** @param {wf.DraftReply} stored */
  #isBase(stored) {
    return stored.revision === this.state.revision && equal(stored.workflow, this.state.base);
  }

  /** @param {Status} status */
  #show(status) {
    this.status = status;
    this.owner.tell("status");
  }

  #inspect() {
    return call("draft.inspect", { id: this.id, full: true, graph: true }, AbortSignal.timeout(replyTimeout));
  }

  async #poll() {
    if (this.#work) return;
    const { id } = this;
    const stored = await call("draft.revision", { id }, AbortSignal.timeout(replyTimeout)).catch(() => undefined);
    if (!this.#work && stored?.revision === this.state.revision) this.#comparedAt ??= stored.updated_at;
    // The revision alone doesn't tell, since the draft may have been deleted and made again.
    if (this.#work || (stored?.revision === this.state.revision && stored.updated_at === this.#comparedAt)) return;
    this.#comparedAt = stored?.updated_at ?? "";
    this.#isBehind = true;
    this.save();
  }

  /** Stores the document as a new draft, after the old one has been deleted. */
  async restore() {
    const { state } = this;
    const workflow = state.document;
    const { revision } = await call("draft.create", { id: this.id, workflow });
    Object.assign(state, { revision, base: workflow });
    this.#forgetSent();
    await this.save();
  }

  async #saveAll() {
    await undefined; // The edits of one event make one patch.
    /** @type {Status} */
    let outcome = "saved";
    let pause = firstPause;
    while (this.#isBehind || this.state.sent !== undefined || !equal(this.state.base, this.state.document)) {
      try {
        await (this.#isBehind ? this.#pull() : this.#push());
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        if (!settlesNothing(error)) {
          this.reason = error.message;
          outcome = error.code === "not_found" ? "deleted" : "refused";
          break;
        }
        this.#show("offline");
        await new Promise((resolve) => {
          this.#wake = () => resolve(undefined);
          setTimeout(resolve, pause);
        });
        pause = Math.min(pause * 2, longestPause);
        if (this.signal.aborted) return;
      }
    }
    this.#work = undefined;
    this.#show(outcome);
  }

  async #push() {
    const { state } = this;
    state.sent ??= state.document;
    this.#show(this.status === "offline" ? "offline" : "saving");
    const params = { id: this.id, revision: state.revision, patch: diff(state.base, state.sent), graph: true };
    const couldArrive = navigator.onLine;
    let reply;
    try {
      reply = await call("draft.patch", params, AbortSignal.timeout(replyTimeout));
    } catch (error) {
      if (asRefusal(error, "conflict")) {
        this.#isBehind = true;
        return;
      }
      if (settlesNothing(error)) this.#isInDoubt ||= couldArrive && !isSignInChange(error);
      else this.#forgetSent();
      throw error;
    }
    state.revision = reply.revision;
    state.base = state.sent;
    this.#comparedAt = undefined;
    this.#forgetSent();
    this.owner.checked(reply, state.base);
  }

  #forgetSent() {
    this.state.sent = undefined;
    this.#isInDoubt = false;
  }

  async #pull() {
    const { state } = this;
    const stored = await this.#inspect();
    const theirs = stored.workflow;
    const base = (await this.#hasCounted(stored)) ? state.sent : state.base;
    await mergeOrAsk(
      () => ({ base, mine: state.document, theirs }),
      (clashes) => this.#ask(clashes, "patch"),
      (merged) => {
        const hasChanged = !equal(merged, state.document);
        state.revision = stored.revision;
        state.base = theirs;
        this.#forgetSent();
        this.#isBehind = false;
        if (hasChanged) {
          state.document = merged;
          this.owner.tell("document");
        }
        this.owner.checked(stored, theirs);
      },
    );
  }

  /**
   * Finds out whether the patch that was sent is among those that have led to the stored draft.
   * @param {wf.DraftReply} stored
   * @returns {Promise<boolean>}
   */
  async #hasCounted({ revision, workflow: theirs }) {
    const { base, sent } = this.state;
    if (sent === undefined) return false;
    let hasClash = false;
    const merged = merge({ base, mine: sent, theirs }, () => {
      hasClash = true;
      return "mine";
    });
    if (equal(merged, theirs)) return true;
    if (hasClash || !this.#isInDoubt || revision <= this.state.revision + 1) return false;
    // It may have counted, and then been taken back by someone. Only the person can say whether to make it again.
    const [side] = await this.#ask([{ place: [], mine: merged, theirs }], "doubt");
    return side === "theirs";
  }

  /** @type {Owner["ask"]} */
  async #ask(clashes, occasion) {
    this.#show("clash");
    const sides = await this.owner.ask(clashes, occasion);
    this.#show("saving");
    return sides;
  }
}
