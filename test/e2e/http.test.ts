import assert from "node:assert/strict";
import { readdirSync, statSync } from "node:fs";
import { type IncomingMessage, type OutgoingHttpHeaders, request } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { STATELESS } from "../support/agents";
import { Project } from "../support/project";

const INITIALIZE = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize" });
const PING = JSON.stringify({ jsonrpc: "2.0", id: 2, method: "ping" });

/** Unlike `fetch`, this sends whatever headers it is given. */
function send(url: string, headers: OutgoingHttpHeaders, body = INITIALIZE, method = "POST") {
  return new Promise<IncomingMessage>((resolve, reject) => {
    request(url, { method, headers, agent: false }, (response) => resolve(response.resume()))
      .on("error", reject)
      .end(body);
  });
}

async function status(...args: Parameters<typeof send>) {
  return (await send(...args)).statusCode;
}

test("only a local caller with the token is served", async (t) => {
  const url = await Project.for(t).url();
  const [bare = "", token = ""] = url.split("?token=");
  assert.equal(new URL(url).hostname, "127.0.0.1");
  assert.equal(await status(url, {}), 200);
  assert.equal(
    await status(bare, { authorization: `Bearer ${token}`, origin: "http://localhost:6274" }),
    200,
  );
  assert.equal(await status(bare, {}), 401);
  assert.equal(await status(bare, { authorization: "Bearer wrong" }), 401);
  assert.equal(await status(url, { host: "localhost.invalid" }), 403);
  assert.equal(await status(url, { origin: "https://page.invalid" }), 403);
  assert.equal(await status(url, { origin: "null" }), 403);
});

test("a body that is malformed or too large is refused", async (t) => {
  const url = await Project.for(t).url();
  assert.equal(await status(url, {}, "{"), 400);
  assert.equal(await status(url, { "content-length": 33 << 20 }, ""), 413);
});

test("a session lasts from initialize to DELETE", async (t) => {
  const project = Project.for(t);
  const url = await project.url();
  const session = { "mcp-session-id": (await send(url, {})).headers["mcp-session-id"] };
  assert.equal(await status(url, {}, PING), 400);
  assert.equal(await status(url, session, PING), 200);
  assert.equal(await status(url, session, "", "DELETE"), 200);
  assert.equal(await status(url, session, PING), 404);
  assert.deepEqual((await project.status()).clients, []);
});

test("a stateless request's headers must agree with its body", async (t) => {
  const url = await Project.for(t).url();
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": STATELESS,
    "io.modelcontextprotocol/clientCapabilities": {},
  };
  const body = JSON.stringify({
    jsonrpc: "2.0",
    id: 1,
    method: "tools/call",
    params: { name: "status", _meta },
  });
  const headers = { "mcp-protocol-version": STATELESS, "mcp-method": "tools/call" };
  assert.equal(await status(url, { ...headers, "mcp-name": "status" }, body), 200);
  assert.equal(await status(url, { ...headers, "mcp-name": "doctor" }, body), 400);
  assert.equal(await status(url, headers, body), 400);
});

test("the token outlasts the hub, and only the user can read it", async (t) => {
  const project = Project.for(t);
  const token = async () => new URL(await project.url()).searchParams.get("token") ?? "";
  const first = await token();
  await project.run(["stop"]);
  assert.equal(await token(), first);

  const status = await project.status();
  assert.ok(!JSON.stringify(status).includes(first));
  if (process.platform === "win32") return;
  const folder = join(project.home, "workspaces", readdirSync(join(project.home, "workspaces"))[0] ?? "");
  for (const path of [folder, status.owner.socket, join(folder, "http.json"), join(folder, "hub.log")]) {
    assert.equal(statSync(path).mode & 0o077, 0, path);
  }
});
