/** `run_tests` against each real test runner. */
import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { test, type TestContext } from "node:test";
import { failure } from "../support/agents";
import { FULL_PATH } from "../support/programs";
import { Project } from "../support/project";
import { PYTHON_CART, cargo, go, javascript, pytest, unittest } from "../support/commonRunnerCases";
import { type Case, dotnet, gradle, maven, minitest, phpunit, rspec } from "../support/runnerCases";
import { eventually, gone } from "../support/waiting";

async function open(t: TestContext, files: Record<string, string>, ...cases: Case[]) {
  const project = Project.for(t, files);
  project.env.PATH = FULL_PATH;
  if (!cases.every((it) => it.install(t, project))) return;
  project.configure({ policy: { host: "allow" } });
  const agent = await project.stdio();
  const run = async (args: object = {}): Promise<any> => {
    const call = { name: "run_tests", arguments: { ...args, format: "json" } };
    const { isError, content, structuredContent } = await agent.callTool(call, { timeout: 600_000 });
    assert.ok(!isError, JSON.stringify(content));
    return structuredContent;
  };
  return { project, agent, run };
}

function pidIn(project: Project): number {
  const pid = Number(readFileSync(join(project.root, "pid"), "utf8"));
  assert.ok(pid > 0);
  return pid;
}

const placeOf = ({ location }: any) => `${location?.fileId}:${location?.startLine}`;
const countsOf = ({ passed, failed, skipped }: any) => [passed, failed, skipped];

const CASES = Object.entries({
  pytest,
  unittest,
  cargo,
  go,
  maven,
  gradle,
  dotnet,
  phpunit,
  rspec,
  minitest,
});
for (const runner of ["vitest", "jest", "mocha", "node:test"]) {
  CASES.push([runner, javascript(runner, false)], [`an older ${runner}`, javascript(runner, true)]);
}

for (const [title, it] of CASES) {
  test(title, async (t) => {
    const opened = await open(t, it.files, it);
    if (!opened) return;
    const { project, agent, run } = opened;

    await t.test("gives each failure with its values and place", async () => {
      const report = await run();
      assert.deepEqual(countsOf(report), [1, 2, 1], JSON.stringify(report));
      assert.equal(report.runs[0].runner, it.runner);
      const wrong = report.failures.find(({ name }) => name === it.wrong.name);
      assert.deepEqual(
        [wrong?.expected, wrong?.actual, placeOf(wrong ?? {})],
        ["4", "3", it.wrong.at],
        JSON.stringify(report),
      );
      assert.match(wrong.output, /noise/);
      const thrown = report.failures.find((other) => other !== wrong);
      assert.match(thrown.message, /declined/);
      assert.equal(placeOf(thrown), it.thrownAt);
      assert.doesNotMatch(JSON.stringify(report), /\\u001b/);
    });

    await t.test("runs one test, and not another whose name begins the same", async () => {
      const report = await run({ target: it.wrong.target });
      assert.deepEqual([countsOf(report), report.failures[0].name], [[0, 1, 0], it.wrong.name]);
    });

    await t.test("gives `args` to the runner", async () => {
      const report = await run({ args: it.args });
      assert.deepEqual([report.passed, report.failed], [1, 0], JSON.stringify(report));
    });

    if (it.tested) {
      await t.test("runs the tests that reach a function", async () => {
        const report = await run({ target: it.tested });
        assert.deepEqual(countsOf(report), [0, 1, 0], JSON.stringify(report));
      });
    }

    await t.test("refuses a name that matches nothing", async () => {
      const target = `${it.wrong.at.split(":")[0]}#absent`;
      assert.match((await failure(agent, "run_tests", { target })).message, /absent/);
    });

    await t.test("counts source that does not compile as a failure", async () => {
      project.write(it.broken);
      const { failed, failures } = await run();
      assert.deepEqual(
        [failed, failures[0].location?.fileId],
        [1, Object.keys(it.broken)[0]],
        JSON.stringify(failures),
      );
      // The parser of vitest 2 names no line.
      if (title !== "an older vitest") assert.equal(failures[0].location.startLine, 2);
    });

    await t.test("counts a crash as a failure", async () => {
      project.write({ ...it.files, ...it.ending("exit") });
      const report = await run();
      assert.ok(report.failed > 0 && !report.timedOut, JSON.stringify(report));
    });

    await t.test("reports progress, and ends the tests' process when it is cancelled", async () => {
      project.write({ ...it.files, ...it.ending("hang") });
      const cancel = new AbortController();
      const messages: string[] = [];
      const call = agent.callTool(
        { name: "run_tests", arguments: {} },
        { signal: cancel.signal, onprogress: ({ message }) => messages.push(message ?? "") },
      );
      const pid = await eventually(() => {
        if (!it.reportsAtEnd) assert.match(messages.join("\n"), /1 passed/);
        return pidIn(project);
      });
      cancel.abort();
      await assert.rejects(call);
      await gone(pid);
    });
  });
}

