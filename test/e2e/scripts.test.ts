/** Running scripts: their forms, calls, errors and limits. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { root } from "../../extension/scripts/common.mjs";
import { parsed, text, value } from "../support/agents";
import { Project } from "../support/project";
import { scriptsOf, withLab } from "../support/scripts";
import { referenceServer } from "../support/servers";
import { eventually } from "../support/waiting";

const FENCE = "```";

test("a script runs in any form that models send", async (t) => {
  const { gives, run } = await withLab(t);
  for (const code of [
    "const n: number = await Promise.resolve(6);\nreturn n * 7;",
    `${FENCE}typescript\r\nreturn 42;\r\n${FENCE}`,
    `Here is the script:\n\n${FENCE}js\n6 * 7\n${FENCE}\nIt multiplies.`,
    "6 * 7 // the answer",
    "\uFEFFconst a = 6\na * 7;",
    "async () => { return 42 }",
    "async ({ lab }) => Number(await lab.echo({ text: '42' }))",
    "(async () => 42)()",
    "async function main() { return 42; }",
    "const domain = 42;\nexport async function main() { return helper(); }\nfunction helper() { return domain; }",
    "export default function main() { return helper(); }\nconst helper = () => 42;",
    "export default async function () { return 42; }",
    "export const a = 42;\nexport default a;\nexport {};",
    "enum Answer { It = 42 }\nclass Box<T> { constructor(public held: T) {} }\nnew Box(Answer.It).held satisfies number",
  ]) {
    await gives(code, 42);
  }
  await gives("{ a: 1, b: [null] }", { a: 1, b: [null] });
  await gives('"text"', "text");
  await gives("null", null);
  await gives(`const page = "a\\\n${FENCE}";\npage`, `a${FENCE}`);
  await gives("const o: any = { n: 1n, m: new Map([['k', new Set([1])]]) }; o.o = o; o", {
    n: "1",
    m: { k: [1] },
    o: "[circular]",
  });
  const {
    value: nothing,
    output,
    runtime,
  } = await run("console.log('a', { b: 1 }); console.error(2)", { runtime: "quickjs" });
  assert.deepEqual([nothing, output, runtime], [undefined, 'a {"b":1}\n2\n', "sandbox"]);
});

test("a call gives its structured result, else its JSON, else its text, and a failure throws", async (t) => {
  const { gives, run } = await withLab(t);
  await gives("(await mcp.lab.note({ title: 'a' })).count", 1);
  await gives("mcp.lab.echo({ text: '[1]' })", [1]);
  await gives("mcp.lab.echo({ text: 'words' })", "words");
  await gives("(await mcp.patchbay.findReferences({ symbolId: 'Cart.total' })).total", 2);
  await gives("mcp.lab.fail().catch((e) => [e.code, e.message])", [
    "TOOL_ERROR",
    "lab__fail: the lab is closed",
  ]);
  await gives("mcp.patchbay.get_symbol({ symbolId: 'Crat' }).catch((e) => e.code)", "SYMBOL_NOT_FOUND");
  await gives("mcp.lab.note({ title: 1 }).catch((e) => e.code)", "INVALID_ARGUMENTS", { typecheck: "off" });
  const { calls } = await run("mcp.lab.note({ title: 'not awaited' }); return");
  assert.deepEqual(
    calls.map(({ tool, outcome }: any) => [tool, outcome]),
    [["lab__note", "ok"]],
  );
});

test("work that is not awaited is finished, and its failure is the script's", async (t) => {
  const { run, gives, fails } = await withLab(t);
  const main =
    "async function main() { await mcp.lab.pid(); await new Promise((r) => setTimeout(r, 20)); await mcp.lab.pid(); console.log('end') }";
  assert.equal((await run(`${main}\nmain();\nconsole.log('start')`)).output, "start\nend\n");
  assert.equal(
    (await run("[1, 2].forEach(async () => { await mcp.lab.pid(); await mcp.lab.pid() }); 'done'")).calls
      .length,
    4,
  );
  assert.match((await fails("mcp.lab.fail(); 'written'")).message, /the lab is closed/);
  await gives(
    "const it = mcp.lab.fail(); await mcp.lab.pause({ ms: 20 }); it.catch(() => 'handled late')",
    "handled late",
  );
  await gives(
    "setTimeout(() => {}, 1e6); setInterval(() => {}, 0); mcp.lab.echo({ text: 'heard' })",
    "heard",
  );
});

test("a fence inside a broken string is not taken for the script", async (t) => {
  const { fails } = await withLab(t);
  const code = `await mcp.lab.echo({ text: \`# Usage\n${FENCE}ts\nawait mcp.lab.note({ title: "a" })\n${FENCE}\n\` });`;
  assert.equal((await fails(code)).code, "CHECK_FAILED");
});

test("calls run together, and cancelling stops the script and its calls", async (t) => {
  const { agent, gives } = await withLab(t);
  const abort = new AbortController();
  const code =
    "await Promise.all(['a', 'b'].map((tag) => mcp.lab.hold({ tag })));\nawait mcp.lab.note({ title: 'late' })";
  const running = agent.callTool({ name: "execute_code", arguments: { code } }, { signal: abort.signal });
  const events = async () => (await parsed(agent, "lab__events")).events.sort();
  await eventually(async () => assert.deepEqual(await events(), ["held a", "held b"]));
  abort.abort();
  await assert.rejects(running);
  await eventually(async () =>
    assert.deepEqual(await events(), ["cancelled a", "cancelled b", "held a", "held b"]),
  );
  await gives("(await mcp.lab.notes()).notes", []);
});

test("an error points at the script's own lines, and tells what had been done", async (t) => {
  const { agent, fails } = await withLab(t);
  const code = `${FENCE}ts\ninterface Unused {\n  a: 1\n}\nconsole.log("so far");\nfunction stop(): never {\n  throw new Error("no");\n}\nawait mcp.lab.note({ title: "a" });\nstop();\n${FENCE}`;
  const { message, trace, output, calls } = await fails(code);
  assert.deepEqual(
    [message, trace.map(({ line }: any) => line), output, calls.length],
    ["Error: no", [7, 10], "so far\n", 1],
  );
  const refused = await fails("\n\nawait mcp.patchbay.get_symbol({ symbolId: 'Crat' })");
  assert.deepEqual([refused.code, refused.trace[0].line], ["SYMBOL_NOT_FOUND", 3]);
  assert.equal((await fails("1;\nconst = 2", { typecheck: "off" })).trace[0].line, 2);
  const { content } = await agent.callTool({ name: "execute_code", arguments: { code } });
  assert.match(JSON.stringify(content), /SCRIPT_ERROR: Error: no.*at 7:.*so far.*calls: 1 lab__note/);
});

test("the sandbox has no way out, and no memory of the last script", async (t) => {
  const { gives, fails } = await withLab(t);
  await gives("(globalThis as any).left = 1; (Array.prototype as any).left = 1", 1);
  const names = ["left", "process", "require", "fetch", "std", "os", "Deno", "Bun"];
  await gives(`${JSON.stringify(names)}.filter((name) => name in globalThis || name in [])`, []);
  assert.match((await fails("import fs from 'node:fs';\nfs")).message, /no modules/);
  assert.equal((await fails("await import('node:fs')", { typecheck: "off" })).code, "SCRIPT_ERROR");
  assert.match((await fails("mcp.patchbay.execute_code({ code: '1' })")).message, /cannot start another/);
});

test("a script that runs away ends in a clear error, while other calls go on", async (t) => {
  const { agent, gives, fails, run } = await withLab(t);
  const cases: [string, string, RegExp, number?][] = [
    ["for (;;) try { for (;;); } catch {}", "TIMEOUT", /after 300 ms/, 300],
    ["for (;;) await null", "TIMEOUT", /after 300 ms/, 300],
    ["/(a+)+$/.test('a'.repeat(99) + 'b')", "TIMEOUT", /after 300 ms/, 300],
    ["await new Promise(() => setInterval(() => {}, 1))", "TIMEOUT", /after 300 ms/, 300],
    ["const all = []; for (;;) all.push(new Array(1e6).fill(1))", "TOO_LARGE", /out of memory/],
    ["let list = {}; for (;;) list = { list }", "TOO_LARGE", /out of memory/],
    ["const f = (): number => f() + 1; f()", "SCRIPT_ERROR", /call stack/],
    ["await new Promise(() => {})", "SCRIPT_ERROR", /nothing can settle/],
    ["for (;;) console.log('x'.repeat(999))", "TOO_LARGE", /printed more than 8 MiB/],
    ["'x'.repeat(9e6)", "TOO_LARGE", /over 8 MiB/],
    ["for (;;) mcp.lab.pid()", "TOO_LARGE", /more than 1000 calls/],
    [" ".repeat(300_000), "TOO_LARGE", /256 KiB/],
  ];
  for (const [code, expected, words, timeout] of cases) {
    const [failed] = await Promise.all([
      fails(code, { timeout }),
      gives("mcp.lab.echo({ text: 'alive' })", "alive"),
    ]);
    assert.deepEqual(
      [failed.code, words.test(failed.message)],
      [expected, true],
      `${code.trim()}: ${failed.message}`,
    );
  }
  assert.match((await fails("[".repeat(100_000))).code, /CHECK_FAILED/);
  assert.match(
    (await run("console.log('é'.repeat(30_000))")).output,
    /^é{10000}\n\[output cut: 20000 of 60001 bytes/,
  );
  assert.match(
    await text(agent, "execute_code", { code: "'x'.repeat(60_000)" }),
    /value cut: 50000 of 60000 bytes/,
  );
});

test("policy holds inside a script, whose calls are audited", async (t) => {
  const { project, gives } = await withLab(t, { policy: { lab__note: "deny", lab__fail: "ask" } });
  await gives(
    "Promise.all([mcp.lab.note({ title: 'a' }), mcp.lab[('fa' + 'il') as 'fail'](), mcp.lab.pid()].map((it) => it.then(() => 'ok', (e) => e.code)))",
    ["DENIED", "DENIED", "ok"],
  );
  const { calls } = await project.json("audit");
  assert.deepEqual(calls.map(({ client, tool, outcome }: any) => `${client} ${tool} ${outcome}`).sort(), [
    "test execute_code ok",
    "test lab__fail denied",
    "test lab__note denied",
    "test lab__pid ok",
  ]);
});

test("a runtime outside the sandbox is asked about once, and a repository cannot allow it", async (t) => {
  const { project, agent, fails } = await withLab(t);
  project.write({ ".patchbay.json": '{"policy": {"host": "allow"}}' });
  await project.run(["stop"]);
  project.env.PATH = process.env.PATH ?? "";
  await project.url();
  await project.json("allow", "*");
  assert.match((await fails("1", { runtime: "node" })).suggestedFixes[0], /patchbay allow host/);

  const asker = await project.stdio({ name: "asker", capabilities: { elicitation: { form: {} } } });
  let asked = 0;
  asker.setRequestHandler("elicitation/create", () => (asked++, { action: "accept", content: {} }));
  const { gives } = scriptsOf(asker, { runtime: "node" });
  await gives("import { readdirSync } from 'node:fs';\nreaddirSync('tools')", ["tax.py"]);
  await gives("(await mcp.lab.note({ title: process.title })).count", 1);
  assert.equal(asked, 1);
  project.write({ ".patchbay.json": '{"policy": {"host": "deny"}}' });
  assert.equal((await scriptsOf(asker).fails("1", { runtime: "node" })).code, "DENIED");
  assert.equal((await value(agent, "list_runtimes")).hostPolicy, "deny");
});

test("the prompts' scripts pass the strict check and run", async (t) => {
  const { agent, run } = await withLab(t);
  for (const name of ["mcp-tool-example", "async-handler", "mcp-batch-operations"]) {
    for (const args of [{}, { tool: "lab__note" }, { tool: "find_references" }] as Record<string, string>[]) {
      const { messages } = await agent.getPrompt({ name, arguments: args });
      const { calls } = await run((messages[0]?.content as any).text, { typecheck: "strict" });
      assert.equal(calls[0].tool, args.tool ?? "status");
      assert.match(JSON.stringify(messages), /mcp\.lab\./);
    }
  }
});

test("run takes a file as it was saved, and the repl takes a line", async (t) => {
  const { project } = await withLab(t);
  project.write({
    "a.ts": Buffer.from("\uFEFFconst word = 'café';\r\nmcp.lab.echo({ text: word })\r\n", "utf16le"),
    "b.ts": "mcp.lab.ecoh()",
  });
  assert.equal((await project.json("run", "a.ts")).value, "café");
  const wrong = await project.run(["run", "b.ts"]);
  assert.deepEqual([wrong.code, /1:9 .*Did you mean 'echo'/.test(wrong.stderr)], [1, true], wrong.stderr);
  assert.match((await project.run(["run", "-"], { input: "6 * 7" })).stdout, /^42\n/);
  assert.match(
    (await project.run(["repl"], { input: "/run 6 * 7\nawait mcp.lab.echo({ text: 'hi' })\n" })).stdout,
    /42[^]*hi/,
  );
});

test("the manual's example runs", async (t) => {
  const manual = readFileSync(join(root, "docs/code-mode.md"), "utf8");
  await (
    await withLab(t)
  ).gives(/```ts[^]*?```/.exec(manual)?.[0] ?? "", ["Cart.total"], { typecheck: "strict" });
});

test("the manual's way to sift a large result runs", async (t) => {
  const project = Project.for(t, { "build.log": `${"all is well\n".repeat(100_000)}error: at last` });
  project.configure({ mcpServers: { files: referenceServer("filesystem", project.root) } });
  const code = /## Large results[^]*?(```js[^]*?```)/.exec(
    readFileSync(join(root, "docs/code-mode.md"), "utf8"),
  )?.[1];
  await scriptsOf(await project.stdio()).gives(code ?? "", { count: 1, first: ["error: at last"] });
});
