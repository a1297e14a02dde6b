/** Finding where to work: from a report, a string, a definition's history, or a commit. */
import assert from "node:assert/strict";
import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { failure, text, value } from "../support/agents";
import { Project } from "../support/project";
import { Repository } from "../support/repository";
import { snapshot } from "../support/tree";

const APPLICATION = {
  "shop/orders.py": `from shop.money import to_cents


class Order:
    def total(self, items):
        return sum(to_cents(item) for item in items)

    def refund(self):
        raise ValueError("a paid order cannot go back to draft")
`,
  "shop/money.py": "def to_cents(item):\n    return int(item * 100)\n",
  "shop/report.py": "def total(order):\n    return order\n",
  "shop/api.py":
    'from fastapi import FastAPI\n\napp = FastAPI()\n\n\n@app.get("/invoices/{number}")\ndef show(number):\n    return number\n',
  "tests/test_orders.py": "def test_order_total_refund():\n    assert 'order total is wrong'\n",
};

test("a report leads to the code by its names, frames, quotations and URLs, and says why", async (t) => {
  const agent = await Project.for(t, APPLICATION).stdio();
  const ask = async (intent: string) => {
    const { matches } = await value(agent, "query_ast_context", { intent });
    return matches.map(({ symbol, why }: any) => `${symbol.qualifiedName}: ${why}`);
  };
  const named = await ask(
    `Wrong sum\n${"It used to be right. ".repeat(40)}\nThe latest Order.total() is off by one.`,
  );
  assert.match(named[0], /^Order\.total: named/);
  assert.ok(named.some((it: string) => it.startsWith("to_cents: called by Order.total")));
  const trace = 'Crash\n  File "C:\\app\\shop\\money.py", line 77, in to_cents\nTypeError: no';
  assert.match((await ask(trace))[0], /^to_cents: in the traceback/);
  assert.match(
    (await ask("ValueError: a paid order cannot go back to draft"))[0],
    /^Order\.refund: has quoted text/,
  );
  assert.match((await ask("Opening /invoices/7 gives a 500"))[0], /^show: serves the URL/);
  assert.deepEqual(await ask(`${"é".repeat(40_001)}\n<!-- refund -->`), []);
});

test("search_text groups by definition, puts source first, and leaves hidden files unread", async (t) => {
  const project = Project.for(t, {
    ".gitignore": "build\n",
    ".env": "RATE=secret\n",
    ".claude/settings.json": '{ "permissions": { "deny": ["Read(./private/**)"] } }',
    "private/a.txt": "RATE",
    "build/out.js": "RATE",
    "app/migrations/0001.py": "RATE = 0\n",
    "app/page.html": "<b>é {{ RATE }}</b>\r\n",
    "app/tax.py": "RATE = 1\n\n\ndef tax(n):\n    # By the rate.\n    n *= RATE\n    return n / RATE\n",
    "a_test.py": "RATE\n",
  });
  const agent = await project.stdio({ name: "claude-code" });
  assert.equal(
    await text(agent, "search_text", { pattern: "RATE" }),
    `6 lines in 4 files
app/tax.py
  in RATE
    1 RATE = 1
  in tax
    6 n *= RATE
    7 return n / RATE
app/page.html
  1 <b>é {{ RATE }}</b>
a_test.py
  1 RATE
app/migrations/0001.py
  in RATE
    1 RATE = 0
not searched, as your settings deny you them: private/a.txt`,
  );
  const find = (args: object) => value(agent, "search_text", args);
  const [markup] = (await find({ pattern: "R.TE.*>$", regex: true })).matches;
  assert.deepEqual(markup.location, { fileId: "app/page.html", startLine: 1, startColumn: 9 });
  const { matches, nextCursor, total } = await find({
    pattern: "rate",
    ignoreCase: true,
    scope: "app/tax.py",
    limit: 2,
    context: 1,
    cursor: "1",
  });
  assert.deepEqual(
    [total, nextCursor, matches[0].before, matches[0].container],
    [4, "3", ["def tax(n):"], "tax"],
  );
  assert.match(
    await text(agent, "search_text", { pattern: "secret|none" }),
    /^0 lines.*plain text\n.*\.env, are not searched/,
  );
  assert.match(
    (await failure(agent, "search_text", { pattern: "(", regex: true })).message,
    /unclosed group/,
  );

  assert.equal(
    await text(agent, "get_symbol", { symbolId: "app/tax.py:5-6" }),
    "app/tax.py:5-6 of 7 lines, in app/tax.py:4 function tax\n5     # By the rate.\n6     n *= RATE",
  );
  assert.match(
    await text(agent, "get_symbol", { symbolId: "app/page.html:1" }),
    /\n1 <b>é \{\{ RATE }}<\/b>$/,
  );
  for (const symbolId of [".env", "private/a.txt:1-1", "build/out.js:1-1"]) {
    assert.equal((await failure(agent, "get_symbol", { symbolId })).code, "DENIED");
  }
  assert.match(
    (await failure(agent, "get_symbol", { symbolId: "app/tax.py:90-99" })).message,
    /only 7 lines/,
  );
  assert.match((await project.run(["grep", "-i", "BY THE"])).stdout, /^1 line in 1 file/);
});

