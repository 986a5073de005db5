// Calls one step for real. Nothing else in the editor reaches a source.

import { call, Refusal } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { sendChange } from "../../parts/change.js";
import { confirm } from "../../parts/dialog.js";
import { splitMessage } from "../../parts/failure.js";
import { captioned } from "../../parts/value.js";
import { notice } from "../../parts/widgets.js";

/** @import { Tester } from "./tester.js" */

/**
 * @typedef {object} Request the call that a step would send in a test
 * @property {string} step its address
 * @property {string} key that of its mock
 * @property {string} use
 * @property {unknown} [input]
 */

const doubt = "The call got no answer, and may have gone through. Look in the other system before you send it again.";

/**
 * Asks, sends the call once, and keeps its result as the step's stand-in.
 * @param {Tester} tester
 * @param {Request} request
 * @throws {Refusal} also if the call has failed
 */
export async function callForReal(tester, request) {
  const { name, source, idempotent } = await boundCapability(tester, request.use);
  const effect = idempotent
    ? "Its source says that sending it twice does no harm."
    : "Whatever it sends, changes or pays for can't be taken back from here.";
  const body = [
    notice("warning", h("strong", "This is no test: the call has its real effects"), h("p", effect)),
    h("p", "It goes to ", h("strong", name), ", once. Tests then use its output for this step."),
    h("div.sent", captioned("What is sent", request.input ?? {})),
  ];
  const title = `Call ${tester.stepAt(request.step)?.label ?? request.step} for real?`;
  if (!(await confirm({ title, body, yes: "Call it for real", kind: "danger" }))) return;

  const findOut = () => Promise.reject(new Refusal({ code: "in_doubt", message: doubt }));
  const params = { name, source, input: request.input, full: true };
  const { outcome, output, error } = await sendChange("cap.call", params, { what: "The call", findOut });
  if (outcome === "in_doubt") throw new Refusal({ code: outcome, message: doubt });
  if (error) throw new Refusal({ code: error.code, message: `The call failed: ${splitMessage(error.message).words}` });
  await tester.use(tester.withStandIn(request, "call", { outcome, output: output ?? null }));
}

/**
 * Finds a capability in the source that a run of the draft's deployment would call.
 * @param {Tester} tester
 * @param {string} use
 */
async function boundCapability(tester, use) {
  const [logical, { deployment }] = await Promise.all([call("cap.inspect", { name: use }), tester.past()]);
  const source = deployment?.bindings.find((binding) => binding.logical_source === logical.source)?.concrete_source;
  if (!source || source === logical.source) return logical;
  return call("cap.inspect", { name: source + logical.name.slice(logical.source.length), source });
}
