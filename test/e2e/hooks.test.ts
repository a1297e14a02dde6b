/** `patchbay hook`, and what `register --hooks` writes. */
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test, type TestContext } from "node:test";
import { binary } from "../../extension/scripts/common.mjs";
import { text } from "../support/agents";
import { Project } from "../support/project";
import { Repository } from "../support/repository";
import { snapshot } from "../support/tree";
import { NEEDS_SIGNALS } from "../support/waiting";

const FILES = {
  "tax.py": "def tax(amount):\n    return amount\n",
  "fee.py": "def fee():\n    return 1\n",
  "bill.py": "from fee import fee\nfrom tax import tax\n\ntotal = tax(1) + fee()\n",
};
const BROKEN_TAX = { "tax.py": "def tax(amount, country):\n    return amount\n" };

function hooked(t: TestContext, files: Record<string, string> = FILES) {
  const repository = Repository.for(t, files);
  if (!repository) return;
  repository.commit();
  const { project } = repository;
  const send = async (agent: string, payload: object) => {
    const input = JSON.stringify({ cwd: project.root, ...payload });
    const { code, stdout, stderr } = await project.run(["hook", agent], { input, cwd: project.home });
    assert.deepEqual([code, stderr], [0, ""]);
    return stdout && JSON.parse(stdout);
  };
  const start = (session_id = "one") => send("claude-code", { session_id, hook_event_name: "SessionStart" });
  /** What Claude Code is told after it edits `file`, or with none after a shell command. */
  const after = async (file?: string, session_id = "one"): Promise<string> => {
    const tool = file
      ? { tool_name: "Edit", tool_input: { file_path: join(project.root, file) } }
      : { tool_name: "Bash" };
    const reply = await send("claude-code", { session_id, hook_event_name: "PostToolUse", ...tool });
    return reply && reply.hookSpecificOutput.additionalContext;
  };
  return { project, send, start, after };
}

test("a finding is told once, and what was broken at the start never", async (t) => {
  const hooks = hooked(t);
  if (!hooks) return;
  const { project, start, after } = hooks;
  rmSync(join(project.root, "fee.py"));
  assert.equal(await start(), "");
  assert.equal(await after(), "");
  project.write(BROKEN_TAX);
  const told = await after("tax.py");
  assert.match(
    told,
    /^Patchbay: newly broken, in 1 place:\n.*tax\.py:1\)\n {2}bill\.py:4 `tax` needs an argument for `country`$/,
  );
  assert.equal(await after("tax.py"), "");
  assert.equal(await after(), "");
});

test("an agent is not blamed for another's edit, nor told again what an edit tool answered", async (t) => {
  const hooks = hooked(t);
  if (!hooks) return;
  const { project, start, after } = hooks;
  await Promise.all([start("one"), start("two")]);
  project.write(BROKEN_TAX);
  assert.equal(await after("fee.py", "two"), "");
  assert.match(await after("tax.py", "one"), /bill\.py:4/);
  assert.equal(await after(undefined, "two"), "");
  const answer = await text(await project.stdio(), "edit_symbol", {
    symbolId: "fee.py#fee",
    action: "delete",
  });
  assert.match(answer, /newly broken[^]*bill\.py:1/);
  assert.equal(await after(), "");
});

test("what a file with a syntax error broke is told once it parses", async (t) => {
  const hooks = hooked(t);
  if (!hooks) return;
  const { project, start, after } = hooks;
  await start();
  project.write({ "tax.py": "def tax(amount, country:\n    return amount\n" });
  assert.match(await after("tax.py"), /1 place:\ntax\.py:\d syntax error/);
  assert.equal(await after(), "");
  project.write(BROKEN_TAX);
  assert.match(await after("tax.py"), /bill\.py:4/);
});

test("a file that the agent's settings deny is not named", async (t) => {
  const settings = JSON.stringify({ permissions: { deny: ["Read(./bill.py)"] } });
  const hooks = hooked(t, { ...FILES, ".claude/settings.json": settings });
  if (!hooks) return;
  await hooks.start();
  hooks.project.write(BROKEN_TAX);
  const told = await hooks.after("tax.py");
  assert.match(told, /1 place/);
  assert.doesNotMatch(told, /bill/);
});

test("each agent is answered in its own form, also when its start was missed", async (t) => {
  const hooks = hooked(t);
  if (!hooks) return;
  const { project, send } = hooks;
  project.write(BROKEN_TAX);
  const patch = "*** Begin Patch\n*** Update File: tax.py\n*** End Patch";
  const step = { session_id: "s", hook_event_name: "PostToolUse" };
  const codex = await send("codex", { ...step, tool_name: "apply_patch", tool_input: { command: patch } });
  assert.deepEqual(Object.keys(codex), ["hookSpecificOutput"]);
  const gemini = await send("gemini", {
    ...step,
    hook_event_name: "AfterTool",
    tool_name: "replace",
    tool_input: { file_path: "tax.py" },
  });
  assert.equal(gemini.hookSpecificOutput.hookEventName, "AfterTool");
  assert.equal(await send("copilot", { ...step, tool_name: "read_file" }), "");
  assert.match(
    (await send("copilot", { ...step, tool_name: "run_in_terminal" })).additionalContext,
    /bill\.py:4/,
  );
  const cursor = {
    cwd: project.home,
    cursor_version: "2",
    conversation_id: "c",
    workspace_roots: [project.root],
    hook_event_name: "postToolUse",
    tool_name: "Write",
  };
  assert.equal(await send("claude-code", cursor), "");
  assert.match((await send("cursor", cursor)).additional_context, /bill\.py:4/);
});

