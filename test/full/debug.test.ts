/** `debug` against each real adapter. */
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { test, type TestContext } from "node:test";
import { failure, text, value } from "../support/agents";
import { type Debuggee, DEBUGGEES, GO, marked, NODE, projectOf, PYTHON, RUST } from "../support/debuggees";
import { PROGRAMS } from "../support/programs";
import { Project } from "../support/project";
import { eventually, gone } from "../support/waiting";

const ON_LINUX = { skip: process.platform !== "linux" && "it reads /proc" };

async function agentIn(t: TestContext, debuggee: Debuggee) {
  const project = projectOf(t, debuggee);
  if (!project) return undefined;
  project.configure({ policy: { host: "allow" } });
  const agent = await project.stdio();
  const debug = async (action: string, args: object = {}) => {
    const status = await value(agent, "debug", { action, ...args });
    const [top] = status.stack;
    const locals = Object.fromEntries(status.variables.map((it: any) => [it.name, it.value]));
    return { ...status, at: top && `${top.path}:${top.line}`, locals };
  };
  /** A cold build may outlast one call. */
  const start = async (args: object) => {
    let status = await debug("start", args);
    for (let calls = 0; status.state === "running" && calls < 4; calls++) status = await debug("continue");
    return status;
  };
  const evaluate = async (code: string) =>
    (await value(agent, "execute_code", { code, session: "debug" })).value;
  return { project, agent, debug, start, evaluate };
}

/** Those whose variables point to a debugger of this project's. */
function debuggedProcesses(project: Project): number[] {
  return readdirSync("/proc")
    .map(Number)
    .filter((pid) => {
      try {
        const variables = readFileSync(`/proc/${pid}/environ`, "utf8");
        const isOurs = variables.includes(`HOME=${project.home}\0`);
        const command = readFileSync(`/proc/${pid}/cmdline`, "utf8");
        return isOurs && !/\0(mcp|serve|engine|keeper)(\0|$)/.test(command);
      } catch {
        return false;
      }
    });
}

async function nothingIsLeft(project: Project): Promise<void> {
  if (process.platform === "linux") await eventually(() => assert.deepEqual(debuggedProcesses(project), []));
}

for (const debuggee of DEBUGGEES) {
  const [add, call] = [marked(debuggee, "ADD"), marked(debuggee, "CALL")];

  test(`${debuggee.name}: a test is stopped, stepped through and evaluated in`, async (t) => {
    const tools = await agentIn(t, debuggee);
    if (!tools) return;
    const { project, agent, debug, start, evaluate } = tools;
    let status = await start({ target: debuggee.test, breakpoints: [`${add} if price == 2`] });
    assert.deepEqual(
      [status.state, status.at, status.locals.price, status.locals.sum],
      ["paused", add, "2", "1"],
      JSON.stringify(status),
    );
    assert.match(status.locals.prices, /1.*2.*3/);
    assert.match(status.source, /^sum \+= price/);
    assert.equal(`${status.stack[1].path}:${status.stack[1].line}`, call);
    if (!/jest|workers|cargo/.test(debuggee.name)) assert.match(status.output, /noise/);
    assert.equal(await evaluate("sum + price * 10"), "21");
    assert.equal(
      (await failure(agent, "execute_code", { code: "nonesuch", session: "debug" })).code,
      "SCRIPT_ERROR",
    );

    status = await debug("next");
    assert.equal(status.locals.sum, "3");
    assert.deepEqual((await debug("clear")).breakpoints, []);
    status = await debug("step_out");
    assert.equal(status.stack[0].path, call.split(":")[0]);
    status = await debug("continue");
    assert.equal(status.state, "ended");
    assert.match(status.reason, /^1 failed, 0 passed\n[^]*7/);
    assert.deepEqual((await value(agent, "list_sessions")).sessions, []);
    await nothingIsLeft(project);
  });
}

