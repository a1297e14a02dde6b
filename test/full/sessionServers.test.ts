/** The Python and Node session servers, without the hub. */
import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { type Evaluation, SessionServer } from "../support/sessionServer";
import { eventually, gone, PATIENCE_MS } from "../support/waiting";

const LANGUAGES = {
  python: {
    setUp: "import asyncio, os, re, subprocess, sys, time\nkept = 41",
    print: `print("a"); print("b", file=sys.stderr); os.write(1, b"c\\n")
subprocess.run([sys.executable, "-c", "import sys; print('d' + sys.stdin.read())"]);  None`,
    flood: 'print("<" + "é" * 500_000 + ">", end="")',
    surrogate: '"a\\ud800"',
    busy: 'open("busy", "w").close()\nwhile True: pass',
    child: '[os.getpid(), subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"]).pid]',
    crash: "os._exit(7)",
    endless: [
      "while True: pass",
      "time.sleep(600)",
      "os.read(os.pipe()[0], 1)",
      "await asyncio.Event().wait()",
      "await asyncio.sleep(0)\nwhile True: pass",
      "asyncio.run(asyncio.sleep(600))",
      're.match("(a+)+$", "a" * 99 + "b")',
      "while True:\n  try: time.sleep(600)\n  except BaseException: pass",
      "while True:\n  try: await asyncio.sleep(600)\n  except BaseException: pass",
      "def f():\n  while True:\n    try: time.sleep(600)\n    except: pass\nwhile True:\n  try: f()\n  except: pass",
      "while True: await asyncio.sleep(0)",
      "while True: print('x' * 999)",
    ],
  },
  node: {
    setUp: 'const fs = require("fs"), { spawn, spawnSync } = require("child_process"); let kept = 41',
    print: `console.log("a"); console.error("b"); fs.writeSync(1, "c\\n");
void spawnSync(process.execPath, ["-p", "'d' + fs.readFileSync(0)"], { stdio: "inherit" })`,
    flood: 'void process.stdout.write("<" + "é".repeat(500_000) + ">")',
    surrogate: '"a\\ud800"',
    busy: 'fs.writeFileSync("busy", ""); for (;;);',
    child: '[process.pid, spawn(process.execPath, ["-e", "setTimeout(() => {}, 6e5)"]).pid]',
    crash: "process.exit(7)",
    endless: [
      "for (;;);",
      "await 1; for (;;);",
      "for (;;) await 1",
      "await new Promise(() => {})",
      "new Promise(() => {})",
      `require("v8").setFlagsFromString("--expose-gc"); setTimeout(require("vm").runInNewContext("gc"));
      await new Promise(() => {})`,
      "await new Promise((go) => setTimeout(go)); for (;;);",
      "await new Promise(() => setTimeout(() => { for (;;); }))",
      "await new Promise(() => setImmediate(() => { for (;;); }))",
      "await new Promise(() => process.nextTick(() => { for (;;); }))",
      "for (;;) try { for (;;); } catch {}",
      "({ get endless() { for (;;); } })",
      '/(a+)+$/.test("a".repeat(99) + "b")',
      "for (;;) console.log('x'.repeat(999))",
    ],
  },
};

