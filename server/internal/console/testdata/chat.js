// A chat that hosts the MCP App through the reference bridge, in a sandbox that allows only scripts and loads nothing.

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { AppBridge, getToolUiResourceUri, PostMessageTransport } from "@modelcontextprotocol/ext-apps/app-bridge";

const policy = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'";

/** Runs in the app's frame, which the test can't reach from outside. It answers each look through a port. */
function probe() {
  const faults = [];
  addEventListener("error", (event) => faults.push(event.message));
  addEventListener("unhandledrejection", (event) => faults.push(String(event.reason)));
  addEventListener("securitypolicyviolation", (event) => faults.push(`blocked: ${event.blockedURI}`));
  addEventListener("message", ({ data, ports: [port] }) => {
    if (!port) return;
    const [found] = all(data.target);
    if (found && data.act === "click") found.dispatchEvent(new MouseEvent("click", { bubbles: true }));
    if (found && data.act === "enter") found.value = data.text;
    const background = getComputedStyle(document.body).backgroundColor;
    port.postMessage({ isFound: Boolean(found), faults, background, text: document.body.innerText });
  });
}

/** @type {HTMLIFrameElement} */
let frame;
/** @type {Client | undefined} */
let client;

/**
 * Calls a tool as a model would, and shows its result in a new frame.
 * @param {string} role
 * @param {string} name
 * @param {Record<string, unknown>} args
 * @param {string} helpers the test's script for the frame
 * @returns {Promise<string>} the result's text
 */
window.callTool = async (role, name, args, helpers) => {
  const info = { name: "chat", version: "1" };
  const extensions = { "io.modelcontextprotocol/ui": { mimeTypes: ["text/html;profile=mcp-app"] } };
  await client?.close(); // Its stream holds one of the few connections that a browser makes.
  client = new Client(info, { capabilities: { extensions } });
  await client.connect(new StreamableHTTPClientTransport(new URL("/mcp", location), { requestInit: { headers: { Role: role } } }));
  const { tools } = await client.listTools();
  window.appTools = tools.filter((tool) => tool._meta?.ui?.visibility?.join() === "app").map((tool) => tool.name);
  const { contents } = await client.readResource({ uri: getToolUiResourceUri(tools.find((tool) => tool.name === name)) });

  frame = Object.assign(document.createElement("iframe"), { sandbox: "allow-scripts" });
  document.querySelector("main").replaceChildren(frame);
  const bridge = new AppBridge(client, info, { serverTools: {}, updateModelContext: { text: {} } }, { hostContext: { theme: "light" } });
  window.setTheme = (theme) => bridge.setHostContext({ theme });
  bridge.onsizechange = ({ height }) => (frame.style.height = `${height}px`);
  bridge.onupdatemodelcontext = async ({ content }) => {
    window.modelContext = content[0].text;
    return {};
  };
  const initialized = new Promise((resolve) => (bridge.oninitialized = resolve));
  await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
  const head = `<meta http-equiv="Content-Security-Policy" content="${policy}"><script>${helpers};(${probe})()</script>`;
  frame.srcdoc = contents[0].text.replace("<title>", () => `${head}<title>`);
  await initialized;
  const result = await client.callTool({ name, arguments: args });
  await bridge.sendToolInput({ arguments: args });
  await bridge.sendToolResult(result);
  return result.content[0].text;
};

/**
 * Waits until the app has a target, and acts on it.
 * @param {{target: string, act?: "click" | "enter", text?: string}} look
 * @param {number} patience in milliseconds
 */
window.inApp = async (look, patience) => {
  const end = performance.now() + patience;
  for (;;) {
    const { port1, port2 } = new MessageChannel();
    frame.contentWindow.postMessage(look, "*", [port2]);
    const seen = await new Promise((resolve) => (port1.onmessage = ({ data }) => resolve(data)));
    if (seen.isFound || seen.faults.length > 0 || performance.now() > end) return seen;
    await new Promise((resolve) => setTimeout(resolve, 30));
  }
};
