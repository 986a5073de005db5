// Every question that waits for a person.

import { call } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { keepFresh } from "../lib/live.js";
import { approvals, inspectRun } from "../parts/approval.js";
import { empty, heading, link, notice } from "../parts/widgets.js";

const runsPerStatus = 20;

/** @param {AbortSignal} signal @returns {Promise<import("../lib/dom.js").Child>} */
export async function approvalsPage(signal) {
  const receipt = h("div", { role: "status", tabindex: -1 });
  const none = h("div.card", empty("Nothing waits for an answer", "When a workflow asks a person, or isn't sure that a call went through, it appears here."));
  const more = h("p.muted", "More runs wait, and appear as you answer these. ", link([], "List them all", { status: "interrupted" }));
  const questions = approvals(async (run, answer) => {
    fill(receipt, notice("ok", `Your answer to ${run.deployment} was sent: ${answer}. `, link(["runs", run.id], "See the run")));
    receipt.focus();
    known.clear();
    await refresh();
  }, true);
  let known = new Map();
  const refresh = await keepFresh(signal, 4000, async () => {
    // One branch of a run may ask while another still works.
    const pages = await Promise.all(["interrupted", "waiting", "running"].map((status) => call("run.list", { status, limit: runsPerStatus })));
    known = new Map(await Promise.all(pages.flatMap((page) => page.items).map(async ({ id, status, trace_count: traced }) => {
      const key = `${id} ${status} ${traced}`;
      return [key, known.get(key) ?? (await inspectRun(id))];
    })));
    const asking = [...known.values()].filter((run) => run.interrupts.length > 0);
    questions.update(asking.sort((a, b) => (a.id < b.id ? -1 : 1)));
    none.hidden = asking.length > 0;
    more.hidden = !pages[0].next_cursor;
  });
  return h("div.stack.wide.narrow", heading({ title: "Approvals", below: "Runs that wait for a person's answer." }), receipt, questions.element, none, more);
}
