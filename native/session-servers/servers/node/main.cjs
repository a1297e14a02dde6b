// Patchbay's Node session. This process speaks MCP and keeps the time; worker.cjs evaluates the code.
"use strict";
const { Supervisor } = require("./supervisor.cjs");
const { readLines } = require("./wire.cjs");

const DEFAULT_TIMEOUT_MS = 30_000;
const EVALUATE = {
  name: "evaluate",
  description: "Runs JavaScript in the session, and gives the value of the last expression.",
  inputSchema: {
    type: "object",
    properties: { code: { type: "string" }, timeout: { type: "number", description: "In milliseconds." } },
    required: ["code"],
  },
};

/** @param {object} message */
function send(message) {
  sendLine(JSON.stringify({ jsonrpc: "2.0", ...message }));
}

/** @param {unknown} id @param {any} call Its arguments are JSON already, and parsing them would round an integer. */
function sendCall(id, { argumentsJson, ...names }) {
  const head = JSON.stringify({ jsonrpc: "2.0", id, method: "patchbay/call", params: names });
  sendLine(`${head.slice(0, -"}}".length)},"arguments":${argumentsJson}}}`);
}

/** @param {string} line */
function sendLine(line) {
  // A lone surrogate is not valid in UTF-8. JSON.stringify escapes only those, and in lower case.
  process.stdout.write(`${line.replace(/\\\\|\\ud[89a-f]../g, (it) => (it.length > 2 ? "\ufffd" : it))}\n`);
}

/** @param {unknown} id @param {number} code @param {string} message */
function refuse(id, code, message) {
  send({ id, error: { code, message } });
}

/** @param {import("./results.cjs").Outcome & { output: string }} result */
function toolResult(result) {
  const { output, value, error } = result;
  const parts = [output.trimEnd(), typeof value === "string" ? value : JSON.stringify(value)];
  if (error) {
    const fixes = (error.suggestedFixes ?? []).map((fix) => `- ${fix}`);
    parts.push(`${error.code}: ${error.message}`, error.traceback ?? "", ...fixes);
  }
  const content = [{ type: "text", text: parts.filter(Boolean).join("\n") }];
  return { content, structuredContent: result, isError: error !== undefined };
}

const supervisor = new Supervisor({
  onResult: (id, result) => send({ id, result: toolResult(result) }),
  onCall: sendCall,
});

/** @param {unknown} id @param {unknown} method @param {any} params */
function onRequest(id, method, params) {
  switch (method) {
    case "initialize": {
      const serverInfo = { name: "patchbay-node", version: process.versions.node };
      return send({ id, result: { protocolVersion: "2025-11-25", capabilities: { tools: {} }, serverInfo } });
    }
    case "ping":
      return send({ id, result: {} });
    case "tools/list":
      return send({ id, result: { tools: [EVALUATE] } });
    case "tools/call": {
      const { code, timeout = DEFAULT_TIMEOUT_MS } = params?.arguments ?? {};
      if (params?.name !== "evaluate")
        return refuse(id, -32602, `There is no tool ${params?.name}. Use evaluate.`);
      if (typeof code !== "string" || typeof timeout !== "number") {
        return refuse(id, -32602, "Give code as a string, and timeout in milliseconds.");
      }
      return supervisor.evaluate(id, code, timeout);
    }
    default:
      return refuse(id, -32601, `There is no method ${method}.`);
  }
}

/** @param {string} line */
function onLine(line) {
  if (!line.trim()) return;
  let message;
  try {
    message = JSON.parse(line);
  } catch {
    return refuse(null, -32700, "The line is not JSON.");
  }
  if (message?.constructor !== Object) refuse(null, -32600, "A message must be an object.");
  else if (!("method" in message)) supervisor.answerCall(message);
  else if ("id" in message) onRequest(message.id, message.method, message.params);
  else if (message.method === "notifications/cancelled") supervisor.cancel(message.params?.requestId);
}

readLines(process.stdin, onLine);
process.stdin.on("end", () => supervisor.exit(0));
process.stdout.on("error", () => supervisor.exit(0));
for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => supervisor.exit(1));