for (const kind of ["python", "node"] as const) {
  const code = LANGUAGES[kind];

  test(`a ${kind} session`, async (t) => {
    const server = await SessionServer.start(t, kind);
    if (!server) return;
    await server.gives(code.setUp, undefined);

    await t.test("gives the last expression, and keeps it as _", async () => {
      await server.gives('[kept, "\u2028", {"a": 1.5}]', [41, "\u2028", { a: 1.5 }]);
      await server.gives("_[0] + 1", 42);
      assert.match(await server.value(code.surrogate), /^a[?\ufffd]$/);
    });

    await t.test("collects all output in order, and keeps the ends of a flood", async () => {
      assert.deepEqual(await server.evaluate(code.print), { output: "a\nb\nc\nd\n" });
      const { output } = await server.evaluate(code.flood);
      assert.match(output, /^<é+\n\[\.\.\. \d+ characters left out \.\.\.\]\né+>$/);
      assert.ok(output.length <= 50_000);
    });

    await t.test("calls mcp, and reports the code of a call that fails", async () => {
      await server.gives('await mcp["a-b"].c({"d": 1})', { server: "a-b", tool: "c", arguments: { d: 1 } });
      const { code, suggestedFixes } = await server.fails("await mcp.a.fail()", /^No Crat\.$/);
      assert.deepEqual([code, suggestedFixes], ["SYMBOL_NOT_FOUND", ["Cart"]]);
      await server.fails("await mcp.a.b(1)", /^TypeError: mcp\.a\.b takes/);
    });

    for (const endless of code.endless) {
      await t.test(`interrupts ${JSON.stringify(endless)}`, async () => {
        assert.equal((await server.evaluate(endless, 200)).error?.code, "TIMEOUT");
        await server.gives("await mcp.a.b(); kept", 41);
      });
    }

    await t.test("answers ping while code runs, and stops it when cancelled", async () => {
      const cancel = new AbortController();
      const running = server.evaluate(code.busy, PATIENCE_MS, cancel.signal);
      await eventually(() => assert.ok(existsSync(join(server.workspace, "busy"))));
      await server.client.ping();
      cancel.abort();
      await assert.rejects(running);
      await server.gives("kept", 41);
    });

    await t.test("refuses bad messages, and goes on", async (t) => {
      const raw = server.raw(t);
      raw.send("{");
      assert.equal((await raw.receive()).error?.code, -32700);
      raw.send("[]");
      assert.equal((await raw.receive()).error?.code, -32600);
      assert.equal((await raw.request("resources/list")).error?.code, -32601);
      await assert.rejects(raw.call("evaluate", { code: 1 }), /code as a string/);
      assert.equal((await raw.call<Evaluation>("evaluate", { code: "6 * 7" })).content[0]?.text, "42");
    });

    for (const end of ["its input ends", "it is killed", "the interpreter dies"]) {
      await t.test(`leaves no process behind when ${end}`, async (t) => {
        const raw = server.raw(t);
        await raw.call("evaluate", { code: code.setUp });
        const pids = (await raw.call<Evaluation>("evaluate", { code: code.child })).structuredContent?.value;
        const closed = once(raw.child, "close");
        const last = end === "the interpreter dies" ? code.crash : code.busy;
        raw.send({
          id: "last",
          method: "tools/call",
          params: { name: "evaluate", arguments: { code: last } },
        });
        if (end !== "the interpreter dies") await raw.request("ping");
        if (end === "its input ends") raw.child.stdin.end();
        if (end === "it is killed") raw.child.kill("SIGKILL");
        await closed;
        if (end === "the interpreter dies") assert.match(raw.stderr, /exited with code 7/);
        assert.equal(pids.length, 2);
        for (const pid of pids) await gone(pid);
      });
    }
  });
}