const BODY = "    basis = amount * rate\n    rounded = round(basis, digits)\n    return rounded";

test("history follows a rename and a move, passes over other changes, and says where it ends", async (t) => {
  const repository = Repository.for(t, {});
  if (!repository) return;
  const { project } = repository;
  const commit = (subject: string, files: Record<string, string>) => {
    project.write(files);
    repository.git(["add", "--all"]);
    repository.git(["commit", "--quiet", "--message", subject]);
  };
  const other = "def other():\n    return 1\n\n\n";
  commit("Start", { "a.py": other });
  commit("Add it", { "a.py": `${other}def tax(amount):\n${BODY}\n    print(1)\n` });
  commit("Drop its last line", { "a.py": `${other}def tax(amount):\n${BODY}\n`, "rates.py": "A = 1\n" });
  commit("Change its neighbour", { "a.py": `${other.replace("1", "2")}def tax(amount):\n${BODY}\n` });
  commit("Rename it", { "a.py": `${other}def duty(amount):\n${BODY}\n`, "rates.py": "A = 2\n" });
  commit("Move it", { "a.py": other, "b.py": `def duty(amount):\n${BODY}\n` });
  rmSync(join(project.root, "b.py"));
  commit("Move its file", { "c [1].py": `def duty(amount):\n${BODY}\n` });
  commit("Decorate it", { "c [1].py": `@cache\ndef duty(amount):\n${BODY}\n` });
  // None of these may change an answer, or run.
  for (const setting of ["log.follow", "log.showSignature", "diff.renames"])
    repository.git(["config", setting, "true"]);
  const agent = await project.stdio();
  const history = async (args: object, client = agent) => {
    const { symbol } = await value(client, "get_symbol", { symbolId: "duty", history: 20, ...args });
    return [...symbol.history.map((it: any) => `${it.subject}: ${it.change}`), ...(symbol.historyNote ?? [])];
  };

  assert.deepEqual(await history({}), [
    "Decorate it: changed",
    "Move its file: moved from b.py",
    "Move it: moved from a.py",
    "Rename it: renamed from tax",
    "Drop its last line: changed",
    "Add it: added",
  ]);
  assert.match((await history({ history: 1 }))[1], /older commits/);
  assert.deepEqual(await history({ symbolId: "tax", revision: "HEAD~5" }), [
    "Drop its last line: changed",
    "Add it: added",
  ]);
  assert.match(await text(agent, "get_symbol", { symbolId: "tax", revision: "HEAD~6" }), /print\(1\)/);
  assert.match(
    (await project.run(["history", "duty"])).stdout,
    /\w{10} \d{4}-\d\d-\d\d test: Decorate it\n[^]*rates\.py 2/,
  );
  const { hotspots } = await value(agent, "get_architecture", { hotspots: true });
  assert.deepEqual(
    hotspots.map((it: any) => [it.symbol.name, it.commits, it.authors]),
    [["other", 2, ["test"]]],
  );

  repository.git(["clone", "--quiet", "--depth=2", pathToFileURL(project.root).href, "../shallow"]);
  const inShallow = await project.stdio({ cwd: join(project.scratch, "shallow") });
  assert.match((await history({}, inShallow)).join(), /^Decorate it: changed,this clone is shallow/);
  project.write({ "c [1].py": "def duty(amount):\n    pass\n\n\ndef fresh(): pass\n" });
  assert.match((await history({})).at(-1), /not committed/);
  assert.match((await history({ symbolId: "fresh" })).join(), /^no commit has it/);
});

