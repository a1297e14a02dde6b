/** `run_tests` with a configured command: its approval, a run that outlasts its call, and tests that misbehave. */
import assert from "node:assert/strict";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test, type TestContext } from "node:test";
import { failure, text, value } from "../support/agents";
import { Project } from "../support/project";
import { eventually, gone } from "../support/waiting";

const NEEDS_SHELL = { skip: process.platform === "win32" && "needs sh" };
const NEEDS_PROC = { skip: process.platform !== "linux" && "needs /proc" };
/** Passes one test, waits for the file `go`, and passes another. */
const WAITS = "echo $$ >> pids; echo ok 1; until [ -e go ]; do sleep 0.1; done; echo ok 2";

async function open(t: TestContext, tests?: object, files: Record<string, string> = {}) {
  const project = Project.for(t, { "cart.lua": "", ...files });
  project.env.PATH = "/usr/bin:/bin";
  project.env.TMPDIR = join(project.scratch, "tmp");
  mkdirSync(project.env.TMPDIR);
  project.configure({ tests });
  const agent = await project.stdio();
  const pids = () => readFileSync(join(project.root, "pids"), "utf8").trim().split("\n").map(Number);
  /** Calls, and cancels once `count` processes have noted their ids. */
  const giveUp = async (reason: string, count = 1) => {
    const cancel = new AbortController();
    const call = agent.callTool({ name: "run_tests", arguments: {} }, { signal: cancel.signal });
    await eventually(() => assert.equal(pids().length, count));
    cancel.abort(reason);
    await assert.rejects(call);
  };
  const scratches = () => readdirSync(project.env.TMPDIR).filter((it) => it.startsWith("patchbay-tests-"));
  return {
    project,
    agent,
    pids,
    giveUp,
    scratches,
    run: (args: object = {}) => value(agent, "run_tests", args),
  };
}

