// The tests of a draft: what they start from, what stands in for steps, and the latest result.

import { isStep } from "../../graph/kinds.js";
import { call, Refusal } from "../../lib/api.js";
import { objectOf } from "../../lib/json.js";
import { stepIDOf } from "../../lib/place.js";
import { deploymentsOf } from "../deployments.js";
import { keepSetup, keptSetup } from "../storage.js";

/** @import { Draft } from "../draft.js" */

/** @typedef {{input?: unknown, vars?: unknown, replay?: string}} Start */
/** @typedef {"call" | "entered" | "answer"} Origin */
/**
 * @typedef {object} StandIn a result that tests use in place of a step's own
 * @property {string} key what draft.test knows it by
 * @property {string} owner tells the step that it was made for: see ownerOf
 * @property {Origin} origin
 * @property {{outcome?: string, output?: unknown}} mock
 */
/** @typedef {{start: Start, standIns: StandIn[]}} Setup */

/** After an edit, the test is repeated once the typing has paused for so many milliseconds. */
const pause = 500;
const maxRuns = 10;

export class Tester {
  /**
   * The latest result of a draft that was valid.
   * @type {wf.TestReply | undefined}
   */
  result;
  /**
   * What has kept a later test from running.
   * @type {Refusal | wf.Findings | undefined}
   */
  obstacle;
  /** @type {Set<() => void>} */
  #listeners = new Set();
  /** @type {Promise<{deployment?: wf.DeploymentItem, runs: wf.ListedRun[]}> | undefined} */
  #past;
  #testedRevision = 0;
  #testsBegun = 0;
  #timer = 0;
  #setup;

  /** @param {Draft} draft */
  constructor(draft) {
    this.draft = draft;
    this.#setup = keptSetup(draft.id) ?? { start: {}, standIns: [] };
    draft.on(["diagnostics"], () => this.#follow());
    draft.signal.addEventListener("abort", () => clearTimeout(this.#timer));
  }

  get start() {
    return this.#setup.start;
  }

  /** The stand-ins whose steps are still there, and still do the same. */
  get standIns() {
    const owners = new Set(this.draft.graph.nodes.filter(isStep).map(ownerOf));
    return this.#setup.standIns.filter(({ owner }) => owners.has(owner));
  }

  /** The draft's deployment, if it has one, and its latest runs. */
  past() {
    this.#past ??= loadPast(this.draft.document).catch((error) => {
      this.#past = undefined;
      throw error;
    });
    return this.#past;
  }

  /**
   * @param {() => void} listener is called after each test
   * @param {AbortSignal} signal
   */
  on(listener, signal) {
    this.#listeners.add(listener);
    signal.addEventListener("abort", () => this.#listeners.delete(listener));
  }

  /**
   * @param {string} address
   * @returns {wf.Step | undefined} the innermost step of the draft that has the address in it
   */
  stepAt(address) {
    const id = `${stepIDOf(address)}.`;
    return this.draft.graph.nodes.filter(isStep).findLast((step) => id.startsWith(`${step.id}.`));
  }

  /**
   * Tests the draft as it is now. No source is called.
   * @param {Start} [start] is kept for later tests, unless it is refused
   * @param {StandIn[]} [standIns] likewise
   * @returns {Promise<wf.TestReply>}
   * @throws {Refusal}
   */
  async run(start = this.start, standIns = this.standIns) {
    const number = ++this.#testsBegun;
    const revision = await this.draft.saved();
    const mocks = objectOf(standIns.map(({ key, mock }) => [key, mock]));
    const reply = await call("draft.test", { id: this.draft.id, ...start, mocks, samples: true });
    this.#keep({ start, standIns });
    if (number !== this.#testsBegun) return reply;
    this.#testedRevision = revision;
    this.obstacle = reply.valid ? undefined : reply;
    if (reply.valid) this.result = reply;
    this.#tell();
    return reply;
  }

  /** Repeats the test, and shows a refusal as its obstacle. */
  async repeat() {
    try {
      await this.run();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.obstacle = error;
      this.#tell();
    }
  }

  /**
   * @param {{step: string, key: string}} place the address of the step, and the key of its mock
   * @param {Origin} origin
   * @param {StandIn["mock"]} mock
   * @returns {StandIn[]} the stand-ins, with this one in the place of an earlier one for the step
   */
  withStandIn({ step, key }, origin, mock) {
    const owner = this.stepAt(step);
    if (!owner) throw new Refusal({ code: "not_found", message: `The draft no longer has the step ${step}.` });
    return [...this.standIns.filter((other) => other.key !== key), { key, owner: ownerOf(owner), origin, mock }];
  }

  /**
   * Keeps these stand-ins whatever a test says of them, and tests again.
   * @param {StandIn[]} standIns
   */
  async use(standIns) {
    this.#keep({ start: this.start, standIns });
    await this.repeat();
  }

  /** @param {Setup} setup */
  #keep(setup) {
    this.#setup = setup;
    keepSetup(this.draft.id, setup);
  }

  #tell() {
    for (const listener of [...this.#listeners]) listener();
  }

  /** Keeps the result true to the draft, once the person has tested it. */
  #follow() {
    clearTimeout(this.#timer);
    const hasTested = this.result !== undefined || this.obstacle !== undefined;
    if (hasTested && this.draft.revision !== this.#testedRevision) this.#timer = setTimeout(() => this.repeat(), pause);
  }
}

/**
 * A result fits a step only while that has its id and its kind, and calls the same.
 * @param {wf.Step} step
 */
const ownerOf = ({ label, kind, detail }) => [label, kind, kind === "use" ? detail : ""].join(" ");

/** @param {unknown} workflow */
async function loadPast(workflow) {
  const { ids, deployed } = await deploymentsOf(workflow);
  const deployment = deployed.get(ids[0]);
  if (!deployment) return { runs: [] };
  const { items } = await call("run.list", { deployment: deployment.id, limit: maxRuns });
  return { deployment, runs: items };
}
