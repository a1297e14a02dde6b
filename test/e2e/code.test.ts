/** What the code tools add to the index: pages, budgets, git, and SCIP. */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import type { Client } from "@modelcontextprotocol/client";
import { root, which } from "../../extension/scripts/common.mjs";
import type {
  analyze_impact,
  ast_index_status,
  diagnostics,
  find_references,
  get_symbol,
  query_ast_context,
} from "../../extension/src/generated/tools";
import { failure, lines, value } from "../support/agents";
import { Project } from "../support/project";
import { SHOP, USES_OF_TOTAL } from "../support/shop";
import { eventually, skipWithout } from "../support/waiting";

async function text(client: Client, name: string, args: Record<string, unknown>): Promise<string> {
  const { content, structuredContent } = await client.callTool({ name, arguments: args });
  assert.equal(structuredContent, undefined);
  return content.map((block) => (block.type === "text" ? block.text : "")).join("\n");
}

const references = (client: Client, args: object) =>
  value<find_references.Result>(client, "find_references", args);

test("a cut list says how many there are, and its pages add up", async (t) => {
  const project = Project.for(t, { "a.py": `def f(): ...\n${"f()\n".repeat(174)}` });
  const client = await project.stdio();
  assert.match(
    await text(client, "find_references", { symbolId: "f", limit: 20 }),
    /174 references[^]*cursor/,
  );
  const seen = new Set<string>();
  let cursor: string | undefined;
  do {
    const page = await references(client, { symbolId: "f", limit: 20, cursor });
    assert.equal(page.total, 174);
    lines(page).forEach((line) => seen.add(line));
    cursor = page.nextCursor ?? undefined;
  } while (cursor);
  assert.equal(seen.size, 174);
});

test("thousands of uses give a small first page", async (t) => {
  const use = `new Big(${"'a long argument', ".repeat(40)});\n`;
  const project = Project.for(t, { "a.ts": `class Big {}\n${use.repeat(5000)}` });
  const page = await text(await project.stdio(), "find_references", { symbolId: "Big" });
  assert.match(page, /5000 references/);
  assert.ok(page.length < 25_000, `${page.length} characters`);
});

test("get_symbol gives source, outlines and calls within a budget", async (t) => {
  const long = `def long():\n${"    print('one more line')\n".repeat(500)}`;
  const client = await Project.for(t, { ...SHOP, "long.py": long }).stdio();
  assert.match(await text(client, "get_symbol", { symbolId: "Cart.total" }), /Adds up[^]*6.*prices\.reduce/);
  const outline = await text(client, "get_symbol", { symbolId: "Cart" });
  assert.match(outline, /prices[^]*total\(\): number/);
  assert.doesNotMatch(outline, /reduce/);
  assert.match(await text(client, "get_symbol", { symbolId: "isFree", calls: 1 }), /Cart\.total/);
  const cut = await value<get_symbol.Result>(client, "get_symbol", { symbolId: "long", maxTokens: 200 });
  assert.equal(cut.truncated, true);
  assert.ok(JSON.stringify(cut).length < 2000);
});

test("query_ast_context gives whole definitions for plain words", async (t) => {
  const client = await Project.for(t).stdio();
  const intent = "how is the price of the basket added up";
  const { matches } = await value<query_ast_context.Result>(client, "query_ast_context", { intent });
  assert.equal(matches[0]?.symbol.qualifiedName, "Cart.total");
  assert.match(JSON.stringify(matches[0].source), /prices\.reduce/);
});

test("with no editor, diagnostics are syntax errors, and skipped files have reasons", async (t) => {
  const client = await Project.for(t, { "a.py": "x = 1\nx = = 2\n", "b.min.js": "a()" }).stdio();
  const found = await value<diagnostics.Result>(client, "diagnostics");
  assert.equal(found.diagnostics[0]?.location.startLine, 2);
  assert.match(await text(client, "diagnostics", {}), /no editor is attached/);
  const { skipped } = await value<ast_index_status.Result>(client, "ast_index_status", { wait: true });
  assert.match(JSON.stringify(skipped), /b\.min\.js.*minified/);
});

function commitAll(project: Project, git: string): void {
  project.env.PATH = dirname(git);
  const run = (...args: string[]) => execFileSync(git, args, { cwd: project.root, env: project.env });
  run("init", "--quiet");
  run("add", "--all");
  run("-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--quiet", "--message", "Start");
}

