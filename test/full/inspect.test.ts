/** `run_tests` with `inspect`, in each real runner. */
import assert from "node:assert/strict";
import { test } from "node:test";
import { failure, text, value } from "../support/agents";
import { DEBUGGEES, GO, marked, NODE, projectOf, PYTHON } from "../support/debuggees";
import { snapshot } from "../support/tree";

const valuesOf = (variables: any[]) => Object.fromEntries(variables.map((it) => [it.name, it.value]));

for (const debuggee of DEBUGGEES) {
  test(`${debuggee.name}: the values at a line come with the test's result`, async (t) => {
    const project = projectOf(t, debuggee);
    if (!project) return;
    const [add, call] = [marked(debuggee, "ADD"), marked(debuggee, "CALL")];
    const asked = { target: debuggee.test, inspect: [add], expressions: ["sum + price", "nonesuch"] };
    const { failed, failures, inspections } = await value(await project.stdio(), "run_tests", asked);
    assert.equal(failed, 1);
    assert.match(failures[0].message, /7/);
    const [{ hits, hitsTotal, note }] = inspections;
    assert.deepEqual([hitsTotal, note], [3, undefined]);
    assert.deepEqual(
      hits.map((hit: any) => [valuesOf(hit.locals).price, valuesOf(hit.expressions)["sum + price"]]),
      [
        ["1", "1"],
        ["2", "3"],
        ["3", "6"],
      ],
    );
    assert.match(valuesOf(hits[0].expressions).nonesuch, /^<.*nonesuch/);
    assert.equal(`${hits[0].from.path}:${hits[0].from.line}`, call);
  });
}

for (const debuggee of [PYTHON, NODE]) {
  test(`${debuggee.name}: a busy line is bounded, a condition picks from it, and silence has a reason`, async (t) => {
    const [[source, code], [tests, testCode]] = Object.entries(debuggee.files);
    const many = debuggee === PYTHON ? "list(range(5000))" : "[...Array(5000).keys()]";
    const idle =
      debuggee === PYTHON ? "def idle():\n    return 1\n" : "export function idle() {\n  return 1;\n}\n";
    const unloaded = source.replace("cart", "unloaded");
    const files = { [source]: code + idle, [tests]: testCode.replace("[1, 2, 3]", many), [unloaded]: idle };
    const project = projectOf(t, { ...debuggee, files: { ...debuggee.files, ...files } });
    if (!project) return;
    const agent = await project.stdio();
    const inspect = (...lines: string[]) =>
      text(agent, "run_tests", { target: debuggee.test, inspect: lines });
    const add = marked(debuggee, "ADD");

    const busy = await inspect(add);
    assert.match(busy, /100 times[^]*… 80 more[^]*#100 .*price = 99[^]*later times were not watched/);
    assert.ok(busy.length < 3000, busy);
    assert.match(await inspect(`${add} if price == 4999`), /#1 from [^#]*price = 4999[^#]*$/);
    const silent = await inspect(`${source}#idle`, `${unloaded}:2`);
    assert.match(silent, /`return 1;?`:\n {2}it was not reached\n.*\n {2}it was not reached, as no process/);
  });
}

test("describing a local runs none of the project's code, and an expression with a call needs `host`", async (t) => {
  const project = projectOf(t, {
    ...PYTHON,
    files: {
      "test_lazy.py": `class Query:
    runs = 0
    def __init__(self): self.table = "orders"
    def __repr__(self):
        Query.runs += 1
        return "[1, 2]"
def test_lazy():
    query = Query()
    assert Query.runs == 0\n`,
    },
  });
  if (!project) return;
  const agent = await project.stdio();
  const asked = { inspect: ["test_lazy.py:9"] };
  await value(agent, "run_tests");
  const before = snapshot(project.root);
  assert.match(await text(agent, "run_tests", asked), /^1 passed[^]*query = Query\(table='orders'\)/);
  assert.deepEqual(snapshot(project.root), before);

  const withCall = { ...asked, expressions: ["query.table.upper()"] };
  assert.equal((await failure(agent, "run_tests", withCall)).code, "DENIED");
  await project.json("allow", "host");
  assert.match(await text(agent, "run_tests", withCall), /upper\(\) = 'ORDERS'/);
  assert.match((await failure(agent, "run_tests", { expressions: ["a"] })).message, /at which lines/);
  assert.match((await failure(agent, "run_tests", { inspect: ["nowhere.py:1"] })).message, /no source file/);
});

for (const environment of ["debugpy", "pytest"]) {
  test(`Python in ${environment}: a long statement counts once, and a test's mocks change nothing`, async (t) => {
    const source = `import collections, json, os
from unittest import mock
def test_mocked():
    order = collections.OrderedDict(a=1, b=2)
    order.move_to_end("a")
    queue = collections.deque([1])
    with mock.patch("json.dumps"), mock.patch("os.write", side_effect=OSError):
        size = max(
            len(order),
            1,
        )\n`;
    const project = projectOf(t, { ...PYTHON, link: [environment, ".venv"], files: { "test_a.py": source } });
    if (!project) return;
    project.write({ "../outside.py": "KEY = 1\n" });
    const agent = await project.stdio();
    const { passed, inspections } = await value(agent, "run_tests", { inspect: ["test_a.py:8"] });
    assert.deepEqual([passed, inspections[0].hitsTotal], [1, 1]);
    assert.deepEqual(valuesOf(inspections[0].hits[0].locals), {
      order: "{'b': 2, 'a': 1}",
      queue: "deque([1])",
    });
    assert.match(
      (await failure(agent, "run_tests", { inspect: ["../outside.py:1"] })).message,
      /no source file/,
    );
  });
}

test("a function on one line is watched at its calls, and a condition that throws says so", async (t) => {
  const source =
    'import { test } from "node:test";\nconst double = (x) => x * 2;\ntest("a", () => {\n  double(double(1));\n});\n';
  const project = projectOf(t, { ...NODE, files: { "a.test.mjs": source } });
  if (!project) return;
  const { inspections } = await value(await project.stdio(), "run_tests", {
    inspect: ["double", "a.test.mjs:4 if cc > 0"],
  });
  assert.deepEqual(
    inspections[0].hits.map((it: any) => valuesOf(it.locals).x),
    ["1", "2"],
  );
  assert.match(inspections[1].note, /its condition threw ReferenceError: cc/);
});

test("goroutines that reach a line together are all counted", async (t) => {
  const source = `package cart\n\nimport ("sync"; "testing")\n\nfunc TestMany(t *testing.T) {\n\tvar group sync.WaitGroup
\tfor range 8 {\n\t\tgroup.Add(1)\n\t\tgo func() { total(make([]int, 5)); group.Done() }()\n\t}\n\tgroup.Wait()\n}\n`;
  const project = projectOf(t, { ...GO, files: { ...GO.files, "cart_test.go": source } });
  if (!project) return;
  const { inspections } = await value(await project.stdio(), "run_tests", { inspect: [marked(GO, "ADD")] });
  assert.equal(inspections[0].hitsTotal, 40);
});