for (const debuggee of [PYTHON, NODE, DEBUGGEES[4], GO, RUST]) {
  test(`${debuggee.name}: with no breakpoint a test stops where it fails, and a step leads into a call`, async (t) => {
    const tools = await agentIn(t, debuggee);
    if (!tools) return;
    const { project, debug, start } = tools;
    let status = await start({ target: debuggee.test });
    assert.deepEqual([status.state, status.locals.got], ["paused", "6"], JSON.stringify(status));
    assert.equal((await debug("stop")).state, "ended");

    await start({ target: debuggee.test, breakpoints: [marked(debuggee, "CALL")] });
    status = await debug(debuggee === RUST ? "continue" : "step_in", {
      breakpoints: debuggee === RUST ? ["total"] : [],
    });
    assert.match(status.stack[0].name, /total$/, JSON.stringify(status));
    await debug("stop");
    await nothingIsLeft(project);
  });
}

/** Each prints its argument, starts a child that sleeps, and then counts for ever, printing if told to. */
const LOOPS: [Debuggee, string, string][] = [
  [
    PYTHON,
    "loop.py",
    `import os, subprocess, sys\nprint("pid", os.getpid(), sys.argv[1])\nsubprocess.Popen(["sleep", "999"])\ncount = 0
while True:\n    count += 1\n    if sys.argv[1] == "flood": print("x" * 100)\n`,
  ],
  [
    NODE,
    "loop.cjs",
    `console.log("pid", process.pid, process.argv[2]);\nrequire("child_process").spawn("sleep", ["999"]);\nlet count = 0;
for (;;) {\n  count++;\n  if (process.argv[2] === "flood") console.log("x".repeat(100));\n}\n`,
  ],
  [
    GO,
    "cmd/main.go",
    `package main\n\nimport ("fmt"; "os"; "os/exec"; "strings")\n\nfunc main() {\n\tfmt.Println("pid", os.Getpid(), os.Args[1])
\texec.Command("sleep", "999").Start()\n\tfor count := 0; ; count++ {\n\t\tif os.Args[1] == "flood" {\n\t\t\tfmt.Println(strings.Repeat("x", 100))\n\t\t}\n\t}\n}\n`,
  ],
  [
    RUST,
    "src/main.rs",
    `fn main() {\n    let mode = std::env::args().nth(1).unwrap();\n    println!("pid {} {mode}", std::process::id());
    let _child = std::process::Command::new("sleep").arg("999").spawn();\n    let mut count = 0u64;\n    loop {\n        count = count + 1;
        if mode == "flood" { println!("{}", "x".repeat(100)); }\n    }\n}\n`,
  ],
];

/** The local addresses at which these processes listen, in the kernel's hexadecimal. */
function listeningAddresses(pids: number[]): string[] {
  const sockets = pids.flatMap((pid) =>
    readdirSync(`/proc/${pid}/fd`).map((fd) => readlinkSync(`/proc/${pid}/fd/${fd}`)),
  );
  const rows = ["tcp", "tcp6"].flatMap((table) => readFileSync(`/proc/net/${table}`, "utf8").split("\n"));
  return rows
    .map((row) => row.trim().split(/\s+/))
    .filter((fields) => fields[3] === "0A" && sockets.includes(`socket:[${fields[9]}]`))
    .map((fields) => fields[1].split(":")[0]);
}

for (const [debuggee, target, source] of LOOPS) {
  test(
    `${target}: a program that loops, floods, forks or is killed leaves a short answer and no process`,
    ON_LINUX,
    async (t) => {
      const tools = await agentIn(t, { ...debuggee, files: { ...debuggee.files, [target]: source } });
      if (!tools) return;
      const { project, agent, debug } = tools;
      const printed = async (pattern: RegExp, first: any) => {
        let { output } = first;
        return eventually(async () => {
          output += (await debug("continue", { timeout: 300 })).output;
          assert.match(output, pattern);
          return output;
        });
      };
      const begin = async (mode: string, pattern: RegExp) =>
        printed(pattern, await debug("start", { target, args: [mode], timeout: 1 }));

      const pid = Number(/pid (\d+)/.exec(await begin("quiet", /pid \d+ quiet/))?.[1]);
      assert.match((await failure(agent, "debug", { action: "next" })).message, /is running/);
      const status = await debug("pause");
      assert.deepEqual([status.state, status.stack[0].path], ["paused", target], JSON.stringify(status));
      assert.deepEqual([...new Set(listeningAddresses(debuggedProcesses(project)))], ["0100007F"]);
      await debug("continue", { timeout: 1 });
      process.kill(pid, "SIGKILL");
      await eventually(async () => assert.equal((await debug("continue")).state, "ended"));
      await nothingIsLeft(project);

      await begin("flood", /earlier bytes are left out/);
      assert.ok((await text(agent, "debug", { action: "continue", timeout: 1000 })).length < 5000);
      await debug("stop");
      await nothingIsLeft(project);

      await begin("quiet", /pid \d+/);
      await agent.close();
      await nothingIsLeft(project);
    },
  );
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as { port: number };
  await new Promise((resolve) => server.close(resolve));
  return port;
}