test("a branch that is not checked out is reviewed with no change to the working tree", async (t) => {
  const cache = "class Cache(dict):\n    def get(self, key):\n        return super().get(key)\n";
  const repository = Repository.for(t, {
    "tax.py": "def tax(n):\n    return n\n\n\ndef fee():\n    return 1\n\n\ndef old():\n    pass\n",
    "bill.py":
      "from tax import tax\n\n\ndef mended():\n    return tax(1)\n\n\ndef missed(form):\n    return tax(form.get(2))\n",
    "cache.py": cache,
    "test_bill.py": "from bill import missed\n\n\ndef test_missed():\n    missed({})\n",
  });
  if (!repository) return;
  const { project } = repository;
  repository.commit();
  repository.git(["checkout", "--quiet", "-b", "topic"]);
  repository.commit({
    "tax.py": "def tax(n, rate):\n    return n\n\n\ndef fee():\n    return 2\n\n\ndef new():\n    return 3\n",
    "bill.py":
      "from tax import tax\n\n\ndef mended():\n    return tax(1, 2)\n\n\ndef missed(form):\n    return tax(form.get(2))\n",
    "cache.py": "class Cache(dict):\n    pass\n",
  });
  repository.git(["checkout", "--quiet", "main"]);
  const before = snapshot(project.root);
  const answer = await text(await project.stdio(), "analyze_impact", { diff: "main...topic" });
  for (const expected of [
    "changed tax.py:1 function tax, its signature\n  - def tax(n)\n  + def tax(n, rate)",
    "changed tax.py:5 function fee, its body\n  - return 1\n  + return 2",
    `lines are those of ${repository.git(["rev-parse", "topic"]).slice(0, 10)}`,
    "added tax.py:9 function new",
    "removed tax.py:9 function old",
    "5 in mended (changed too)",
    "9 in missed (not changed)",
    "test_bill.py: test_missed",
  ]) {
    assert.ok(answer.includes(expected), `${expected}\n\n${answer}`);
  }
  assert.doesNotMatch(answer, /unresolved use/, "`get` is still inherited");
  assert.deepEqual(snapshot(project.root), before);
  assert.match(
    await text(await project.stdio(), "analyze_impact", { diff: "topic" }),
    /pass HEAD\.\.\.topic/,
  );
});

test("a review tells a rename and a move as such, and keeps importers and helpers apart", async (t) => {
  const tax = (name: string) => `def ${name}(amount):\n${BODY}\n`;
  const fee = "def fee(order):\n    return order.weight * order.distance\n";
  const repository = Repository.for(t, {
    "tax.py": `${tax("tax")}\n\n${fee}`,
    "bill.py": "import tax\n\n\ndef bill():\n    return tax.tax(1)\n",
    "tests/helpers.py": "from bill import bill\n\n\ndef billed():\n    return bill()\n",
    "tests/test_bill.py": "from tests.helpers import billed\n\n\ndef test_bill():\n    billed()\n",
  });
  if (!repository) return;
  repository.commit();
  repository.commit({
    "tax.py": `print("loaded")\n${tax("duty")}`,
    "fees.py": fee.replace("order)", "order, n)"),
  });
  const answer = await text(await repository.project.stdio(), "analyze_impact", { diff: "HEAD^!" });
  assert.match(answer, /renamed tax\.py:1 function tax to tax\.py:2 function duty\n {2}bill\.py:5/);
  assert.match(
    answer,
    /moved tax\.py:\d+ function fee to fees\.py:1 function fee, and its signature changed/,
  );
  assert.doesNotMatch(answer, /^(added|removed) /m);
  assert.match(answer, /import a file whose top level changed: bill\.py/);
  assert.match(
    answer,
    /tests to run:\n {2}tests\/test_bill\.py.*\ntests' helpers that reach it: tests\/helpers\.py/,
  );
});

