/** Jupyter sessions, against ipykernel and a Jupyter server. */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import type { Client } from "@modelcontextprotocol/client";
import { failure, text, value } from "../support/agents";
import {
  dataProject,
  NOTEBOOK,
  pythonOf,
  runCell,
  runtimeOf,
  startJupyterServer,
  startEditorKernel,
} from "../support/jupyter";
import { eventually, gone, PATIENCE_MS } from "../support/waiting";

const tax = (rate: number) => `class Tax:\n    pass\ndef rate():\n    return ${rate}\n`;

function calls(agent: Client) {
  const args = (code: string, timeout = PATIENCE_MS) => ({ session: "jupyter", code, timeout });
  return {
    run: (code: string) => value(agent, "execute_code", args(code)),
    says: (code: string) => text(agent, "execute_code", args(code)),
    fails: (code: string, timeout?: number): Promise<any> =>
      failure(agent, "execute_code", args(code, timeout)),
  };
}

test("a kernel that the session starts", async (t) => {
  const project = dataProject(t, { "tax.py": tax(1) });
  if (!project) return;
  const agent = await project.stdio();
  const { run, says, fails } = calls(agent);
  const startChild = "import os, subprocess; [os.getpid(), subprocess.Popen(['sleep', '999']).pid]";

  await t.test("gives output, values and errors, and runs magics", async () => {
    assert.equal(
      await says("kept = 41; print('a'); {'b': [kept]}"),
      'a\n=> {"b":[41]}\n[jupyter-1, newly started]',
    );
    assert.equal((await run("import asyncio; await asyncio.sleep(0, _['b'][0] + 1)")).value, 42);
    assert.match((await run("!echo from a shell")).output, /^from a shell/);
    assert.equal((await run("%time kept")).value, 41);
    assert.match((await run("len?")).output, /Return the number of items/);
    const { code, message, traceback } = await fails("def half(n):\n    return n / 0\nhalf(1)");
    assert.deepEqual([code, message], ["SCRIPT_ERROR", "ZeroDivisionError: division by zero"]);
    assert.match(traceback, /return n \/ 0/);
    assert.ok(!traceback.includes("\x1b"));
    assert.match((await fails("input()")).message, /StdinNotImplementedError/);
    assert.match(await says(""), /^Variables:\n {2}kept = 41\n {2}half = <function of __main__>\n/);
  });

  await t.test("picks up an edit, and names what old code computed", async () => {
    assert.equal((await run("from tax import rate; due = rate() * 10; due")).value, 10);
    project.write({ "tax.py": tax(2) });
    assert.match(
      await says("rate()"),
      /^\[reloaded tax.py\]\n\[may hold what old code computed: due\]\n=> 2\n/,
    );
  });

  await t.test("interrupts a loop, and keeps the ends of a flood", async () => {
    for (const endless of ["while True: pass", "await asyncio.sleep(999)"])
      assert.match((await fails(endless, 1000)).message, /was interrupted/);
    const flood = await fails("while True: print('x' * 99)", 1000);
    assert.equal(flood.code, "TIMEOUT");
    assert.ok(flood.output.length <= 50_000);
    assert.equal((await run("kept")).value, 41);
  });

  await t.test("listens on no port", async () => {
    const code = `import psutil
[it.laddr.ip for it in psutil.Process().net_connections() if it.status == 'LISTEN']`;
    // ipykernel keeps one port on loopback, to which its forks send their output.
    for (const address of (await run(code)).value) assert.equal(address, "127.0.0.1");
    assert.equal((await run("get_ipython().kernel.parent.transport")).value, "ipc");
  });

  await t.test("outlives the hub", async () => {
    await project.json("stop");
    assert.equal((await project.json("session", "eval", "--session", "jupyter-1", "kept")).value, 41);
  });

  for (const end of ["is stopped", "is killed", "crashes"]) {
    await t.test(`leaves no process or file when it ${end}`, async () => {
      const pids: number[] = (await run(startChild)).value;
      const folder = dirname((await run("import ipykernel; ipykernel.get_connection_file()")).value);
      if (end === "is stopped") await text(agent, "stop_session", { session: "jupyter" });
      if (end === "is killed") process.kill((await run("os.getppid()")).value, "SIGKILL");
      if (end === "crashes") assert.match((await fails("os._exit(7)")).message, /ended with status 7/);
      for (const pid of pids) await gone(pid);
      await eventually(() => assert.ok(!existsSync(folder)));
      if (end === "is killed") assert.equal((await fails("1")).code, "SESSION_LOST");
    });
  }

  await t.test("is chosen by its name", async () => {
    const argv = [pythonOf(project), "-m", "ipykernel_launcher", "-f", "{connection_file}"];
    const spec = { argv, display_name: "Shop", language: "python", env: { FLAVOUR: "shop" } };
    project.write({ "../home/.local/share/jupyter/kernels/shop/kernel.json": JSON.stringify(spec) });
    const start = (kernel: string) => ({ kind: "jupyter", kernel });
    assert.match(
      (await failure(agent, "start_session", start("shoe"))).suggestedFixes.join(),
      /python3, shop/,
    );
    assert.equal((await value(agent, "start_session", start("shop"))).detail, "kernel shop");
    assert.equal((await run("import os; os.environ['FLAVOUR']")).value, "shop");
  });

  await t.test("says what is missing", async () => {
    const refusal = async (args: object) => {
      const { message, suggestedFixes } = await failure(agent, "start_session", { kind: "jupyter", ...args });
      return `${message} ${suggestedFixes.join()}`;
    };
    execFileSync(pythonOf(project), ["-m", "venv", "--without-pip", join(project.root, "bare")]);
    project.write({ "closed.ipynb": NOTEBOOK, "other.json": "{}" });
    assert.match(await refusal({ interpreter: "bare" }), /has no ipykernel.*pip install ipykernel/);
    assert.match(await refusal({ kernel: "none.ipynb" }), /There is no notebook/);
    assert.match(await refusal({ kernel: "closed.ipynb" }), /No running kernel has closed.ipynb open/);
    assert.match(await refusal({ kernel: "other.json" }), /not a kernel's connection file/);
    assert.match(await refusal({ kind: "python", kernel: "shop" }), /Use the kind `jupyter`/);
    assert.equal((await project.status()).sessions.length, 1);
  });
});

test("the kernel of a notebook in a Jupyter server", async (t) => {
  const project = dataProject(t, { "work/Untitled.ipynb": NOTEBOOK, "work/tax.py": tax(1) });
  if (!project) return;
  const api = await startJupyterServer(project);
  const { id, kernel } = await api("POST", "sessions", { path: "work/Untitled.ipynb", type: "notebook" });
  renameSync(join(project.root, "work/Untitled.ipynb"), join(project.root, "work/sales.ipynb"));
  await api("PATCH", `sessions/${id}`, { path: "work/sales.ipynb" });
  const connectionFile = join(runtimeOf(project), `kernel-${kernel.id}.json`);
  const cell = (code: string) => runCell(project, connectionFile, code);
  const toJoin = { kind: "jupyter", kernel: "work/sales.ipynb" };
  const byPath = { session: "./work/sales.ipynb", code: "len(sales)" };
  const agent = await project.stdio();
  const { run, says, fails } = calls(agent);
  await cell(
    "import os, time, tax, pandas as pd\nsales = pd.DataFrame({'eur': [20, 22]}); vat = tax.Tax(); 'mine'",
  );

  await t.test("is joined only with permission", async () => {
    project.configure({});
    await eventually(async () =>
      assert.equal((await failure(agent, "start_session", toJoin)).code, "DENIED"),
    );
    assert.equal((await failure(agent, "execute_code", byPath)).code, "DENIED");
    await project.json("allow", "host");
    assert.match((await value(agent, "start_session", toJoin)).detail, /joined the kernel of .*sales.ipynb/);
  });

  await t.test("is reached by the notebook's path", async () => {
    assert.equal(await text(agent, "execute_code", byPath), "2\n[jupyter-1]");
  });

  await t.test("shares its variables, and keeps the notebook's own history", async () => {
    assert.match(
      await says(""),
      /^Variables:\n {2}sales = <DataFrame of shape \(2, 1\): eur>\n {2}vat = <Tax>\n\[/,
    );
    assert.equal((await run("total = int(sales.eur.sum()); total")).value, 42);
    assert.equal(await cell("print(total, _, Out, len(In))"), "42 mine {1: 'mine'} 3");
  });

  await t.test("a time-out leaves the user's cell running, and the code is never run", async () => {
    const mark = join(project.root, "work/busy");
    const users = cell(
      "open('busy', 'w').close()\nwhile os.path.exists('busy'): time.sleep(0.05)\nprint('done')",
    );
    await eventually(() => assert.ok(existsSync(mark)));
    assert.match((await fails("late = 1", 500)).message, /not run, because the kernel is busy/);
    // A kernel that is busy can be joined too.
    const second = await project.json("session", "start", "jupyter", "--kernel", connectionFile);
    rmSync(mark);
    assert.equal(await users, "done");
    assert.equal((await run("'late' in globals()")).value, false);
    assert.equal((await project.json("session", "eval", "total")).value, 42);
    await project.json("session", "stop", second.id);
  });

  await t.test("a time-out stops the session's own code, and no process of the user's", async () => {
    await cell("import subprocess; child = subprocess.Popen(['sleep', '999'])");
    for (const endless of ["while True: pass", "time.sleep(999)", "import asyncio; await asyncio.sleep(999)"])
      assert.match((await fails(endless, 1000)).message, /was interrupted/);
    assert.equal(await cell("print(child.poll()); child.kill()"), "None");
  });

  await t.test("says that it keeps old code, until that is reloaded", async () => {
    project.write({ "work/tax.py": tax(22) });
    for (let answer = 0; answer < 2; answer++)
      assert.match(await says("tax.rate()"), /^\[the kernel keeps the old code of tax; .*\]\n=> 1\n/);
    await run("import importlib; importlib.reload(tax)");
    assert.match(await says("tax.rate()"), /^\[from before their module was reloaded.*: vat\]\n=> 22\n/);
    await run("vat = tax.Tax()");
    assert.equal((await run("1")).output, "");
  });

  await t.test("says when it was restarted", async () => {
    await api("POST", `kernels/${kernel.id}/restart`);
    await cell("fresh = 1");
    assert.match(await says(""), /^\[the kernel was restarted.*\]\nVariables:\n {2}fresh = 1\n/);
  });

  await t.test("goes on when the session is stopped", async () => {
    assert.match((await fails("exit()")).message, /This kernel is the user's/);
    await text(agent, "stop_session", { session: "jupyter" });
    assert.equal(await cell("print(fresh)"), "1");
    assert.ok(existsSync(connectionFile));
  });

  await t.test("takes the session with it when it is shut down", async () => {
    await text(agent, "start_session", toJoin);
    await api("DELETE", `sessions/${id}`);
    const { code, message } = await fails("1");
    assert.equal(code, "SESSION_LOST");
    assert.match(message, /has been shut down/);
  });
});

test("a kernel that was started as VS Code's Jupyter extension starts one", async (t) => {
  const project = dataProject(t, { "a.ipynb": NOTEBOOK, "b.ipynb": NOTEBOOK, "tax.py": tax(1) });
  if (!project) return;
  project.write({ "../home/runtime/kernel-v3gone.json": "{}" });
  for (const name of ["a", "b"])
    await runCell(project, await startEditorKernel(project, `${name}.ipynb`), `who = '${name}'; import tax`);
  project.write({ "tax.py": tax(22) });
  const answer = await project.json("session", "eval", "--session", "b.ipynb", "who");
  assert.equal(answer.value, "b");
  assert.match(answer.output, /keeps the old code of tax/);
});
