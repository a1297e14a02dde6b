/** TLS, legacy SSE, and the choice of port. */
import assert from "node:assert/strict";
import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { type AddressInfo, connect, createServer } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { connect as connectTls } from "node:tls";
import { SSEClientTransport } from "@modelcontextprotocol/client";
import { connect as connectAgent, uses } from "../support/agents";
import { Project } from "../support/project";
import { USES_OF_TOTAL } from "../support/shop";
import { eventually } from "../support/waiting";

const urlOf = async (project: Project, ...flags: string[]) =>
  new URL((await project.json<{ url: string }>("url", ...flags)).url);
const certificateOf = async (project: Project) => (await project.json<{ file: string }>("certificate")).file;

/** Resolves with the certificate served, if `trusted` vouches for it. */
async function shakeHands(
  { port }: URL,
  trusted?: string,
  host = "127.0.0.1",
): Promise<X509Certificate | undefined> {
  const socket = connectTls({
    host,
    family: 4,
    port: Number(port),
    ca: trusted && readFileSync(trusted),
  } as object);
  await once(socket, "secureConnect");
  const served = socket.getPeerX509Certificate();
  socket.destroy();
  return served;
}

test("a legacy SSE client is served, and forgotten when it hangs up", async (t) => {
  const project = Project.for(t);
  const url = await urlOf(project, "--sse");

  const agent = project.closing(await connectAgent(new SSEClientTransport(url), { name: "old" }));
  assert.deepEqual(await uses(agent, "Cart.total"), USES_OF_TOTAL);
  assert.equal((await project.status()).clients[0]?.transport, "sse");
  await agent.close();
  await eventually(async () => assert.deepEqual((await project.status()).clients, []));
});

test("SSE needs the token on both routes, and offers none of the socket's commands", async (t) => {
  const url = await urlOf(Project.for(t), "--sse");
  const headers = { authorization: `Bearer ${url.searchParams.get("token") ?? ""}` };
  assert.equal((await fetch(new URL("/sse", url))).status, 401);
  assert.equal((await fetch(url, { headers: { origin: "https://page.invalid" } })).status, 403);

  const events = (await fetch(new URL("/sse", url), { headers })).body
    ?.pipeThrough(new TextDecoderStream())
    .getReader();
  assert.ok(events);
  const messages = new URL(/data: (.*)/.exec((await events.read()).value ?? "")?.[1] ?? "", url);
  const post = async (to: URL, headers = {}) =>
    (await fetch(to, { method: "POST", headers, body: '{"id":1,"method":"patchbay/url"}' })).status;
  assert.equal(await post(messages), 401);
  assert.equal(await post(new URL("/messages?sessionId=0", url), headers), 404);
  assert.equal(await post(messages, headers), 202);
  assert.match((await events.read()).value ?? "", /-32601/);
  await events.cancel();
});

test("TLS has a certificate for loopback that cannot sign others", async (t) => {
  const project = Project.for(t);
  const [url, file] = [await urlOf(project, "--tls"), await certificateOf(project)];
  assert.equal(url.protocol, "https:");
  // A connection that says nothing must hold up no other.
  const silent = connect(Number(url.port), "127.0.0.1");
  await assert.rejects(shakeHands(url), /self.signed/);
  assert.equal((await shakeHands(url, file))?.ca, false);
  assert.ok(await shakeHands(url, file, "localhost"));
  assert.doesNotMatch(readFileSync(file, "utf8"), /PRIVATE/);
  silent.destroy();
});

test("the user's own certificate applies at once, and a broken one is explained", async (t) => {
  const [project, issuer] = [Project.for(t), Project.for(t)];
  const [url, own] = [await urlOf(project, "--tls"), await certificateOf(issuer)];
  copyFileSync(own, join(project.home, "tls/cert.pem"));
  assert.match((await project.run(["url", "--tls"])).stderr, /cannot read .*key\.pem/);
  const { key } = JSON.parse(readFileSync(own.replace(/pem$/, "json"), "utf8")) as { key: string };
  writeFileSync(join(project.home, "tls/key.pem"), key);
  assert.ok(await shakeHands(url, own));
});

test("a workspace takes the port asked for, else a free one that no other workspace remembers", async (t) => {
  const project = Project.for(t);
  const portOf = async (...args: string[]) => {
    const hub = project.raw("serve", ...args);
    let port: string | undefined;
    while (!port) port = /^url: .*:(\d+)/.exec(await hub.line())?.[1];
    await hub.close();
    return Number(port);
  };
  const first = await portOf();
  assert.ok(first >= 27101);
  assert.notEqual(await portOf("--workspace", "src"), first);

  const squatter = createServer().listen(0, "127.0.0.1");
  await once(squatter, "listening");
  const wanted = (squatter.address() as AddressInfo).port;
  assert.notEqual(await portOf("--port", String(wanted)), wanted);
  await once(squatter.close(), "close");
  assert.equal(await portOf("--port", String(wanted)), wanted);
  assert.equal(await portOf(), wanted);
});
