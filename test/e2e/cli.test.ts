import assert from "node:assert/strict";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import type { find_references, get_architecture, search_symbols } from "../../extension/src/generated/tools";
import { lines } from "../support/agents";
import { Project } from "../support/project";
import { USES_OF_TOTAL } from "../support/shop";

test("init indexes without writing into the workspace, and says how to connect", async (t) => {
  const project = Project.for(t);
  const files = () => readdirSync(project.root, { recursive: true }).sort();
  const before = files();
  const { code, stdout } = await project.run(["init"]);
  assert.equal(code, 0);
  assert.match(stdout, /Indexed 4 files/);
  assert.match(stdout, /claude mcp add .* mcp\n/);
  assert.match(stdout, /who uses `Cart`[^]*begins like this:\n[^]*checkout\.ts/);
  assert.deepEqual(files(), before);
});

test("the code commands and their flags reach the tools", async (t) => {
  const project = Project.for(t);
  assert.deepEqual(lines(await project.json("references", "Cart.total", "--kinds", "call")), USES_OF_TOTAL);

  const first = await project.json<find_references.Result>("references", "Cart.total", "--limit", "1");
  const rest = await project.json<find_references.Result>(
    "references",
    "Cart.total",
    "--cursor",
    first.nextCursor ?? "",
  );
  assert.deepEqual([...lines(first), ...lines(rest)], USES_OF_TOTAL);

  const search = async (...args: string[]) =>
    (await project.json<search_symbols.Result>("search", ...args)).symbols.map(
      ({ qualifiedName }) => qualifiedName,
    );
  assert.deepEqual(await search("total", "--scope", "src/report", "--kinds", "method"), ["Report.total"]);
  assert.ok((await search("--unused", "--exported")).includes("isFree"));

  assert.match(
    (await project.run(["impact", "Cart.total", "--depth", "1", "--include-tests"])).stdout,
    /isFree/,
  );
  const { dependencies } = await project.json<get_architecture.Result>("architecture", "--include-external");
  assert.ok(dependencies.some(({ from, to }) => from.includes("checkout") && to.includes("cart")));
  assert.match((await project.run(["architecture", "--mermaid", "--depth", "2"])).stdout, /-->/);
});

test("call takes JSON or key=value, and a failure sets the exit status", async (t) => {
  const project = Project.for(t);
  assert.match((await project.run(["tools"])).stdout, /^cache_stats +admin/m);
  assert.equal(
    lines(await project.json("call", "findReferences", "symbolId=Cart.total", "limit=1")).length,
    1,
  );
  assert.deepEqual(
    lines(await project.json("call", "find_references", '{"symbolId": "Cart.total"}')),
    USES_OF_TOTAL,
  );

  for (const [args, expected] of [
    [["references", "Nowhere"], /SYMBOL_NOT_FOUND/],
    [["references", "total"], /AMBIGUOUS_SYMBOL/],
    [["call", "stauts"], /did you mean `status`/],
    [["call", "status", "{"], /not valid JSON/],
    [["call", "status", "oops"], /key=value/],
    [["status", "--workspace", "missing"], /cannot open the workspace missing/],
    [["status", "--workspace", project.home], /home folder/],
  ] as const) {
    const { code, stdout, stderr } = await project.run([...args]);
    assert.deepEqual([code, stdout], [1, ""]);
    assert.match(stderr, expected);
  }
  const { code, stdout } = await project.run(["references", "Nowhere", "--json"]);
  assert.deepEqual([code, (JSON.parse(stdout) as { code: string }).code], [1, "SYMBOL_NOT_FOUND"]);
});

test("a command finds its workspace from a folder inside it", async (t) => {
  const project = Project.for(t);
  project.write({ ".patchbay.json": "{}" });
  const { stdout } = await project.run(["references", "tax"], { cwd: join(project.root, "src/cart") });
  assert.match(stdout, /tools\/tax\.py/);
});

test("the cache is warmed, used by the next hub, and pruned", async (t) => {
  const project = Project.for(t);
  const hitsOfNextHub = async () => {
    await project.json("stop");
    return (await project.json<{ cache: { hits: number } }>("call", "ast_index_status", "wait=true")).cache
      .hits;
  };
  await project.json("cache", "warm");
  assert.equal(await hitsOfNextHub(), 4);
  await project.json("cache", "stats");
  await project.json("cache", "prune", "--all");
  assert.equal(await hitsOfNextHub(), 0);
});

test("doctor names a broken config with its line, and the rest works", async (t) => {
  const project = Project.for(t);
  project.write({ ".patchbay.json": '{\n  "toolsets": [}' });
  const { code, stdout } = await project.run(["doctor"]);
  assert.equal(code, 1);
  assert.match(stdout, /failed config: .*line 2.*\n {2}fix: Edit .*\.patchbay\.json/);
  assert.match(stdout, /ok server: engine: running/);
});

test("doctor names what is missing around it, each with its fix", async (t) => {
  const project = Project.for(t);
  project.write({ ".git/HEAD": "", ".venv/pyvenv.cfg": "", "../home/.cursor/mcp.json": "{}" });
  project.write({ "web/package.json": '{"dependencies": {"zod": "4"}}' });
  // The login shell would add the system's folders to the PATH.
  project.env.SHELL = join(project.home, "no-shell");
  await project.json("call", "edit_symbol", "symbolId=tax", "action=delete");
  const state = join(project.home, "workspaces", readdirSync(join(project.home, "workspaces"))[0] ?? "");
  writeFileSync(join(state, "edits/journal.json"), "{");
  const { code, stdout } = await project.run(["doctor"]);
  assert.equal(code, 1);
  assert.match(stdout, /failed edits: the journal .* cannot be read.*\n {2}fix: .*move that folder away/);
  assert.match(
    stdout,
    /warning agents: Patchbay is not registered with Cursor\n {2}fix: Run `patchbay register`/,
  );
  assert.match(stdout, /warning git: git is not on the PATH/);
  assert.match(stdout, /warning python: .*\.venv has no interpreter/);
  assert.match(stdout, /warning packages: .*web has no node_modules/);
});
