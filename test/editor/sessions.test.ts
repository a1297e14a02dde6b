/** A person in the editor and an agent on stdio, working in the same live sessions and on the same edits. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { root } from "../../extension/scripts/common.mjs";
import { failure, text, value } from "../support/agents";
import { dataProject, NOTEBOOK, runCell, startEditorKernel } from "../support/jupyter";
import { Project } from "../support/project";
import { eventually, skipWithout } from "../support/waiting";
import { CodeServer, REQUIREMENTS } from "./codeServer";
import { DIALOG, EDITORS, GLANCE_MS, NOTICES, personAt, SIDEBAR, STATUS_BAR } from "./person";

const FILES = {
  "cart.py": `class Cart:
    def __init__(self, *prices):
        self.prices = prices

    def total(self):
        return sum(self.prices)
`,
  "test_cart.py": `import unittest

from cart import Cart


class CartTest(unittest.TestCase):
    def test_total(self):
        self.assertEqual(Cart(2, 3).total(), 5)
`,
  "pay.js": `function charge(amount) {
  const fee = 2;
  return amount + fee;
}

function checkout(order) {
  return charge(order.price);
}

checkout({ price: 40 });
`,
  ".vscode/launch.json": JSON.stringify({
    configurations: [
      {
        type: "node",
        request: "launch",
        name: "Pay",
        program: "${workspaceFolder}/pay.js",
        runtimeExecutable: process.execPath,
      },
    ],
  }),
};

test("live sessions and edits in a window", async (t) => {
  const project = Project.for(t, FILES);
  const server = await CodeServer.start(project);
  if (!server) {
    skipWithout(t, REQUIREMENTS);
    return;
  }
  const page = await server.newPage();
  const { sees, clicks, answer, enter, pick, command, row, presses, opens, photograph } = personAt(page);
  await server.open(page);
  await page.locator(STATUS_BAR).getByText("Patchbay").click();
  await sees("This window", SIDEBAR);

  const agent = await project.stdio({ name: "terminal-agent" });
  const run = (code: string) => value(agent, "execute_code", { session: "active", code });
  const source = () => readFileSync(join(project.root, "cart.py"), "utf8");
  const totalTimes = (factor: number) => ({
    className: "Cart",
    source: `def total(self):\n    return sum(self.prices) * ${factor}`,
  });
  // A row can move from under the pointer while the view redraws.
  const select = (id: string) =>
    eventually(async () => {
      await row(id).click();
      await page.locator(STATUS_BAR).getByText(id).waitFor({ timeout: GLANCE_MS });
    });

  await t.test("an agent uses the object that the user made in a Python session", async () => {
    assert.equal((await failure(agent, "execute_code", { session: "active", code: "1" })).code, "NO_SESSION");
    await clicks("Start Session", SIDEBAR);
    await pick("python");
    await sees("python-1", STATUS_BAR);
    await command("Evaluate in Session");
    await answer("Evaluate in Session", "from cart import Cart; cart = Cart(20, 22); cart.total() * 100");
    await enter();
    await sees("4200", EDITORS);
    assert.equal((await run("cart.total()")).value, 42);
    await sees(/terminal-agent/, EDITORS);
  });

  await t.test("a picture is drawn in the transcript", async () => {
    const png = `open(${JSON.stringify(join(root, "media/icon.png"))}, "rb").read()`;
    await run(`type("Logo", (), {"_repr_png_": lambda self: ${png}, "__repr__": lambda self: "logo"})()`);
    await sees(/Picture:/, EDITORS);
    const drawn = `[...document.querySelectorAll(".view-line span")].some(
      (span) => getComputedStyle(span, "::before").content.includes("data:image/svg+xml"))`;
    await eventually(async () => assert.ok(await page.evaluate(drawn)));
    await photograph("picture");
  });

  await t.test("a changed method reaches that object and fails its test, until abort", async () => {
    await text(agent, "compile_method", totalTimes(2));
    assert.equal((await run("cart.total()")).value, 84);
    assert.equal((await value(agent, "run_test_class", { className: "CartTest" })).failed, 1);
    const why = await text(agent, "describe_test_failure", { className: "CartTest", selector: "test_total" });
    assert.match(why, /10 != 5/);
    await row(/Cart\.total.*by terminal-agent/).click();
    await sees(/\+\s+return\ssum\(self\.prices\)\s\*\s2/, EDITORS);
    await photograph("edit");

    await text(agent, "abort");
    assert.equal(source(), FILES["cart.py"]);
    assert.equal((await run("cart.total()")).value, 42);
    await sees(/edits wait here/, SIDEBAR);
  });

  await t.test("the next call follows a click on another session", async () => {
    await command("Start Session");
    await pick("node");
    await sees("node-1", STATUS_BAR);
    await select("python-1");
    assert.equal((await run("len(cart.prices)")).value, 2);
    await select("node-1");
    assert.equal((await run("typeof process")).value, "object");
  });

  await t.test("with no session selected a call says so, and the agent stays connected", async () => {
    await clicks("node-1", STATUS_BAR);
    await pick("No session");
    await sees("No session selected", STATUS_BAR);
    assert.equal((await failure(agent, "execute_code", { session: "active", code: "1" })).code, "NO_SESSION");
  });

  await t.test("an agent sees the frame in which the debugger is paused", async () => {
    await select("node-1");
    await opens("pay.js", 3);
    await page.keyboard.press("F9");
    await page.locator(".codicon-debug-breakpoint").waitFor();
    await page.keyboard.press("F5");
    await row(/debug-1.*paused.*pay\.js:3/).waitFor();
    await select("debug-1");
    const paused = await run("amount + fee");
    assert.deepEqual([paused.session, paused.value], ["debug-1", "42"]);
    assert.deepEqual(
      paused.stack.slice(0, 2).map(({ path, line }: { path: string; line: number }) => `${path}:${line}`),
      ["pay.js:3", "pay.js:7"],
    );
    assert.match(JSON.stringify(paused.variables), /"name":"amount","value":"40"/);
    assert.match((await run('console.log("fee", fee)')).output, /fee 2/);
    const wrong = await failure(agent, "execute_code", { session: "active", code: "order" });
    assert.match(wrong.message, /order is not defined/);
    assert.equal((await project.status()).sessions.filter(({ kind }) => kind === "debug").length, 1);
    await photograph("debugger");

    await command("Restart", "Debug");
    await row(/debug-2.*paused at pay\.js:3/).waitFor();
    await row("debug-1").waitFor({ state: "detached" });
    assert.equal((await run("fee")).session, "debug-2");

    await command("Navigate Down Call Stack", "Debug");
    await eventually(async () => assert.equal((await run("order.price")).value, "40"));
    assert.match(
      await text(agent, "execute_code", { session: "active", code: "1" }),
      /run in \S*checkout at pay\.js:7/,
    );

    const stepped = await value(agent, "debug", { action: "step_out" });
    assert.deepEqual([stepped.state, stepped.stack[0].line], ["paused", 7]);
    assert.equal((await failure(agent, "debug", { action: "stop" })).code, "DENIED");
    await page.keyboard.press("F5");
    await row("debug-2").waitFor({ state: "detached" });
  });

  await t.test("an agent's debugger has a row that says where it is, and stops it", async () => {
    project.write({ "count.js": "let count = 1;\ncount += 10;\n" });
    await project.json("allow", "host");
    await value(agent, "debug", { action: "start", target: "count.js", breakpoints: ["count.js:2"] });
    const paused = /debug-\d.*paused at count\.js:2, started by terminal-agent/;
    await row(paused).waitFor();
    await page.locator(".debug-toolbar").waitFor();
    await photograph("agents-debugger-row");
    await presses("Stop", paused);
    await clicks("Stop Session", DIALOG);
    await row(paused).waitFor({ state: "detached" });
    await page.locator(".debug-toolbar").waitFor({ state: "hidden" });
  });

  await t.test("an agent reads the selection, which the user can evaluate", async () => {
    await select("node-1");
    await opens("pay.js", 1);
    await page.keyboard.press("Control+A");
    await eventually(async () => {
      const { contents } = await agent.readResource({ uri: "patchbay://selection" });
      assert.match(JSON.stringify(contents), /pay\.js.*const fee = 2/);
    });
    await command("Evaluate in Session");
    await sees(/^\s+42$/, EDITORS);
    assert.equal((await run("charge(1)")).value, 3);
  });

  await t.test("a selection from inside a Python block is evaluated without its indentation", async () => {
    await select("python-1");
    await opens("cart.py", 5);
    for (const key of ["Shift+ArrowDown", "Shift+ArrowDown"]) await page.keyboard.press(key);
    await command("Evaluate in Session");
    await sees(/^>\sdef\stotal/, EDITORS);
    assert.equal((await run("total(cart)")).value, 42);
  });

  await t.test("unsaved typing is never overwritten, by an edit or by its undoing", async () => {
    await text(agent, "compile_method", totalTimes(3));
    const edited = source();
    await opens("cart.py", 1);
    await page.keyboard.type("# mine\n");
    await eventually(async () =>
      assert.match(await text(agent, "get_symbol", { symbolId: "Cart.total" }), /cart\.py:6/),
    );
    assert.equal((await failure(agent, "compile_method", totalTimes(4))).code, "CONFLICT");
    await presses("Undo", "by terminal-agent");
    await sees(/cart\.py.*unsaved/, DIALOG);
    await photograph("conflict");
    await page.keyboard.press("Escape");
    assert.equal(source(), edited);
    await command("Revert File", "File");
  });

  await t.test("the sidebar undoes an edit, and keeps another", async () => {
    await page.locator(".tab.dirty").waitFor({ state: "detached" });
    await presses("Undo", "by terminal-agent");
    await sees(/edits wait here/, SIDEBAR);
    assert.equal(source(), FILES["cart.py"]);

    await text(agent, "compile_method", totalTimes(5));
    await presses("Keep", "by terminal-agent");
    await sees(/edits wait here/, SIDEBAR);
    const kept = source();
    assert.match(kept, /\* 5/);

    await text(agent, "compile_method", totalTimes(6));
    await row("by terminal-agent").waitFor();
    await command("Undo Edits");
    await clicks("Undo Edits", DIALOG);
    await eventually(() => assert.equal(source(), kept));

    await text(agent, "compile_method", totalTimes(7));
    await row("by terminal-agent").waitFor();
    await command("Keep Edits");
    await sees(/can no longer undo them/, DIALOG);
    await clicks("Keep Edits", DIALOG);
    await sees(/edits wait here/, SIDEBAR);
  });

  await t.test("a row evaluates what is typed and not the selection, until the user cancels", async () => {
    await opens("pay.js", 1);
    await page.keyboard.press("Control+A");
    await presses("Evaluate", /python-1.*started by/);
    await answer("Evaluate in Session", "import time; time.sleep(3000)");
    await enter();
    await row(/python-1.*busy/).waitFor();
    await sees(/evaluating in python-1/, NOTICES);
    await photograph("busy");
    await clicks("Cancel", NOTICES);
    await row(/python-1.*idle/).waitFor();
    assert.equal(
      (await value(agent, "execute_code", { session: "python-1", code: "len(cart.prices)" })).value,
      2,
    );
  });

  await t.test("a lost session says why, and offers a new one", async () => {
    await select("node-1");
    await failure(agent, "execute_code", { session: "node-1", code: "process.kill(process.pid, 'SIGKILL')" });
    await row(/node-1.*lost: ./).waitFor();
    await photograph("lost");
    await row("Start a new node session").click();
    await sees("node-2", STATUS_BAR);
    assert.equal((await run("typeof charge")).value, "undefined");
    await presses("Stop", "node-2");
    await clicks("Stop Session", DIALOG);
    await row("node-2").waitFor({ state: "detached" });
  });

  await t.test("none of this has raised a notification", async () => {
    await command("Show Notifications", "Notifications");
    await page.locator(".notifications-center.visible").waitFor();
    const raised = await page
      .locator(`.notifications-center .notification-list-item, ${NOTICES}`)
      .allTextContents();
    assert.deepEqual(
      raised.filter((notice) => /patchbay|order is not/i.test(notice)),
      [],
    );
    await page.keyboard.press("Escape");
  });

  await t.test(
    "a session and its transcript outlive Reload Window, and a second window's taking over",
    async () => {
      const prices = async () =>
        (await value(agent, "execute_code", { session: "python-1", code: "len(cart.prices)" })).value;
      const ownedAnew = async (before: number) =>
        eventually(async () => {
          const { kind, pid } = (await project.status()).owner;
          assert.ok(kind === "window" && pid !== before);
          return pid;
        });
      await project.json("session", "select", "python-1");
      const first = (await project.status()).owner.pid;
      await command("Reload Window", "Developer");
      const reloaded = await ownedAnew(first);
      assert.equal(await prices(), 2);
      await sees("python-1", STATUS_BAR);
      await command("Show Transcript");
      await sees(/len\(cart\.prices\)/, EDITORS);

      await server.open(await server.newPage());
      await ownedAnew(reloaded);
      assert.equal(await prices(), 2);
    },
  );
});

test("the user shares an open notebook's kernel with an agent", async (t) => {
  const project = dataProject(t, { "sales.ipynb": NOTEBOOK });
  if (!project) return;
  project.configure({});
  const server = await CodeServer.start(project);
  if (!server) return skipWithout(t, REQUIREMENTS);
  await runCell(project, await startEditorKernel(project, "sales.ipynb"), "total = 42");
  const page = await server.newPage();
  const { sees, clicks, pick, command } = personAt(page);
  await server.open(page);
  await page.locator(STATUS_BAR).getByText("Patchbay").waitFor();
  await clicks("sales.ipynb", SIDEBAR);
  await page.locator(".notebookOverlay").waitFor();
  // The extension hears of the notebook a moment after it is shown.
  await eventually(async () => {
    await page.keyboard.press("Escape");
    await command("Start Session");
    await page
      .locator(".quick-input-widget")
      .getByText("sales.ipynb")
      .first()
      .waitFor({ timeout: GLANCE_MS });
  });
  await pick("sales.ipynb");
  await sees("jupyter-1", STATUS_BAR);
  const agent = await project.stdio();
  assert.equal((await value(agent, "execute_code", { session: "active", code: "total" })).value, 42);
});