test("a time-out keeps the results so far, and names what was running", async (t) => {
  const opened = await open(t, { ...unittest.files, ...unittest.ending("hang") }, unittest);
  if (!opened) return;
  // A slow machine may need longer to reach the second test.
  let timeout = 1000;
  await eventually(async () => {
    const { timedOut, passed, problems } = await opened.run({ timeout: (timeout *= 2) });
    assert.deepEqual([timedOut, passed], [true, 1]);
    assert.match(problems[0], /TestCart\.test_hangs/);
  });
  await gone(pidIn(opened.project));
});

for (const it of [pytest, unittest]) {
  test(`${it.runner} leaves no caches, and runs no stale bytecode`, async (t) => {
    const opened = await open(t, it.files, it);
    if (!opened) return;
    const { project, run } = opened;
    const write = (files: Record<string, string>) => {
      project.write(files);
      for (const name of Object.keys(files)) utimesSync(join(project.root, name), 1e9, 1e9);
    };
    write(it.files);
    await run();
    const listed = [".", "tests"].flatMap((folder) => readdirSync(join(project.root, folder)));
    assert.doesNotMatch(listed.join(), /cache/);

    await project.run(["-m", it.runner, "tests/test_cart.py"], {
      program: join(project.root, ".venv/bin/python"),
    });
    assert.ok(existsSync(join(project.root, "__pycache__")));
    write({
      "cart.py": PYTHON_CART.replace("3", "5"),
      "tests/test_cart.py": it.files["tests/test_cart.py"].replace("4", "5"),
    });
    assert.deepEqual(countsOf(await run({ target: it.wrong.target })), [1, 0, 0]);
  });
}

test("pytest gives each parameter and subtest, from its workers too", async (t) => {
  const source = `import pytest
@pytest.mark.parametrize("n", [1.5, 2])
def test_each(n): assert n == 2
def test_sub(subtests):
    with subtests.test("inner"): assert 1 == 2\n`;
  const opened = await open(
    t,
    { "pytest.ini": "[pytest]\naddopts = -n 2\n", "test_each.py": source },
    pytest,
  );
  if (!opened) return;
  const { passed, failures } = await opened.run();
  const found = failures.map(({ name, actual }) => `${name} ${actual}`).sort();
  assert.deepEqual([passed, found], [1, ["test_each[1.5] 1.5", "test_sub [inner] 1"]]);
});

test("one call runs every project of a monorepo, and says which it cannot", async (t) => {
  const vitest = javascript("vitest", false);
  const projects = {
    py: pytest,
    web: vitest,
    "web/old": javascript("jest", false),
    rs: cargo,
    go,
    "go/inner": go,
  };
  const files = {
    "Cargo.toml": '[workspace]\nmembers = ["rs"]\n',
    "py/pyproject.toml": "",
    "ava/package.json": "{}",
    "ava/a.test.js": "",
  };
  for (const [folder, it] of Object.entries(projects)) {
    for (const [name, text] of Object.entries(it.files)) files[`${folder}/${name}`] = text;
  }
  const opened = await open(t, files, pytest, vitest, cargo, go);
  if (!opened) return;
  const report = await opened.run();
  assert.deepEqual(countsOf(report), [6, 12, 6]);
  assert.deepEqual(
    report.runs.map(({ runner, folder }) => `${runner} ${folder}`),
    ["pytest py", "vitest web", "jest web/old", "go go", "go go/inner", "cargo ."],
  );
  assert.ok(report.failures.map(placeOf).includes("rs/src/cart.rs:4"));
  assert.match(report.problems.join(), /No known test runner .*ava.*"tests"/);
});

