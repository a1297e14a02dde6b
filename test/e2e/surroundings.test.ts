/** The hub keeps clear of the agent that started it, and copes with the user's shell. */
import assert from "node:assert/strict";
import { existsSync, readFileSync, readlinkSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { text } from "../support/agents";
import { Project } from "../support/project";
import { labServer } from "../support/servers";

const ON_LINUX = { skip: process.platform !== "linux" && "it reads /proc" };

function ancestorsOf(pid: number): number[] {
  const parent = Number(/^PPid:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]);
  return parent > 1 ? [parent, ...ancestorsOf(parent)] : [];
}

test(
  "the hub is no descendant of its first agent, and holds no folder of the workspace",
  ON_LINUX,
  async (t) => {
    const project = Project.for(t);
    const proxy = project.raw();
    await proxy.initialize();
    await proxy.call("find_references", { symbolId: "Cart.total" });
    const hub = (await project.status()).owner.pid;
    const engine = (await project.server("engine"))?.pid ?? assert.fail("the engine is not running");
    assert.ok(ancestorsOf(engine).includes(hub));
    assert.ok(!ancestorsOf(hub).includes(proxy.child.pid ?? 0));
    for (const pid of [hub, engine]) assert.ok(!readlinkSync(`/proc/${pid}/cwd`).startsWith(project.root));
  },
);

test("doctor says so when the profile gives no variables", ON_LINUX, async (t) => {
  const project = Project.for(t);
  project.env.SHELL = "/bin/sh";
  project.write({ "../home/.profile": "exec /bin/true\n" });
  assert.match((await project.run(["doctor"])).stdout, /profile/);
  await project.run(["stop"]);
  rmSync(join(project.home, ".profile"));
  assert.doesNotMatch((await project.run(["doctor"])).stdout, /profile/);
});

test("a profile that hands over to another shell still gives its variables", ON_LINUX, async (t) => {
  const project = Project.for(t);
  project.env.SHELL = "/bin/sh";
  project.write({ "../home/.profile": "export MARK=seen\nexec /bin/sh\n" });
  const mark = join(project.scratch, "seen");
  const { command, args } = labServer();
  const script = `: > "$1/$2"; shift 2; exec "$@"`;
  const lab = {
    command: "/bin/sh",
    args: ["-c", script, "sh", project.scratch, "${MARK}", command, ...args],
  };
  project.configure({ mcpServers: { lab } });
  await text(await project.stdio(), "lab__pid");
  assert.ok(existsSync(mark));
});
