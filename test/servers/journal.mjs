// An MCP server on stdio that notes each start and each write in the file that it is given.
import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";

const NOTE = "journal://note";
const record = (line) => appendFileSync(process.argv[2] ?? "", `${line}\n`);
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
let isSubscribed = false;

const tools = {
  read: (token) => token,
  variable: (name) => process.env[name] ?? "unset",
  write(token) {
    record(`wrote ${token}`);
    if (isSubscribed) send({ method: "notifications/resources/updated", params: { uri: NOTE } });
    return token;
  },
  ask(message) {
    send({
      id: message,
      method: "elicitation/create",
      params: { message, requestedSchema: { type: "object", properties: {} } },
    });
    return undefined;
  },
};

const methods = {
  initialize: () => ({
    protocolVersion: "2025-11-25",
    capabilities: { tools: {}, prompts: {}, completions: {}, resources: { subscribe: true } },
    serverInfo: { name: "journal", version: "1.0.0" },
  }),
  ping: () => ({}),
  "tools/list": () => ({
    tools: Object.keys(tools).map((name) => ({
      name,
      inputSchema: { type: "object", properties: { token: { type: "string" } } },
      annotations: { readOnlyHint: name === "read" || name === "variable" },
    })),
  }),
  "tools/call"({ name = "", arguments: { token = "" } = {} }) {
    const text = tools[name]?.(token);
    return text === undefined ? undefined : { content: [{ type: "text", text }] };
  },
  "resources/list": () => ({ resources: [{ uri: NOTE, name: "note" }] }),
  "resources/templates/list": () => ({ resourceTemplates: [] }),
  "resources/read": ({ uri }) => ({
    contents: [{ uri, mimeType: "text/plain", text: "Buy oat milk.\r\nAnd bread." }],
  }),
  "resources/subscribe"() {
    isSubscribed = true;
    return {};
  },
  "prompts/list": () => ({ prompts: [{ name: "reflect", arguments: [{ name: "topic", required: true }] }] }),
  "prompts/get": ({ arguments: { topic = "" } = {} }) => ({
    messages: [{ role: "user", content: { type: "text", text: `Reflect on ${topic}.` } }],
  }),
  "completion/complete": () => ({ completion: { values: ["gardening"] } }),
};

record(`started ${process.pid}`);
for await (const line of createInterface({ input: process.stdin })) {
  const message = JSON.parse(line);
  const { id, method, params = {} } = message;
  if (id === undefined || method === undefined) continue;
  const result = methods[method]?.(params);
  if (result) send({ id, result });
  else if (!(method in methods)) send({ id, error: { code: -32601, message: "Method not found" } });
}