test("whatever its input, it exits with 0 and prints nothing", async (t) => {
  const project = Project.for(t);
  const step = { hook_event_name: "PostToolUse", tool_name: "Bash" };
  const inputs = [
    "",
    "{",
    "null",
    "[1]",
    JSON.stringify({ ...step, cwd: "/no/such", session_id: 1 }),
    JSON.stringify(step),
  ];
  for (const input of inputs) {
    assert.deepEqual(await project.run(["hook", "claude-code"], { input }), {
      code: 0,
      stdout: "",
      stderr: "",
    });
  }
  for (const args of [[], ["nobody"], ["zed"], ["codex", "--later-flag"]]) {
    const { code, stdout } = await project.run(["hook", ...args], { input: "{}" });
    assert.deepEqual([code, stdout], [0, ""]);
  }
  assert.notEqual((await project.run(["status"])).code, 0, "a folder that is no project gets no hub");
});

test("it ends by itself if its input never does, or if the hub is stuck", NEEDS_SIGNALS, async (t) => {
  const hooks = hooked(t);
  if (!hooks) return;
  const { project, start, after } = hooks;
  await start();
  const waiting = spawn(binary, ["hook", "codex"], { env: project.env });
  const exited = once(waiting, "exit");
  const { pid } = (await project.status()).owner;
  process.kill(pid, "SIGSTOP");
  try {
    assert.equal(await after(), "");
  } finally {
    process.kill(pid, "SIGCONT");
  }
  assert.deepEqual(await exited, [0, null]);
});

const SETTINGS = {
  nothing: undefined,
  "an empty object": "{}\n",
  "an empty list": '{\n  "hooks": {\n    "PostToolUse": [\n    ]\n  }\n}',
  "one line": '{"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"date"}]}]},"model":"x"}',
  "a BOM, CRLF, comments and trailing commas":
    '\ufeff{\r\n\t"hooks": {\r\n\t\t"PostToolUse": [\r\n\t\t\t{ "matcher": "Edit", "hooks": [] }, // mine\r\n\t\t],\r\n\t},\r\n}\r\n',
};

for (const [what, settings] of Object.entries(SETTINGS)) {
  test(`unregister restores the bytes of settings with ${what}`, async (t) => {
    const project = Project.for(t, { "../user/.profile": "" });
    const user = join(project.scratch, "user");
    Object.assign(project.env, { HOME: user, USERPROFILE: user });
    const files = [
      ".claude/settings.json",
      ".gemini/settings.json",
      ".codex/hooks.json",
      ".cursor/hooks.json",
    ];
    const agents = ["claude-code", "gemini", "codex", "cursor", "copilot", "opencode"];
    if (settings) for (const file of files) project.write({ [`../user/${file}`]: settings });
    await project.json("register", ...agents);
    const before = snapshot(user);

    const { outcomes } = await project.json("register", "--hooks", ...agents);
    assert.equal(outcomes.filter(({ effect }: any) => effect === "hooked").length, agents.length);
    assert.match(readFileSync(join(user, files[0]), "utf8"), /patchbay(\.exe)?'? hook claude-code --home/);
    assert.ok(existsSync(join(user, ".claude/skills/patchbay/SKILL.md")));
    const withHooks = snapshot(user);
    await project.json("register", "--hooks", ...agents);
    assert.deepEqual(snapshot(user), withHooks);

    await project.json("unregister", "--hooks", "codex");
    assert.ok(existsSync(join(user, ".agents/skills/patchbay/SKILL.md")), "others still read it");
    await project.json("unregister", "--hooks");
    assert.deepEqual(snapshot(user), before);
  });
}

test("what the user has added since stays, and a file that does not parse is never written", async (t) => {
  const project = Project.for(t, { "../home/.codex/hooks.json": '{"hooks": ' });
  const failed = await project.run(["register", "--hooks", "claude-code", "codex", "zed"]);
  assert.equal(failed.code, 1);
  assert.match(failed.stdout, /hooks\.json was left as it is: it does not parse[^]*Zed: skipped hooks/);
  const file = join(project.home, ".claude/settings.json");
  const settings = JSON.parse(readFileSync(file, "utf8"));
  const mine = {
    matcher: "Edit",
    hooks: [{ type: "command", command: "lint && patchbay hook claude-code" }],
  };
  settings.hooks.PostToolUse.push(mine);
  project.write({ "../home/.claude/settings.json": JSON.stringify(settings) });
  await project.json("unregister", "claude-code");
  assert.deepEqual(JSON.parse(readFileSync(file, "utf8")), { hooks: { PostToolUse: [mine] } });
});
