// Makes tool calls with the official TypeScript client, whose user answers each form as a script says.
// It prints each call's forms and result as JSON.

import { Client, StreamableHTTPClientTransport, type ElicitResult } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

type Call = { name: string; arguments: Record<string, unknown>; answers?: ElicitResult[] };

const [server, era, script] = process.argv.slice(2);
const calls: Record<string, Call> = JSON.parse(script);

const client = new Client(
  { name: "test", version: "1" },
  { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode: era === "modern" ? { pin: "2026-07-28" } : "legacy" } },
);
let answers: ElicitResult[] = [];
let forms: unknown[] = [];
client.setRequestHandler("elicitation/create", async ({ params }) => {
  forms.push(params);
  return answers.shift() ?? { action: "cancel" };
});
await client.connect(
  server.startsWith("http")
    ? new StreamableHTTPClientTransport(new URL(server))
    : new StdioClientTransport({ command: server, args: ["mcp"], env: process.env as Record<string, string> }),
);

const seen: Record<string, unknown> = {};
for (const [label, { answers: given = [], ...call }] of Object.entries(calls)) {
  answers = given;
  forms = [];
  const result = await client.callTool(call);
  seen[label] = { forms, count: forms.length, reply: result.structuredContent ?? result.content };
}
await client.close();
console.log(JSON.stringify(seen));
