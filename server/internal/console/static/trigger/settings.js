// The schemas from which a trigger's forms are made. A setting that has no field here is kept as it is.

import { propertiesOf, simplify } from "../form/schema.js";
import { isObject, objectOf } from "../lib/json.js";

/**
 * @param {Record<string, string>} titles by value
 * @returns {{oneOf: unknown[]}}
 */
const menuOf = (titles) => ({ oneOf: Object.entries(titles).map(([value, title]) => ({ const: value, title })) });

/** Stands for a webhook without "verify". */
export const bearer = "bearer";

const senders = {
  [bearer]: "Any, with the secret as a bearer token",
  github: "GitHub or Gitea",
  gitlab: "GitLab",
  slack: "Slack",
  stripe: "Stripe",
  shopify: "Shopify",
  standard: "Standard Webhooks or Svix",
  none: "Anyone who knows the address",
};

const scheduleSettings = {
  missed: {
    title: "After the server was down",
    default: "catch_up",
    ...menuOf({ catch_up: "Run once for the latest missed time", skip: "Wait for the next time" }),
  },
  overlap: {
    title: "While the last run hasn't ended",
    default: "skip",
    ...menuOf({ skip: "Skip this time", allow: "Run anyway" }),
  },
};

/**
 * @param {unknown} inputSchema
 * @returns {string[]}
 */
export const inputNames = (inputSchema) =>
  propertiesOf(simplify(inputSchema, inputSchema), true).map(({ name }) => name);

/**
 * @param {wf.TriggerReply | undefined} trigger
 * @param {string[]} names those of the workflow's inputs
 * @returns {Record<string, unknown>}
 */
function webhookSettings(trigger, names) {
  const { map = {}, verify = bearer } = trigger ?? {};
  const hasPlainMap =
    isObject(map) && Object.entries(map).every(([name, value]) => names.includes(name) && typeof value === "string");
  const mapSchema = {
    title: "Inputs from the request",
    description: "Each is a template, such as ${request.body.order.id}. Without them, the request's body is the input.",
    type: "object",
    properties: objectOf(names.map((name) => [name, { type: "string" }])),
  };
  return {
    ...(typeof verify === "string" && { verify: { title: "Sender", default: bearer, ...menuOf(senders) } }),
    secret: {
      title: "The sender's secret",
      description: trigger ? "Leave it empty to keep the one it has." : "Leave it empty, unless the sender makes it.",
      type: "string",
      format: "password",
    },
    ...(trigger && { rotate: { title: "Make a new secret, and end the old one", type: "boolean", default: false } }),
    if: { title: "Only if", description: 'Such as ${request.body.type == "paid"}.', type: "string" },
    ...(hasPlainMap && names.length > 0 && { map: mapSchema }),
    key: { title: "Key of a repeat", description: "Requests with the same key get one run.", type: "string" },
    wait_seconds: { title: "Seconds to wait for the output", type: "number", minimum: 0, maximum: 3600 },
  };
}

/**
 * Returns the schemas of the parameters of trigger.save that the form asks for, by name.
 * @param {string} kind
 * @param {wf.TriggerReply | undefined} trigger undefined for a new one
 * @param {unknown} inputSchema the workflow's
 * @returns {Record<string, unknown>}
 */
export function settingsOf(kind, trigger, inputSchema) {
  if (kind === "schedule") return scheduleSettings;
  if (kind === "webhook") return webhookSettings(trigger, inputNames(inputSchema));
  const rotate = { title: "Make a new address, and end the old one", type: "boolean", default: false };
  return trigger ? { rotate } : {};
}

/**
 * Returns the schema of a part of the input. It has no defaults, since those would be sent as fixed values.
 * @param {unknown} inputSchema
 * @returns {unknown}
 */
export function partOf(inputSchema) {
  const properties = propertiesOf(simplify(inputSchema, inputSchema), true).map(({ name, schema }) => {
    return /** @type {[string, unknown]} */ ([name, isObject(schema) ? { ...schema, default: undefined } : schema]);
  });
  const { $defs, definitions } = isObject(inputSchema) ? inputSchema : {};
  return { type: "object", properties: objectOf(properties), $defs, definitions };
}
