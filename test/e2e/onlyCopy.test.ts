/** The journal may hold the only copy of someone's work. Nothing may drop it, or touch what is another's. */
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, utimesSync, watch } from "node:fs";
import { join } from "node:path";
import { test, type TestContext } from "node:test";
import { binary, dist, root } from "../../extension/scripts/common.mjs";
import { failure, text, value } from "../support/agents";
import { editing } from "../support/editing";
import { Project } from "../support/project";
import { snapshot } from "../support/tree";
import { eventually, gone } from "../support/waiting";
import { openWindow } from "../support/window";

const fn = (name: string, result = "1") => `def ${name}():\n    return ${result}\n`;
const joined = (...functions: string[]) => functions.join("\n\n");
const THREE = joined(fn("f"), fn("g"), fn("h"));
const DELETE = { action: "delete" };
const CHANGE_F = { symbolId: "a.py#f", oldText: "1", newText: "2" };

function gitIn({ root: cwd, env }: Project) {
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
  return (...args: string[]) =>
    execFileSync("git", [...identity, ...args], { cwd, env, stdio: "pipe" }).toString();
}

/** An agent in a repository whose first commit holds `files`. */
async function inRepository(t: TestContext, files: Record<string, string>) {
  const project = Project.for(t, { README: "one\n", ...files });
  project.env.PATH = process.env.PATH ?? "";
  const git = gitIn(project);
  git("init", "--initial-branch=main");
  git("add", ".");
  git("commit", "--message=first");
  const agent = await project.stdio();
  const pending = async () => (await value(agent, "list_edits")).edits.map(({ editId }) => editId);
  return { project, agent, git, pending };
}

test("a commit of the next line does not hold an edit that was checked out", async (t) => {
  const { project, agent, git, pending } = await inRepository(t, { "a.py": "A = 1\nB = 1\n" });
  await text(agent, "edit_symbol", { symbolId: "A", source: "A = 2" });
  project.write({ "a.py": "A = 1\nB = 3\n" });
  git("commit", "--all", "--message=other");
  assert.deepEqual(await pending(), ["e1"]);
});

test("an edit stays pending through other commits, a checkout and a rebase", async (t) => {
  const committed = joined(fn("f"), fn("g"));
  const { project, agent, git, pending } = await inRepository(t, { "a.py": committed, "b.py": fn("b") });
  git("checkout", "-b", "upstream");
  project.write({ "a.py": `${committed}# theirs\n` });
  git("commit", "--all", "--message=theirs");
  git("checkout", "main");
  project.write({ "a.py": THREE, README: "two\n" });
  await text(agent, "edit_symbol", { symbolId: "h", ...DELETE });
  await text(agent, "edit_symbol", { symbolId: "b.py#b", oldText: "1", newText: "2" });
  for (const command of [
    ["commit", "README", "--message=readme"],
    ["checkout", "upstream"],
    ["checkout", "main"],
    ["rebase", "--autostash", "upstream"],
    ["reset", "--keep", "ORIG_HEAD"],
  ]) {
    git(...command);
    assert.deepEqual(await pending(), ["e1", "e2"], command.join(" "));
  }
  await text(agent, "abort");
  assert.equal(readFileSync(join(project.root, "a.py"), "utf8"), THREE);
});

test("a commit ends the edits that it holds, and their old bytes can still be had", async (t) => {
  const files = { "a.py": THREE, "b.py": fn("b"), "c.py": fn("c") };
  const { project, agent, git, pending } = await inRepository(t, files);
  await text(agent, "edit_symbol", CHANGE_F);
  await text(agent, "edit_symbol", { symbolId: "a.py#f", oldText: "2", newText: "3" });
  await text(agent, "edit_symbol", { symbolId: "b.py#b", oldText: "1", newText: "2" });
  await text(agent, "edit_symbol", { symbolId: "c.py#c", oldText: "1", newText: "2" });
  project.write({ "b.py": fn("b", "'improved by hand'") });
  git("commit", "a.py", "b.py", "--message=second");
  // With no call of a tool.
  await eventually(async () => assert.equal((await project.status()).edits.length, 1));
  assert.deepEqual(await pending(), ["e4"]);

  await text(agent, "undo_edit", { editId: "e4" });
  await project.json("stop");
  assert.match((await project.run(["edits", "--ended"])).stdout, /^e1: .*committed at[^]*\ne4: .*undone at/);
  assert.equal((await project.run(["edits", "show", "e1", "a.py"])).stdout, THREE);
  assert.match(await text(agent, "list_edits", { editId: "e4", diff: true }), /\n\+ {4}return 2/);
});

test("the first commit of a new repository ends the edits that it holds", async (t) => {
  const project = Project.for(t, { "a.py": THREE });
  project.env.PATH = process.env.PATH ?? "";
  const agent = await project.stdio();
  await text(agent, "edit_symbol", CHANGE_F);
  for (const command of [["init"], ["add", "."], ["commit", "--message=first"]]) gitIn(project)(...command);
  assert.deepEqual((await value(agent, "list_edits")).edits, []);
});

