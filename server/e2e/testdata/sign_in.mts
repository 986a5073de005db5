// Signs in to an MCP server with the official client, which knows only its URL. Then it calls
// a tool, has its token refreshed, calls the tool again, and prints the results as JSON.

import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { Client, StreamableHTTPClientTransport, UnauthorizedError, type OAuthClientProvider } from "@modelcontextprotocol/client";

const [url, tool, args] = process.argv.slice(2);

const callbacks = createServer().listen(0, "127.0.0.1");
await once(callbacks, "listening");
const redirectUrl = `http://127.0.0.1:${(callbacks.address() as AddressInfo).port}/callback`;

const kept: Record<string, any> = {};
const authProvider: OAuthClientProvider = {
  redirectUrl,
  clientMetadata: {
    redirect_uris: [redirectUrl],
    grant_types: ["authorization_code", "refresh_token"],
    token_endpoint_auth_method: "none",
  },
  clientInformation: () => kept.client,
  saveClientInformation: (client) => void (kept.client = client),
  tokens: () => kept.tokens,
  saveTokens: (tokens) => void (kept.tokens = tokens),
  codeVerifier: () => kept.verifier,
  saveCodeVerifier: (verifier) => void (kept.verifier = verifier),
  discoveryState: () => kept.discovery,
  saveDiscoveryState: (state) => void (kept.discovery = state),
  redirectToAuthorization: (address) => console.error(`${address}\nWaiting for the browser`),
};
const newTransport = () => new StreamableHTTPClientTransport(new URL(url), { authProvider });
const newClient = () => new Client({ name: "test", version: "1" });

const callback = once(callbacks, "request");
const first = newTransport();
await newClient()
  .connect(first)
  .catch((error) => {
    if (!(error instanceof UnauthorizedError)) throw error;
  });
const [request, response] = await callback;
response.end();
await first.finishAuth(new URL(request.url, redirectUrl).searchParams);

const client = newClient();
await client.connect(newTransport());
const call = async () => (await client.callTool({ name: tool, arguments: JSON.parse(args) })).structuredContent;
const before = await call();
kept.tokens.access_token = "refused";
const after = await call();
console.log(JSON.stringify({ before, after }));
await client.close();
callbacks.close().closeAllConnections();
