// The problems that keep a draft from being tested or published.

import { h } from "../lib/dom.js";
import { count } from "../lib/words.js";
import { diagnostics } from "../parts/diagnostics.js";

/** @import { Locate } from "../parts/diagnostics.js" */

/**
 * @param {wf.Findings} findings
 * @param {(step: string) => void} select shows the step that has a problem
 * @returns {HTMLElement}
 */
export function problemsFirst(findings, select) {
  const errors = findings.diagnostics.filter(({ severity }) => severity === "error");
  /** @type {Locate} */
  const locate = ({ step }) =>
    step ? { step: { name: step, show: () => select(step) }, keys: [], written: undefined } : undefined;
  const head = h("strong", `Fix ${count(errors.length, "problem")} first`);
  return h("div.fix-first", head, diagnostics({ diagnostics: errors }, locate));
}