test("jest's own config names its tests, and one that passes when it is tried again has passed", async (t) => {
  const files = {
    "package.json": JSON.stringify({ scripts: { test: "jest" }, jest: { testMatch: ["**/*.unit.js"] } }),
    "cart.unit.js": 'let tries = 0;\njest.retryTimes(1);\ntest("flaky", () => expect(++tries).toBe(2));\n',
  };
  const opened = await open(t, files, javascript("jest", false));
  if (opened) assert.deepEqual(countsOf(await opened.run()), [1, 0, 0]);
});

test("a Go test that fails after the subtest that was asked for is a failure", async (t) => {
  const source = `package shop\nimport "testing"
func TestA(t *testing.T) { t.Run("sub", func(t *testing.T) {}); t.Error("after") }\n`;
  const opened = await open(t, { "go.mod": "module shop\ngo 1.21\n", "a_test.go": source }, go);
  if (opened) assert.deepEqual(countsOf(await opened.run({ target: "a_test.go#TestA/sub" })), [1, 1, 0]);
});

test("Maven builds the modules that a test needs, and counts no report of an earlier run", async (t) => {
  const module = (name: string, inner: string) => `<project><modelVersion>4.0.0</modelVersion>
    <parent><groupId>shop</groupId><artifactId>shop</artifactId><version>1</version></parent>
    <artifactId>${name}</artifactId>${inner}</project>`;
  const dependency =
    "<dependency><groupId>shop</groupId><artifactId>core</artifactId><version>1</version></dependency>";
  const files = {
    "pom.xml": maven.files["pom.xml"].replace(
      "<build>",
      "<packaging>pom</packaging><modules><module>core</module><module>web</module></modules><build>",
    ),
    "core/pom.xml": module("core", ""),
    "core/src/main/java/shop/Cart.java": maven.files["src/main/java/shop/Cart.java"],
    "core/src/test/java/shop/CartTest.java": maven.files["src/test/java/shop/CartTest.java"],
    "web/pom.xml": module("web", `<dependencies>${dependency}</dependencies>`),
    "web/src/test/java/web/PageTest.java": `package web;
import org.junit.jupiter.api.*;
class PageTest {
  @Test @DisplayName("shows the total") void shows() { shop.Cart.total(); }
  @Nested class Empty { @Test void hides() {} }
}`,
  };
  const opened = await open(t, files, maven);
  if (!opened) return;
  assert.deepEqual(countsOf(await opened.run()), [3, 2, 1]);
  assert.deepEqual(countsOf(await opened.run({ target: "PageTest" })), [2, 0, 0]);
  opened.project.write({ "web/src/test/java/web/PageTest.java": "class PageTest { int a = true; }" });
  assert.deepEqual(countsOf(await opened.run()), [1, 3, 1]);
});

test("minitest runs through the project's bundle and Rakefile, with specs too", async (t) => {
  const files = {
    Gemfile: 'gem "rake"\ngem "minitest"\n',
    Rakefile:
      'require "rake/testtask"\nENV["DB"] = "test"\nRake::TestTask.new { |t| t.pattern = "test/*_test.rb" }\n',
    "test/cart_test.rb": `require "minitest/autorun"
describe "Cart" do
  it("has a database") { _(ENV["DB"]).must_equal "test" }
  describe("when empty") { it("is free") { _(1).must_equal 0 } }
end\n`,
  };
  const opened = await open(t, files, minitest);
  if (!opened) return;
  const report = await opened.run();
  assert.deepEqual([countsOf(report), report.runs[0].command], [[1, 1, 0], "bundle exec rake test"]);
  assert.deepEqual(
    countsOf(await opened.run({ target: "test/cart_test.rb#Cart > has a database" })),
    [1, 0, 0],
  );
  assert.deepEqual(countsOf(await opened.run({ target: "test/cart_test.rb#when empty" })), [0, 1, 0]);
});