test("a report that names a commit leads to what that changed", async (t) => {
  const source = (n: number) => `def first():\n    return 1\n\n\ndef second():\n    return ${n}\n`;
  const repository = Repository.for(t, { "a.py": source(1) });
  if (!repository) return;
  repository.commit();
  repository.commit({ "a.py": source(2) });
  const agent = await repository.project.stdio();
  const report = (id: string) => ({
    intent: `Totals are wrong since the upgrade\n\nI bisected it to ${id}.`,
  });
  const { matches } = await value(
    agent,
    "query_ast_context",
    report(repository.git(["rev-parse", "HEAD"]).trim()),
  );
  assert.deepEqual(
    matches.map((it: any) => [it.symbol.name, it.why]),
    [["second", "changed by the commit"]],
  );
  assert.deepEqual((await value(agent, "query_ast_context", report("0123abc"))).matches, []);
});

test("history is not misled by minified code or a copy, fits its budget, and writes nothing to git", async (t) => {
  const padding = `var padding="${"x".repeat(500)}";`;
  const minified = (n: number) => `function a(){return 1}${padding}function b(){return ${n}}\n`;
  const tax = `def tax(amount):\n${BODY}\n`;
  const repository = Repository.for(t, {
    "app.js": minified(0),
    "src/old/tax.py": tax,
    "copy/old/tax.py": tax,
  });
  if (!repository) return;
  const { project } = repository;
  repository.commit();
  for (const folder of ["src", "copy"]) repository.git(["mv", `${folder}/old`, `${folder}/new`]);
  for (let n = 1; n <= 30; n++) repository.commit({ "app.js": minified(n) });
  const agent = await project.stdio();
  const before = snapshot(join(project.root, ".git"));
  const history = async (symbolId: string, maxTokens?: number) =>
    (await value(agent, "get_symbol", { symbolId, history: 99, maxTokens })).symbol;

  assert.equal((await history("app.js#a")).history.length, 1);
  assert.equal((await history("app.js#b")).history.length, 31);
  assert.equal((await history("src/new/tax.py#tax")).history[0].change, "moved from src/old/tax.py");
  const cut = await history("app.js#b", 300);
  assert.ok(cut.history.length > 5 && cut.history.length < 31, JSON.stringify(cut));
  assert.match(cut.historyNote.join(), /maxTokens/);
  assert.deepEqual(snapshot(join(project.root, ".git")), before);
  repository.commit({ "app.js": minified(31) });
  assert.equal((await history("app.js#b")).history.length, 32);
});

test("a test that only has a new neighbour has not changed", async (t) => {
  const tests = (...names: string[]) =>
    `class A {\n${names.map((it) => `  @Test\n  void ${it}() {\n    ${it}();\n  }\n`).join("\n")}}\n`;
  const repository = Repository.for(t, { "A.java": tests("a", "c") });
  if (!repository) return;
  repository.commit();
  repository.commit({ "A.java": tests("a", "b", "c") });
  const { changed } = await value(await repository.project.stdio(), "analyze_impact", { diff: "HEAD^!" });
  assert.deepEqual(
    changed.map((it: any) => `${it.name} ${it.change}`),
    ["b added"],
  );
});

