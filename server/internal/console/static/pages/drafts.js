// Workflows that are still being written.

import { explorer, loadGraph, markFindings } from "../graph/explorer.js";
import { call, listAll } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { textAt } from "../lib/json.js";
import { count, when } from "../lib/words.js";
import { diagnostics } from "../parts/diagnostics.js";
import { editDraftButton, newWorkflowButton } from "../parts/edit.js";
import { badge } from "../parts/status.js";
import { card, empty, heading, link, notice, table } from "../parts/widgets.js";

/** @import { Child } from "../lib/dom.js" */

/**
 * Lists every draft.
 * @returns {Promise<Child>}
 */
export async function draftsPage() {
  const drafts = await listAll("draft.list", {});
  const rows = drafts.map((draft) => [
    link(["drafts", draft.id], h("strong", draft.id)),
    draft.revision,
    when(draft.updated_at),
    draft.updated_by,
  ]);
  return [
    heading({
      title: "Drafts",
      below: "Workflows that are still being written. Nothing here runs.",
      actions: newWorkflowButton(),
    }),
    h(
      "div.card",
      rows.length > 0
        ? table(["Draft", "Revision", "Changed", "By"], rows)
        : empty("No drafts", "What your agent is working on appears here."),
    ),
  ];
}

/**
 * Shows a draft's graph and diagnostics.
 * @param {AbortSignal} _
 * @param {string} id
 * @returns {Promise<Child>}
 */
export async function draftPage(_, id) {
  const [draft, graph] = await Promise.all([call("draft.inspect", { id, full: true }), loadGraph({ draft: id })]);
  const drawable = { graph, workflow: draft.workflow };
  const view = explorer(drawable);
  const locate = markFindings(view, drawable, draft.diagnostics);
  const problems = draft.diagnostics.filter(({ severity }) => severity === "error").length;
  const description = textAt(draft.workflow, "/description");
  return [
    heading({
      title: id,
      above: link(["drafts"], "Drafts"),
      beside: draft.valid
        ? badge("valid")
        : badge("problem", draft.more_diagnostics ? "Has problems" : count(problems, "problem")),
      below: [description !== undefined && h("p.text", description), `Revision ${draft.revision}`],
      actions: editDraftButton(id),
    }),
    draft.diagnostics.length > 0
      ? card("What the check found", diagnostics(draft, locate))
      : notice("ok", "The check found nothing wrong. It can be published."),
    view.element,
  ];
}
