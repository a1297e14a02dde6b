/** The loop of edit, try and test in a Python project, with its own interpreter and unittest. */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { failure, text, value } from "../support/agents";
import { FULL_PATH, program } from "../support/programs";
import { Project } from "../support/project";

const FILES = {
  ".gitignore": ".venv\n",
  "shop.py": `class Cart:
    def total(self):
        return tax(10)
    def __len__(self):
        return 0
def tax(amount):
    return amount
def greet():
    return "hi"
def lonely():
    return 1
`,
  "test_cart.py": `import unittest
from shop import Cart, greet
class CartTest(unittest.TestCase):
    def test_total(self):
        self.assertEqual(Cart().total(), 10)
    def test_empty(self):
        self.assertFalse(Cart())
class GreetTest(unittest.TestCase):
    def test_greet(self):
        self.assertEqual(greet(), "hi")
`,
};

test("a Python project", async (t) => {
  const python = program(t, "python3");
  if (!python) return;
  const project = Project.for(t, FILES);
  execFileSync(python, ["-m", "venv", "--without-pip", join(project.root, ".venv")]);
  project.env.PATH = FULL_PATH;
  project.configure({ policy: { host: "allow" } });
  const agent = await project.stdio();
  const run = async (tool: string, args: object) => {
    const { passed, failures } = await value(agent, tool, args);
    return [passed, ...failures.map(({ name }: any) => name)];
  };
  const edit = (symbolId: string, oldText: string, newText: string) =>
    text(agent, "edit_symbol", { symbolId, oldText, newText });

  await t.test("evaluates in its virtual environment, with `await` and `mcp`", async () => {
    const source = `import asyncio, sys
await asyncio.sleep(0)
[sys.prefix, mcp.patchbay.find_references(symbolId="tax")["total"]]`;
    assert.deepEqual((await value(agent, "eval_python", { source })).value, [join(project.root, ".venv"), 1]);
    await text(agent, "compile_python", { source: "ran = True" });
    assert.match((await failure(agent, "eval_python", { source: "ran" })).message, /NameError/);
    assert.equal((await failure(agent, "compile_python", { source: "return 1" })).code, "CHECK_FAILED");
  });

  await t.test("runs the tests that pending edits reach, and no others", async () => {
    assert.match((await failure(agent, "run_tests", { affected: true })).message, /no edit is pending/);
    await edit("lonely", "1", "2");
    assert.match(await text(agent, "run_tests", { affected: true }), /^no test was run\nno test reaches/);
    await edit("tax", "return amount", "return amount + 1");
    assert.deepEqual(await run("run_tests", { affected: true }), [0, "CartTest.test_total"]);
    assert.deepEqual(await run("run_tests", { target: "greet" }), [1]);
  });

  await t.test("runs tests by their classes", async () => {
    const one = { className: "CartTest", selector: "test_total" };
    assert.deepEqual(await run("run_test_class", { className: "CartTest" }), [1, "CartTest.test_total"]);
    assert.deepEqual(await run("run_test_method", { ...one, selector: "test_empty" }), [1]);
    assert.deepEqual(await run("list_failing_tests", {}), [2, "CartTest.test_total"]);
    assert.deepEqual(await run("list_failing_tests", { classNamePattern: "Gr*" }), [1]);
    assert.match(await text(agent, "describe_test_failure", one), /test_cart.py:5[^]*11 != 10[^]*Traceback/);
    await text(agent, "abort");
  });

  await t.test("runs the tests that the git diff reaches, through a method that Python calls", async () => {
    const git = (...args: string[]) => execFileSync("git", args, { cwd: project.root, env: project.env });
    git("init", "--quiet");
    git("add", ".");
    git("-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--quiet", "--message=first");
    project.write({ "shop.py": FILES["shop.py"].replace("return 0", "return 1") });
    assert.deepEqual(await run("run_tests", { affected: true }), [1, "CartTest.test_empty"]);
  });
});