test("the history of a line is that of the function it is in, from any folder of a shell", async (t) => {
  const repository = Repository.for(t, {
    "shop/tax.py": "def rate(): ...\ndef tax():\n    return rate()\nrate()\n",
    "other/tax.py": "rate = 1\n",
    "shop/util.py": "def f(): ...\n",
    "util.py": "def f(): ...\n",
  });
  if (!repository) return;
  repository.commit();
  const { project } = repository;
  const inShop = async (...args: string[]) =>
    (await project.run(args, { cwd: join(project.root, "shop") })).stdout;

  assert.match(await inShop("history", "tax.py:3"), /^shop\/tax.py:2 function tax/);
  assert.match(await inShop("history", "tax.py:3:1"), /^shop\/tax.py:2 function tax/);
  assert.match(await inShop("history", "tax.py:3:13"), /^shop\/tax.py:1 function rate/);
  assert.match(await inShop("grep", "rate", "."), /^3 lines in 1 file/);
  assert.match(await inShop("grep", "rate", ".."), /^4 lines in 2 files/);
  assert.match(await inShop("history", "tax.py:4"), /^shop\/tax.py:1 module/);
  assert.match(await inShop("references", "./util.py#f"), /^shop\/util.py:1/);
  assert.match(await inShop("references", "../util.py#f"), /^util.py:1/);
  assert.match(await inShop("move", "--dry-run", "tax.py", "levy.py"), /to shop\/levy.py/);
});

test("a moved function comes from the file that had its text, and not from a like one that went too", async (t) => {
  const serve = (runtime: string) =>
    `def serve(a, b, c, d, e, f, g, h, i, j, k, l):\n    return ${runtime}.read(a)\n`;
  const repository = Repository.for(t, { "old/bun.py": serve("bun"), "deno/serve.py": serve("deno") });
  if (!repository) return;
  repository.commit();
  repository.git(["rm", "--quiet", "old/bun.py", "deno/serve.py"]);
  repository.commit({ "bun/serve.py": serve("bun") });
  assert.match(
    (await repository.project.run(["history", "bun/serve.py#serve"])).stdout,
    /moved from old\/bun.py/,
  );
});

test("overload signatures and a setter belong to their symbol, in its text and in its history", async (t) => {
  const script = (type: string) =>
    `export function pad(a: ${type}): string;\nexport function pad(a: unknown) {\n  return String(a);\n}\n`;
  const python = (type: string, value: number) => `class Cart:
    @overload
    def add(self, a: ${type}) -> None: ...
    def add(self, a): pass

    @property
    def size(self): return 0

    @size.setter
    def size(self, a): print(${value})
`;
  const repository = Repository.for(t, { "a.ts": script("string"), "b.py": python("str", 1) });
  if (!repository) return;
  repository.commit();
  repository.commit({ "a.ts": script("number"), "b.py": python("int", 1) });
  repository.commit({ "b.py": python("int", 2) });
  const agent = await repository.project.stdio();
  const read = async (symbolId: string) =>
    (await value(agent, "get_symbol", { symbolId, history: 9 })).symbol;

  for (const id of ["pad", "Cart.add", "Cart.size"]) {
    const changes = (await read(id)).history.map((it: any) => it.change);
    assert.deepEqual(changes, ["changed", "added"], id);
  }
  assert.match((await read("pad")).overloads.join(), /^[^,]*pad\(a: number\): string;?$/);
  assert.deepEqual((await read("Cart.add")).overloads, ["def add(self, a: int) -> None"]);
});

