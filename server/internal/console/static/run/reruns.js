// What has become of a run that was run again.

import { h } from "../lib/dom.js";
import { count, when } from "../lib/words.js";
import { runBadges } from "../parts/status.js";
import { link, notice } from "../parts/widgets.js";

/** @import { Child } from "../lib/dom.js" */

/**
 * Reports whether an ended run's latest attempt is under way, or has left work that someone may run again.
 * @param {wf.Run} run
 * @returns {boolean}
 */
export function mayHaveNewsOfReruns({ status, failed_items: failedItems, reruns = [] }) {
  const latest = reruns.at(-1);
  return latest ? latest.status !== "completed" : status !== "completed" || Boolean(failedItems);
}

/**
 * Links to each of a run's reruns, the latest first.
 * @param {wf.Run} run
 * @returns {Child}
 */
export function rerunNotice({ reruns = [] }) {
  const latest = reruns.at(-1);
  if (!latest) return undefined;
  const lines = reruns.map((rerun, i) => {
    const name = reruns.length > 1 ? `Rerun ${i + 1}` : "See the rerun";
    return h("li.row", link(["runs", rerun.id], name), runBadges(rerun), h("span.small.muted", when(rerun.started_at)));
  });
  const times = reruns.length > 1 && ` ${count(reruns.length, "time")}`;
  const tone = latest.status === "completed" && latest.rejections ? "rejected" : latest.status;
  return notice(tone, h("strong", "It was run again", times), h("ul.reruns", lines.reverse()));
}
