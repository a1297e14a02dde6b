/** Git is asked for facts: what it tracks and what has changed, whatever its settings, and without side effects. */
import assert from "node:assert/strict";
import { existsSync, readFileSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import type { Client } from "@modelcontextprotocol/client";
import type { analyze_impact, find_references } from "../../extension/src/generated/tools";
import { failure, lines, text, uses, value } from "../support/agents";
import { Repository } from "../support/repository";
import { eventually } from "../support/waiting";

const define = (name: string, result = 1) => `def ${name}():\n    return ${result}\n`;
const CALLER = "from lib import target\ntarget()\n";
const isWindows = process.platform === "win32";

function impactOf(agent: Client, diff: string): Promise<analyze_impact.Result> {
  return value(agent, "analyze_impact", { diff });
}

function changedNames({ changed }: analyze_impact.Result): string[] {
  return changed.map(({ name }) => name).sort();
}

test("a tracked file is indexed though .gitignore matches it, from the moment that it is added", async (t) => {
  const repository = Repository.for(t, {
    ".gitignore": "build/\n",
    "lib.py": define("target"),
    "build/kept.py": CALLER,
    "build/later.py": CALLER,
  });
  if (!repository) return;
  const { project } = repository;
  repository.git(["add", "--force", "build/kept.py"]);
  const agent = await project.stdio();
  assert.deepEqual(await uses(agent, "target"), ["build/kept.py:1", "build/kept.py:2"]);

  repository.git(["add", "--force", "build/later.py"]);
  repository.git(["rm", "--cached", "--quiet", "build/kept.py"]);
  assert.deepEqual(await uses(agent, "target"), ["build/later.py:1", "build/later.py:2"]);
  project.write({ "build/later.py": `\n${CALLER}` });
  await eventually(async () =>
    assert.deepEqual(await uses(agent, "target"), ["build/later.py:2", "build/later.py:3"]),
  );
  await value(agent, "rename_symbol", { symbolId: "target", newName: "aim" });
  assert.match(readFileSync(join(project.root, "build/later.py"), "utf8"), /^aim\(\)/m);
});

test("without git on the PATH, answers say what is not known", async (t) => {
  const repository = Repository.for(t, { ".gitignore": "build/\n", "lib.py": define("target") });
  if (!repository) return;
  repository.commit();
  repository.project.env.PATH = repository.project.home;
  const agent = await repository.project.stdio();
  assert.match(
    await text(agent, "find_references", { symbolId: "target" }),
    /not read.*git is not on the PATH/,
  );
  assert.match((await failure(agent, "analyze_impact", { diff: "HEAD" })).message, /git is not on the PATH/);
});

test("a submodule is indexed and compared, also in a linked worktree", async (t) => {
  const repository = Repository.for(t, {
    "lib.py": define("target"),
    "../part/use.py": CALLER + define("inner"),
  });
  if (!repository) return;
  const { project } = repository;
  repository.git(["init", "--quiet"], "../part");
  repository.commit({}, "../part");
  repository.git(["submodule", "--quiet", "add", join(project.scratch, "part"), "parts/one"]);
  // A superproject's ignore files do not apply in a submodule.
  repository.commit({ ".gitignore": "use.py\nnew.py\n" });
  repository.git(["config", "diff.ignoreSubmodules", "all"]);
  repository.git(["worktree", "add", "--quiet", "../linked"]);
  repository.git(["submodule", "--quiet", "update", "--init"], "../linked");
  const call = <T>(...args: string[]) =>
    project.json<T>("--workspace", join(project.scratch, "linked"), "call", ...args);
  const found = await call<find_references.Result>("find_references", "symbolId=target");
  assert.deepEqual(lines(found), ["parts/one/use.py:1", "parts/one/use.py:2"]);

  project.write({ "parts/one/use.py": CALLER + define("inner", 2), "parts/one/new.py": define("fresh") });
  const agent = await project.stdio();
  assert.deepEqual(changedNames(await impactOf(agent, "HEAD")), ["fresh", "inner"]);
  repository.commit({}, "parts/one");
  assert.deepEqual(changedNames(await impactOf(agent, "HEAD")), ["fresh", "inner"]);
  repository.commit();
  assert.deepEqual(changedNames(await impactOf(agent, "HEAD")), []);
  assert.deepEqual(changedNames(await impactOf(agent, "HEAD~1..HEAD")), ["fresh", "inner"]);
});

test("what git tracks and has not checked out is named as unread", async (t) => {
  const repository = Repository.for(t, {
    "core/lib.py": define("target"),
    "apps/web/use.py": CALLER,
    "../part/use.py": CALLER,
  });
  if (!repository) return;
  const { project } = repository;
  repository.git(["init", "--quiet"], "../part");
  repository.commit({}, "../part");
  repository.git(["submodule", "--quiet", "add", join(project.scratch, "part"), "core/part"]);
  repository.commit();
  repository.git(["submodule", "--quiet", "deinit", "--all"]);
  repository.git(["sparse-checkout", "set", "core"]);
  const agent = await project.stdio();
  const unread = async () => {
    const found = await value<find_references.Result>(agent, "find_references", { symbolId: "target" });
    return found.unread.map(({ fileId }) => fileId);
  };
  assert.deepEqual(await unread(), ["apps", "core/part"]);
  assert.match(await text(agent, "search_symbols", { unused: true }), /^nothing is proven unused/);
  project.write({ ".ignore": "part/\n" });
  assert.deepEqual(await unread(), ["apps"]);
  repository.git(["sparse-checkout", "disable"]);
  assert.deepEqual(await unread(), []);
});

test("a range is analysed as it is at its end, or refused", async (t) => {
  const repository = Repository.for(t, { "a.py": define("first"), "b.py": define("second") });
  if (!repository) return;
  repository.commit();
  repository.git(["switch", "--quiet", "--create", "topic"]);
  repository.commit({ "a.py": define("first", 2), "use.py": "import a\ndef on_topic():\n    a.first()\n" });
  repository.git(["switch", "--quiet", "main"]);
  repository.commit({ "b.py": define("second", 2) });
  repository.commit({ "c.py": define("third") });
  repository.project.write({ "d.py": define("uncommitted") });
  const agent = await repository.project.stdio();

  const sinceFork = await impactOf(agent, "main...topic");
  assert.deepEqual(changedNames(sinceFork), ["first", "on_topic", "use"]);
  assert.equal(sinceFork.callers[0]?.references[0]?.text, "a.first()");
  const between = await impactOf(agent, "main..topic");
  assert.deepEqual(changedNames(between), ["first", "on_topic", "second", "use"]);
  assert.equal(between.removed[0]?.symbol.name, "third");
  assert.deepEqual(changedNames(await impactOf(agent, "HEAD~2..HEAD~1")), ["second"]);
  assert.deepEqual(changedNames(await impactOf(agent, "HEAD~1")), ["third", "uncommitted"]);
  for (const diff of ["main..nonsense", "nonsense...main", "main..--output=x", "main..topic..main", ""]) {
    assert.match((await failure(agent, "analyze_impact", { diff })).message, /is not a revision/);
  }
  assert.equal((await failure(agent, "get_symbol", { symbolId: "on_topic" })).code, "SYMBOL_NOT_FOUND");
});

test("a change is seen whatever the file's name, encoding, attributes or flags", async (t) => {
  const utf16 = (source: string) => Buffer.from(`\uFEFF${source}`, "utf16le");
  const files = (result: number) => ({
    "marked.py": define("marked", result) + define("same"),
    "assumed.py": define("assumed", result),
    "skipped.py": define("skipped", result),
    "wide.py": utf16(define("wide", result) + define("same")),
    [isWindows ? "é x.py" : 'a"b\tc\\é.py']: define("odd", result),
  });
  const repository = Repository.for(t, { ".gitattributes": "marked.py -diff\n", "crlf.py": define("same") });
  if (!repository) return;
  repository.commit(files(1));
  repository.git(["update-index", "--assume-unchanged", "assumed.py"]);
  repository.git(["update-index", "--skip-worktree", "skipped.py"]);
  repository.git(["config", "diff.interHunkContext", "9"]);
  repository.project.write({ ...files(2), "crlf.py": define("same").replaceAll("\n", "\r\n") });
  const impact = await impactOf(await repository.project.stdio(), "HEAD");
  assert.deepEqual(changedNames(impact), ["assumed", "marked", "odd", "skipped", "wide"]);
});

test("before the first commit everything is new, and a shallow clone says what it lacks", async (t) => {
  const repository = Repository.for(t, { "a.py": define("first") });
  if (!repository) return;
  const { project } = repository;
  assert.deepEqual(changedNames(await impactOf(await project.stdio(), "HEAD")), ["first"]);
  repository.commit();
  repository.commit({ "a.py": define("first", 2) });
  repository.git(["clone", "--quiet", "--depth=1", pathToFileURL(project.root).href, "../shallow"]);
  project.write({ "../shallow/a.py": define("first", 3) });
  const impact = (diff: string) =>
    project.run(["impact", "--diff", diff], { cwd: join(project.scratch, "shallow") });
  assert.match((await impact("HEAD")).stdout, /changed a.py:1 function first/);
  assert.match((await impact("HEAD~1")).stderr, /shallow[^]*git fetch --unshallow/);
});

test("looking runs nothing of the repository's, and writes nothing", { skip: isWindows }, async (t) => {
  const repository = Repository.for(t, {
    ".gitattributes": "a.py filter=one diff=one\nb.py filter=two.x\n",
    "a.py": define("first"),
    "b.py": define("second"),
  });
  if (!repository) return;
  const { project } = repository;
  repository.commit();
  repository.commit({ "a.py": define("first", 2) });
  repository.git(["config", "uploadpack.allowFilter", "true"]);
  repository.git(["clone", "--quiet", "--filter=blob:none", pathToFileURL(project.root).href, "../partial"]);
  const marker = join(project.scratch, "ran");
  const keys = [
    "filter.one.clean",
    "filter.two.x.process",
    "diff.one.textconv",
    "diff.external",
    "core.fsmonitor",
  ];
  for (const key of [...keys, "core.pager", "remote.origin.uploadpack"]) {
    repository.git(["config", key, `echo ${key} >> '${marker}'; false`], "../partial");
  }
  repository.git(["config", "filter.one.required", "true"], "../partial");
  const partial = join(project.scratch, "partial");
  project.write({ "../partial/a.py": define("first", 3) });
  utimesSync(join(partial, "b.py"), 1, 1);
  const indexFile = () => statSync(join(partial, ".git/index"), { bigint: true }).mtimeNs;
  const before = indexFile();

  const impact = async (diff: string) =>
    (await project.run(["impact", "--diff", diff], { cwd: partial })).stdout;
  assert.deepEqual((await impact("HEAD")).match(/^changed .*/gm), [
    "changed a.py:1 function first, its body",
  ]);
  assert.match(await impact("HEAD~1"), /risk medium[^]*the earlier text of a.py could not be read/);
  assert.equal(existsSync(marker) && readFileSync(marker, "utf8"), false);
  assert.equal(indexFile(), before);
});

test("the ignore files above the workspace count, unless they ignore all of it", async (t) => {
  const repository = Repository.for(t, {
    ".gitignore": "/app/keys.py\nscratch/\n",
    "app/keys.py": define("secret"),
    "app/main.py": define("shown"),
    "scratch/trial.py": define("trial"),
  });
  if (!repository) return;
  const { project } = repository;
  const search = (folder: string) => project.run(["--workspace", join(project.root, folder), "search"]);
  assert.deepEqual((await search("app")).stdout.match(/def \w+/g), ["def shown"]);
  project.write({ ".gitignore": "main.py\nscratch/\n" });
  assert.deepEqual((await search("app")).stdout.match(/def \w+/g), ["def secret"]);
  assert.deepEqual((await search("scratch")).stdout.match(/def \w+/g), ["def trial"]);
  const impact = await project.run([
    "--workspace",
    join(project.root, "scratch"),
    "impact",
    "--diff",
    "HEAD",
  ]);
  assert.match(impact.stderr, /ignores it/);
});