test("a diff that deletes or renames what is still used is high risk, and blames no neighbour", async (t) => {
  const git = which("git");
  if (!git) return skipWithout(t, "git");
  const cart =
    "export class Cart {\n  clear() {}\n}\nexport function sum() {}\nexport function gone() {}\nfunction dead() {}\n";
  const project = Project.for(t, {
    "cart.ts": cart,
    "helper.ts": "export function helper() {}\n",
    "use.ts":
      'import { Cart, gone } from "./cart";\nimport { helper } from "./helper";\nexport function run() {\n  new Cart().clear();\n  gone();\n  helper();\n}\n',
    "use.test.ts": 'import { run } from "./use";\nrun();\n',
    "tax.py": "def rate():\n    pass\n    pass\ndef old(): ...\ndef tax():\n    old()\n",
  });
  commitAll(project, git);
  rmSync(join(project.root, "helper.ts"));
  project.write({
    "cart.ts": cart.replace("clear", "reset").replace(/.*(gone|dead).*\n/g, ""),
    "tax.py": "def rate():\n    pass\ndef tax():\n    old()\n",
  });
  const impact = await value(await project.stdio(), "analyze_impact", { diff: "HEAD" });
  assert.deepEqual(
    impact.changed.map(({ name }: any) => name),
    ["rate", "reset"],
  );
  assert.deepEqual(Object.fromEntries(impact.removed.map((it: any) => [it.symbol.name, lines(it)])), {
    clear: ["use.ts:4"],
    gone: ["use.ts:1", "use.ts:5"],
    helper: ["use.ts:2", "use.ts:6"],
    old: ["tax.py:4"],
    dead: [],
  });
  assert.deepEqual([impact.risk.level, impact.tests[0].fileId], ["high", "use.test.ts"]);
});

test("the impact of a git diff names the tests to run", async (t) => {
  const git = which("git");
  if (!git) return skipWithout(t, "git");
  const project = Project.for(t, {
    "tax é.py": "def rate():\n    return 0.2\n\ndef unrelated():\n    return 1\n".replace(/\n/g, "\r\n"),
    "tax.py":
      "def rate():\n    return 0.2\n\ndef tax(x):\n    return x * rate()\n\ndef fee():\n    return 1\n",
    "test_tax.py": "from tax import *\n\ndef test_tax():\n    tax(1)\n\ndef test_fee():\n    fee()\n",
  });
  commitAll(project, git);
  project.write({
    "tax é.py": "def rate():\n    return 0.2\n\ndef unrelated():\n    return 2\n".replace(/\n/g, "\r\n"),
    "tax.py":
      "def rate():\n    return 0.3\n\ndef tax(x):\n    return x * rate()\n\ndef fee():\n    return 1\n",
    "untracked.py": "def fresh(): ...\n",
  });
  const client = await project.stdio();
  const { changed, tests } = await value<analyze_impact.Result>(client, "analyze_impact", { diff: "HEAD" });
  assert.deepEqual(changed.map(({ name }) => name).sort(), ["fresh", "rate", "unrelated"]);
  assert.deepEqual(
    tests.map((file) => [file.fileId, file.tests]),
    [["test_tax.py", ["test_tax"]]],
  );
  for (const diff of ["no-such-branch", "--output=written"]) {
    assert.equal((await failure(client, "analyze_impact", { diff })).code, "INVALID_ARGUMENTS");
  }
});

test("a SCIP index answers for the files that are unchanged since it was made", async (t) => {
  // The library's declarations are too large for Patchbay, so only a compiler reads them.
  const computed = `import { Cart } from "./cart/cart";
import { first } from "lists";
export const face = ["😀", first([new Cart()]).total()];
`;
  const project = Project.for(t, {
    ...SHOP,
    "src/computed.ts": computed,
    "node_modules/lists/index.d.ts": `export function first<T>(items: T[]): T;${"\n".repeat(5 << 20)}`,
    "package.json": '{"name": "shop", "version": "1.0.0"}',
    "tsconfig.json": '{"compilerOptions": {"target": "es2022", "module": "commonjs", "types": []}}',
  });
  const client = await project.stdio();
  const ask = async (args: object = {}) => {
    const answer = await references(client, { symbolId: "Cart.total", ...args });
    return [answer.backend, lines(answer)];
  };
  assert.deepEqual(await ask(), ["builtin", USES_OF_TOTAL]);

  const indexer = join(root, "node_modules/@sourcegraph/scip-typescript/dist/src/main.js");
  execFileSync(process.execPath, [indexer, "index", "--no-progress-bar"], { cwd: project.root });
  const all = [...USES_OF_TOTAL, "src/computed.ts:3"];
  assert.deepEqual(await ask(), ["scip", all]);
  assert.deepEqual(await ask({ merge: "union" }), ["scip+builtin", all]);

  project.write({ "src/checkout/checkout.ts": `\n${SHOP["src/checkout/checkout.ts"]}` });
  const moved = ["src/checkout/checkout.ts:5", "src/checkout/checkout.ts:9", "src/computed.ts:3"];
  await eventually(async () => assert.deepEqual(await ask(), ["scip+builtin", moved]));

  project.write({ "index.scip": "not an index" });
  assert.deepEqual(await ask(), ["builtin", moved.slice(0, 2)]);
});

test("a method that the language calls is reached through its type, and a list of one may be a string", async (t) => {
  const agent = await Project.for(t, {
    "rules.py": "class Length:\n    def __call__(self, text):\n        return True\n",
    "test_rules.py": "from rules import Length\ndef test_length():\n    assert Length()('a')\n",
  }).stdio();
  const { tests } = await value(agent, "analyze_impact", { symbolId: "Length.__call__" });
  assert.deepEqual(
    tests.map((it: any) => [it.tests, it.possible]),
    [[["test_length"], true]],
  );
  assert.equal((await value(agent, "search_symbols", { kinds: "class" })).total, 1);
  assert.equal((await value(agent, "get_symbol", { symbolId: "rules.py:3" })).symbol.name, "__call__");
});
