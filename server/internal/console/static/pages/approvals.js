// Every question that waits for a person.

import { loadArtifactOf } from "../graph/explorer.js";
import { askingRuns } from "../lib/asking.js";
import { fill, h } from "../lib/dom.js";
import { keepFresh } from "../lib/live.js";
import { approvals } from "../parts/approval.js";
import { runName } from "../parts/runs.js";
import { empty, heading, link, notice } from "../parts/widgets.js";

/** @import { Drawable } from "../graph/explorer.js" */
/** @import { Child } from "../lib/dom.js" */
/** @import { Asking, OnAnswered } from "../parts/approval.js" */

/**
 * Lists the open questions of all runs, live.
 * @param {AbortSignal} signal
 * @returns {Promise<Child>}
 */
export async function approvalsPage(signal) {
  const receipt = h("div", { role: "status", tabindex: -1 });
  const none = h(
    "div.card",
    empty(
      "Nothing waits for an answer",
      "When a workflow asks a person, or isn't sure that a call went through, it appears here.",
    ),
  );
  const more = h(
    "p.muted",
    "More runs wait, and appear as you answer these. ",
    link([], "List them all", { status: "interrupted" }),
  );
  /** @type {Map<string, Promise<Drawable | undefined>>} */
  const drawables = new Map();
  /**
   * @param {wf.Run} run
   * @returns {Promise<Asking>}
   */
  const withWorkflow = async (run) => {
    const key = `${run.artifact} ${run.version}`;
    if (!drawables.has(key)) drawables.set(key, loadArtifactOf(run));
    try {
      return { ...run, drawable: await drawables.get(key) };
    } catch (error) {
      drawables.delete(key);
      throw error;
    }
  };
  let find = askingRuns();
  /** @type {OnAnswered} */
  const acknowledge = async (run, answer) => {
    fill(
      receipt,
      notice("ok", `Your answer to ${runName(run)} was sent: ${answer}. `, link(["runs", run.id], "See the run")),
    );
    receipt.focus();
    find = askingRuns(); // An answer may leave no trace item yet.
    await refresh();
  };
  const questions = approvals(acknowledge, true);
  const refresh = await keepFresh(signal, 4000, async () => {
    const found = await find();
    questions.update(await Promise.all(found.runs.map(withWorkflow)));
    none.hidden = found.runs.length > 0;
    more.hidden = !found.more;
  });
  return h(
    "div.stack.wide.narrow",
    heading({ title: "Approvals", below: "Runs that wait for a person's answer." }),
    receipt,
    questions.element,
    none,
    more,
  );
}
