/** The real addon in plain Node: what a window does about ownership needs no editor. */
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { loadAddon } from "../../extension/src/addon";
import { uses } from "../support/agents";
import { journalServer, readJournal } from "../support/journal";
import { Project } from "../support/project";
import { SHOP, USES_OF_TOTAL } from "../support/shop";
import { eventually, gone, NEEDS_SIGNALS } from "../support/waiting";
import { openWindow } from "../support/window";

test("a window takes over from a headless hub while an agent keeps calling", async (t) => {
  const project = Project.for(t);
  const agent = await project.stdio({ name: "busy" });
  const headless = (await project.status()).owner;
  const { window } = await openWindow(project);

  const takeover = { done: false };
  const started = window.start().finally(() => (takeover.done = true));
  while (!takeover.done) assert.deepEqual(await uses(agent, "Cart.total"), USES_OF_TOTAL);
  await started;

  assert.deepEqual(await uses(agent, "Cart.total"), USES_OF_TOTAL);
  const { owner, clients } = await project.status();
  assert.deepEqual([owner.kind, owner.pid, clients[0]?.name], ["window", process.pid, "busy"]);
  await gone(headless.pid);
});

test("a newer window becomes the owner, and the older one takes the workspace back after it", async (t) => {
  const project = Project.for(t);
  const [older, newer] = [await openWindow(project), await openWindow(project)];
  await older.window.start();
  await newer.window.start();
  await older.becomes("guest");
  assert.match((await older.window.call("find_references", { symbolId: "tax" })).text, /tax\.py/);
  await newer.window.stop();
  await older.becomes("owner");
});

test("an unsaved buffer outlasts the engine and the hub", async (t) => {
  const project = Project.for(t);
  const { window } = await openWindow(project);
  const path = join(project.root, "tools/tax.py");
  window.setBuffer(path, `${SHOP["tools/tax.py"]}tax(1)\n`);
  await window.start();
  const agent = await project.stdio();
  const expected = ["tools/tax.py:6", "tools/tax.py:7"];
  assert.deepEqual(await uses(agent, "tax"), expected);

  const engine = (await project.status()).servers[0]?.pid;
  assert.ok(engine);
  process.kill(engine, "SIGKILL");
  await gone(engine);
  assert.deepEqual(await uses(agent, "tax"), expected);
  await window.restart();
  assert.deepEqual(await uses(agent, "tax"), expected);

  window.setBuffer(path);
  await eventually(async () => assert.deepEqual(await uses(agent, "tax"), ["tools/tax.py:6"]));
});

test("an owner that does not answer is named, and gives way once it is ended", NEEDS_SIGNALS, async (t) => {
  const project = Project.for(t);
  await project.url();
  const { pid } = (await project.status()).owner;
  const { window, state } = await openWindow(project);
  process.kill(pid, "SIGSTOP");
  try {
    await assert.rejects(window.start(), new RegExp(`pid ${pid}.*does not answer`));
    await eventually(() => assert.equal(state()?.stuckOwner, pid));
  } finally {
    process.kill(pid, "SIGKILL");
  }
  await window.start();
  assert.equal((await project.status()).owner.kind, "window");
});

test("a restricted window mounts no server until the workspace is trusted", async (t) => {
  const project = Project.for(t);
  project.configure({ mcpServers: { journal: journalServer(project) } });
  const { window } = await openWindow(project, { restricted: true });
  await window.start();
  const agent = await project.stdio();
  const write = () => agent.callTool({ name: "journal__write", arguments: { token: "a" } });
  assert.deepEqual(await uses(agent, "Cart.total"), USES_OF_TOTAL);
  await assert.rejects(write);
  assert.deepEqual(readJournal(project).started, []);

  await window.configure({ restricted: false });
  assert.ok(!(await write()).isError);
});

test("an addon that cannot load says why", (t) => {
  const { root } = Project.for(t);
  assert.throws(() => loadAddon(root), /Cannot find module.*Install the package that was built for/);
  writeFileSync(join(root, "patchbay.node"), "built for another machine");
  assert.throws(() => loadAddon(root), /cannot load its native module: .*patchbay\.node/);
});
