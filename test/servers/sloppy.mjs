// Answers as real servers have been seen to. It writes JSON by hand, to send what no SDK would.
import { createInterface } from "node:readline";

const reply = (id, result) => `{"jsonrpc":"2.0","id":${id},"result":${result}}`;
const text = (json) => `{"content":[{"type":"text","text":${json}}]}`;
const IMAGE = '{"type":"image","data":"AAAA","mimeType":"image/png"}';

const tools = {
  nan: (id) => reply(id, '{"content":[],"structuredContent":{"mean":NaN,"label":"NaN"}}'),
  glued: (id) => `Loading model...${reply(id, text('"ready"'))}`,
  torn: (id) => `{"jsonrpc":"2.0","id":${id},"result":{"content":[{"tyDEBUG: flushed`,
  empty: (id) => `{"jsonrpc":"2.0","id":${id}}`,
  // It logs the reply of a JSON-RPC service of its own, whose id happens to be the same.
  relaying: (id) => `chain said ${reply(id, '{"block":7}')}\n${reply(id, text('"mine"'))}`,
  halfEmoji: (id) => reply(id, text(String.raw`"cut \ud83d"`)),
  tweet: (id) => reply(id, text(JSON.stringify('{"posts":[{"id":1234567890123456789,"likes":3}]}'))),
  received: (id, line) => reply(id, text(JSON.stringify(`got ${/"arguments":(\{.*?\})/.exec(line)[1]}`))),
  say: (id, line) => reply(id, text(JSON.stringify(JSON.parse(line).params.arguments.text))),
  lines: (id) => reply(id, '{"content":[{"type":"text","text":"one"},{"type":"text","text":"two"}]}'),
  screenshot: (id) => reply(id, `{"content":[{"type":"text","text":"Took it."},${IMAGE}]}`),
  chart: (id) => reply(id, `{"content":[${IMAGE}],"structuredContent":{"points":2}}`),
  log: (id) => reply(id, text(JSON.stringify(`${"INFO all is well\n".repeat(70_000)}ERROR the last line`))),
  then: (id) => reply(id, text('"and then"')),
  strict: (id) => reply(id, text('"took it"')),
};
const STRICT = {
  type: "object",
  properties: {
    level: { type: "string", default: "info" },
    count: { type: "integer", description: "How many" },
  },
  required: ["level"],
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const listed = Object.keys(tools).map((name) => ({
    name,
    inputSchema: name === "strict" ? STRICT : { type: "object" },
    annotations: { readOnlyHint: true },
  }));
  const serverInfo = { name: "sloppy", version: "1" };
  const answers = {
    initialize: () =>
      reply(id, JSON.stringify({ protocolVersion: "2025-11-25", capabilities: { tools: {} }, serverInfo })),
    // It gives the id back as a string.
    "tools/list": () => reply(`"${id}"`, JSON.stringify({ tools: listed })),
    "tools/call": () => tools[params.name](id, line),
  };
  const unknown = `{"jsonrpc":"2.0","id":${id},"error":{"code":-32601,"message":"Method not found"}}`;
  if (id !== undefined) console.log(answers[method]?.() ?? unknown);
}
