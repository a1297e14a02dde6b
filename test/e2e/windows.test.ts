/** What agents get from each window of a workspace, and what a person there is told. The addon stands in plain Node. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { dist } from "../../extension/scripts/common.mjs";
import { loadAddon } from "../../extension/src/addon";
import { failure, text, value } from "../support/agents";
import { Project } from "../support/project";
import { referenceServer } from "../support/servers";
import { SHOP } from "../support/shop";
import { eventually } from "../support/waiting";
import { openWindow } from "../support/window";

const PAUSED = { key: "first run", name: "Pay", pausedAt: "pay.js:3" };

/** A window's answers, in which each value is the window's name. */
function answersOf(project: Project, name: string, time: number) {
  const place = { path: join(project.root, "tools/tax.py"), line: 1, column: 0 };
  return {
    evaluate: () => Promise.resolve({ value: name, output: "", stack: [], variables: [] }),
    selection: () => Promise.resolve({ place, endLine: 1, text: `selected in ${name}`, time }),
  };
}

test("a debugger keeps its window the owner, and a guest's debugger and selection reach agents too", async (t) => {
  const project = Project.for(t);
  const first = await openWindow(project, { answers: answersOf(project, "first", 1) });
  await first.window.start();
  first.window.setDebugSessions([PAUSED]);
  const agent = await project.stdio();
  const evaluate = async (session: string) =>
    (await value(agent, "execute_code", { session, code: "x" })).value;
  const selection = async () => JSON.stringify(await agent.readResource({ uri: "patchbay://selection" }));
  assert.equal(await eventually(() => evaluate("debug-1")), "first");

  const second = await openWindow(project, { answers: answersOf(project, "second", 2) });
  await second.window.start();
  await second.becomes("guest");
  second.window.setDebugSessions([{ ...PAUSED, key: "second run" }]);
  assert.equal(await eventually(() => evaluate("debug-2")), "second");
  assert.equal(await evaluate("debug-1"), "first");
  assert.match(await selection(), /selected in second/);

  await second.window.close();
  await eventually(async () =>
    assert.deepEqual(
      (await project.status()).sessions.map(({ id }) => id),
      ["debug-1"],
    ),
  );
  assert.match(await selection(), /selected in first/);
});

test("a restarted debugger stays the active session, even if its new run begins before the old one ends", async (t) => {
  const project = Project.for(t);
  const { window } = await openWindow(project);
  await window.start();
  const restarted = { ...PAUSED, key: "second run" };
  const steps = [
    [[PAUSED], ["debug-1 active"]],
    [
      [PAUSED, restarted],
      ["debug-1 active", "debug-2"],
    ],
    [[restarted], ["debug-2 active"]],
  ] as const;
  for (const [running, expected] of steps) {
    window.setDebugSessions([...running]);
    await eventually(async () => {
      const { sessions } = await project.status();
      assert.deepEqual(
        sessions.map(({ id, active }) => (active ? `${id} active` : id)),
        expected,
      );
    });
  }
});

test("a guest of a headless hub is asked, and a permission is listed until it is revoked", async (t) => {
  const project = Project.for(t);
  project.configure({
    mcpServers: { everything: referenceServer("everything") },
    policy: { everything__echo: "ask" },
  });
  const agent = await project.stdio({ name: "asker" });
  const echo = { message: "hello" };
  await text(agent, "everything__get-sum", { a: 1, b: 2 });
  assert.equal((await failure(agent, "everything__echo", echo)).code, "DENIED");
  const { window, state, becomes } = await openWindow(project);
  await window.start();
  await becomes("guest");
  assert.deepEqual(state()?.status?.clients[0]?.ownServers, ["everything"]);

  const call = text(agent, "everything__echo", echo);
  const question = await eventually(() => state()?.status?.questions[0] ?? assert.fail("nothing is asked"));
  await window.answer(question.id, "always");
  assert.equal(await call, "Echo: hello");
  await project.json("allow", "everything__echo");
  const agents = () => state()?.permissions?.map(({ agent }) => agent);
  await eventually(() => assert.deepEqual(agents(), ["asker", undefined]));
  await window.revokePermission("everything__echo");
  await eventually(() => assert.deepEqual(agents(), ["asker"]));
  await window.revokePermission("everything__echo", "asker");

  await window.close();
  await eventually(async () => assert.equal((await failure(agent, "everything__echo", echo)).code, "DENIED"));
});