test("an agent can neither read nor undo another's edit of a file that is denied to it", async (t) => {
  const { project, agent } = await editing(t, { "a.py": fn("f", "'secret'"), ".cursorignore": "a.py\n" });
  await text(agent, "edit_symbol", { symbolId: "f", oldText: "secret", newText: "new secret" });
  const denied = await project.stdio({ name: "cursor-vscode" });
  const [listed] = (await value(denied, "list_edits", { editId: "e1", diff: true })).edits;
  assert.deepEqual([listed?.diff, listed?.oldCopies], ["a.py is denied to you\n", {}]);
  assert.equal((await failure(denied, "undo_edit", { editId: "e1" })).code, "DENIED");
});

for (const isFinished of [true, false]) {
  const what = isFinished
    ? "leaves a rename that the user finished and committed"
    : "puts back half a rename";
  test(`after the hub is killed, the next call ${what}, and says so`, async (t) => {
    const files = (name: string) => ({
      "lib.py": fn(name),
      ...Object.fromEntries(
        Array.from({ length: 400 }, (_, at) => [`m${at}.py`, `from lib import ${name}\n`]),
      ),
    });
    const { project, agent, git } = await inRepository(t, files("old"));
    await text(agent, "search_symbols", { query: "old" });
    await agent.close();
    const { owner, servers } = await project.status();
    const pids = [servers[0]?.pid ?? NaN, owner.pid];
    const watcher = watch(project.root, (_, name) => {
      if (name !== "lib.py") return;
      watcher.close();
      for (const pid of pids) process.kill(pid, "SIGKILL");
    });
    await once(spawn(binary, ["rename", "old", "fresh"], { cwd: project.root, env: project.env }), "exit");
    for (const pid of pids) await gone(pid);
    assert.match(git("status", "--short"), /lib\.py/);

    if (isFinished) {
      project.write(files("fresh"));
      git("commit", "--all", "--message=finished");
    }
    const told = isFinished ? /crash interrupted .*renamed old.* it stands/ : /crash interrupted .* put back/;
    assert.match((await project.run(["search", "lib"])).stdout, told);
    assert.equal(git("status", "--short"), "");
    assert.deepEqual((await project.status()).edits, []);
    assert.doesNotMatch((await project.run(["search", "lib"])).stdout, /crash/);
  });
}

test("a line that has shifted since the agent saw it is refused", async (t) => {
  const { project, agent, read, refuses } = await editing(t, { "a.py": joined(THREE, fn("k")) });
  await text(agent, "get_symbol", { symbolId: "a.py" });
  // Lines above a change have not moved.
  await text(agent, "edit_symbol", { symbolId: "a.py:5", oldText: "1", newText: "2" });
  await text(agent, "edit_symbol", { symbolId: "a.py:1", ...DELETE });
  const shifted = /CONFLICT.*shifted.*line 5 was `def g\(\):`, and is now `def h\(\):`/;
  await refuses("edit_symbol", { symbolId: "a.py:5", ...DELETE }, shifted);
  await refuses("edit_symbol", { symbolId: "a.py:1", ...DELETE }, /shifted/);
  await refuses("rename_symbol", { symbolId: "a.py:5", newName: "other" }, shifted);
  await text(agent, "get_symbol", { symbolId: "k" });
  await refuses("edit_symbol", { symbolId: "a.py:5", ...DELETE }, shifted);
  const engine = (await project.status()).servers[0]?.pid ?? NaN;
  process.kill(engine, "SIGKILL");
  await gone(engine);
  await eventually(() => text(agent, "list_edits"));
  await refuses("edit_symbol", { symbolId: "a.py:5", ...DELETE }, shifted);

  await text(agent, "get_symbol", { symbolId: "a.py" });
  await refuses("edit_symbol", { symbolId: "a.py:5", source: fn("g") }, /CONFLICT.*is in `h`/);
  await text(agent, "edit_symbol", { symbolId: "a.py:5", source: fn("h", "5") });
  project.write({ "a.py": joined(fn("mine"), read("a.py")) });
  await refuses("edit_symbol", { symbolId: "a.py:5", ...DELETE }, /shifted/);
});

test("an agent's `all` is its own edits, and a person's is everyone's", async (t) => {
  const { project, agent, read, refuses } = await editing(t, { "a.py": THREE, "b.py": fn("b") });
  const namesake = await project.stdio({ name: "editor-agent" });
  await text(namesake, "edit_symbol", { symbolId: "b.py#b", oldText: "1", newText: "2" });
  for (const [tool, args] of [["abort"], ["undo_edit", { editId: "all" }], ["commit"]] as const) {
    await text(agent, "edit_symbol", CHANGE_F);
    assert.match(await text(agent, tool, args), /edited f; still pending: 1 edit by others$/);
  }
  assert.match(await text(agent, "abort"), /^no edit of yours is pending/);

  await text(agent, "edit_symbol", { symbolId: "g", ...DELETE });
  await text(namesake, "edit_symbol", { symbolId: "h", ...DELETE });
  await refuses("abort", {}, /CONFLICT: a.py has changed since e5, in e6 by editor-agent/);
  await project.json("edits", "undo", "all");
  assert.deepEqual([read("a.py"), read("b.py")], [THREE.replace("1", "2"), fn("b")]);
});

