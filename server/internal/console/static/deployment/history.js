// What a deployment has been, and the way back to it.

import { differences } from "../compare/values.js";
import { changeItem, differenceList } from "../compare/view.js";
import { compareWorkflows } from "../compare/workflows.js";
import { reload } from "../lib/address.js";
import { asRefusal, call, can, Refusal } from "../lib/api.js";
import { h, set } from "../lib/dom.js";
import { keyedList } from "../lib/list.js";
import { redraw } from "../lib/live.js";
import { when } from "../lib/words.js";
import { sendChange } from "../parts/change.js";
import { confirm } from "../parts/dialog.js";
import { badge } from "../parts/status.js";
import { action, button, card, inline } from "../parts/widgets.js";

/** @import { Child } from "../lib/dom.js" */

const firstEntries = 5;
const moreEntries = 20;

/**
 * Makes the card of a deployment's history.
 * @param {string} id the deployment's
 * @param {() => Promise<void>} refresh has update called
 * @returns {{element: HTMLElement, update: () => Promise<void>}}
 */
export function historyCard(id, refresh) {
  const list = h("ul.lines");
  const errors = h("div");
  let wanted = firstEntries;
  /** @type {wf.HistoryItem[]} */
  let entries = [];
  /** @param {wf.HistoryItem} entry */
  const draw = (entry) => {
    const element = h("li.row.spread.history-entry");
    const goBack = () => rollBack(id, entries[0], entry).finally(refresh);
    const update = () => {
      const isLatest = entry.entry === entries[0].entry;
      const mayRestore = can("deploy.rollback") && differences(settingsOf(entries[0]), settingsOf(entry)).length > 0;
      const earlier = entries.find((each) => each.entry === entry.entry - 1);
      const name = { "aria-label": `Roll back to entry ${entry.entry}` };
      redraw(element, [isLatest, mayRestore], () => [
        describe(entry, earlier),
        isLatest && badge("active", "Deployed"),
        mayRestore && set(action("Roll back…", errors, goBack, "small"), name),
      ]);
    };
    return { element, update };
  };
  const show = keyedList(list, { key: ({ entry }) => entry, draw });
  const showMore = () => {
    wanted += moreEntries;
    refresh();
  };
  const pager = h("footer.pager", button("Show earlier ones", showMore, "small"));
  const update = async () => {
    // One more is read, to say what the last one has changed.
    entries = await latestEntries(id, wanted + 1);
    show(entries.slice(0, wanted));
    pager.hidden = entries.length <= wanted;
  };
  return { element: card("History", errors, list, pager), update };
}

/**
 * @param {string} id
 * @param {number} count
 * @returns {Promise<wf.HistoryItem[]>} the latest first
 */
async function latestEntries(id, count) {
  /** @type {wf.HistoryItem[]} */
  const entries = [];
  /** @type {string | undefined} */
  let cursor;
  do {
    const page = await call("deploy.history", { id, limit: count - entries.length, cursor });
    entries.push(...page.items);
    cursor = page.next_cursor;
  } while (cursor && entries.length < count);
  return entries;
}

/**
 * @param {wf.HistoryItem} entry
 * @returns {Record<string, unknown>} all that a rollback restores, under the names that a person reads
 */
function settingsOf({ artifact, version, vars = {}, bindings, tool = false }) {
  const sources = Object.fromEntries(bindings.map((binding) => [binding.logical_source, binding.concrete_source]));
  return { workflow: artifact, version, vars, sources, "offer as a tool": tool };
}

/**
 * @param {wf.HistoryItem} entry
 * @param {wf.HistoryItem} [earlier] the one before it
 * @returns {HTMLElement}
 */
function describe(entry, earlier) {
  const changed = earlier ? differences(settingsOf(earlier), settingsOf(entry)).map(({ place }) => place[0]) : [];
  const news = changed.length > 0 && `changed the ${new Intl.ListFormat("en").format(new Set(changed.map(String)))}`;
  const cause = entry.rollback_to ? `rolled back to entry ${entry.rollback_to}` : news;
  return h(
    "div.what",
    h("strong", `${entry.artifact}, version ${entry.version}`),
    h("p.small.muted", inline(`Entry ${entry.entry}`, [when(entry.at), entry.by && ` by ${entry.by}`], cause)),
  );
}

/**
 * Shows what a rollback would change, and makes it if the person agrees and the history is still the same.
 * @param {string} id
 * @param {wf.HistoryItem} latest
 * @param {wf.HistoryItem} target
 */
async function rollBack(id, latest, target) {
  const title = `Roll ${id} back to entry ${target.entry}?`;
  if (!(await confirm({ title, body: await preview(latest, target), yes: "Roll back", kind: "danger" }))) return;
  const findOut = async () => {
    const [next] = (await call("deploy.history", { id, limit: 1, cursor: String(latest.entry + 1) })).items;
    if (next.entry === latest.entry || next.rollback_to !== target.entry) return undefined;
    return { ...(await call("deploy.inspect", { id })), rollback_to: target.entry };
  };
  const done = () => `You rolled ${id} back to entry ${target.entry}, with version ${target.version}.`;
  try {
    const params = { id, to: target.entry, if_latest: latest.entry };
    await sendChange("deploy.rollback", params, { what: `Rolling ${id} back`, done, findOut });
  } catch (error) {
    const isOutdated = asRefusal(error, "conflict") && (await latestEntries(id, 1))[0].entry !== latest.entry;
    if (!isOutdated) throw error;
    const message = "Nothing was rolled back: the deployment has changed since you looked. This is its history now.";
    throw new Refusal({ code: "conflict", message });
  }
  reload();
}

/**
 * @param {wf.HistoryItem} latest
 * @param {wf.HistoryItem} target
 * @returns {Promise<Child>}
 */
async function preview(latest, target) {
  const [deployed, restored] = await Promise.all(
    [latest, target].map(({ artifact, version }) => call("artifact.inspect", { id: artifact, version, full: true })),
  );
  const settings = differenceList(differences(settingsOf(latest), settingsOf(target)));
  const changes = compareWorkflows(deployed.workflow, restored.workflow).map(changeItem);
  return [
    h("p", "New runs get these changes. Runs under way, the triggers and the stored state stay as they are."),
    h("ul.lines.preview", h("li.stack.tight", h("strong", "The deployment"), settings), changes),
  ];
}
