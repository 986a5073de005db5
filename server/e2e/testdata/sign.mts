// Signs a webhook's body with its sender's own library, and prints the headers of each request as JSON.

import { sign } from "@octokit/webhooks-methods";
import { Webhook } from "standardwebhooks";
import Stripe from "stripe";

type Signer = (secret: string, id: string, payload: string, timestamp: number) => Promise<Record<string, string>>;

const signers: Record<string, Signer> = {
  github: async (secret, id, payload) => ({ "X-GitHub-Delivery": id, "X-Hub-Signature-256": await sign(secret, payload) }),
  stripe: async (secret, _id, payload, timestamp) => ({
    "Stripe-Signature": Stripe.webhooks.generateTestHeaderString({ payload, secret, timestamp }),
  }),
  standard: async (secret, id, payload, timestamp) => ({
    "webhook-id": id,
    "webhook-timestamp": String(timestamp),
    "webhook-signature": new Webhook(secret).sign(id, new Date(timestamp * 1000), payload),
  }),
};

const [secret, otherSecret, id, body, retriedBody] = process.argv.slice(2);
const now = Math.floor(Date.now() / 1000);
const signed: Record<string, unknown> = {};
for (const [name, signer] of Object.entries(signers)) {
  signed[name] = {
    right: await signer(secret, id, body, now),
    retried: await signer(secret, id, retriedBody, now + 1),
    wrong: await signer(otherSecret, id, body, now),
    stale: await signer(secret, id, body, now - 310),
  };
}
console.log(JSON.stringify(signed));