test("`uninstall --purge` is refused while an edit is pending, and names it", async (t) => {
  const { project, agent } = await editing(t, { "a.py": THREE });
  await text(agent, "edit_symbol", { symbolId: "g", ...DELETE });
  await agent.close();
  await project.json("stop");
  // A folder that is also the user's home is never purged.
  project.env.HOME = project.env.USERPROFILE = join(project.scratch, "user");
  const { code, stderr } = await project.run(["uninstall", "--purge"]);
  assert.equal(code, 1);
  assert.ok(stderr.includes(project.root) && stderr.includes("e1: deleted g"), stderr);
  await project.json("edits", "undo", "e1");
  assert.equal((await project.run(["uninstall", "--purge"])).code, 0);
  assert.ok(!existsSync(join(project.home, "workspaces")));
});

test("new text gets the declared encoding, and bytes that do not decode are kept", async (t) => {
  const latin1 = (source: string) => Buffer.from(source, "latin1");
  const stray = (result: string) => Buffer.concat([latin1("# \xff "), Buffer.from(`ü\n${fn("f", result)}`)]);
  const { project, agent, refuses } = await editing(t, {
    "declared.py": `# coding: latin-1\n${fn("f")}`,
    "stray.py": stray("1"),
    "Old.java": latin1('class Old {\n  String f() { return "caf\xe9" + 1; }\n}\n'),
  });
  const bytes = (path: string) => readFileSync(join(project.root, path));
  for (const path of ["declared.py", "stray.py"])
    await text(agent, "edit_symbol", { symbolId: `${path}#f`, oldText: "return 1", newText: "return 'é'" });
  assert.deepEqual(bytes("declared.py"), latin1(`# coding: latin-1\n${fn("f", "'é'")}`));
  assert.deepEqual(bytes("stray.py"), stray("'é'"));
  await refuses("edit_symbol", { symbolId: "Old.f", oldText: "1", newText: '"é"' }, /declares no encoding/);
  await text(agent, "rename_symbol", { symbolId: "Old.f", newName: "g" });
  assert.deepEqual(bytes("Old.java"), latin1('class Old {\n  String g() { return "caf\xe9" + 1; }\n}\n'));
});

test("unsaved changes are respected after Stop Server, during a reload, and in a second window", async (t) => {
  const { project, agent, refuses } = await editing(t, { "a.py": THREE });
  const file = join(project.root, "a.py");
  const isRefused = () => eventually(() => refuses("edit_symbol", CHANGE_F, /CONFLICT.*unsaved/));
  const first = await openWindow(project);
  await first.window.start();
  first.window.setBuffer(file, `${THREE}typed = 1\n`);
  await first.window.stop();
  await isRefused();
  await first.window.close();
  await isRefused();

  const reloaded = await openWindow(project);
  reloaded.window.setBuffer(file, `${THREE}typed = 1\n`);
  await reloaded.window.start();
  const second = await openWindow(project);
  second.window.setBuffer(file, `${THREE}other = 1\n`);
  reloaded.window.setBuffer(file);
  await isRefused();
  second.window.setBuffer(file);
  await text(agent, "edit_symbol", CHANGE_F);
});

test("a window that was killed stops holding its unsaved files", async (t) => {
  const { project, agent, refuses } = await editing(t, { "a.py": THREE });
  const script = `
    const { addon, binary } = require("./extension/src/addon").loadAddon(${JSON.stringify(dist)});
    const none = async () => [];
    const features = { references: none, diagnostics: none, selection: none, evaluate: none, steerDebugger: none, showDebugger: none };
    addon.openWindow(process.argv[1], binary, { restricted: false }, features, () => {}).then((window) => {
      window.setBuffer(process.argv[2], "typed = 1");
      console.log("typed");
      setInterval(() => window, 1000);
    });`;
  const args = ["--import", "tsx", "--eval", script, project.root, join(project.root, "a.py")];
  const editor = spawn(process.execPath, args, { cwd: root, env: project.env });
  project.closing({ close: () => editor.kill("SIGKILL") });
  await once(editor.stdout, "data");
  editor.kill("SIGKILL");
  await once(editor, "exit");
  const before = snapshot(project.root);
  await refuses("edit_symbol", CHANGE_F, /CONFLICT.*unsaved/);

  // A minute passes.
  const windows = join(project.home, "windows");
  const past = Date.now() / 1000 - 60;
  for (const name of readdirSync(windows)) utimesSync(join(windows, name), past, past);
  await text(agent, "edit_symbol", CHANGE_F);
  assert.notDeepEqual(snapshot(project.root), before);
});
