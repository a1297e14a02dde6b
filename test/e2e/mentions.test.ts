/** `patchbay expand` and `patchbay repl`. */
import assert from "node:assert/strict";
import { test, type TestContext } from "node:test";
import { binary, which } from "../../extension/scripts/common.mjs";
import { journalServer } from "../support/journal";
import { Project } from "../support/project";
import { RawClient } from "../support/rawClient";
import { eventually, skipWithout } from "../support/waiting";

function withJournal(t: TestContext): Project {
  const project = Project.for(t);
  project.configure({ mcpServers: { journal: journalServer(project) } });
  return project;
}

test("expand takes an argument or a pipe, and a failed mention sets the exit status", async (t) => {
  const project = withJournal(t);
  const piped = await project.run(["expand"], { input: "See\r\n@journal:journal://note." });
  assert.equal(piped.code, 0);
  assert.match(piped.stdout, /^See\r\n@journal:journal:\/\/note\.\s+<mcp-resource[^]*milk\.\r\nAnd bread/);

  const { code, stdout, stderr } = await project.run([
    "expand",
    "@nobody:a://b @patchbay:patchbay://symbol/gross",
  ]);
  assert.equal(code, 1);
  assert.match(stdout, /def gross/);
  assert.match(stderr, /@nobody:a:\/\/b/);
});

test("the repl expands mentions and runs prompts, and a mistake does not end it", async (t) => {
  const lines = [
    "/journal:reflect",
    "/nothing",
    "/prompts",
    "/journal:reflect 'my day'",
    "@journal:journal://note",
    "/quit",
    "/help",
  ];
  const { code, stdout, stderr } = await withJournal(t).run(["repl"], { input: lines.join("\n") });
  assert.equal(code, 0);
  assert.match(stderr, /`topic` is missing[^]*no prompt `\/nothing`/);
  assert.match(stdout, /\/journal:reflect topic=…[^]*user: Reflect on my day\.[^]*oat milk/);
  assert.doesNotMatch(stdout, /show this/);
});

test("at a terminal, the repl completes and remembers", { skip: process.platform !== "linux" }, async (t) => {
  const script = which("script");
  if (!script) return skipWithout(t, "util-linux's script, for a terminal");
  const project = withJournal(t);
  const session = async (...steps: [keys: string, expected: RegExp][]) => {
    const env = { ...project.env, TERM: "xterm", SHELL: "/bin/sh", PATCHBAY: binary };
    const args = ["--quiet", "--command", '"$PATCHBAY" repl', "/dev/null"];
    const { child } = project.closing(new RawClient(script, args, { cwd: project.root, env }));
    let screen = "";
    child.stdout.on("data", (chunk: Buffer) => (screen += chunk.toString()));
    await eventually(() => assert.match(screen, /> /));
    for (const [keys, expected] of steps) {
      screen = "";
      child.stdin.write(keys);
      await eventually(() => assert.match(screen, expected));
    }
  };
  await session(
    ["@jo\t", /journal:\/\/note/],
    ["\r", /oat milk[^]*mcp-resource>[^]*> /],
    ["/jo\t", /reflect/],
    [" t\t", /topic=/],
    ["g\t", /gardening/],
    ["\r", /Reflect on gardening/],
  );
  await session(["\x1b[A", /reflect topic=gardening/]);
});