test("history follows plain files and branches across a rename, and counts overloads apart", async (t) => {
  const notes = "one two three four five six seven\n";
  const overloads = (n: number) =>
    `class A {\n  int f(int a) { return ${n}; }\n  int f(long a) { return 0; }\n}\n`;
  const body = (name: string, last: number) =>
    `def ${name}(amount):\n${BODY}\n    pass\n    pass\n    print(${last})\n`;
  const repository = Repository.for(t, { "notes.md": notes, "a.py": body("old", 1), "A.java": overloads(1) });
  if (!repository) return;
  const head = () => repository.git(["rev-parse", "HEAD"]).trim();
  repository.commit();
  repository.git(["checkout", "--quiet", "-b", "side"]);
  repository.commit({ "a.py": body("old", 2) });
  const onSide = head();
  repository.git(["checkout", "--quiet", "main"]);
  repository.git(["mv", "notes.md", "guide.md"]);
  repository.commit({ "a.py": body("fresh", 1), "A.java": overloads(2) });
  repository.git(["merge", "--quiet", "--no-edit", "side"]);
  repository.commit({ "A.java": overloads(3) });
  repository.commit({ "A.java": overloads(3).replaceAll("\n", "\r\n") });
  const agent = await repository.project.stdio();

  const { symbol } = await value(agent, "get_symbol", { symbolId: "fresh", history: 9 });
  assert.ok(
    symbol.history.some((it: any) => it.commit === onSide),
    JSON.stringify(symbol.history),
  );
  assert.match(
    await text(agent, "get_symbol", { symbolId: "guide.md", history: 9 }),
    /moved from notes\.md[^]*added/,
  );
  assert.match(
    await text(agent, "get_symbol", { symbolId: "a.py:2-2", history: 9 }),
    /perhaps not these lines/,
  );
  const { hotspots } = await value(agent, "get_architecture", { hotspots: true, scope: "A.java" });
  assert.deepEqual(
    hotspots.map((it: any) => [it.symbol.location.startLine, it.commits]),
    [[2, 2]],
  );
});

test("an id means the same to each tool, and no id or revision reaches a secret", async (t) => {
  const repository = Repository.for(t, {
    "app.py": 'def deploy():\n    # why\n    return f(NEEDLE,  "a   b", )\n',
    deploy: "a script\n",
    "notes.md": "first\nsecond\n",
    ".env.js": 'export const token = "NEEDLE";\n',
    id_rsa: "NEEDLE\n",
    "private/a.txt": "hidden\n",
  });
  if (!repository) return;
  repository.commit();
  const agent = await repository.project.stdio();
  const refusal = async (tool: string, args: object) => (await failure(agent, tool, args)).message;
  const found = await value(agent, "search_text", { pattern: "NEEDLE" });
  assert.deepEqual(
    found.matches.map((it: any) => it.text),
    ['return f(NEEDLE,  "a   b", )'],
  );
  assert.deepEqual(found.secretFiles.sort(), [".env.js", "id_rsa"]);
  assert.match(await refusal("get_symbol", { symbolId: ".env.js" }), /may hold secrets/);
  assert.match(await refusal("get_symbol", { symbolId: "a.txt", revision: "HEAD:private" }), /revision/);
  assert.match(await refusal("get_symbol", { symbolId: "app.py:99" }), /only 3 lines/);
  assert.match(await text(agent, "get_symbol", { symbolId: "deploy" }), /def deploy/);
  const intent = `Crash\n${"nothing to see\n".repeat(9000)}  File "app.py", line 3, in deploy`;
  assert.match(
    await text(agent, "query_ast_context", { intent }),
    /deploy.*in the traceback[^]*its start and its end/,
  );

  assert.match(await refusal("edit_symbol", { symbolId: "app.py:2-2", action: "delete" }), /not one whole/);
  assert.match(
    await text(agent, "edit_symbol", { symbolId: "notes.md:2-2", oldText: "second", newText: "2" }),
    /edited notes/,
  );
  assert.match(
    await text(agent, "edit_symbol", { symbolId: "app.py:1-3", action: "delete" }),
    /deleted deploy/,
  );
});

test("get_symbol says why a symbolic link is not read", { skip: process.platform === "win32" }, async (t) => {
  const project = Project.for(t, { "app.py": "def deploy(): ...\n", ".env": "TOKEN=NEEDLE\n" });
  for (const link of ["notes", "notes.txt", "deploy"]) symlinkSync(".env", join(project.root, link));
  const agent = await project.stdio();
  for (const symbolId of ["notes", "notes.txt", "notes:1-2"]) {
    assert.match((await failure(agent, "get_symbol", { symbolId })).message, /it is a symbolic link/);
  }
  assert.match(await text(agent, "get_symbol", { symbolId: "deploy" }), /def deploy/);
});
