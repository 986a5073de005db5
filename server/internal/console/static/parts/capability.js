// Something that a source can do.

import { describe, propertiesOf, simplify } from "../form/schema.js";
import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { text } from "./value.js";
import { disclosure } from "./widgets.js";

/** @import { Schema } from "../form/schema.js" */

/**
 * Shows a capability's name, and fetches the rest when it is opened.
 * @param {wf.CapItem} capability
 * @param {string} [source]
 * @returns {HTMLElement}
 */
export function capabilityItem({ name, description }, source) {
  return disclosure(h("span.what", h("strong", name), h("span.clamp", description)), async () => {
    const whole = await call("cap.inspect", { name, source, full: true });
    return h(
      "div.stack",
      whole.description !== description && text("p.text", whole.description),
      h(
        "p.muted",
        whole.idempotent
          ? "Safe to repeat: after a crash or a lost answer, wf may call it again."
          : "Not known to be safe to repeat: if its answer is lost, wf asks a person.",
        whole.outcomes.length > 1 && ` It ends as one of: ${whole.outcomes.join(", ")}.`,
      ),
      h("div.pair", shape("It takes", whole.input_schema), shape("It gives", whole.output_schema)),
      Boolean(whole.error_data_schema) && shape("An error's data", whole.error_data_schema),
    );
  });
}

/**
 * @param {string} caption
 * @param {unknown} root a schema
 * @returns {HTMLElement}
 */
function shape(caption, root) {
  /**
   * @param {Schema} schema
   * @returns {HTMLElement}
   */
  const fields = (schema) => {
    const rows = propertiesOf(schema).map(({ name, schema: given, required }) => {
      const field = simplify(given, root);
      const inner = field.type === "array" ? simplify(field.items, root) : field;
      const kind = [describe(field), !required && h("span.muted", ", optional")];
      const type = propertiesOf(inner).length > 0 ? disclosure(kind, () => fields(inner)) : kind;
      const hint = field.description && text("p.hint.text", String(field.description));
      return h("div", h("dt", name), h("dd", type, hint));
    });
    return h("dl.fields", rows);
  };
  const schema = simplify(root, root);
  const open = schema.type === "object" && schema.properties ? "nothing" : describe(schema);
  return h(
    "div.value",
    h("div.caption", h("h3", caption)),
    propertiesOf(schema).length > 0 ? fields(schema) : h("span.absent", open),
  );
}
