import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { uses } from "../support/agents";
import { Project } from "../support/project";
import { USES_OF_TOTAL } from "../support/shop";
import { eventually, gone, NEEDS_SIGNALS } from "../support/waiting";

async function pids(project: Project) {
  const { owner, servers } = await project.status();
  assert.ok(servers[0]?.pid);
  return { hub: owner.pid, engine: servers[0].pid };
}

test("stop leaves no process, and a connected agent's next call starts a new hub", async (t) => {
  const project = Project.for(t);
  const agent = await project.stdio({ name: "patient" });
  const { hub, engine } = await pids(project);
  assert.equal((await project.run(["stop"])).code, 0);
  await Promise.all([gone(hub), gone(engine)]);
  assert.match((await project.run(["status"])).stderr, /no hub serves/);

  assert.deepEqual(await uses(agent, "Cart.total"), USES_OF_TOTAL);
  assert.equal((await project.status()).clients[0]?.name, "patient");
});

for (const victim of ["engine", "hub"] as const) {
  test(`a call is answered though the ${victim} is killed under it`, NEEDS_SIGNALS, async (t) => {
    const project = Project.for(t);
    const agent = await project.stdio();
    const before = await pids(project);
    // Suspended, the engine holds the call. The ping follows it down one pipe, so the hub has it by then.
    process.kill(before.engine, "SIGSTOP");
    const call = uses(agent, "Cart.total");
    await new Promise(setImmediate);
    await agent.ping();
    process.kill(before[victim], "SIGKILL");
    if (victim === "hub") process.kill(before.engine, "SIGKILL");

    assert.deepEqual(await call, USES_OF_TOTAL);
    assert.notEqual((await pids(project))[victim], before[victim]);
    assert.deepEqual(await uses(agent, "tax"), ["tools/tax.py:6"]);
  });
}

test("the engine ends with a hub that is killed, which leaves nothing in the way", async (t) => {
  const project = Project.for(t);
  await project.json("init");
  const { hub, engine } = await pids(project);
  process.kill(hub, "SIGKILL");
  await gone(engine);
  assert.equal((await project.run(["references", "tax"])).code, 0);
});

test("a stateless agent keeps its subscription across hubs", async (t) => {
  const project = Project.for(t);
  const agent = await project.stdio({ stateless: true });
  let notices = 0;
  agent.setNotificationHandler("notifications/tools/list_changed", () => {
    notices++;
  });
  await agent.listen({ toolsListChanged: true });
  await project.run(["stop"]);
  await uses(agent, "tax");

  const before = notices;
  project.configure({ toolsets: "all" });
  await eventually(() => assert.ok(notices > before));
});

test("fifty proxies started at once share one hub", async (t) => {
  const project = Project.for(t);
  await Promise.all(Array.from({ length: 50 }, () => project.raw().initialize()));
  assert.equal((await project.status()).clients.length, 50);
});

test(
  "serve runs in the foreground, refuses a second owner, and ends on a signal",
  NEEDS_SIGNALS,
  async (t) => {
    const project = Project.for(t);
    const server = project.raw("serve");
    assert.match(await server.line(), /^workspace:/);
    const second = await project.run(["serve"]);
    assert.equal(second.code, 1);
    assert.match(second.stderr, new RegExp(`pid ${String(server.child.pid)}.*patchbay stop`));

    const { owner } = await project.status();
    await project.raw("mcp", "--proxy-socket", owner.socket).initialize();
    const { engine } = await pids(project);
    await server.close();
    assert.equal(server.child.exitCode, 0);
    await gone(engine);
  },
);

test("a hub with no clients exits", async (t) => {
  assert.equal((await Project.for(t).run(["serve", "--idle-timeout", "0"])).code, 0);
});

test("a home folder too deep for a socket's path still works", async (t) => {
  const project = Project.for(t);
  project.env.PATCHBAY_HOME = join(project.home, "deep".repeat(40));
  assert.deepEqual(await uses(await project.stdio(), "Cart.total"), USES_OF_TOTAL);
});
