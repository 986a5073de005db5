// Reruns or cancels many runs: a preview, then the progress, then what was skipped and why.

import { asRefusal, call, Refusal } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { must } from "../lib/must.js";
import { count, number, sentence } from "../lib/words.js";
import { receipts, sendChange } from "./change.js";
import { confirm, riskInWords } from "./dialog.js";
import { runLink, runName, startTime } from "./runs.js";
import { hasEnded } from "./status.js";
import { button, notice, refusal } from "./widgets.js";

/** @import { Child } from "../lib/dom.js" */

/**
 * @typedef {object} BulkAction
 * @property {"run.rerun_many" | "run.cancel_many"} operation
 * @property {string} label
 * @property {string} done such as "rerun", after a number of runs
 * @property {string} kind the class of the button that goes ahead
 * @property {string} explanation
 * @property {{name: "latest" | "undo", label: string}} option
 * @property {(run: wf.ListedRun) => string | undefined} whyNot such as "not ended", for a run that it leaves out
 */
/** @typedef {{runs: wf.ListedRun[], hasOlder?: boolean}} Chosen hasOlder says that the filter has further runs */
/** @typedef {{ids: string[], latest?: boolean, undo?: boolean}} Request */

/** @type {BulkAction[]} */
export const bulkActions = [
  {
    operation: "run.rerun_many",
    label: "Rerun",
    done: "rerun",
    kind: "primary",
    explanation: "Each goes on from where it stopped. One that would repeat an effect is skipped.",
    option: { name: "latest", label: "Use each deployment as it is now, with its newest version" },
    whyNot: (run) => {
      if (!hasEnded(run.status)) return "not ended";
      if (run.latest_rerun) return "already rerun";
      return run.status === "completed" && !run.failed_items ? "completed" : undefined;
    },
  },
  {
    operation: "run.cancel_many",
    label: "Cancel",
    done: "cancelled",
    kind: "danger",
    explanation: "They stop, and can't be resumed.",
    option: { name: "undo", label: "Let their calls finish, and undo the steps that have an undo" },
    whyNot: (run) => (hasEnded(run.status) ? "already ended" : undefined),
  },
];

/** The progress moves in so many steps, of at least so many runs. */
const batches = 50;
const smallestBatch = 10;
const runsListedAtOnce = 50;

/**
 * Shows which runs an action would take, and on a yes takes exactly those.
 * @param {BulkAction} bulk
 * @param {Chosen} chosen
 * @param {() => void} began is called on the yes
 */
export async function actOnMany(bulk, { runs, hasOlder }, began) {
  const due = runs.filter((run) => !bulk.whyNot(run));
  const reasons = [...Map.groupBy(runs, bulk.whyNot)].filter(([reason]) => reason);
  const leftOut = reasons.map(([reason, alike]) => `${number(alike.length)} ${reason}`).join(", ");
  if (due.length === 0) {
    throw new Refusal({ code: "nothing_to_do", message: `No run can be ${bulk.done}: ${leftOut || "none matches"}.` });
  }

  const option = h("input", { type: "checkbox" });
  /** @returns {Request} */
  const request = () => ({ ids: due.map((run) => run.id), [bulk.option.name]: option.checked });
  const warnings = h("div.stack");
  const title = h("span");
  const yes = h("span");
  const preview = async () => {
    const wasChecked = option.checked;
    const { notices, skipped } = await foresee(bulk, request());
    if (option.checked !== wasChecked) return;
    const share = skipped.length > 0 ? `${number(due.length - skipped.length)} of ` : "";
    const what = `${bulk.label} ${share}${count(due.length, "run")}`;
    fill(title, `${what}?`);
    fill(yes, what);
    const heading = h("strong", `${count(skipped.length, "run")} will be skipped`);
    fill(warnings, notices, skipped.length > 0 && notice("warning", heading, skippedLines(skipped, due)));
  };
  await preview();
  option.addEventListener("change", () => preview().catch((error) => fill(warnings, refusal(error))));
  const body = [
    h("p", bulk.explanation),
    runLines(due, (run) => [h("strong", runName(run)), " ", h("span.muted", startTime(run))]),
    leftOut && h("p.muted", `Left out: ${leftOut}.`),
    hasOlder && h("p.muted", "These are only the newest that match. Choose an earlier time for the others."),
    h("label.check", option, bulk.option.label),
    warnings,
  ];
  if (!(await confirm({ title, body, yes, kind: bulk.kind }))) return;
  began();
  await carryOut(bulk, request(), due);
}

