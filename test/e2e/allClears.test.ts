/** "0 references", "unused" and "risk low" are said only when everything that could refute them was read. */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { rmSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import type { Client } from "@modelcontextprotocol/client";
import { root } from "../../extension/scripts/common.mjs";
import type { analyze_impact, find_references, search_symbols } from "../../extension/src/generated/tools";
import { failure, text, uses, value } from "../support/agents";
import { Project } from "../support/project";
import { Repository } from "../support/repository";
import { eventually } from "../support/waiting";

function places({ mentions }: Pick<find_references.Result, "mentions">): string[] {
  return mentions.map(({ location }) => `${location.fileId}:${location.startLine}`).sort();
}

async function mentionsOf(agent: Client, symbolId: string, args: object = {}): Promise<string[]> {
  return places(await value(agent, "find_references", { symbolId, ...args }));
}

async function unused(agent: Client): Promise<string[]> {
  const { symbols } = await value<search_symbols.Result>(agent, "search_symbols", { unused: true });
  return symbols.map(({ name }) => name).sort();
}

test("a mention is the name in any text, in any derived spelling, that is not shown to be another symbol", async (t) => {
  const project = Project.for(t, {
    ".gitignore": "ignored.html\n",
    "shop.py":
      "class Item:\n    unitPrice = 1\nclass Other:\n    unitPrice = 2\nItem().unitPrice\nOther().unitPrice\n",
    "query.py":
      "import orm\norm.filter(item__unitPrice__gt=1)\n# See unitPrice.\nunitPrices = 'my_unitPrice'\n",
    "web/page.html": "<a unit-price>\n{{ item.getUnitPrice }}\n$unitPrice\nunitPrices\n",
    "Main.kt": "fun show(item: Unknown) = item.unitPrice\n",
    "ignored.html": "unitPrice",
    "blob.dat": "\0unitPrice",
  });
  project.write({ "wide.sql": Buffer.from("\uFEFF\r\nselect unitPrice", "utf16le") });
  const agent = await project.stdio();
  const inPage = ["web/page.html:1", "web/page.html:2", "web/page.html:3"];
  const all = ["Main.kt:1", "query.py:2", "query.py:3", ...inPage, "wide.sql:2"];
  // From the third search on, only the files whose words allow it are opened.
  for (let round = 0; round < 3; round++) assert.deepEqual(await mentionsOf(agent, "Item.unitPrice"), all);
  assert.deepEqual(await mentionsOf(agent, "Item.unitPrice", { scope: "web" }), inPage);
  const one = await value<find_references.Result>(agent, "find_references", {
    symbolId: "Item.unitPrice",
    limit: 1,
  });
  assert.deepEqual([one.mentions.length, one.mentionsTotal, one.unread], [1, all.length, []]);
  assert.match(
    await text(agent, "find_references", { symbolId: "Item.unitPrice" }),
    /7 mentions.*page.html ×3/,
  );
  const renamed = await value(agent, "rename_symbol", {
    symbolId: "Item.unitPrice",
    newName: "cost",
    dryRun: true,
  });
  assert.deepEqual(places(renamed), all);

  project.write({ "web/page.html": "", "new.yaml": "field: unitPrice\n" });
  rmSync(join(project.root, "wide.sql"));
  const now = ["Main.kt:1", "new.yaml:1", "query.py:2", "query.py:3"];
  await eventually(async () => assert.deepEqual(await mentionsOf(agent, "Item.unitPrice"), now));
});

test("a caller in a template, an unparsed language or a skipped file is no all-clear", async (t) => {
  const names = ["in_template", "in_lua", "in_huge", "in_bundle", "in_binary"];
  const agent = await Project.for(t, {
    "lib.py": [...names, "dead"].map((name) => `# ${name} is one.\ndef ${name}(): ...\n`).join(""),
    "page.html": "{{ in_template() }}",
    "init.lua": "lib.in_lua()",
    "huge.py": `${"# padding\n".repeat(500_000)}lib.in_huge()\n`,
    "bundle.min.js": `${"var a=1;".repeat(1000)}in_bundle()`,
    "odd.py": "nul = '\0'\nlib.in_binary()\n",
  }).stdio();
  assert.deepEqual(await unused(agent), ["dead"]);
  for (const symbolId of names) {
    assert.match(await text(agent, "find_references", { symbolId }), new RegExp(`\\d: .*${symbolId}\\(\\)`));
    const impact = await text(agent, "analyze_impact", { symbolId });
    assert.match(impact, new RegExp(`^risk medium: 1 mention[^]*${symbolId}\\(\\)`));
    assert.doesNotMatch(impact, /no use|no test reaches/);
  }
  assert.match(
    await text(agent, "analyze_impact", { symbolId: "dead" }),
    /^risk low: no use.*no test reaches it/,
  );
});

test("a link out of the workspace is named and not read, and leaves nothing proven unused", async (t) => {
  const project = Project.for(t, {
    "src/lib.py": "def target(): ...\n",
    "../outside/use.py": "target('private')\n",
  });
  symlinkSync(join(project.root, "src"), join(project.root, "alias"), "junction");
  const agent = await project.stdio();
  assert.deepEqual(await unused(agent), ["target"]);

  symlinkSync(join(project.scratch, "outside"), join(project.root, "linked"), "junction");
  await eventually(async () => assert.deepEqual(await unused(agent), []));
  for (const [tool, args] of [
    ["search_symbols", { unused: true }],
    ["find_references", { symbolId: "target" }],
    ["rename_symbol", { symbolId: "target", newName: "aim", dryRun: true }],
    ["analyze_impact", { symbolId: "target" }],
    ["ast_index_status", {}],
  ] as const) {
    const answer = await text(agent, tool, args);
    assert.match(answer, /linked/);
    assert.doesNotMatch(answer, /private|risk low/);
  }
});

test("what a module that is used whole offers is not unused", async (t) => {
  const agent = await Project.for(t, {
    "icons.ts": "export const picked = 1;\n",
    "page.ts": "export default function Lazy() {}\n",
    "named.ts": "export const one = 1;\nexport const idle = 2;\n",
    "main.ts": `import * as icons from "./icons";\nimport * as named from "./named";
route(icons[key], named.one, () => import("./page"));\n`,
    "commands.py": "def by_name(): ...\n",
    "run.py": "import sys, commands\ngetattr(commands, sys.argv[1])()\n",
  }).stdio();
  assert.deepEqual(await unused(agent), ["idle"]);
});

test("what a framework finds by its path, or picks by value, is not unused", async (t) => {
  const agent = await Project.for(t, {
    "db/migrations/first.py": "revision = 1\ndef upgrade(): ...\ndef _idle(): ...\n",
    "conftest.py": "def pytest_addoption(parser): ...\n",
    "web/app/shop/page.tsx": "export default function Shop() {}\n",
    "web/app/shop/Button.tsx": "export default function Spare() {}\n",
    "main.py": `import enum, orm\nclass Size(enum.Enum):\n    SMALL = 1
class Item(orm.Model):\n    class Meta:\n        ordering = []\nprint(list(Size), Item)\n`,
  }).stdio();
  assert.deepEqual(await unused(agent), ["Spare", "_idle"]);
});

test("no test reaches a change only if nothing on the way to it can be reached unseen", async (t) => {
  const calls = (name: string, callee: string) => `def ${name}():\n    ${callee}()\n`;
  const leaves = ["routed", "templated", "documented", "commanded", "patched", "alone"];
  const agent = await Project.for(t, {
    "lib.py": leaves.map((name) => `def ${name}(): ...\n`).join(""),
    "use.py": [
      "import web\nfrom lib import *\n",
      `@web.get("/")\n${calls("handler", "routed")}${calls("after_handler", "handler")}`,
      calls("helper", "templated") + calls("after_helper", "helper"),
      calls("near", "documented") + calls("middle", "near") + calls("far", "middle"),
      'def example():\n    """\n    >>> far()\n    """\n',
      "class Job(web.Command):\n    def handle(self):\n        commanded()\n",
      calls("caller", "alone"),
    ].join(""),
    "page.html": "{{ helper() }}",
    "test_use.py": 'def test_one(patch):\n    patch("lib.patched")\ndef test_other(): ...\n',
  }).stdio();
  const impactOf = (symbolId: string) => value<analyze_impact.Result>(agent, "analyze_impact", { symbolId });
  for (const name of leaves.slice(0, 4)) {
    assert.ok((await impactOf(name)).risk.reasons.includes("which tests reach it is not known"), name);
  }
  assert.ok((await impactOf("alone")).risk.reasons.includes("no test reaches it"));
  const { tests, gaps, risk } = await impactOf("patched");
  assert.deepEqual([tests.map((file) => file.tests), gaps, risk.level], [[["test_one"]], [], "low"]);
});

test("a change counts though none of its lines is code that something uses", async (t) => {
  const files = (open: string, close: string, field: string) => ({
    "pay.ts": `export function pay() {\n${open}  check();\n${close}}\n`,
    "options.ts": `export interface Options {\n  id: number;\n${field}}\nexport function run(o: Options) {}\n`,
  });
  const repository = Repository.for(t, files("", "", ""));
  if (!repository) return;
  repository.commit();
  repository.project.write(files("  /*\n", "  */\n", "  reason: string;\n"));
  const agent = await repository.project.stdio();
  const { changed, risk } = await value<analyze_impact.Result>(agent, "analyze_impact", { diff: "HEAD" });
  assert.deepEqual(changed.map(({ name }) => name).sort(), ["Options", "pay", "reason"]);
  assert.equal(risk.level, "medium");
});

test("whatever a tsconfig extends is read, and read again when it changes", async (t) => {
  const alias = (name: string, target: string) =>
    JSON.stringify({ compilerOptions: { paths: { [`${name}/*`]: [target] } } });
  const chain = Array.from({ length: 12 }, (_, index) => [
    `config/${index}.json`,
    `{"extends": ["./${index + 1}", "./0"]}`,
  ]);
  const project = Project.for(t, {
    ".gitignore": ".generated\n",
    "lib/a.ts": "export function target() {}\n",
    ...(Object.fromEntries(chain) as Record<string, string>),
    "config/12.json": alias("chain", "../lib/*"),
    ".generated/base.json": alias("generated", "../lib/*"),
    "node_modules/@org/base/tsconfig.json": alias("installed", "${configDir}/../lib/*"),
    "../above.json": alias("above", "shop/lib/*"),
  });
  const bases = {
    above: "../../above",
    chain: "../config/0.json",
    generated: "../.generated/base.json",
    installed: "@org/base",
  };
  for (const [name, base] of Object.entries(bases)) {
    project.write({
      [`${name}/tsconfig.json`]: JSON.stringify({ extends: base }),
      [`${name}/use.ts`]: `import { target } from "${name}/a";\n`,
    });
  }
  const agent = await project.stdio();
  const all = Object.keys(bases).map((name) => `${name}/use.ts:1`);
  assert.deepEqual(await uses(agent, "target"), all);
  project.write({ ".generated/base.json": "{}" });
  assert.equal((await uses(agent, "target")).length, 3);
  assert.deepEqual(await mentionsOf(agent, "target"), ["generated/use.ts:1"]);
});

test("an older SCIP index takes no use away", async (t) => {
  const source = "export function target() {}\nexport function other1() {}\n";
  const use = (name: string) => `import * as lib from "./lib";\nlib.${name}();\n`;
  const project = Project.for(t, {
    "lib.ts": source,
    "use.ts": use("other1"),
    "package.json": '{"name": "shop", "version": "1.0.0"}',
    "tsconfig.json": '{"compilerOptions": {"types": []}}',
  });
  const indexer = join(root, "node_modules/@sourcegraph/scip-typescript/dist/src/main.js");
  execFileSync(process.execPath, [indexer, "index", "--no-progress-bar"], { cwd: project.root });
  project.write({ "use.ts": `${use("target")}lib.target();\n` });
  const later = new Date(Date.now() + 60_000);
  utimesSync(join(project.root, "index.scip"), later, later);
  const agent = await project.stdio();
  assert.deepEqual(await uses(agent, "target"), ["use.ts:2", "use.ts:3"]);
  assert.deepEqual(await uses(agent, "other1"), []);
});

test("a stable id never names two symbols", async (t) => {
  const main = "package main\n\nfunc main() {}\n";
  const [first, second] = ["apps/app2285/cmd/main.go", "apps/app4231/cmd/main.go"] as const;
  const project = Project.for(t, { [first]: main });
  const agent = await project.stdio();
  const symbol = async (symbolId: string) => (await value(agent, "get_symbol", { symbolId })).symbol;
  const short = (await symbol("main")).stableId;
  assert.equal((await symbol(short)).location.fileId, first);

  // In one file too, some of this many names share their short hash.
  const many = Array.from({ length: 9990 }, (_, index) => `def function_${index}(): ...\n`).join("");
  project.write({ [second]: main, "many.py": many });
  await eventually(async () => {
    const edit = { symbolId: short, source: "func main() { panic(1) }" };
    assert.equal((await failure(agent, "edit_symbol", edit)).code, "AMBIGUOUS_SYMBOL");
  });
  const { symbols } = await value<search_symbols.Result>(agent, "search_symbols", { limit: 10_000 });
  assert.equal(new Set(symbols.map(({ stableId }) => stableId)).size, 9992);
  const longer = symbols.filter(({ stableId }) => stableId.length > short.length);
  assert.ok(longer.length > 2);
  for (const { stableId, location } of longer) assert.deepEqual((await symbol(stableId)).location, location);
});

test("the tests to run come likeliest first, and those of a distant caller's class are only possible", async (t) => {
  const project = Project.for(t, {
    "app.py":
      "def rate(): ...\ndef tax(): rate()\ndef total(): tax()\n" +
      "class Bill:\n    def __init__(self): total()\n",
    "test_a_far.py": "from app import Bill\ndef test_class(): print(Bill)\n",
    "test_b_near.py": "from app import total\ndef test_total(): total()\n",
  });
  const { tests } = await project.json("impact", "rate");
  assert.deepEqual(
    tests.map((it: any) => [it.fileId, it.distance, it.possible]),
    [
      ["test_b_near.py", 3, false],
      ["test_a_far.py", 5, true],
    ],
  );
});

test("a request that fits an action may also be meant for another set of views", async (t) => {
  const project = Project.for(t, {
    "urls.py": `from rest_framework.decorators import action
class Shares:
    def retrieve(self): ...
class Files:
    @action(detail=True)
    def download(self): ...
    @action(detail=True)
    def preview(self): ...
router = Router()
router.register("files/shares", Shares)
router.register("files", Files)
`,
    "test_api.py": 'def test_it(client): client.get("/files/shares/download/")\n',
  });
  const nearest = async (id: string) => (await project.json("impact", id)).tests[0]?.distance;
  assert.equal(await nearest("Shares.retrieve"), 1);
  assert.equal(await nearest("Files.download"), 1);
  assert.notEqual(await nearest("Files.preview"), 1);
});

test("deleting an overload hands its id to no other", async (t) => {
  const overloads = ["int", "long", "String"].map((type) => `  void add(${type} x) {}\n`).join("");
  const agent = await Project.for(t, {
    "Cart.java": `class Cart {\n${overloads}}\n`,
    "setup.go": `package a\n${[1, 2, 3].map((step) => `\nfunc init() { println(${step}) }\n`).join("")}`,
  }).stdio();
  const idsOf = async (query: string) => {
    const { symbols } = await value<search_symbols.Result>(agent, "search_symbols", { query });
    return symbols.map(({ stableId }) => stableId);
  };
  const remove = (symbolId?: string) => value(agent, "edit_symbol", { symbolId, action: "delete" });
  const codeOf = async (symbolId?: string) => (await failure(agent, "get_symbol", { symbolId })).code;
  const [first, second, third] = await idsOf("add");
  await remove(first);
  await remove(second);
  assert.deepEqual([await codeOf(first), await codeOf(second)], ["SYMBOL_NOT_FOUND", "SYMBOL_NOT_FOUND"]);
  assert.match(await text(agent, "get_symbol", { symbolId: third }), /add\(String x\)/);

  const inits = await idsOf("init");
  await remove(inits[0]);
  for (const id of inits) assert.equal(await codeOf(id), "SYMBOL_NOT_FOUND");
});

test("every use of every changed symbol counts, and risk claims nothing beyond what was followed", async (t) => {
  const many = (result: number) =>
    Array.from({ length: 3100 }, (_, index) => `def f${index}():\n    return ${result}\n`).join("");
  const repository = Repository.for(t, {
    "lib.py": "def alpha(x): ...\ndef beta(x): ...\n",
    "run.py": "from lib import alpha, beta\ndef go():\n    alpha(111)\n    beta(222)\n",
    "text.py": "def title():\n    # A note.\n    return '''\n# One\n'''\n",
    "rates.json": "1",
    "many.py": many(1),
  });
  if (!repository) return;
  repository.commit();
  const agent = await repository.project.stdio();
  const impactOf = async (files: Record<string, string>) => {
    repository.commit(files);
    return value<analyze_impact.Result>(agent, "analyze_impact", { diff: "HEAD^!" });
  };
  const both = await impactOf({ "lib.py": "def alpha(x, y): ...\ndef beta(x, y): ...\n" });
  assert.deepEqual(
    both.callers[0]?.references.map((it) => it.text),
    ["alpha(111)", "beta(222)"],
  );

  const comment = await impactOf({ "text.py": "def title():\n    # Other.\n    return '''\n# One\n'''\n" });
  assert.deepEqual([comment.changed, comment.risk.level], [[], "low"]);
  const string = await impactOf({ "text.py": "def title():\n    # Other.\n    return '''\n# Two\n'''\n" });
  assert.equal(string.changed[0]?.name, "title");

  assert.equal((await impactOf({ "README.md": "Words." })).risk.level, "low");
  const data = await impactOf({ "rates.json": "2" });
  assert.deepEqual([data.risk.level, data.gaps[0]?.fileId], ["medium", "rates.json"]);

  const { risk } = await impactOf({ "many.py": many(2) });
  assert.equal(risk.level, "high");
  assert.doesNotMatch(risk.reasons.join(), /no use|no test reaches/);
});
