/** Sessions as the hub runs them. Python's own are in `full/`, since this suite needs only Node. */
import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { test, type TestContext } from "node:test";
import type { Client } from "@modelcontextprotocol/client";
import { root } from "../../extension/scripts/common.mjs";
import { failure, text, toolNames, value } from "../support/agents";
import { Project } from "../support/project";
import { eventually, gone } from "../support/waiting";
import { openWindow } from "../support/window";

function withNode(t: TestContext, config: object = { policy: { host: "allow" } }) {
  const project = Project.for(t);
  project.env.PATH = dirname(process.execPath);
  project.configure(config);
  return project;
}

const run = async (agent: Client, session: string, code: string) =>
  (await value(agent, "execute_code", { session, code })).value;
const fails = (agent: Client, session: string, code: string, more = {}) =>
  failure(agent, "execute_code", { session, code, ...more });

test("the next call follows the user's choice, and the user shares the session", async (t) => {
  const project = withNode(t, {});
  const agent = await project.stdio({ name: "helper" });
  const none = await fails(agent, "active", "1");
  assert.deepEqual([none.code, none.message], ["NO_SESSION", "no session selected"]);

  await project.json("session", "start", "node");
  await project.json("session", "eval", "who = 'first'");
  await project.json("session", "start", "node");
  assert.equal(await run(agent, "active", "typeof who"), "undefined");
  await project.json("session", "select", "node-1");
  assert.equal(
    await text(agent, "execute_code", { session: "active", code: "console.log(1); who" }),
    "1\n=> first\n[node-1]",
  );
  const { stdout } = await project.run(["session", "transcript"]);
  assert.match(
    stdout,
    /^# user, .*\n> who = 'first'\n {2}first\n\n# helper, .*\n> console.log\(1\); who\n {2}1\n {2}first/,
  );

  assert.equal((await failure(agent, "stop_session", { session: "node-1" })).code, "DENIED");
  const pid = await run(agent, "active", "process.pid");
  await project.json("session", "stop");
  await gone(pid);
  assert.equal((await fails(agent, "active", "1")).code, "NO_SESSION");
  await project.json("session", "select", "node");
  assert.equal(await run(agent, "active", "1 + 1"), 2);
  await project.json("session", "select", "--none");
  assert.deepEqual(
    (await project.status()).sessions.map(({ id, active }) => [id, active]),
    [["node-2", false]],
  );
});

test("a session that the user did not start needs their permission", async (t) => {
  const project = withNode(t, {});
  const [one, other] = [await project.stdio({ name: "one" }), await project.stdio({ name: "other" })];
  assert.match((await fails(one, "node", "1")).suggestedFixes.join(), /patchbay allow host/);
  assert.equal((await failure(one, "start_session", { kind: "node" })).code, "DENIED");
  await project.json("allow", "host", "--agent", "one");
  assert.equal(await text(one, "execute_code", { session: "node", code: "1" }), "1\n[node-1, newly started]");
  await project.json("session", "select", "node-1");
  assert.equal((await fails(other, "active", "1")).code, "DENIED");

  await project.json("session", "select", (await project.json("session", "start", "node")).id);
  assert.equal(await run(other, "active", "1"), 1);
  project.configure({ policy: { host: "deny" } });
  await eventually(async () => assert.match((await fails(other, "active", "1")).message, /denies `host`/));
  assert.match((await failure(other, "run_tests")).message, /denies `host`/);
});

test("errors, time-outs and cancellation keep the state, and a crash is never hidden", async (t) => {
  const project = withNode(t);
  const agent = await project.stdio();
  await run(agent, "node", "kept = 7; function boom() { throw new RangeError('far'); }");
  const thrown: any = await fails(agent, "node", "console.log('before'); boom()");
  assert.deepEqual(
    [thrown.code, thrown.message, thrown.output],
    ["SCRIPT_ERROR", "RangeError: far", "before\n"],
  );
  assert.match(thrown.traceback, /at boom/);
  assert.equal((await fails(agent, "node", "for (;;);", { timeout: 200 })).code, "TIMEOUT");

  const cancel = new AbortController();
  const endless = agent.callTool(
    { name: "execute_code", arguments: { session: "node", code: "for (;;);" } },
    { signal: cancel.signal },
  );
  await eventually(async () => assert.equal((await project.status()).sessions[0]?.state, "busy"));
  assert.match((await fails(agent, "node", "1", { timeout: 50 })).message, /busy with another call/);
  cancel.abort();
  await assert.rejects(endless);
  assert.equal(await run(agent, "node", "kept"), 7);

  const lost = await fails(agent, "node", "process.exit(5)");
  assert.match(`${lost.code} ${lost.message}`, /SESSION_LOST.*node-1 has lost its state.*5/);
  assert.equal((await fails(agent, "active", "kept")).code, "SESSION_LOST");
  const fresh = await value(agent, "execute_code", { session: "node", code: "process.pid" });
  assert.deepEqual([fresh.session, fresh.started], ["node-2", true]);

  process.kill(fresh.value, "SIGKILL");
  await eventually(async () => assert.equal((await project.status()).sessions[0]?.state, "lost"));
  assert.equal((await fails(agent, "node", "1")).code, "SESSION_LOST");
});

