// The draft that is being edited. Every part of the editor reads and changes it through a Draft.
//
// An edit shows in the document at once, and is saved in the background. The diagnostics and the graph come from
// the server, so they follow a moment later. A step may shift meanwhile: address it with pointerTo, not by its path.

import { isStep } from "../graph/kinds.js";
import { call, Refusal } from "../lib/api.js";
import { at } from "../lib/json.js";
import { must } from "../lib/must.js";
import { apply, equal, idOf, resolve, stepsOf } from "./document.js";
import { mergeOrAsk } from "./merge.js";
import { keepHistory, keepUnsaved, keptHistory, keptUnsaved } from "./storage.js";
import { Sync } from "./sync.js";

/** @import { Mark } from "../graph/draw.js" */
/** @import { Clash, Side } from "./merge.js" */
/** @import { Owner } from "./sync.js" */

/** @typedef {"document" | "diagnostics" | "graph" | "selection" | "status" | "marks" | "warning"} Topic */
/** @typedef {"edit" | "undo" | "server"} Cause of a change: a call of edit, an undo or a redo, or the server's news */
/** @typedef {{label: string, before: unknown, after: unknown, group?: string}} Entry an edit that can be undone */
/** @typedef {(clashes: Clash[], occasion: "patch" | "doubt" | "undo") => Promise<Side[]>} Ask */

const maxHistory = 200;

/**
 * A draft goes on saving after its page is left, but only the one that was opened last may write the tab's storage.
 * @type {Map<string, Draft>}
 */
const lastOpened = new Map();

/**
 * Opens a draft, with the edits that this tab had not saved, and follows it until the signal aborts.
 * @param {string} id
 * @param {Ask} ask lets the person decide clashes
 * @param {AbortSignal} signal
 * @returns {Promise<Draft>}
 */
export async function openDraft(id, ask, signal) {
  return new Draft(await call("draft.inspect", { id, full: true, graph: true }), ask, signal);
}

export class Draft {
  /**
   * How each step has fared in a test, by the id of its node.
   * @type {Map<string, Mark>}
   */
  marks = new Map();
  /** Whether the last change of the document was someone else's. */
  hasFollowed = false;
  /** What the person should know of their last action. The next edit clears it. */
  warning = "";
  /** @type {Set<{topics: Topic[], listener: (cause: Cause) => void}>} */
  #subscribers = new Set();
  /**
   * The id of the selected step in the workflow, or of its node if it has none of its own.
   * @type {string | undefined}
   */
  #selection;
  /**
   * The id of a step that is to be selected once the graph has it.
   * @type {string | undefined}
   */
  #awaited;
  /** The node that "selection" was last told of. */
  #shownID = "";
  /** The document as it was when the selection last followed it. */
  #followed;
  /**
   * What the tab's storage was last given, or null before that.
   * @type {unknown}
   */
  #kept = null;
  #sync;
  #history;
  #ask;