const SERVERS: [Debuggee, string, Record<string, string>, (port: number) => string[]][] = [
  [
    PYTHON,
    "python",
    {
      "serve.py":
        'import time, cart\nwhile True:\n    print("tick", flush=True)\n    cart.total([5])\n    time.sleep(0.05)\n',
    },
    (port) => [join(PROGRAMS, "debugpy/bin/python"), "-m", "debugpy", "--listen", `${port}`, "serve.py"],
  ],
  [
    NODE,
    "node",
    {
      "serve.mjs":
        'import { total } from "./cart.mjs";\nsetInterval(() => console.log("tick", total([5])), 50);\n',
    },
    (port) => ["node", `--inspect=127.0.0.1:${port}`, "serve.mjs"],
  ],
  [
    {
      ...GO,
      files: {
        "go.mod": GO.files["go.mod"],
        "cart.go": GO.files["cart.go"].replace("package cart", "package main"),
      },
    },
    "go",
    {
      "main.go":
        'package main\n\nimport ("fmt"; "time")\n\nfunc main() {\n\tfor {\n\t\tfmt.Println("tick", total([]int{5}))\n\t\ttime.Sleep(time.Second / 20)\n\t}\n}\n',
    },
    (port) => [
      "dlv",
      "debug",
      "--headless",
      "--accept-multiclient",
      "--continue",
      `--listen=127.0.0.1:${port}`,
    ],
  ],
  [
    {
      ...RUST,
      files: {
        "cart.c": "int total(int price) {\n  int sum = 0;\n  sum += price; // ADD\n  return sum;\n}\n",
      },
    },
    "native",
    {
      "main.c":
        '#include <stdio.h>\n#include <sys/prctl.h>\n#include <unistd.h>\nint total(int);\nint main() {\n  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);\n  for (;;) { puts("tick"); fflush(stdout); total(5); usleep(50000); }\n}\n',
    },
    () => ["./serve"],
  ],
];

for (const [debuggee, language, files, command] of SERVERS) {
  test(`${language}: a running program is joined, and runs on when it is left`, ON_LINUX, async (t) => {
    const tools = await agentIn(t, { ...debuggee, files: { ...debuggee.files, ...files } });
    if (!tools) return;
    const { project, debug } = tools;
    if (language === "native")
      execFileSync("cc", ["-g", "-o", "serve", "main.c", "cart.c"], { cwd: project.root });
    const port = await freePort();
    const [program, ...args] = command(port);
    const server = spawn(program, args, {
      cwd: project.root,
      env: project.env,
      stdio: ["ignore", "pipe", "ignore"],
    });
    const pid = server.pid ?? NaN;
    project.closing({ close: () => server.kill() && gone(pid) });
    let printed = "";
    server.stdout.on("data", (bytes) => (printed += bytes));
    const runs = () => {
      printed = "";
      return eventually(() => assert.match(printed, /(tick[^]*){3}/));
    };
    await runs();

    const target = `${language}:${language === "native" ? pid : port}`;
    for (let round = 0; round < 2; round++) {
      let status = await debug("attach", { target, breakpoints: [marked(debuggee, "ADD")] });
      if (status.at !== marked(debuggee, "ADD")) status = await debug("continue");
      assert.equal(status.locals.price, "5", JSON.stringify(status));
      await debug("stop");
      await runs();
    }
  });
}