test("a question passes to the agent when the last window closes", async (t) => {
  const project = Project.for(t);
  project.configure({
    mcpServers: { everything: referenceServer("everything") },
    policy: { everything__echo: "ask" },
  });
  const agent = await project.stdio({ capabilities: { elicitation: {} } });
  agent.setRequestHandler("elicitation/create", () => ({ action: "accept", content: {} }));
  // A hub whose servers are in use stays the owner, and so outlives the window.
  await text(agent, "everything__get-sum", { a: 1, b: 2 });
  const { window, state, becomes } = await openWindow(project);
  await window.start();
  await becomes("guest");

  const call = text(agent, "everything__echo", { message: "hello" });
  await eventually(() => assert.equal(state()?.status?.questions.length, 1));
  await window.close();
  assert.equal(await call, "Echo: hello");
});

test("a person's code has no time limit but their cancelling, and its transcript is in local time", async (t) => {
  const project = Project.for(t);
  project.env.TZ = "Asia/Kathmandu";
  // A kind of session that answers with the arguments that it was given.
  const server = `require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
    const { id, method, params } = JSON.parse(line);
    const inputSchema = { type: "object", properties: { code: {}, timeout: { type: "number" } } };
    const result = {
      initialize: { protocolVersion: "2025-11-25", capabilities: { tools: {} }, serverInfo: { name: "mirror", version: "1" } },
      "tools/list": { tools: [{ name: "evaluate", inputSchema }] },
      "tools/call": { content: [{ type: "text", text: "limit " + params?.arguments?.timeout }] },
    }[method];
    const outcome = result ? { result } : { error: { code: -32601, message: "unknown" } };
    if (id !== undefined && params?.arguments?.code !== "hang") console.log(JSON.stringify({ jsonrpc: "2.0", id, ...outcome }));
  })`;
  project.configure({
    mcpServers: { mirror: { command: process.execPath, args: ["-e", server], session: true } },
  });
  await project.url();
  const { window } = await openWindow(project);
  const session = await window.startSession("mirror");

  const minutes = [Date.now()];
  const { text: answer } = await window.call("execute_code", { session, code: "1" });
  minutes.push(Date.now());
  assert.ok(Number(/limit (\d+)/.exec(answer)?.[1]) > 7 * 24 * 3_600_000, answer);
  assert.match((await project.run(["session", "eval", "1"])).stdout, /limit 30000/);

  const isRunning = eventually(async () => assert.match(await window.transcript(session), /\(running\)/));
  const cancelled = await window.call(
    "execute_code",
    { session, code: "hang" },
    isRunning.then(() => true),
  );
  assert.equal(cancelled.text, "Cancelled.");
  await eventually(async () => assert.match(await window.transcript(session), /\(cancelled\)/));

  const local = (time: number) =>
    new Date(time).toLocaleTimeString("en-GB", { timeZone: project.env.TZ }).slice(0, 5);
  const shown = /^# user, (\d\d:\d\d):\d\d$/m.exec(await window.transcript(session))?.[1] ?? "";
  assert.ok(minutes.map(local).includes(shown), shown);
});

test("a failure names the remedy that a person in the editor has", async (t) => {
  const project = Project.for(t);
  const { window } = await openWindow(project, { restricted: true });
  await window.start();
  const said = async (tool: string, typed: Record<string, string>) => (await window.call(tool, typed)).text;
  const rename = { symbolId: "gross", newName: "total" };
  assert.match(await said("rename_symbol", rename), /Restricted Mode\n- You can trust it/);

  await window.configure({ restricted: false });
  await said("rename_symbol", rename);
  project.write({ "tools/tax.py": SHOP["tools/tax.py"].replace("gross", "mine") });
  assert.match(await said("undo_edit", { editId: "all" }), /by hand, and then choose Keep on its row/);

  await window.steer("engine", "stop");
  assert.match(
    await said("find_references", { symbolId: "tax" }),
    /is stopped\n- You can start it in the Servers view/,
  );
});

test("switching a server off and on again leaves its entry as it was written", async (t) => {
  const project = Project.for(t);
  const config = `{\n  "mcpServers": {\n    // Ours\n    "docs": {\n      "command": "docs" // Not on the PATH yet\n    }\n  }\n}\n`;
  project.write({ "../home/config.json": config });
  await (await openWindow(project)).window.start();
  const { addon } = loadAddon(dist);
  const { file, line } = await addon.findServerEntry("docs");
  assert.equal(line, 4);
  await addon.setServerDisabled("docs", true);
  assert.equal((await project.server("docs"))?.state, "disabled");
  assert.match(readFileSync(file, "utf8"), /Ours[^]*Not on the PATH yet/);
  await addon.setServerDisabled("docs", false);
  assert.equal(readFileSync(file, "utf8"), config);
});

test(
  "the certificate's command has sudo only for somebody who is not root",
  { skip: process.platform !== "linux" },
  async (t) => {
    const { installCommand } = await Project.for(t).json("certificate");
    assert.equal(/\bsudo /.test(installCommand), process.getuid?.() !== 0, installCommand);
  },
);
