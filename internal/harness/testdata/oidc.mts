// Runs npm's oidc-provider on a loopback port. Its arguments are the port, the one resource that it
// knows, and the console's redirect URIs. Anyone may sign in by typing a name; "ada" is in a group.

import { generateKeyPairSync, randomUUID, type KeyObject } from "node:crypto";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { json, text } from "node:stream/consumers";
import { SignJWT } from "jose";
import Provider, { errors } from "oidc-provider";

const [port, resource, ...consoleURIs] = process.argv.slice(2);
const issuer = `http://127.0.0.1:${port}`;
const grant_types = ["authorization_code", "refresh_token"];

let key: KeyObject;
let kid: string;
let provider: Provider;
let isDown = false;

/** Replaces the provider with one that has only a new key. */
function rotate(): void {
  key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey;
  kid = randomUUID();
  provider = new Provider(issuer, {
    jwks: { keys: [{ ...key.export({ format: "jwk" }), kid }] },
    cookies: { keys: ["a key for tests"] },
    clients: [
      { client_id: "console", client_secret: "the console's secret", grant_types, redirect_uris: consoleURIs },
      {
        client_id: "public",
        application_type: "native",
        token_endpoint_auth_method: "none",
        grant_types,
        redirect_uris: ["http://127.0.0.1/callback"],
      },
    ],
    claims: { email: ["email"], profile: ["name"] },
    pkce: { required: () => true },
    rotateRefreshToken: true,
    findAccount: (_ctx: unknown, sub: string) => ({ accountId: sub, claims: () => ({ sub }) }),
    extraTokenClaims: (_ctx: unknown, { accountId }: { accountId: string }) => ({
      email: `${accountId}@example.com`,
      groups: accountId === "ada" ? ["staff", "developers"] : [],
    }),
    features: {
      devInteractions: { enabled: false },
      registration: { enabled: true },
      revocation: { enabled: true },
      resourceIndicators: {
        getResourceServerInfo(_ctx: unknown, asked: string) {
          if (asked !== resource) throw new errors.InvalidTarget();
          return { scope: "", accessTokenFormat: "jwt" };
        },
      },
    },
  });
}

/** Asks for a name, and takes that as the sign-in and the consent. */
async function interact(request: IncomingMessage, response: ServerResponse): Promise<void> {
  if (request.method === "GET") {
    response.setHeader("Content-Type", "text/html");
    response.end(`<link rel="icon" href="data:,"><h1>Provider</h1><form method="post"><input name="name"></form>`);
    return;
  }
  const { params } = await provider.interactionDetails(request, response);
  const accountId = new URLSearchParams(await text(request)).get("name");
  if (!accountId) return provider.interactionFinished(request, response, { error: "access_denied" });
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  grant.addResourceScope(resource, params.scope);
  return provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } });
}

/** Does what a test asks for. */
async function control(request: IncomingMessage, response: ServerResponse): Promise<void> {
  const asked = (await json(request)) as { claims?: object; rotate?: boolean; down?: boolean };
  if (asked.rotate) rotate();
  isDown = asked.down ?? isDown;
  const usual = { iss: issuer, aud: resource, sub: "ada", groups: ["developers"], exp: Math.floor(Date.now() / 1000) + 600 };
  response.end(await new SignJWT({ ...usual, ...asked.claims }).setProtectedHeader({ alg: "RS256", kid }).sign(key));
}

rotate();
createServer((request, response) => {
  if (request.url === "/control") return control(request, response);
  if (isDown) return response.writeHead(503).end();
  if (request.url?.startsWith("/interaction/")) return interact(request, response);
  return provider.callback()(request, response);
}).listen(Number(port), "127.0.0.1");