test("a crash stops a program, an end says what was not reached, and bad arguments say why", async (t) => {
  const files = {
    ...PYTHON.files,
    "crash.py": "class Order:\n    size = 0\norder = Order()\nprint(1 / order.size)\n",
  };
  const tools = await agentIn(t, { ...PYTHON, files });
  if (!tools) return;
  const { agent, debug, evaluate } = tools;
  const paused = await text(agent, "debug", { action: "start", target: "crash.py", breakpoints: ["total"] });
  assert.match(paused, /^debug-1 is paused in <module> at crash\.py:4 \(ZeroDivisionError.*\)\n> print/);
  assert.equal(await evaluate("order"), "Order {size: 0}");
  const { reason, notes } = await debug("continue");
  assert.deepEqual([reason, notes], ["it exited with 1", ["cart.py:3 was not reached"]]);

  const refusal = async (args: object) =>
    (await failure(agent, "debug", { action: "start", ...args })).message;
  assert.match(await refusal({}), /need one/);
  assert.match(await refusal({ target: "total" }), /neither a test nor a program/);
  assert.match(
    await refusal({ target: "crash.py", breakpoints: ["cart.py:99"] }),
    /no code at or after line 99/,
  );
  assert.match(await refusal({ action: "attach", target: "example.com:5678" }), /names no process/);
  assert.match(await refusal({ action: "attach", target: `node:${await freePort()}` }), /was not reached/);
  assert.match(await refusal({ action: "next" }), /no debug session/);
});

test("a forked Python child stops too", ON_LINUX, async (t) => {
  const fork =
    'import multiprocessing, cart\nchild = multiprocessing.get_context("fork").Process(target=cart.total, args=([5],))\nchild.start()\nchild.join()\n';
  const tools = await agentIn(t, { ...PYTHON, files: { ...PYTHON.files, "fork.py": fork } });
  if (!tools) return;
  const status = await tools.start({ target: "fork.py", breakpoints: [marked(PYTHON, "ADD")] });
  assert.equal(status.locals.price, "5");
  assert.equal((await tools.debug("continue")).reason, "it exited with 0");
});

test("a command is debugged in its project's environment, and the newest debugger is the one that is meant", async (t) => {
  const tools = await agentIn(t, PYTHON);
  if (!tools) return;
  for (const price of ["1", "2"]) {
    const args = ["-c", `import cart; cart.total([${price}])`];
    await tools.start({ target: "python", args, breakpoints: [marked(PYTHON, "ADD")] });
    assert.equal(await tools.evaluate("price"), price);
  }
});

test("a breakpoint in a package can be added later, and an edit meanwhile is told", async (t) => {
  const files = {
    "main.cjs": 'const twice = require("twice");\ntwice(4);\n',
    "node_modules/twice/index.js": "module.exports = (n) => {\n  return n * 2;\n};\n",
  };
  const tools = await agentIn(t, { ...NODE, files });
  if (!tools) return;
  await tools.start({ target: "main.cjs", breakpoints: ["main.cjs:2"] });
  const { at, locals } = await tools.debug("continue", { breakpoints: ["node_modules/twice/index.js:2"] });
  assert.deepEqual([at, locals.n], ["node_modules/twice/index.js:2", "4"]);

  tools.project.write({ "main.cjs": "// edited\n" });
  const { output } = await value(tools.agent, "execute_code", { code: "n", session: "debug" });
  assert.match(output, /main\.cjs has changed since the start/);
});

test("a debugger needs `host`, is its agent's alone, and names an adapter that is missing", async (t) => {
  const project = projectOf(t, {
    ...GO,
    link: ["pytest", ".venv"],
    files: { ...GO.files, ...PYTHON.files, ...NODE.files, ...RUST.files },
  });
  if (!project) return;
  const start = { action: "start", target: NODE.test };
  const owner = await project.stdio({ name: "owner" });
  assert.equal((await failure(owner, "debug", start)).code, "DENIED");
  await project.json("allow", "host");
  assert.equal((await value(owner, "debug", start)).state, "paused");
  const other = await project.stdio({ name: "other", env: { PATH: join(PROGRAMS, "go/bin") } });
  assert.match(
    (await failure(other, "debug", { action: "stop", session: "debug-1" })).message,
    /another agent's/,
  );

  const fixes = async (target: string) =>
    (await failure(other, "debug", { ...start, target })).suggestedFixes.join();
  assert.match(await fixes("TestTotal"), /go install .*dlv/);
  assert.match(await fixes("test_total"), /pip install debugpy/);
  assert.match(await fixes("adds_up"), /LLDB/);
});