/**
 * Asks the server without confirm, which changes nothing.
 * @param {BulkAction} bulk
 * @param {Request} request
 * @returns {Promise<{notices: Child, skipped: wf.SkippedRun[]}>} what else the request would do, and leave undone
 */
async function foresee({ operation }, request) {
  try {
    await call(operation, request);
    return { notices: undefined, skipped: [] };
  } catch (error) {
    const refused = asRefusal(error, "confirmation_required");
    if (!refused) throw error;
    const general = refused.diagnostics.filter(({ path }) => !path);
    const ofRuns = refused.diagnostics.filter(({ path }) => path);
    const idAt = (/** @type {string} */ path) => request.ids[Number(path.slice("/ids/".length))];
    return {
      notices: general.map(({ message }) => notice("warning", `${sentence(message)}.`)),
      skipped: ofRuns.map(({ path, code, message }) => ({ id: idAt(path), code, reason: message })),
    };
  }
}

/**
 * Sends the request a batch at a time. Its report is at the foot of the window, and so outlasts the page.
 * @param {BulkAction} bulk
 * @param {Request} request
 * @param {wf.ListedRun[]} runs
 */
async function carryOut(bulk, request, runs) {
  const limit = Math.max(Math.ceil(runs.length / batches), smallestBatch);
  let { ids } = request;
  let done = 0;
  /** @type {wf.SkippedRun[]} */
  const skipped = [];
  let wasReplyLost = false;
  let isStopped = false;
  const stop = () => {
    isStopped = true;
  };
  const headline = () => `${number(done)} of ${count(runs.length, "run")} ${bulk.done}`;

  const title = h("strong", headline());
  const bar = h("progress", { max: runs.length, value: 0, "aria-label": "Progress" });
  const receipt = h("div");
  const report = h("div.report", notice("running", title, h("div.row", bar, button("Stop", stop, "small")), receipt));
  receipts.append(report);
  /** @type {Child} */
  let failure;
  try {
    while (ids.length > 0 && !isStopped) {
      const batch = { ...request, ids, limit, confirm: true };
      // The server passes over a run that is done, so a batch can be sent twice.
      const findOut = () => {
        wasReplyLost = true;
        return call(bulk.operation, batch);
      };
      const reply = await sendChange(bulk.operation, batch, { what: "The last batch", findOut, receipt });
      done += reply.done;
      skipped.push(...reply.skipped);
      ids = reply.remaining ?? [];
      fill(title, headline());
      bar.value = runs.length - ids.length;
    }
  } catch (error) {
    failure = refusal(error);
  }

  const rest = [
    skipped.length > 0 && `${number(skipped.length)} skipped`,
    ids.length > 0 && `stopped with ${number(ids.length)} left`,
  ].filter(Boolean);
  const result = notice(
    rest.length > 0 ? "warning" : "ok",
    h("strong", [headline(), ...rest].join(", ")),
    failure,
    wasReplyLost && h("p", `A reply was lost. The runs that had been ${bulk.done} by then are listed as skipped.`),
    skipped.length > 0 && skippedLines(skipped, runs),
  );
  result.append(button("Dismiss", () => report.remove(), "link"));
  fill(report, result);
}

/**
 * @param {wf.SkippedRun[]} skipped
 * @param {wf.ListedRun[]} runs
 * @returns {HTMLElement}
 */
function skippedLines(skipped, runs) {
  const byID = new Map(runs.map((run) => [run.id, run]));
  return runLines(skipped, ({ id, code, reason }) => {
    const why = code === "confirmation_required" ? `${riskInWords(reason)} Rerun it by itself.` : sentence(reason);
    return [runLink(must(byID.get(id))), h("div.small.text", why)];
  });
}

/**
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => Child} draw
 * @returns {HTMLElement} a list that scrolls, and shows more on request
 */
function runLines(items, draw) {
  const list = h("ul");
  const showMore = () => {
    const shown = list.children.length;
    list.append(...items.slice(shown, shown + runsListedAtOnce).map((item) => h("li", draw(item))));
    more.hidden = list.children.length === items.length;
  };
  const more = button("Show more", showMore, "link");
  showMore();
  return h("div.run-lines", { tabindex: 0 }, list, more);
}
