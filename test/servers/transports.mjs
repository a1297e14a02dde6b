// Carries a `Connection` over stdio, Streamable HTTP or HTTP+SSE.
import { randomUUID } from "node:crypto";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { Connection } from "./kit.mjs";

const line = (message) => JSON.stringify({ jsonrpc: "2.0", ...message });

/** `onDiscover` is what an old server does about a request from the future: "exit" or "ignore". */
export async function serveStdio(offer, options) {
  const connection = new Connection(offer, options, (message) =>
    process.stdout.write(`${line(message)}\n`, options.encoding),
  );
  for await (const text of createInterface({ input: process.stdin })) {
    const message = JSON.parse(text);
    const quirk = message.method === "server/discover" && options.onDiscover;
    if (quirk === "exit") process.exit(1);
    if (!quirk) void connection.receive(message);
  }
  process.exit(0);
}

/** A request handler for `/mcp` and `/sse`. Emptying its `sessions` is as good as a restart. */
export function httpHandler(offer, options = {}) {
  const sessions = new Map();
  const everyone = new Connection(offer, options, () => undefined);
  const stream = (response, headers) => {
    response.writeHead(200, { "content-type": "text/event-stream", ...headers }).flushHeaders();
    return (message) => response.write(`data: ${line(message)}\n\n`);
  };
  const open = () => {
    const id = randomUUID();
    sessions.set(id, new Connection(offer, options, () => undefined));
    return id;
  };

  async function handle(request, response) {
    const url = new URL(request.url, "http://127.0.0.1");
    if (url.pathname === "/sse") {
      if (request.method !== "GET") return response.writeHead(405).end();
      const id = open();
      sessions.get(id).push = stream(response);
      return response.write(`event: endpoint\ndata: /post?id=${id}\n\n`);
    }
    const message = request.method === "POST" ? await json(request) : undefined;
    const id =
      url.searchParams.get("id") ??
      (message?.method === "initialize" ? open() : request.headers["mcp-session-id"]);
    const connection = options.stateless ? everyone : sessions.get(id);
    if (!connection) return response.writeHead(404).end();
    if (request.method === "GET") return (connection.push = stream(response));
    if (url.pathname === "/post" || message?.id === undefined || message.method === undefined) {
      response.writeHead(202).end();
      return message && connection.receive(message);
    }
    if (options.stateless) response.on("close", () => connection.running.get(message.id)?.abort());
    await connection.receive(message, stream(response, id ? { "mcp-session-id": id } : {}));
    return response.end();
  }
  return { handle, sessions };
}
