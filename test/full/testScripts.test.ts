/** `run_tests` runs a project's tests as the project does, and what it cannot follow runs more of them. */
import assert from "node:assert/strict";
import { existsSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { test, type TestContext } from "node:test";
import { failure, text, value } from "../support/agents";
import { FULL_PATH, program, PROGRAMS } from "../support/programs";
import { Repository } from "../support/repository";
import { minitest, phpunit, rspec } from "../support/runnerCases";
import { eventually } from "../support/waiting";

const HEADS = {
  "node --test": 'const { test } = require("node:test");',
  jest: "",
  vitest:
    'import { test } from "vitest"; import { createRequire } from "module"; const require = createRequire(import.meta.url);',
};

/** A test file that notes its name and its database. */
const noting = (head: string, name: string) =>
  `${head}\ntest("${name}", () => require("fs").appendFileSync("log", "${name}:" + process.env.DB + " "));\n`;

async function open(t: TestContext, files: Record<string, string>, isLegacy = false) {
  const modules = `${isLegacy ? "runners-legacy" : "runners"}/node_modules`;
  if (!program(t, "dotenv", `${modules}/.bin`)) return;
  const repository = Repository.for(t, { ".gitignore": "node_modules\n.venv\nlog\ntarget\nCargo.lock\n" });
  if (!repository) return;
  repository.commit(files);
  const { project } = repository;
  symlinkSync(join(PROGRAMS, modules), join(project.root, "node_modules"), "junction");
  symlinkSync(join(PROGRAMS, "pytest"), join(project.root, ".venv"), "junction");
  project.env.PATH = isLegacy ? [dirname(process.execPath), FULL_PATH].join(delimiter) : FULL_PATH;
  project.env.GOCACHE = join(PROGRAMS, "go-cache");
  project.env.RUSTUP_HOME = process.env.RUSTUP_HOME ?? join(homedir(), ".rustup");
  const agent = await project.stdio();
  const file = join(project.root, "log");
  /** What the tests have noted since the last look. */
  const log = () => {
    const words = existsSync(file) ? readFileSync(file, "utf8").trim().split(/\s+/) : [];
    rmSync(file, { force: true });
    return words.sort();
  };
  const script = (scripts: object) => project.write({ "package.json": JSON.stringify({ scripts }) });
  return { project, agent, log, script, run: (args: object = {}) => value(agent, "run_tests", args) };
}

for (const [runner, head] of Object.entries(HEADS)) {
  for (const isLegacy of [false, true]) {
    test(`a test script runs whole with ${isLegacy ? "an older " : ""}${runner}`, async (t) => {
      const files = {
        ".env.test": "DB=test\n",
        "unit/a.test.js": noting(head, "a"),
        "unit/[id]/b.test.js": noting(head, "b"),
      };
      const opened = await open(t, files, isLegacy);
      if (!opened) return;
      const { project, agent, log, script, run } = opened;

      script({
        pretest: "echo pre >> log",
        test: `dotenv -e .env.test -- ${runner}`,
        posttest: "echo post >> log",
      });
      const all = await run();
      assert.deepEqual([all.passed, all.failed, log()], [2, 0, ["a:test", "b:test", "post", "pre"]]);
      assert.equal(all.runs[0].command, "npm run test");

      script({
        test: "export DB=test && npm run unit && echo end >> log",
        unit: `NODE_OPTIONS=--no-warnings ${runner}`,
      });
      const one = await run({ target: "unit/[id]/b.test.js#b" });
      assert.deepEqual([one.passed, one.failed, log()], [1, 0, ["b:test", "end"]], JSON.stringify(one));

      // The script for these would give them another database.
      project.write({ "db/c.test.js": noting(head, "c") });
      script({ test: `${runner} unit/a.test.js` });
      const refusal = await failure(agent, "run_tests", { target: "db/c.test.js" });
      assert.match(refusal.message, /db\/c\.test\.js among the tests of `npm run test`/);
      assert.deepEqual(log(), []);
    });
  }
}

test("a script that fails before or after its runner has failed, and one with no runner has not passed", async (t) => {
  const opened = await open(t, { "a.test.js": noting(HEADS["node --test"], "a") });
  if (!opened) return;
  const { agent, log, script, run } = opened;
  script({ pretest: "echo no database && exit 3", test: "node --test" });
  const early = await run();
  assert.deepEqual([early.passed, early.failed, log()], [0, 1, []]);
  assert.match(early.failures[0].message, /no database/);

  script({ test: "node --test --test-reporter=spec && echo lint failed && exit 3" });
  const late = await run();
  assert.deepEqual([late.passed, late.failed], [1, 1]);
  assert.match(late.failures[0].message, /lint failed/);

  script({ test: "node a.test.js" });
  assert.equal((await run()).passed, 1);
  script({ test: "echo fine" });
  assert.match((await failure(agent, "run_tests")).message, /started no runner/);
  script({ "test:unit": "node --test", "test:db": "DB=test node --test" });
  assert.match((await failure(agent, "run_tests")).message, /no `test` script/);
});

test("an outer script, a Makefile or a script of another name still chooses the database", async (t) => {
  const opened = await open(t, {
    "lib/package.json": JSON.stringify({ name: "lib", scripts: { test: "node --test" } }),
    "lib/a.test.js": noting(HEADS["node --test"], "a").replace('"log"', '"../log"'),
  });
  if (!opened) return;
  const { project, log, run } = opened;
  const inRoot = { workspaces: ["lib"], scripts: { test: "DB=outer npm test --workspaces" } };
  for (const [files, database] of [
    [{ "package.json": JSON.stringify(inRoot) }, "outer"],
    [{ "package.json": "{}", Makefile: "test:\n\tcd lib && DB=make npm test\n" }, "make"],
    [
      { Makefile: "", "lib/package.json": JSON.stringify({ scripts: { unit: "DB=unit node --test" } }) },
      "unit",
    ],
  ] as const) {
    project.write(files);
    await run({ target: "lib/a.test.js" });
    assert.deepEqual(log(), [`a:${database}`]);
  }
});

test("Django's tests run on a database of their own", async (t) => {
  const opened = await open(t, {
    "manage.py": `import os, sys
from django.core.management import execute_from_command_line
os.environ.setdefault("DJANGO_SETTINGS_MODULE", "settings")
execute_from_command_line(sys.argv)\n`,
    "settings.py": `INSTALLED_APPS = ["django.contrib.contenttypes"]
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "dev.db"}}\n`,
    "shop/__init__.py": "",
    "shop/tests.py": `from django.contrib.contenttypes.models import ContentType
from django.test import TransactionTestCase
class Shop(TransactionTestCase):
    def test_has_tables(self): self.assertEqual(ContentType.objects.count(), 1)
    def test_wrong(self): self.assertEqual(3, 4)\n`,
  });
  if (!opened) return;
  const all = await opened.run();
  assert.deepEqual([all.passed, all.failures.map(({ name }) => name)], [1, ["Shop.test_wrong"]]);
  const one = await opened.run({ target: "Shop.test_has_tables" });
  assert.deepEqual([one.passed, one.failed, one.runs[0].runner], [1, 0, "django"]);
  assert.ok(!existsSync(join(opened.project.root, "dev.db")));
});

test("pytest gets the variables of `make test`, or is not run", async (t) => {
  const opened = await open(t, {
    Makefile: "test:\n\tDB=test pytest\n",
    "test_a.py": 'import os\ndef test_a():\n    open("log", "a").write(os.environ.get("DB", "dev"))\n',
  });
  if (!opened) return;
  await opened.run();
  assert.deepEqual(opened.log(), ["test"]);
  opened.project.write({ Makefile: "test:\n\tdotenv -f .env.test run pytest\n" });
  assert.match((await failure(opened.agent, "run_tests")).message, /`make test` .*`dotenv`/);
  assert.deepEqual(opened.log(), []);
});

test("a recipe's PYTHONPATH holds, beside the reporter and `inspect`", async (t) => {
  const opened = await open(t, {
    Makefile: "test:\n\tPYTHONPATH=lib pytest\n",
    "lib/rates.py": "def rate():\n    value = 1\n    return value\n",
    "tests/test_a.py": "from rates import rate\ndef test_a():\n    assert rate() == 1\n",
  });
  if (!opened) return;
  assert.equal((await opened.run()).passed, 1);
  const inspected = await opened.run({ inspect: ["lib/rates.py:3"] });
  assert.deepEqual([inspected.passed, inspected.inspections?.[0]?.hitsTotal], [1, 1]);
});

test("`affected` runs the project of a change that it cannot follow", async (t) => {
  const before = {
    "README.md": "A shop.\n",
    "py/pyproject.toml": "",
    "py/rate.json": "1",
    "py/test_rate.py": 'def test_rate():\n    assert open("rate.json").read() == "1"\n',
    "go/go.mod": "module shop\ngo 1.21\n",
    "go/rate.txt": "1",
    "go/rate.go": 'package shop\nimport _ "embed"\n//go:embed rate.txt\nvar Rate string\n',
    "go/rate_test.go":
      'package shop\nimport "testing"\nfunc TestRate(t *testing.T) { if Rate != "1" { t.Fail() } }\n',
    "rs/Cargo.toml": '[package]\nname = "rates"\nversion = "0.1.0"\nedition = "2021"\n',
    "rs/src/lib.rs":
      "/// ```\n/// assert_eq!(rates::levy(), 1);\n/// ```\npub fn levy() -> i32 {\n    1\n}\n",
    "lua/rate.lua": "return 1\n",
    "lua/rate_spec.lua": "assert(require('rate') == 1)\n",
  };
  const opened = await open(t, before);
  if (!opened || !program(t, "go") || !program(t, "cargo")) return;
  const { project, agent, run } = opened;
  const change = (name: string) =>
    project.write({ ...before, [name]: before[name].replace(/1(?=\n|$)/, "2") });

  for (const [name, runner] of [
    ["py/rate.json", "pytest"],
    ["go/rate.txt", "go"],
    ["rs/src/lib.rs", "cargo"],
  ]) {
    change(name);
    const report = await run({ affected: true });
    assert.deepEqual(
      [report.failed, report.runs.map((it) => it.runner)],
      [1, [runner]],
      JSON.stringify(report),
    );
  }
  change("lua/rate.lua");
  assert.match(
    (await failure(agent, "run_tests", { affected: true })).message,
    /no test runner for lua\/rate\.lua/,
  );
  assert.match(await text(agent, "run_tests"), /no runner for tests such as lua\/rate_spec\.lua/);

  project.write({ ...before, "README.md": "A good shop.\n" });
  assert.match(
    await text(agent, "run_tests", { affected: true }),
    /^no test was run\n.*no code names README\.md/,
  );
});

for (const it of [phpunit, rspec, minitest]) {
  test(`\`affected\` runs the one test of ${it.runner} that reaches a change`, async (t) => {
    const opened = await open(t, it.files);
    if (!opened || !it.install(t, opened.project)) return;
    const [file] = it.thrownAt.split(":");
    opened.project.write({ [file]: it.files[file].replace("3", "4") });
    const { passed, failed, skipped } = await opened.run({ affected: true });
    assert.deepEqual([passed, failed, skipped], [1, 0, 0]);
  });
}

test("`affected` runs the configured command of a folder that has changed", async (t) => {
  const opened = await open(t, { "a/rate.py": "def rate():\n    return 1\n", "b/rate.py": "" });
  if (!opened) return;
  opened.project.configure({ tests: { a: "echo ok 1", b: "echo not ok 1" } });
  opened.project.write({ "a/rate.py": "def rate():\n    return 2\n" });
  await eventually(async () => {
    const { passed, failed } = await opened.run({ affected: true });
    assert.deepEqual([passed, failed], [1, 0]);
  });
  opened.project.write({ "b/rate.lua": "return 1\n" });
  assert.equal((await opened.run({ affected: true })).failed, 1);
});
