// "Routes": says where each outcome of a step leads, and where the run goes when the step is skipped.

import { isStep } from "../graph/kinds.js";
import { fill, h, newID, set } from "../lib/dom.js";
import { isObject, own } from "../lib/json.js";
import { button, choice, notice } from "../parts/widgets.js";
import { showDialog } from "./dialogs.js";
import { equal, idOf } from "./document.js";
import { pickStep } from "./picker.js";
import { canBeSkipped, end, targetOf } from "./routes.js";

/** @import { Option } from "../parts/widgets.js" */
/** @import { Commands } from "./commands.js" */
/** @import { Draft } from "./draft.js" */

/** What becomes of a failure that is not routed, and what it means. */
const failures = new Map([
  ["error", { unrouted: "Fail", meaning: "The step has failed." }],
  ["timeout", { unrouted: "Fail", meaning: "Its time is up." }],
  ["in_doubt", { unrouted: "Ask a person", meaning: "The call was sent, and nobody knows whether it took effect." }],
]);

/**
 * Shows a menu of targets for each way out of a step. A choice is an edit at once.
 * @param {Commands} commands
 * @param {wf.Step} step
 */
export function routeOutcomes(commands, step) {
  const { draft } = commands;
  const after = draft.pointerTo(step);
  const kind = commands.kindOf(step);
  const successes = commands.successesOf(step);
  const next = draft.read(`${after}/next`);
  const written = isObject(next) ? Object.keys(next) : [];
  const outcomes = new Set([...(kind?.always_fails ? [] : successes), ...(kind?.failures ?? []), ...written]);
  const ids = commands.routesOf(step).block.items.flatMap((item) => idOf(item.step) ?? []);

  /** @param {string | undefined} outcome undefined stands for the skip */
  const currentTarget = (outcome) => {
    if (outcome === undefined) return commands.routesOf(step).item.skip ?? "";
    return targetOf(draft.read(after), outcome, successes[0]) ?? "";
  };
  /** @param {string | undefined} outcome undefined stands for the skip */
  const row = (outcome) => {
    const name = outcome === undefined ? "When skipped" : `On ${outcome}`;
    const failure = failures.get(outcome ?? "");
    const unrouted = outcome === successes[0] ? "Go on to the following step" : (failure?.unrouted ?? "Not routed");
    const target = currentTarget(outcome);
    /** @type {Option[]} */
    const options = [...new Set([...(outcome === undefined ? [] : [""]), ...ids, end, target])].map((id) => {
      if (id === "") return [id, unrouted];
      if (id === end) return [id, step.parent ? "End the block" : "End the run"];
      return [id, `Go to ${id}`];
    });
    const menu = choice(name, options, target, (to) => {
      if (outcome !== undefined) return commands.route(step, outcome, to || undefined);
      commands.routeSkip(step, to);
      fill(outcomeRows, [...outcomes].map(row)); // The first outcome may have needed a route for that.
    });
    set(menu, { id: newID() });
    const where = `after ${step.label}, on ${outcome ?? "skipped"}`;
    const add = button("Add a step…", () => {
      dialog.close();
      pickStep(commands, where, (added) => commands.insert({ after, outcome }, added));
    });
    set(add, { "aria-label": `Add a step ${where}` });
    const label = h("label", { for: menu.id }, outcome === undefined ? name : ["On ", h("code", outcome)]);
    return h("div.field.route", label, menu, add, failure && h("p.hint", failure.meaning));
  };
  /** @type {HTMLElement} */
  const outcomeRows = h("div.stack", [...outcomes].map(row));
  const skipRow = canBeSkipped(draft.read(after)) && row(undefined);
  const done = button("Done", () => dialog.close(), "primary");
  /** @type {HTMLDialogElement} */
  const dialog = showDialog(draft.signal, `Where ${step.label} leads`, outcomeRows, skipRow, h("div.row.end", done));

  // After someone else's change to these routes, a choice would overwrite what the person hasn't seen.
  const shown = new AbortController();
  const routes = () => draft.read(after) && [own(draft.read(after), "next"), currentTarget(undefined)];
  let known = routes();
  /** @param {string} cause */
  const closeIfChanged = (cause) => {
    const current = routes();
    if (cause === "server" && !equal(current, known)) dialog.close();
    known = current;
  };
  draft.on(["document"], closeIfChanged, shown.signal);
  dialog.addEventListener("close", () => shown.abort());
}

/**
 * Says when the step on one outcome's line runs after a skip too, as a payment would that nobody has approved.
 * @param {Draft} draft
 * @param {wf.Step} step
 * @param {AbortSignal} signal
 * @returns {HTMLElement}
 */
export function skipNotice(draft, step, signal) {
  const element = h("div.skip-notice");
  const update = () => {
    const leaving = draft.graph.edges.filter(({ from }) => from === step.id);
    const skip = leaving.find((edge) => edge.skip);
    const shared = leaving.find((edge) => edge.outcome && edge.label && edge.to === skip?.to);
    const target = draft.graph.nodes.find(({ id }) => id === shared?.to);
    element.hidden = !target || !isStep(target);
    const words = `${target?.label} runs on ${shared?.label}, and also when ${step.label} is skipped.`;
    fill(element, !element.hidden && notice("warning", `${words} If it shouldn't, choose another way in Routes.`));
  };
  draft.on(["graph"], update, signal);
  update();
  return element;
}
