/** Remote servers that limit, move, stumble and forget, and the ways out to them. */
import assert from "node:assert/strict";
import { once } from "node:events";
import type { IncomingMessage, ServerResponse } from "node:http";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { Readable } from "node:stream";
import { text as readAll } from "node:stream/consumers";
import { type TestContext, test } from "node:test";
import { lab } from "../servers/lab.mjs";
import { httpHandler } from "../servers/transports.mjs";
import { failure, parsed, text, toolNames } from "../support/agents";
import { Project } from "../support/project";
import { listen } from "../support/servers";
import { eventually } from "../support/waiting";

interface Arrival {
  request: IncomingMessage;
  response: ServerResponse;
  message: { id?: unknown; method?: string; params?: any };
}

/** The lab on HTTP. `intercept` sees each request first, and returns something if it has answered. */
async function withRemote(t: TestContext, intercept: (arrival: Arrival) => unknown, path = "/mcp") {
  const project = Project.for(t);
  const offer: any = lab();
  const { handle, sessions } = httpHandler(offer);
  const { origin, port } = await listen(project, async (request, response) => {
    const body = await readAll(request);
    if (intercept({ request, response, message: JSON.parse(body || "{}") })) return;
    const { url, method, headers } = request;
    await handle(Object.assign(Readable.from([body]), { url, method, headers }), response);
  });
  project.configure({ mcpServers: { lab: { url: origin + path } } });
  return { project, offer, sessions, port };
}

const event = (message: object) => `data: ${JSON.stringify({ jsonrpc: "2.0", ...message })}\n\n`;
const STREAM = { "content-type": "text/event-stream" };

test("a server that allows a few requests a second starts and answers, and a long wait is shown", async (t) => {
  let nextAllowed = 0;
  let retryAfter = "0.25";
  const { project } = await withRemote(t, ({ response }) => {
    if (Date.now() < nextAllowed) return response.writeHead(429, { "retry-after": retryAfter }).end();
    nextAllowed = Date.now() + 200;
    return false;
  });
  const agent = await project.stdio();
  const said = ["a", "b", "c"];
  assert.deepEqual(await Promise.all(said.map((it) => text(agent, "lab__echo", { text: it }))), said);
  assert.match(JSON.stringify(await agent.listPrompts()), /lab__greet/);

  nextAllowed = Infinity;
  retryAfter = new Date(Date.now() + 600_000).toUTCString();
  assert.match(
    (await failure(agent, "lab__note", { title: "x" })).message,
    /wait of [56]\d\d s, so the call was not run/,
  );
});

test("a stream that is refused is tried again, and its session is kept", async (t) => {
  const refusals = [503, 0, 400];
  let stream: ServerResponse | undefined;
  const { project, offer, sessions } = await withRemote(t, ({ request, response }) => {
    if (request.method !== "GET") return false;
    const status = refusals.shift();
    if (status) return response.writeHead(status).end();
    stream = response;
    return false;
  });
  const agent = await project.stdio();
  await text(agent, "lab__note", { title: "kept" });
  await eventually(() => assert.ok(stream));
  offer.tools.unannounced = () => undefined;
  stream?.end();
  await eventually(async () => assert.ok((await toolNames(agent)).includes("lab__unannounced")));
  await eventually(() => assert.deepEqual([refusals, sessions.size], [[], 1]));
  assert.deepEqual(await parsed(agent, "lab__notes"), { notes: [{ title: "kept" }] });
});

test("an answer on a stream that broke off arrives despite a 503", async (t) => {
  let id: unknown;
  let hasRefused = false;
  const { project } = await withRemote(t, ({ request, response, message }) => {
    if (message.params?.name === "note") {
      id = message.id;
      return response.writeHead(200, STREAM).end("id: 1\nretry: 10\ndata:\n\n");
    }
    if (request.headers["last-event-id"] !== "1") return false;
    if (hasRefused)
      return response
        .writeHead(200, STREAM)
        .end(event({ id, result: { content: [], structuredContent: { count: 7 } } }));
    hasRefused = true;
    return response.writeHead(503).end();
  });
  const result = await (await project.stdio()).callTool({ name: "lab__note", arguments: { title: "x" } });
  assert.deepEqual([result.structuredContent, hasRefused], [{ count: 7 }, true]);
});

test("a session that is said to be gone with status 200 is made anew", async (t) => {
  const { project, sessions } = await withRemote(t, ({ request, response, message }) => {
    const session = request.headers["mcp-session-id"];
    if (!session || sessions.has(session)) return false;
    const error = { code: -32001, message: "Session not found" };
    return response
      .writeHead(200, { "content-type": "application/json" })
      .end(JSON.stringify({ jsonrpc: "2.0", id: message.id ?? null, error }));
  });
  const agent = await project.stdio();
  await text(agent, "lab__pid");
  sessions.clear();
  assert.match(await text(agent, "lab__echo", { text: "again" }), /^again.*has forgotten its session/);
});

test("a redirect within the site keeps the method, and one to another site is named", async (t) => {
  let location = "/mcp";
  const { project } = await withRemote(
    t,
    ({ request, response }) => request.url === "/old" && response.writeHead(301, { location }).end(),
    "/old",
  );
  const agent = await project.stdio();
  assert.equal(await text(agent, "lab__echo", { text: "moved" }), "moved");

  let visits = 0;
  const other = await listen(project, (_, response) => response.end(String(visits++)));
  location = `${other.origin}/v2/mcp?key=1`;
  for (const client of [agent, await project.stdio()]) {
    const { message } = await failure(client, "lab__pid");
    assert.ok(message.includes(`redirects to ${other.origin}/v2/mcp;`), message);
  }
  assert.equal(visits, 0);
});

/** A SOCKS 5 proxy that takes every connection to `port` on loopback. */
async function socksProxy(project: Project, port: number): Promise<string> {
  const serve = async (client: Socket) => {
    await once(client, "data");
    client.write(Buffer.from([5, 0]));
    await once(client, "data");
    client.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
    client.pipe(connect(port, "127.0.0.1").on("error", () => client.destroy())).pipe(client);
  };
  const server = createServer((client) => void serve(client.on("error", () => undefined))).listen(
    0,
    "127.0.0.1",
  );
  await once(project.closing(server), "listening");
  return `socks5h://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

test(
  "a proxy in the login profile is used, and so is an agent's SOCKS proxy",
  { skip: process.platform === "win32" && "Windows has no login shell" },
  async (t) => {
    const asked: string[] = [];
    // A request to an HTTP proxy names the whole URL, and this one answers it by itself.
    const { project, port } = await withRemote(t, ({ request }) => void asked.push(request.url ?? ""));
    project.configure({ mcpServers: { lab: { url: "http://lab.invalid/mcp" } } });
    project.write({ "../home/.profile": `export http_proxy=http://127.0.0.1:${port}\n` });
    await text(await project.stdio(), "lab__pid");
    assert.equal(asked.at(-1), "http://lab.invalid/mcp");

    await text(await project.stdio({ env: { http_proxy: await socksProxy(project, port) } }), "lab__pid");
    assert.equal(asked.at(-1), "/mcp");
  },
);
