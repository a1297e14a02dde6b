/** The index keeps within bounds, finds what it missed, and says what it lacks. */
import assert from "node:assert/strict";
import { linkSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { failure, text, value } from "../support/agents";
import { Project } from "../support/project";
import { eventually } from "../support/waiting";

test("analyze_impact's work and text are bounded by its arguments", async (t) => {
  const chain = Array.from({ length: 400 }, (_, step) => `def step${step + 1}(): step${step}()\n`).join("");
  const agent = await Project.for(t, {
    "a.py": `def step0(): ...\n${chain}def busy():\n${"    step0()\n".repeat(10_000)}`,
    "test_a.py": "from a import step400\ndef test_far(): step400()\n",
  }).stdio();
  assert.equal((await value(agent, "analyze_impact", { symbolId: "step0" })).tests.length, 1);
  const brief = await text(agent, "analyze_impact", { symbolId: "step0", depth: 1, limit: 5 });
  assert.match(brief, /and 9994 more there[^]*reaches more code than was followed/);
  assert.ok(brief.length < 1000);
});

test("a change that raises no event is found", async (t) => {
  const project = Project.for(t, { "a.py": "def rate(): return 1\n", "b.py": "" });
  const writeUnseen = (path: string, content: string) => {
    const link = join(project.root, "..", path);
    linkSync(join(project.root, path), link);
    writeFileSync(link, content);
  };
  const agent = await project.stdio();
  await value(agent, "get_symbol", { symbolId: "rate" });
  writeUnseen("a.py", "def rate(): return 22\n");
  assert.match(await text(agent, "get_symbol", { symbolId: "rate" }), /return 22/);
  writeUnseen("b.py", "from a import rate\nrate()\n");
  await eventually(async () =>
    assert.match(await text(agent, "find_references", { symbolId: "rate" }), /b\.py/),
  );
});

test("what is not parsed is named, with the cause", async (t) => {
  const project = Project.for(t, {
    "App.hs": "launch = 1\n",
    "big.py": `def buried(): ...\n${"x = 1\n".repeat(800_000)}`,
  });
  const agent = await project.stdio();
  assert.match(await text(agent, "ast_index_status", { wait: true }), /not parsed.*haskell 1/);
  assert.match(await text(agent, "status"), /not parsed.*haskell 1/);
  assert.match((await project.run(["status"])).stdout, /not parsed.*haskell 1/);
  assert.match(await text(agent, "diagnostics", {}), /not checked.*haskell 1/);
  assert.match((await project.run(["doctor"])).stdout, /no parser.*haskell 1/);
  assert.match(await text(agent, "get_symbol", { symbolId: "big.py" }), /of 800001 lines\n1 def buried/);
  for (const symbolId of ["big.py#buried", "buried"]) {
    assert.match(
      JSON.stringify(await failure(agent, "get_symbol", { symbolId })),
      /big\.py.*not parsed: .*4 M/,
    );
  }
  project.write({ "a.rb": "class A\n  attr_accessor :p, :q\nend\n" });
  await eventually(async () =>
    assert.match(await text(agent, "get_symbol", { symbolId: "A" }), /2 p: .*\n.*2 q: /),
  );
});

test("a workspace that is moved away is reported", { skip: process.platform === "win32" }, async (t) => {
  const project = Project.for(t);
  const agent = await project.stdio();
  await value(agent, "ast_index_status", { wait: true });
  renameSync(project.root, `${project.root}-moved`);
  const { message } = await failure(agent, "search_symbols", { query: "total" });
  renameSync(`${project.root}-moved`, project.root);
  assert.match(message, /moved or deleted/);
});

test("stopping during the first index blames no file", async (t) => {
  const body = "def f():\n    return [x for x in range(9)]\n".repeat(20_000);
  const project = Project.for(
    t,
    Object.fromEntries([..."abcdefghijklmnopqrst"].map((name) => [`${name}.py`, `# ${name}\n${body}`])),
  );
  const markers = () =>
    readdirSync(project.home, { recursive: true }).filter((path) => `${path}`.endsWith(".parsing"));
  await project.run(["call", "ast_index_status"]);
  await eventually(() => assert.notDeepEqual(markers(), []));
  await project.run(["stop"]);
  await eventually(() => assert.deepEqual(markers(), []));
});

test("a long call reports progress, holds up no other agent, and can be cancelled", async (t) => {
  // Each of these methods has thousands of relatives to look for.
  const chain = Array.from(
    { length: 3000 },
    (_, at) => `class C${at + 1}(C${at}):\n    def run(self): ...\n`,
  );
  const project = Project.for(t, {
    "deep.py": `class C0:\n    def run(self): ...\n${chain.join("")}`,
    "a.py": "def quick(): ...\nquick()\n",
  });
  const [busy, other] = [await project.stdio(), await project.stdio()];
  const abort = new AbortController();
  const stages: (string | undefined)[] = [];
  const long = busy.callTool(
    { name: "search_symbols", arguments: { unused: true } },
    { signal: abort.signal, onprogress: ({ message }) => stages.push(message) },
  );
  await eventually(() => assert.ok(stages.includes("looking for uses")));
  assert.equal((await value(other, "find_references", { symbolId: "quick" })).total, 1);
  // Had the quick call waited for the long one, there would be nothing left to cancel.
  abort.abort();
  await assert.rejects(long);
  assert.match(await text(busy, "find_references", { symbolId: "C0.run" }), /at most 100 levels/);
});

test("lists of symbols and of mentions are cut at their limits, and say so", async (t) => {
  const subclasses = Array.from({ length: 1100 }, (_, at) => `class C${at}(Base): ...\n`);
  const agent = await Project.for(t, { "a.py": `class Base: ...\n${subclasses.join("")}` }).stdio();
  const { overrides, overridesTotal } = await value(agent, "analyze_impact", { symbolId: "Base" });
  assert.deepEqual([overrides.length, overridesTotal], [1000, 1100]);

  const mentions = Array.from({ length: 100_000 }, (_, at) => `@none:x://${at}`).join(",");
  const { errors } = await value(agent, "expand_mentions", { text: mentions });
  assert.equal(errors.length, 101);
  assert.match(errors[100].message, /at most 100 mentions/);
});
