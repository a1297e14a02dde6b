/** Servers that bend the protocol, and what a call and a script get from them. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { type TestContext, test } from "node:test";
import { root } from "../../extension/scripts/common.mjs";
import { failure, text } from "../support/agents";
import { Project } from "../support/project";
import { scriptsOf } from "../support/scripts";
import { labServer } from "../support/servers";
import { eventually } from "../support/waiting";

async function withSloppy(t: TestContext) {
  const project = Project.for(t);
  const sloppy = { command: process.execPath, args: [join(root, "test/servers/sloppy.mjs")] };
  project.configure({
    mcpServers: { sloppy, "auto-mem": labServer() },
    policy: { host: "allow", "auto-mem": "allow" },
  });
  project.env.PATH = join(process.execPath, "..");
  const agent = await project.stdio();
  return { project, agent, ...scriptsOf(agent) };
}

test("a reply that is not clean JSON ends its call, with the reply or with the cause", async (t) => {
  const { project, agent } = await withSloppy(t);
  assert.deepEqual((await agent.callTool({ name: "sloppy__nan" })).structuredContent, {
    mean: null,
    label: "NaN",
  });
  assert.equal(await text(agent, "sloppy__glued"), "ready");
  assert.equal(await text(agent, "sloppy__relaying"), "mine");
  assert.match((await failure(agent, "sloppy__torn")).message, /`sloppy` answered, but .*not valid JSON/);
  assert.match((await failure(agent, "sloppy__empty")).message, /neither `result` nor `error`/);
  assert.match((await project.run(["logs", "sloppy"])).stdout, /stdout: Loading model\.\.\./);
});

test("arguments that servers take beyond their schemas reach them, and others are explained", async (t) => {
  const { project, agent, gives } = await withSloppy(t);
  assert.equal(await text(agent, "sloppy__strict", { count: "3" }), "took it");
  await gives("mcp.sloppy.strict()", "took it");
  assert.equal((await failure(agent, "sloppy__strict", { count: "many" })).code, "INVALID_ARGUMENTS");
  assert.equal(await text(agent, "sloppy__say", { text: "\ud83d" }), "\ud83d");

  const deep: unknown = JSON.parse(`${'{"a":'.repeat(200)}1${"}".repeat(200)}`);
  const { structuredContent } = await project.raw().call<{ message: string }>("sloppy__say", { deep });
  assert.match(structuredContent?.message ?? "", /nested deeper than the limit/);
});

for (const where of [{ runtime: "sandbox" }, { runtime: "node" }, { session: "node" }]) {
  test(`code gets every part of a result, in ${JSON.stringify(where)}`, async (t) => {
    const { gives, fails } = scriptsOf((await withSloppy(t)).agent, where);
    const printing = (expression: string) => `JSON.stringify(${expression})`;
    const isSession = "session" in where;
    const shows = (expression: string, expected: unknown) =>
      isSession
        ? gives(`${printing(expression)} === ${JSON.stringify(JSON.stringify(expected))}`, true)
        : gives(expression, expected);

    await shows("await mcp.sloppy.halfEmoji()", "cut \uFFFD");
    for (const said of ["1.10", "1234e567", "true", "null", "[not a list"]) {
      await shows(`await mcp.sloppy.say({ text: ${JSON.stringify(said)} })`, said);
    }
    await shows("await mcp.sloppy.say({ text: ' [1]' })", [1]);
    await shows("(await mcp.sloppy.screenshot()).map((block) => block.text ?? block.data)", [
      "Took it.",
      "AAAA",
    ]);
    await shows("[await mcp.sloppy.then({}), await (await mcp.sloppy).glued()]", ["and then", "ready"]);

    const id = "(await mcp.sloppy.tweet()).posts[0].id";
    await shows(`await mcp.sloppy.received({ id: ${id} })`, 'got {"id":1234567890123456789}');
    assert.match(
      (await fails("await mcp.sloppy.received({ id: 1234567890123456789 })")).message,
      /pass a BigInt/,
    );
  });
}

test("a script can read a result as MCP's examples do, and name its types", async (t) => {
  const { gives, run, fails } = await withSloppy(t);
  await gives("const r = await mcp.sloppy.glued(); return [r, r.content[0].text]", ["ready", "ready"]);
  await gives("const { content } = await mcp.sloppy.lines(); return content[1].text", "two");
  await gives("return JSON.parse((await mcp.sloppy.say({ text: '{\"a\":1}' })).content[0].text)", { a: 1 });
  await gives("const r = await mcp.sloppy.chart(); return [r, r.content[0].data]", [{ points: 2 }, "AAAA"]);
  assert.match((await run("mcp.sloppy.chart()")).notices.join(), /also gave an image/);
  await gives(
    "JSON.stringify(await mcp.sloppy.tweet())",
    '{"posts":[{"id":"1234567890123456789","likes":3}]}',
  );

  const typed = `const args: AutoMemNoteArgs = { title: "a" };
    const result: MCPToolResult = await mcp["auto-mem"].note(args);
    const same: AutoMemNoteResult = await mcp["auto-mem"].note(args);
    return [result.count, same.count, (await mcp.patchbay.getStatus()).owner.kind];`;
  await gives(typed, [1, 2, "headless"], { typecheck: "strict" });
  const stopped = await fails('return (await mcp["auto-mem"].note({ title: "b" })).content[0].text');
  assert.deepEqual([stopped.code, stopped.calls], ["CHECK_FAILED", []]);
});

test("a call that lacks several arguments is told of them all", async (t) => {
  const { agent } = await withSloppy(t);
  const { suggestedFixes } = await failure(agent, "rename_symbol", {});
  assert.match(suggestedFixes.join(), /Give all of `symbolId`, `newName`/);
});

test("a script gets all of a megabyte of text, and `patchbay run` gives it arguments", async (t) => {
  const { project } = await withSloppy(t);
  const sift = `const log: string = await mcp.sloppy.log();
    return [log.length > 1e6, log.split("\\n").filter((line) => line.startsWith(args.level ?? args[0]))];`;
  project.write({ "sift.ts": sift, "latin.ts": Buffer.from("return 'caf\xE9'", "latin1") });
  for (const words of [
    ["level=ERROR"],
    ['{"level":"ERROR"}'],
    ["ERROR"],
    ["--runtime", "node", "--", "ERROR", "-v"],
  ]) {
    assert.deepEqual((await project.json("run", "sift.ts", ...words)).value, [true, ["ERROR the last line"]]);
  }
  project.write({ "args.ts": "return args" });
  const { value } = await project.json(
    "run",
    "args.ts",
    "n=3",
    "dry=false",
    "v=1.10",
    "id=12345678901234567",
    'q="3"',
  );
  assert.deepEqual(value, { n: 3, dry: false, v: "1.10", id: "12345678901234567", q: "3" });
  assert.match((await project.run(["run", "latin.ts"])).stderr, /line 1 is not valid UTF-8/);
});

test("code that was meant for the active session is pointed there", async (t) => {
  const { project, agent, fails } = await withSloppy(t);
  assert.doesNotMatch(await text(agent, "execute_code", { code: "x = 1" }), /session/);
  await project.json("session", "start", "node");
  assert.match(await text(agent, "execute_code", { code: "x = 1" }), /node-1, pass `session: "active"`/);
  assert.match((await fails("len(rows)")).suggestedFixes.join(), /session: "active"/);
  assert.doesNotMatch(await text(agent, "execute_code", { code: "mcp.sloppy.glued()" }), /session/);
});

test("a client that leaves too much unread is told so, and stays connected", async (t) => {
  const { project } = await withSloppy(t);
  const client = project.raw();
  await client.initialize();
  const count = 130;
  client.child.stdout.pause();
  // One write, since a proxy that cannot answer forwards no more.
  const call = (id: number) =>
    JSON.stringify({ jsonrpc: "2.0", id: `c${id}`, method: "tools/call", params: { name: "sloppy__log" } });
  client.send(Array.from({ length: count }, (_, id) => call(id)).join("\n"));
  await eventually(async () => assert.equal((await project.json("audit", "-n", "999")).calls.length, count));
  client.child.stdout.resume();
  const errors: string[] = [];
  for (let read = 0; read < count; read++) errors.push((await client.receive()).error?.message ?? "");
  assert.match(errors.at(-1) ?? "", /ran, but its answer was discarded.*128 MiB of answers unread/);
  assert.equal((await client.call("sloppy__glued")).content[0].text, "ready");
});