  /**
   * @param {wf.DraftReply} stored
   * @param {Ask} ask
   * @param {AbortSignal} signal
   */
  constructor(stored, ask, signal) {
    this.id = stored.id;
    /** Aborts when the page is left. */
    this.signal = signal;
    /** The latest graph. It stays the same object while edits leave it as it is. */
    this.graph = must(stored.graph);
    /** What the check has found in the last revision. */
    this.findings = findingsOf(stored);
    /** The workflow that the graph and the findings are about. */
    this.graphDocument = stored.workflow;
    this.#ask = ask;
    lastOpened.set(this.id, this);
    this.#history = keptHistory(this.id);
    /** @type {Owner} */
    const owner = { ask, tell: this.#hear.bind(this), checked: this.#takeCheck.bind(this) };
    this.#sync = new Sync(stored, keptUnsaved(this.id), owner, signal);
    this.#followed = this.#sync.state.document;
    const keep = () => keepHistory(this.id, this.#history);
    addEventListener("pagehide", keep, { signal });
    signal.addEventListener("abort", keep);
    this.#sync.start();
  }

  /** The whole workflow, with all edits. It must not be modified. Build objects for it with objectOf. */
  get document() {
    return this.#sync.state.document;
  }

  /** The last revision that the server is known to have. */
  get revision() {
    return this.#sync.state.revision;
  }

  get diagnostics() {
    return this.findings.diagnostics;
  }

  get status() {
    return this.#sync.status;
  }

  /** Why the status is "refused". */
  get reason() {
    return this.#sync.reason;
  }

  /** Whether the server has all edits. The diagnostics are then about the document as it is. */
  get isSaved() {
    return equal(this.#sync.state.base, this.document) && this.#sync.state.sent === undefined;
  }

  /**
   * Waits until the server has all edits, as a test or a publication must.
   * @returns {Promise<number>} the revision
   * @throws {Refusal} if the server has refused them
   */
  async saved() {
    await this.#sync.save();
    if (!this.isSaved) throw new Refusal({ code: "refused", message: this.reason || "The draft isn't saved." });
    return this.revision;
  }

  /** Stores the document anew, if the status is "deleted". */
  restore() {
    return this.#sync.restore();
  }

  /**
   * @param {string} pointer a JSON Pointer, which may begin with "/steps/@id"
   * @returns {unknown} undefined if nothing is there
   */
  read(pointer) {
    return at(this.document, this.resolve(pointer));
  }

  /**
   * @param {string} pointer which may begin with "/steps/@id"
   * @returns {string} the plain JSON Pointer, as diagnostics have it
   */
  resolve(pointer) {
    return resolve(this.document, pointer);
  }

  /**
   * @param {wf.Step} step
   * @returns {string} a pointer that stays right when steps shift, if the step has an id of its own
   */
  pointerTo(step) {
    return hasOwnID(step) ? `/steps/@${step.label}` : step.path;
  }

  /**
   * Changes the draft. Call it for each keystroke: edits that come faster than the server answers make one patch.
   * @param {wf.PatchOp[]} operations an "add" makes the objects on its way that are missing
   * @param {string} label says what an undo takes back, such as "Change the timeout"
   * @param {string} [group] edits of one group that follow each other are undone together, as typing in a field is
   * @throws {Refusal} if the operations don't fit the document
   */
  edit(operations, label, group) {
    const before = this.document;
    const after = apply(before, operations);
    if (equal(before, after)) return;
    const { undo, redo } = this.#history;
    const last = undo.at(-1);
    if (group !== undefined && last?.group === group && last.after === before) last.after = after;
    else undo.push({ label, before, after, group });
    if (undo.length > maxHistory) undo.shift();
    redo.length = 0;
    this.#change(after, "edit");
  }

  /**
   * @param {"undo" | "redo"} way
   * @returns {string | undefined} the label of the edit that it would take back or make again
   */
  next(way) {
    return this.#history[way].at(-1)?.label;
  }

  /**
   * Takes back the last edit, or the last undo. What others have changed since then stays, unless the person says so.
   * @param {"undo" | "redo"} way
   */
  async travel(way) {
    const entry = this.#history[way].at(-1);
    if (!entry) return;
    await mergeOrAsk(
      () => ({ base: entry.after, mine: entry.before, theirs: this.document }),
      (clashes) => this.#ask(clashes, "undo"),
      (after) => {
        this.#history[way] = this.#history[way].filter((other) => other !== entry);
        this.#history[way === "undo" ? "redo" : "undo"].push({ label: entry.label, before: this.document, after });
        this.#change(after, "undo");
      },
    );
  }

  /**
   * Lets the person choose between what they are typing and what someone else has put in its place.
   * @param {() => Clash} current
   * @returns {Promise<unknown>} the value that stays
   */
  async choose(current) {
    for (;;) {
      const clash = current();
      const [side] = await this.#ask([clash], "patch");
      if (side) return clash[side];
    }
  }

  /**
   * Selects a step. One that has just been added is selected as soon as the graph has it.
   * @param {wf.Step | string | undefined} step or its id in the workflow; undefined selects the workflow itself
   */
  select(step) {
    const selection = typeof step === "object" ? keyOf(step) : step;
    const steps = this.graph.nodes.filter(isStep);
    const isDrawn = selection === undefined || steps.some((node) => keyOf(node) === selection);
    this.#awaited = isDrawn ? undefined : selection;
    if (!isDrawn) return;
    this.#selection = selection;
    this.#tell([], "edit");
  }

  /** @param {Map<string, Mark>} marks */
  mark(marks) {
    this.marks = marks;
    this.#tell(["marks"], "server");
  }

  /** @param {string} warning is shown until the next edit */
  warn(warning) {
    this.warning = warning;
    this.#tell(["warning"], "edit");
  }

  /** @returns {wf.Step | undefined} the selected step, with the path that it has in the document */
  get selected() {
    const selection = this.#selection;
    const named = this.graph.nodes.filter((node) => node.label === selection || node.id === selection);
    const step = named.filter(isStep).find((node) => keyOf(node) === selection);
    const pointer = step && this.pointerTo(step);
    if (!step || !pointer || this.read(pointer) === undefined) return undefined;
    return { ...step, path: this.resolve(pointer) };
  }

  /**
   * Calls a listener after each change of one of the topics. "selection" is also told when the selected step
   * appears in the graph or is gone.
   * @param {Topic[]} topics
   * @param {(cause: Cause) => void} listener
   * @param {AbortSignal} [signal] ends that before the page is left
   */
  on(topics, listener, signal) {
    const subscriber = { topics, listener };
    this.#subscribers.add(subscriber);
    signal?.addEventListener("abort", () => this.#subscribers.delete(subscriber));
  }

  /**
   * @param {Topic[]} changed
   * @param {Cause} cause
   */
  #tell(changed, cause) {
    if (this.signal.aborted) return;
    if (changed.includes("document")) this.hasFollowed = cause === "server";
    const selectedID = this.selected?.id ?? "";
    const topics = selectedID === this.#shownID ? changed : ["selection", ...changed];
    this.#shownID = selectedID;
    for (const subscriber of [...this.#subscribers]) {
      const isInterested = subscriber.topics.some((wanted) => topics.includes(wanted));
      if (isInterested && this.#subscribers.has(subscriber)) subscriber.listener(cause);
    }
  }

  /**
   * @param {unknown} document
   * @param {Cause} cause
   */
  #change(document, cause) {
    this.#sync.state.document = document;
    if (this.warning) this.warn("");
    this.#followRename();
    this.#sync.save();
    // A save that begins now keeps the edit along with its patch, and then this has nothing to write.
    queueMicrotask(() => this.#keep());
    this.#tell(["document"], cause);
  }

  /** Keeps a step selected whose id has changed. */
  #followRename() {
    const before = this.#followed;
    this.#followed = this.document;
    const was = stepsOf(before).get(this.#selection ?? "");
    if (!was || stepsOf(this.document).has(this.#selection ?? "")) return;
    const id = idOf(at(this.document, was.path));
    if (id !== undefined && !stepsOf(before).has(id)) this.#selection = id;
  }

  #keep() {
    const unsaved = this.isSaved ? undefined : { ...this.#sync.state };
    if (lastOpened.get(this.id) !== this || equal(unsaved, this.#kept)) return;
    this.#kept = unsaved;
    keepUnsaved(this.id, unsaved);
  }

  /** @param {Topic} topic */
  #hear(topic) {
    this.#followRename();
    this.#keep();
    this.#tell([topic], "server");
  }

  /**
   * @param {wf.DraftReply} reply
   * @param {unknown} document
   */
  #takeCheck(reply, document) {
    const graph = must(reply.graph);
    const hasNewGraph = !equal(graph, this.graph);
    const findings = findingsOf(reply);
    const hasNews = hasNewGraph || !equal(findings, this.findings) || !equal(document, this.graphDocument);
    this.findings = findings;
    this.graphDocument = document;
    if (hasNewGraph) this.graph = graph;
    if (this.#awaited !== undefined && graph.nodes.some((node) => node.label === this.#awaited)) {
      this.#selection = this.#awaited;
      this.#awaited = undefined;
    }
    this.#keep();
    if (hasNews) this.#tell(hasNewGraph ? ["graph", "diagnostics"] : ["diagnostics"], "server");
  }
}

/**
 * @param {wf.DraftReply} reply
 * @returns {wf.Findings & {valid: boolean}}
 */
const findingsOf = ({ valid, diagnostics, more_diagnostics }) => ({ valid, diagnostics, more_diagnostics });

/**
 * Reports whether the workflow knows a step by its label. An undo, and a step whose id is missing or taken, has none.
 * @param {wf.Step} step
 */
export const hasOwnID = (step) => /\/steps\/\d+$/.test(step.path) && step.id.split(".").at(-1) === step.label;

/** @param {wf.Step} step */
const keyOf = (step) => (hasOwnID(step) ? step.label : step.id);
