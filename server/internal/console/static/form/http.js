// The result of an HTTP call, as a person can fill it in.

import { isSchema, simplify } from "./schema.js";

const parts = ["status", "headers", "body"];
const successes = Array.from({ length: 100 }, (_, i) => 200 + i);

/**
 * Adds labels, hints and a status of success to the schema of an HTTP reply. Any other is returned as it is.
 * @param {unknown} root the schema of a call's result
 * @returns {unknown}
 */
export function explainReply(root) {
  if (!isSchema(root) || !parts.every((name) => root.required?.includes(name))) return root;
  const [status, headers, body] = parts.map((name) => root.properties?.[name]);
  if (!status || !headers || !body) return root;
  const { type, enum: allowed, minimum = 0, maximum = Infinity } = simplify(status, root);
  const success = successes.find((code) => code >= minimum && code <= maximum && (allowed?.includes(code) ?? true));
  if (type !== "integer" || !success) return root;
  const isOpen = Object.keys(body).length === 0;
  // Nobody knows the links of a reply that was lost.
  const { links: _links, ...properties } = root.properties ?? {};
  return {
    ...root,
    properties: {
      ...properties,
      status: {
        ...status,
        title: "HTTP status",
        description: `${success} stands for success. Leave it unless you know better.`,
        default: success,
      },
      headers: { ...headers, title: "HTTP headers", description: "Needed only if a later step reads them." },
      body: { ...body, title: "Reply", nullable: isOpen },
    },
  };
}
