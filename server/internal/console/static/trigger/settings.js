// The schemas from which a trigger's forms are made. A setting that has no field here is kept as it is.

import { propertiesOf, resembles, simplify } from "../form/schema.js";
import { hasRole } from "../lib/api.js";
import { isObject, objectOf, own } from "../lib/json.js";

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

const hashes = ["sha256", "sha1", "sha512"];

const ownProof = {
  title: "Another sender",
  type: "object",
  required: ["header"],
  properties: {
    header: { title: "Header with the proof", type: "string" },
    hmac: { title: "HMAC of the body", description: "Without one, the header holds the secret.", enum: hashes },
    encoding: { title: "Encoding of the HMAC", description: "The default is hex.", enum: ["hex", "base64"] },
    prefix: { title: "Text before the proof", description: "Such as sha256=.", type: "string" },
  },
};

const secretVariable = {
  title: "Variable with the secret",
  description: "A variable of the server's environment. It is used until you give a secret, or make a new one.",
  type: "string",
};

const methods = {
  title: "Methods",
  description: "Without any, it takes POST.",
  type: "array",
  uniqueItems: true,
  items: { title: "Method", enum: ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"] },
};

const reply = {
  title: "Reply",
  description: "Shapes the answer. Its templates read request and, if the webhook waits, output.",
  type: "object",
  properties: {
    status: { oneOf: [{ title: "Number", type: "integer" }, { title: "Template", type: "string" }] },
    headers: { type: "object", additionalProperties: { type: "string" } },
    body: { oneOf: [{ title: "Text", type: "string" }, { title: "JSON", type: "object" }] },
  },
};

const event = {
  title: "Event",
  description: "The webhook then sends this event, and starts no run.",
  type: "object",
  required: ["name"],
  properties: {
    name: { type: "string" },
    key: { description: "A template, such as ${request.body.order}.", type: "string" },
  },
};

/**
 * @param {typeof reply | typeof event} schema
 * @param {unknown} value
 * @returns {unknown} the schema, or one for any JSON if its fields can't hold the value, which may be an expression
 */
function orJSON(schema, value) {
  const fields = simplify(schema, schema);
  const fitsFields = propertiesOf(fields).every(({ name, schema: field }) => {
    const member = own(value, name);
    return member === undefined || resembles(member, simplify(field, field), field);
  });
  const fits = value === undefined || (isObject(value) && fitsFields);
  return fits ? schema : { title: schema.title, description: schema.description };
}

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
  const { map = {} } = trigger ?? {};
  const hasPlainMap =
    isObject(map) && Object.entries(map).every(([name, value]) => names.includes(name) && typeof value === "string");
  const mapSchema = {
    title: "Inputs from the request",
    description: "Each is a template, such as ${request.body.order.id}. Without them, the request's body is the input.",
    type: "object",
    properties: objectOf(names.map((name) => [name, { type: "string" }])),
  };
  return {
    verify: { title: "Sender", default: bearer, oneOf: [...menuOf(senders).oneOf, ownProof] },
    secret: {
      title: "The sender's secret",
      description: trigger ? "Leave it empty to keep the one it has." : "Leave it empty, unless the sender makes it.",
      type: "string",
      format: "password",
    },
    ...(hasRole("admin") && { secret_env: secretVariable }),
    ...(trigger && { rotate: { title: "Make a new secret, and end the old one", type: "boolean", default: false } }),
    if: { title: "Only if", description: 'Such as ${request.body.type == "paid"}.', type: "string" },
    ...(hasPlainMap && names.length > 0 && { map: mapSchema }),
    key: { title: "Key of a repeat", description: "Requests with the same key get one run.", type: "string" },
    wait_seconds: { title: "Seconds to wait for the output", type: "number", minimum: 0, maximum: 3600 },
    reply: orJSON(reply, trigger?.reply),
    methods,
    event: orJSON(event, trigger?.event),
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