test("Python's own ways", async (t) => {
  const server = await SessionServer.start(t, "python");
  if (!server) return;

  await t.test("what is not plain data is printed", async () => {
    await server.gives("{1: {2}}", "{1: {2}}");
    await server.gives("[2**64, float('nan')]", "[18446744073709551616, nan]");
    await server.gives("loop = []; loop.append(loop); loop", "[[...]]");
    await server.gives("import pickle\nclass A: pass\ntype(pickle.loads(pickle.dumps(A()))) is A", true);
  });

  await t.test("a traceback shows the lines of earlier evaluations, and nothing of the session", async () => {
    await server.value("def half(n):\n    return n / 0");
    const { traceback = "" } = await server.fails("await mcp.a.b()\nhalf(1)", /^ZeroDivisionError/);
    assert.match(traceback, /line 2, in <module>\n {4}half\(1\)\n[^]*line 2, in half\n {4}return n \/ 0/);
    assert.equal(traceback.match(/File "/g)?.length, 2);
  });

  await t.test("one event loop lasts, beside asyncio.run", async () => {
    await server.value(
      "import asyncio\nawait asyncio.sleep(0)\ntask = asyncio.ensure_future(asyncio.sleep(0, 1))",
    );
    await server.gives("asyncio.run(asyncio.sleep(0, 2))", 2);
    await server.gives("await task", 1);
    await server.gives("[it['tool'] for it in await asyncio.gather(mcp.a.b.aio(), mcp.a.c.aio())]", [
      "b",
      "c",
    ]);
  });

  await t.test("mcp also blocks", async () => {
    await server.gives("mcp.a.b(c=1)['arguments']", { c: 1 });
    await server.gives(
      "try: mcp.a.fail()\nexcept mcp.McpError as e: code = e.code\ncode",
      "SYMBOL_NOT_FOUND",
    );
  });

  await t.test("exit and input are errors like others", async () => {
    await server.fails("import sys; sys.stdout.close(); exit()", /^SystemExit/);
    await server.fails("input('Name?')", /^EOFError/);
    await server.fails("import sys; sys.exit(3)", /^SystemExit: 3/);
    await server.fails("await asyncio.sleep(0); sys.exit(4)", /^SystemExit: 4/);
  });

  await t.test("check compiles and does not run", async () => {
    const check = async (code: string) =>
      (await server.client.callTool({ name: "check", arguments: { code } })).structuredContent as Evaluation;
    assert.deepEqual(await check("checked = await f()"), { output: "" });
    await server.fails("checked", /^NameError/);
    const { error } = await check("a = 1\nb = = 2");
    assert.deepEqual(error, {
      code: "CHECK_FAILED",
      message: "SyntaxError: invalid syntax (line 2, column 5)",
    });
  });
});

test("a Python project's modules and the session's do not shadow each other", async (t) => {
  const names = ["json", "main", "worker", "wire", "ast", "queue", "traceback"];
  const files = Object.fromEntries(names.map((name) => [`${name}.py`, `OWN = "${name}"`]));
  const more = { "types/cart.txt": "", "src/shop.py": "OWN = 'shop'" };
  const server = await SessionServer.start(t, "python", { ...files, ...more }, { PYTHONPATH: "." });
  if (!server) return;
  for (const name of [...names, "shop"]) await server.gives(`import ${name}; ${name}.OWN`, name);
  await server.fails("import supervisor", /^ModuleNotFoundError/);
  assert.match(
    (await server.fails("await mcp.a.b()\n[1][1] + 1", /^IndexError/)).traceback ?? "",
    /\[1\]\[1\]/,
  );
});

test("Node's own ways", async (t) => {
  const server = await SessionServer.start(t, "node", {
    "node_modules/money/index.js": "exports.unit = 'EUR';",
    "rate.js": "exports.rate = 1;",
    "cart.js": "exports.total = require('./rate').rate * 10;",
    "tax.mjs": "export default 7; export const low = 3;",
  });
  if (!server) return;

  await t.test("names can be declared again, with either keyword", async () => {
    await server.gives("const a = 1; class B {}; function c() { return a }; c()", 1);
    await server.gives("let a = 2; class B {}; c()", 2);
    await server.gives("const a = await 3; [c(), 'const a']", [3, "const a"]);
    await server.fails("{ const d = 1; d = 2; }", /^TypeError: Assignment to constant/);
  });

  await t.test("what is not plain data is printed", async () => {
    await server.gives("{ a: null }", { a: null });
    await server.gives("[new Map([[1, 2n]]), NaN]", "[ Map(1) { 1 => 2n }, NaN ]");
  });

  await t.test("errors show the place, and nothing of the session", async () => {
    const { traceback } = await server.fails("\nnull.a", /^TypeError/);
    assert.match(traceback ?? "", /^TypeError.*\n {4}at evaluation-\d+:2:6$/);
    assert.match((await server.fails("1;\n2 +* 3", /^SyntaxError/)).traceback ?? "", /:2\n2 \+\* 3\n {3}\^/);
    await server.fails("throw 5", /^Uncaught 5$/);
    assert.match((await server.fails("return 1", /^SyntaxError/)).suggestedFixes?.[0] ?? "", /Leave out/);
  });

  await t.test("modules come from the workspace", async () => {
    await server.gives("[require('money').unit, (await import('money')).unit]", ["EUR", "EUR"]);
    await server.gives(
      "import tax, {\n low as least } from './tax.mjs'\nimport * as all from './tax.mjs'",
      undefined,
    );
    await server.gives("[tax, least, all.low]", [7, 3, 3]);
    await server.fails("import { high } from './tax.mjs'", /export named 'high'/);
    const text = "import('a');\nimport b from 'b'";
    await server.gives(`[\`${text}\`, { import(it) { return it } }.import(1)] // import(`, [text, 1]);
  });

  await t.test("a changed file is required afresh, and so is one that requires it", async () => {
    await server.gives("require('./cart').total", 10);
    server.write({ "rate.js": "exports.rate = 2;" });
    await server.gives("require('./cart').total", 20);
    await server.gives("require('./cart') === require('./cart')", true);
  });

  await t.test("errors in the background are output", async () => {
    const { output, value } = await server.evaluate(`setTimeout(() => { throw new Error("late") });
      Promise.reject(new Error("lost")); await new Promise((go) => setTimeout(go, 5, 1))`);
    assert.match(output, /Uncaught Error: lost[^]*Uncaught Error: late/);
    assert.equal(value, 1);
  });

  await t.test("interrupted code does not go on when what it awaited settles", async (t) => {
    if (parseInt(await server.value("process.versions.node")) < 20) return t.skip("Node 18 lets it go on");
    const code = `function mark() { require("fs").writeFileSync("mark", "went on") }
      await new Promise((go) => { globalThis.release = go }); mark()`;
    const path = join(server.workspace, "mark");
    await eventually(async () => {
      assert.equal((await server.evaluate(code, 200)).error?.code, "TIMEOUT");
      await server.gives("void setTimeout(release)", undefined);
    });
    await server.gives("await new Promise((go) => setTimeout(go, 5, 1))", 1);
    assert.ok(!existsSync(path));
    await server.gives("debugger; mark()", undefined);
    assert.equal(readFileSync(path, "utf8"), "went on");
  });
});