test("a session calls tools and other sessions, and a script several sessions, but none calls itself", async (t) => {
  const project = withNode(t);
  const agent = await project.stdio();
  for (const id of ["node-1", "node-2"])
    assert.equal((await value(agent, "start_session", { kind: "node" })).id, id);
  const code = `(await mcp.patchbay.find_references({ symbolId: "Cart.total" })).total`;
  const called = await value(agent, "execute_code", { session: "active", code });
  assert.deepEqual([called.session, called.value, called.calls[0].tool], ["node-1", 2, "find_references"]);

  const within = (session: string, code: string) =>
    `(await mcp.patchbay.execute_code(${JSON.stringify({ session, code })})).value`;
  assert.equal(await run(agent, "node-1", within("node-2", "6 * 7")), 42);
  assert.match(
    (await fails(agent, "node-1", within("node-2", within("active", "1")))).message,
    /node-1 cannot call itself/,
  );
  const script = `return [${within("node-1", "1")}, ${within("node-2", "2")}]`;
  assert.deepEqual((await value(agent, "execute_code", { code: script })).value, [1, 2]);
  assert.match(
    (await fails(agent, "ruby", "1")).suggestedFixes.join(),
    /`python`, `node`, `jupyter`, `smalltalk`/,
  );
  assert.match((await fails(agent, "smalltalk", "1")).message, /`gst` is not on the PATH/);
});

test("a configured server is a session, and answers the engine's tools while it is active", async (t) => {
  const tally = { command: process.execPath, args: [join(root, "test/servers/tally.mjs")], session: true };
  const project = withNode(t, { mcpServers: { tally } });
  const agent = await project.stdio();
  assert.equal((await value(agent, "list_runtimes")).sessionKinds.at(-1).kind, "tally");
  let changes = 0;
  agent.setNotificationHandler("notifications/tools/list_changed", () => void changes++);
  await toolNames(agent);
  await project.json("session", "start", "tally");
  assert.deepEqual([await run(agent, "active", "2"), await run(agent, "tally", "3")], ["2", "5"]);
  await eventually(() => assert.ok(changes > 0));
  assert.ok((await toolNames(agent)).includes("abort"));
  assert.equal(await text(agent, "abort"), "the tally is 0");

  project.configure({ mcpServers: { tally }, policy: { tally: "deny" } });
  assert.match((await fails(agent, "active", "1")).message, /denies `tally__evaluate`/);
  assert.match((await failure(agent, "abort")).message, /denies `tally__abort`/);
  project.configure({ mcpServers: { tally } });

  assert.equal((await fails(agent, "active", "die")).code, "SESSION_LOST");
  assert.equal((await failure(agent, "abort")).code, "SESSION_LOST");
  await project.json("session", "select", "--none");
  assert.equal(await text(agent, "abort"), "no edit is pending");
});

test("a hub with a busy session is not taken over unasked, and the session outlives it", async (t) => {
  const project = withNode(t);
  await project.json("session", "start", "node");
  const { value: pid } = await project.json("session", "eval", "process.pid");
  const busy = project.run(["session", "eval", "await new Promise(() => {})"]);
  await eventually(async () => assert.equal((await project.status()).sessions[0]?.state, "busy"));
  const { window, becomes, state } = await openWindow(project);
  await window.start();
  await becomes("guest");
  assert.equal(state()?.status?.sessions[0]?.id, "node-1");

  const agent = await project.stdio();
  window.setBuffer(join(project.root, "tools/tax.py"), "def typed(): ...\n");
  await eventually(() => value(agent, "get_symbol", { symbolId: "typed" }));
  assert.match(
    (await failure(agent, "edit_symbol", { symbolId: "typed", action: "delete" })).message,
    /unsaved/,
  );

  await window.takeOwnership();
  assert.notEqual((await busy).code, 0);
  assert.equal(await run(agent, "active", "process.pid"), pid);
});

test("a session's processes end when its keeper is killed", async (t) => {
  const project = withNode(t);
  const agent = await project.stdio();
  const spawn = `require("child_process").spawn(process.execPath, ["-e", "setInterval(() => {}, 1e3)"])`;
  const pids = await run(agent, "node", `[process.pid, ${spawn}.pid]`);
  process.kill(await run(agent, "node", "process.ppid"), "SIGKILL");
  await Promise.all(pids.map(gone));
});