test("a threshold for coverage holds for the whole suite alone", async (t) => {
  const files = { ...pytest.files, "pytest.ini": "[pytest]\naddopts = --cov=cart --cov-fail-under=100\n" };
  const opened = await open(t, files, pytest);
  if (opened) assert.deepEqual(countsOf(await opened.run({ target: "TestCart.test_total_too" })), [1, 0, 0]);
});

test("a target is first tried as a path", async (t) => {
  const files = {
    "ha#sh/test_a.py": "def test_a(): pass\ndef test_b(): pass\n",
    "package.json": JSON.stringify({ scripts: { test: "jest" } }),
    "[id].test.js": 'test("issue #1", () => {});\ntest("other", () => {});\n',
  };
  const opened = await open(t, files, pytest, javascript("jest", false));
  if (!opened) return;
  for (const [target, passed] of Object.entries({
    "ha#sh/test_a.py": 2,
    "ha#sh/test_a.py#test_b": 1,
    "ha#sh/test_a.py::test_b": 1,
    "[id].test.js": 2,
    "[id].test.js#issue #1": 1,
  })) {
    assert.deepEqual(countsOf(await opened.run({ target })), [passed, 0, 0], target);
  }
});

test("a config at a monorepo's root holds for its packages", async (t) => {
  const manifest = (fields: object) => JSON.stringify({ devDependencies: { jest: "*" }, ...fields });
  const files = {
    "package.json": manifest({}),
    "jest.config.js": 'module.exports = { roots: ["packages/"], globals: { RATE: 2 } };',
    "packages/a/package.json": manifest({}),
    "packages/a/a.test.js": 'test("a", () => expect(RATE).toBe(2));',
  };
  const opened = await open(t, files, javascript("jest", false));
  if (!opened) return;
  assert.deepEqual(countsOf(await opened.run({ target: "packages/a" })), [1, 0, 0]);

  opened.project.write({
    "package.json": manifest({ scripts: { test: "npm run test:unit", "test:unit": "jest" } }),
    "packages/a/package.json": manifest({ scripts: { test: "jest" } }),
  });
  const report = await opened.run();
  assert.deepEqual([countsOf(report), report.runs.map(({ folder }) => folder)], [[1, 0, 0], ["."]]);
});

test("a script's choice among vitest's projects stands", async (t) => {
  const source = 'import { test } from "vitest";\ntest("a", () => {});';
  const projects = ["unit", "e2e"].map((name) => ({ test: { name, include: [`${name}/*.test.js`] } }));
  const files = {
    "package.json": JSON.stringify({ scripts: { test: "vitest --project unit" } }),
    "vitest.config.mjs": `export default ${JSON.stringify({ test: { projects } })};`,
    "unit/a.test.js": source,
    "e2e/a.test.js": source,
  };
  const opened = await open(t, files, javascript("vitest", false));
  if (opened) assert.deepEqual(countsOf(await opened.run()), [1, 0, 0]);
});

test("`env` has the last word over a recipe", async (t) => {
  const files = {
    Makefile: "test:\n\tDB=test RATE=1 pytest\n",
    "test_a.py": 'import os\ndef test_a(): assert os.environ["DB"] + os.environ["RATE"] == "test2"\n',
  };
  const opened = await open(t, files, pytest);
  if (opened) assert.deepEqual(countsOf(await opened.run({ env: { RATE: "2" } })), [1, 0, 0]);
});

test("a configured command's JUnit XML is read, in any encoding", async (t) => {
  const opened = await open(t, pytest.files, pytest);
  if (!opened) return;
  const recode = `python3 -c "import pathlib; p = pathlib.Path('out/a.xml'); p.write_text(p.read_text(), 'utf-16', newline='\\r\\n')"`;
  const command = `.venv/bin/python -m pytest --junitxml=out/a.xml {files}; ${recode}`;
  opened.project.configure({ tests: { ".": { command, report: "out/*.xml" } } });
  await eventually(async () => {
    const report = await opened.run();
    assert.deepEqual([report.runs[0].runner, countsOf(report)], ["configured", [1, 2, 1]]);
    assert.ok(report.failures.map(placeOf).includes(pytest.wrong.at), JSON.stringify(report));
  });
});
