/** The real addon in plain Node: what a window does about ownership needs no editor. */
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { dist } from "../../extension/scripts/common.mjs";
import { loadAddon } from "../../extension/src/addon";
import type { WindowState } from "../../extension/src/generated/addon";
import { uses } from "../support/agents";
import { Project } from "../support/project";
import { SHOP, USES_OF_TOTAL } from "../support/shop";
import { eventually, gone } from "../support/waiting";

async function openWindow(project: Project) {
  process.env.PATCHBAY_HOME = project.home;
  const { addon, binary } = loadAddon(dist);
  const nothing = () => Promise.resolve([]);
  let state: WindowState | undefined;
  const features = { references: nothing, diagnostics: nothing };
  const window = project.closing(
    await addon.openWindow(project.root, binary, features, (next) => (state = next)),
  );
  return {
    window,
    becomes: (phase: WindowState["phase"]) => eventually(() => assert.equal(state?.phase, phase)),
  };
}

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

test("an addon that cannot load says why", (t) => {
  const { root } = Project.for(t);
  assert.throws(() => loadAddon(root), /Cannot find module.*Install the package that was built for/);
  writeFileSync(join(root, "patchbay.node"), "built for another machine");
  assert.throws(() => loadAddon(root), /cannot load its native module: .*patchbay\.node/);
});