test("a repository's command runs only as it was approved", NEEDS_SHELL, async (t) => {
  const { project, agent, run } = await open(t, undefined, {
    "lua/cart_spec.lua": "",
    "lua/run.sh": "echo ok 1 > ran; cat ran",
  });
  assert.match((await failure(agent, "run_tests")).suggestedFixes.join(), /"tests"/);

  const refused = () =>
    eventually(async () => {
      assert.match((await failure(agent, "run_tests")).suggestedFixes.join(), /patchbay trust '?tests:lua/);
    });
  project.write({ ".patchbay.json": JSON.stringify({ tests: { lua: "sh run.sh" } }) });
  await refused();
  assert.ok(!existsSync(join(project.root, "lua/ran")));
  await project.json("trust", "tests:lua", "--yes");
  assert.equal((await run()).passed, 1);
  project.write({ "lua/run.sh": "echo ok 1; echo ok 2" });
  await refused();
});

test("a mistake in `tests` or in a manifest is named", async (t) => {
  const tests = { "../other": "make", a: { comand: "make" }, b: "" };
  const { project, agent } = await open(t, tests, { "package.json": '{"scripts": {},}', "a.test.js": "" });
  const problems = (await project.status()).problems.map(({ message }) => message).join("\n");
  assert.match(problems, /without `\.\.`\n.*comand.*\n.*is empty/);
  assert.match(
    (await failure(agent, "run_tests")).message,
    /package\.json is not valid JSON: trailing comma/,
  );
});

test(
  "a command gets files and arguments as text, and without TAP counts as one test",
  NEEDS_SHELL,
  async (t) => {
    const name = "t/it's $(a) b.t";
    const tests = {
      t: { command: "printf 'not ok 1 - %s\\n' $RATE {files}", env: { RATE: "2" } },
      plain: "test -e fine",
    };
    const { project, agent, run } = await open(t, tests, { [name]: "", "plain/a": "" });
    assert.deepEqual(
      (await run({ target: name })).failures.map(({ name }) => name),
      ["2", "./it's $(a) b.t"],
    );

    for (const extra of [{ args: ["; true"] }, { env: { RATE: "$(true)" } }]) {
      assert.equal((await failure(agent, "run_tests", extra)).code, "DENIED");
    }
    await project.json("allow", "host");
    const { failures } = await run({ target: "t", args: ["; true"], env: { RATE: "3" } });
    assert.deepEqual(
      failures.map(({ name }) => name),
      ["3", "; true"],
    );
    assert.equal((await failure(agent, "run_tests", { env: { "A=B": "" } })).code, "INVALID_ARGUMENTS");

    assert.match(await text(agent, "run_tests", { target: "plain", args: [] }), /^1 failed, 0 passed/);
    project.write({ "plain/fine": "" });
    assert.match(await text(agent, "run_tests", { target: "plain" }), /^1 passed.*\n.*no TAP/);
  },
);

test(
  "a run goes on after its call has timed out, and the same call picks it up once",
  NEEDS_SHELL,
  async (t) => {
    const { project, pids, giveUp, run } = await open(t, { ".": WAITS });
    await giveUp("Request timed out");
    project.write({ go: "" });
    await gone(pids()[0]);
    const other = await project.stdio({ name: "other" });
    assert.equal((await value(other, "run_tests")).note, undefined);

    const { passed, note } = await run({ timeout: 900_000 });
    assert.deepEqual([passed, pids().length], [2, 2]);
    assert.match(note, /picked up/);
    await run();
    assert.equal(pids().length, 3);
  },
);

for (const transport of ["stdio", "http"] as const) {
  test(`the SDK's own time-out loses no result over ${transport}`, NEEDS_SHELL, async (t) => {
    const { project, pids } = await open(t, { ".": WAITS });
    const agent = await project[transport]();
    await eventually(async () => {
      await assert.rejects(
        agent.callTool({ name: "run_tests", arguments: {} }, { timeout: 500 }),
        /timed out/,
      );
      assert.equal(pids().length, 1);
    });
    project.write({ go: "" });
    assert.deepEqual([(await value(agent, "run_tests")).passed, pids().length], [2, 1]);
  });
}

test(
  "a run that nobody waits for ends at an edit, at another request, or at a stop",
  NEEDS_SHELL,
  async (t) => {
    const { project, pids, giveUp, run } = await open(
      t,
      { ".": WAITS, quick: "echo ok 1" },
      { "quick/a": "" },
    );
    await giveUp("Request timed out");
    project.write({ "cart.lua": "return 1" });
    await giveUp("Request timed out", 2);
    await gone(pids()[0]);
    await run({ target: "quick" });
    await gone(pids()[1]);
    await giveUp("The user pressed Escape", 3);
    await gone(pids()[2]);
  },
);

test("tests that loop, flood and fork leave a bounded answer and no process", NEEDS_PROC, async (t) => {
  const fork = "setsid sh -c 'echo $$ >> pids; exec sleep 999' & until [ -s pids ]; do sleep 0.1; done";
  const tests = { ".": `${fork}; echo ok 1; [ -e stop ] || { echo not ok 2; yes; }` };
  const { project, agent, pids, scratches, run } = await open(t, tests);
  await eventually(async () => {
    const answer = await text(agent, "run_tests", { timeout: 2000 });
    assert.match(answer, /^1 failed, 1 passed .*time ran out/);
    assert.ok(answer.length < 8000);
  });
  await gone(pids()[0]);

  rmSync(join(project.root, "pids"));
  project.write({ stop: "" });
  assert.equal((await run()).passed, 1);
  await gone(pids()[0]);
  assert.deepEqual(scratches(), []);
});

test("after the engine is killed in a run, its folder and processes go", NEEDS_PROC, async (t) => {
  const tests = {
    ".": "echo $PPID $$ | tr ' ' '\\n' > pids; setsid sh -c 'echo $$ >> pids; exec sleep 999' & wait",
  };
  const { agent, pids, scratches } = await open(t, tests);
  const call = failure(agent, "run_tests");
  await eventually(() => assert.equal(pids().length, 3));
  assert.equal(scratches().length, 1);
  process.kill(pids()[0], "SIGKILL");
  assert.equal((await call).code, "SERVER_UNAVAILABLE");
  await value(agent, "ast_index_status");
  await eventually(() => assert.deepEqual(scratches(), []));
  await Promise.all(pids().map(gone));
});
