// An MCP server that misbehaves on request. It writes JSON by hand, to send what no SDK would.
import { spawn } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import process from "node:process";
import { createInterface } from "node:readline";

if (existsSync("broken")) {
  process.stderr.write("cannot find libfoo\n");
  process.exit(3);
}

const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
const reply = (id, value) => send({ id, result: { content: [], structuredContent: value } });
const notifications = [];
const asked = new Map();

function crashOnce({ id }) {
  if (existsSync("crashed")) return reply(id, "survived");
  writeFileSync("crashed", "");
  process.kill(process.pid, "SIGKILL");
}

const tools = {
  echo: ({ id }, line) => reply(id, line),
  exotic: ({ id }) =>
    process.stdout.write(
      `{"result":{"z":123456789012345678901234567890,"content":[{"type":"hologram"}]},"id":${id}}\n`,
    ),
  bytes: ({ id, params }) => reply(id, "x".repeat(params.arguments.count)),
  hang: ({ params }) =>
    send({
      method: "notifications/progress",
      params: { progressToken: params._meta.progressToken, progress: 1 },
    }),
  notifications: ({ id }) => reply(id, notifications),
  ask: ({ id, params }) => {
    asked.set(`ask-${id}`, id);
    send({ id: `ask-${id}`, method: params.arguments.method, params: { path: "/a" } });
  },
  descendant: ({ id }) => reply(id, spawn(process.execPath, ["-e", "setInterval(() => {}, 1000)"]).pid),
  freeze: () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0),
  read_and_crash: crashOnce,
  write_and_crash: crashOnce,
};

const declare = (name) => ({
  name,
  inputSchema: { type: "object", properties: { count: { type: "integer" } } },
  annotations: { readOnlyHint: !name.startsWith("write") },
  futureField: true,
});

process.stdout.write("A banner, where only JSON belongs\n");
for await (const line of createInterface({ input: process.stdin })) {
  const message = JSON.parse(line);
  const { id, method, params } = message;
  if (id === undefined) notifications.push({ method, params });
  else if (method === undefined) reply(asked.get(id), message.result ?? message.error.message);
  else if (method === "initialize") send({ id, result: { capabilities: { tools: {}, resources: {} } } });
  else if (method === "tools/call") tools[params.name](message, line);
  else if (method === "tools/list") {
    const [first, ...rest] = Object.keys(tools).map(declare);
    send({ id, result: params.cursor ? { tools: rest } : { tools: [first], nextCursor: "2" } });
  } else send({ id, error: { code: -32601, message: "unknown method" } });
}
