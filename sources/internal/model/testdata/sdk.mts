// Prints what a vendor's SDK makes of the streams of a scripted server, and of wf's translated schemas.
// Standard input has a Task.
import { text } from "node:stream/consumers";
import Anthropic from "@anthropic-ai/sdk";
import { transformJSONSchema } from "@anthropic-ai/sdk/lib/transform-json-schema";
import OpenAI from "openai";
import { toStrictJsonSchema } from "openai/lib/transform";

interface Task {
  api: "openai" | "anthropic";
  url: string;
  prompts: string[];
  schemas: Record<string, unknown>[];
}

/** A message and its usage in wf's form, or why there is none. */
type Reading = { failure: string } | { content: string; calls: unknown[]; input_tokens: number; output_tokens: number };

async function askOpenAI(url: string, prompt: string): Promise<Reading> {
  const client = new OpenAI({ apiKey: "none", baseURL: url, maxRetries: 0 });
  const { choices, usage } = await client.chat.completions
    .stream({ model: "m", messages: [{ role: "user", content: prompt }], stream_options: { include_usage: true } })
    .finalChatCompletion();
  const { message, finish_reason } = choices[0];
  if (message.refusal) return { failure: "refused" };
  if (finish_reason === "length") return { failure: "too_large" };
  const calls = (message.tool_calls ?? []).map((call) => ({
    id: call.id,
    name: call.function.name,
    input: JSON.parse(call.function.arguments),
  }));
  return { content: message.content ?? "", calls, input_tokens: usage!.prompt_tokens, output_tokens: usage!.completion_tokens };
}

async function askAnthropic(url: string, prompt: string): Promise<Reading> {
  const client = new Anthropic({ apiKey: "none", baseURL: url.replace(/\/v1$/, ""), maxRetries: 0 });
  const { content, stop_reason, usage } = await client.messages
    .stream({ model: "m", max_tokens: 100, messages: [{ role: "user", content: prompt }] })
    .finalMessage();
  if (stop_reason === "refusal") return { failure: "refused" };
  if (stop_reason === "max_tokens") return { failure: "too_large" };
  return {
    content: content.map((block) => (block.type === "text" ? block.text : "")).join(""),
    calls: content.filter((block) => block.type === "tool_use").map(({ id, name, input }) => ({ id, name, input })),
    input_tokens: usage.input_tokens + (usage.cache_read_input_tokens ?? 0) + (usage.cache_creation_input_tokens ?? 0),
    output_tokens: usage.output_tokens,
  };
}

const task: Task = JSON.parse(await text(process.stdin));
const ask = task.api === "openai" ? askOpenAI : askAnthropic;
const readings: Record<string, Reading> = {};
for (const prompt of task.prompts) {
  readings[prompt] = await ask(task.url, prompt).catch((): Reading => ({ failure: "broken" }));
}
const schemas = task.schemas.map((schema) => (task.api === "openai" ? toStrictJsonSchema(schema) : transformJSONSchema(schema)));
console.log(JSON.stringify({ readings, schemas }));
