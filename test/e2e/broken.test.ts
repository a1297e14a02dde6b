/** What is newly broken: `diagnostics` with `since`, `patchbay check`, and the answer of an edit. */
import assert from "node:assert/strict";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { failure, text, value } from "../support/agents";
import { editing } from "../support/editing";
import { Repository } from "../support/repository";

/** In `file`, `from` becomes `to`; with neither, the file is deleted. `finds` is each finding's place and code. */
type Case = [what: string, file: string, from: string, to: string, finds: string[]];

const LANGUAGES: Record<string, { files: Record<string, string>; cases: Case[] }> = {
  TypeScript: {
    files: {
      "lib.ts": `export interface Item { name: string }
export interface Store { load(): void }
export type Step = (n: number) => number;
export class Cart { total(rate: number) { return rate; } }
export const tax = 1;
`,
      "app.ts": `import { Cart, tax, type Item, type Step, type Store } from "./lib";
export const item: Item = { name: "a" };
export class Disk implements Store { load() {} }
export class Fast extends Disk {}
export const due = new Cart().total(tax);
export const next = (step: Step) => step(1);
export const add = (items: Item[]) => items.push({ name: "b" });
new Cart().total();
`,
    },
    cases: [
      ["an export", "lib.ts", "export const tax", "const tax", ["app.ts:1 missing-member"]],
      ["a member", "lib.ts", "total(", "sum(", ["app.ts:5 missing-member", "app.ts:8 missing-member"]],
      [
        "a parameter, beside an old fault",
        "lib.ts",
        "rate: number",
        "rate: number, n: 1",
        ["app.ts:5 wrong-arguments"],
      ],
      ["an optional parameter", "lib.ts", "rate: number", "rate: number, n = 1", []],
      ["a function type", "lib.ts", "(n: number)", "(n: number, m: number)", ["app.ts:6 wrong-arguments"]],
      [
        "a field",
        "lib.ts",
        "name: string",
        "name: string; id: 1",
        ["app.ts:2 missing-field", "app.ts:7 missing-field"],
      ],
      [
        "a method, but not in a subclass",
        "lib.ts",
        "load(): void",
        "load(): void; save(): void",
        ["app.ts:3 missing-method"],
      ],
      ["an import", "app.ts", "Cart, tax", "Cart", ["app.ts:5 undefined-name"]],
      ["a file", "lib.ts", "", "", ["app.ts:1 missing-module"]],
      ["the syntax, and no more", "lib.ts", "const tax = 1", "const = 1", ["lib.ts:5 syntax"]],
    ],
  },
  Python: {
    files: {
      "lib.py":
        "class Cart:\n    def total(self, rate):\n        return rate\n\n\ndef tax():\n    return 1\n",
      "app.py": `import os
from lib import Cart, tax

Cart().total(rate=tax()), os.sep
try:
    from lib import tax as maybe
except ImportError:
    pass
`,
    },
    cases: [
      [
        "a function, but not where that is caught",
        "lib.py",
        "def tax",
        "def duty",
        ["app.py:2 missing-member"],
      ],
      ["a keyword", "lib.py", "rate", "ratio", ["app.py:4 wrong-arguments"]],
      ["a member", "lib.py", "def total", "def sum", ["app.py:4 missing-member"]],
      ["a member, where any will do", "lib.py", "def total", "def __getattr__", []],
      ["an import", "app.py", "import os\n", "\n", ["app.py:4 undefined-name"]],
    ],
  },
  Go: {
    files: {
      "go.mod": "module shop\n",
      "lib.go":
        "package shop\n\ntype Store interface{ Load() }\ntype Disk struct{}\n\nfunc (Disk) Load() {}\nfunc Tax(n int) int { return n }\n",
      "app.go": "package shop\n\nvar store Store = Disk{}\nvar due = Tax(1)\n",
    },
    cases: [
      ["a method of an interface", "lib.go", "{ Load() }", "{ Load(); Save() }", ["app.go:3 missing-method"]],
      ["a parameter", "lib.go", "n int", "n, m int", ["app.go:4 wrong-arguments"]],
      ["a missing import", "app.go", "Tax(1)", 'strings.ToUpper("a")', ["app.go:4 undefined-name"]],
    ],
  },
  Rust: {
    files: {
      "Cargo.toml": '[package]\nname = "shop"\nrepository = "https://example.io/shop"\n',
      "src/lib.rs": `mod cart;
use std::io;
pub fn make() -> io::Result<cart::Cart> { Ok(cart::Cart { count: cart::start() }) }
`,
      "src/cart.rs": "pub struct Cart { pub count: u8 }\npub fn start() -> u8 { 1 }\n",
    },
    cases: [
      ["a field", "src/cart.rs", "u8 }\npub fn", "u8, pub id: u8 }\npub fn", ["src/lib.rs:3 missing-field"]],
      ["a `pub`", "src/cart.rs", "pub fn", "fn", ["src/lib.rs:3 not-visible"]],
      ["an import", "src/lib.rs", "use std::io;", "", ["src/lib.rs:3 undefined-name"]],
      ["a format's own name", "src/cart.rs", "{ 1 }", '{ println!("{cart}", cart = 1); 1 }', []],
    ],
  },
  Java: {
    files: {
      "shop/Store.java": "package shop;\npublic interface Store { void load(int n); }\n",
      "shop/Disk.java":
        "package shop;\nclass Disk implements Store {\n  @Override public void load(int n) {}\n  void use(Store s) { s.load(1); }\n}\n",
    },
    cases: [
      ["a method", "shop/Store.java", "n); }", "n); void save(); }", ["shop/Disk.java:2 missing-method"]],
      ["a default method", "shop/Store.java", "n); }", "n); default void save() {} }", []],
      [
        "a name",
        "shop/Store.java",
        "void load(int n);",
        "",
        ["shop/Disk.java:3 overrides-nothing", "shop/Disk.java:4 missing-member"],
      ],
    ],
  },
};

for (const [language, { files, cases }] of Object.entries(LANGUAGES)) {
  test(`what a change breaks in ${language}`, async (t) => {
    const repository = Repository.for(t, files);
    if (!repository) return;
    repository.commit();
    const { project } = repository;
    const agent = await project.stdio();
    for (const [what, file, from, to, finds] of cases) {
      await t.test(what, async () => {
        project.write(files);
        assert.ok(files[file].includes(from));
        if (from) project.write({ [file]: files[file].replaceAll(from, to) });
        else rmSync(join(project.root, file));
        const { diagnostics } = await value(agent, "diagnostics", { since: "HEAD" });
        const found = diagnostics.map(
          (it: any) => `${it.location.fileId}:${it.location.startLine} ${it.code}`,
        );
        assert.deepEqual(found.sort(), finds);
        for (const { cause } of diagnostics) assert.equal(cause.location.fileId, file);
      });
    }
  });
}

test("check exits with 0, with 1 on a finding, and with 2 if it could not check", async (t) => {
  const repository = Repository.for(t, { ...LANGUAGES.Python.files, "a.rb": "" });
  if (!repository) return;
  repository.commit();
  const { project } = repository;
  const check = async (...args: string[]) => {
    const { code, stdout, stderr } = await project.run(["check", ...args]);
    assert.equal((await project.run(["--json", "check", ...args])).code, code);
    return `${code} ${stdout}${stderr}`;
  };
  assert.equal(await check(), "0 no source file differs from HEAD\n");
  project.write({ "a.rb": "x = 1\n" });
  assert.match(await check(), /^0 0 new problems.*not types.*\n.*not checked by Patchbay: ruby 1/);
  project.write({ "lib.py": "class Cart:\n    def total(self, rate): pass\n" });
  assert.match(await check(), /^1 1 new problem[^]*`tax` was removed \(lib\.py:6\)\n {2}app\.py:2 /);
  repository.commit();
  assert.match(await check(), /^0 /);
  assert.match(await check("--since", "HEAD~1"), /^1 /);
  assert.match(await check("--since", "nowhere"), /^2 .*nowhere/);
});

test("what is set or found indirectly is no finding, and what is not judged is counted", async (t) => {
  const made = (body: string) =>
    `class C:\n    def __init__(self, v):\n        ${body}\n\n    def go(self): pass\n`;
  const repository = Repository.for(t, {
    "a.py": made("self.v = v"),
    "u.py": "from a import C\n\nC(1).v\n\n\ndef run(it):\n    it.go()\n",
    "t/h.py": "x = 1\n",
    "t/test_a.py": 'import sys\nsys.path.insert(0, "lib")\nimport h\n',
    "tsconfig.json": '{ "compilerOptions": { "rootDirs": ["src", "gen"] } }',
    "src/a.ts": "export {};\n",
    "src/b.ts": 'import "./a";\n',
  });
  if (!repository) return;
  repository.commit();
  const { project } = repository;
  project.write({ "lib/h.py": "x = 1\n", "gen/a.ts": "export {};\n" });
  for (const file of ["t/h.py", "src/a.ts"]) rmSync(join(project.root, file));
  for (const body of ['object.__setattr__(self, "v", v)', "vars(self).update(v=v)"]) {
    project.write({ "a.py": made(body).replace("go(self)", "go(self, n)") });
    const { code, stdout } = await project.run(["check"]);
    assert.equal(code, 0, stdout);
    assert.match(stdout, /uses not judged, as their receiver's type is unknown: `go` 1/);
  }
});

test("deep runs the project's programs, and so needs what tests need", async (t) => {
  const { project, agent } = await editing(t, { "a.py": "" });
  assert.match((await failure(agent, "diagnostics", { deep: true })).message, /permission/);
  project.configure({ policy: { run_tests: "deny", host: "allow" } });
  await project.run(["stop"]);
  assert.match(
    (await failure(await project.stdio(), "diagnostics", { deep: true })).message,
    /denies `run_tests`/,
  );
});

test("several edits in any files are made, judged and undone as one", async (t) => {
  const { agent, read, refuses, makes } = await editing(t, {
    "lib.py": "def tax(n):\n    def inner():\n        return 1  # one\n    return n\n",
    "app.py": "from lib import tax\n\ntax(1)\n",
    "notes.md": "Tax is due.\r\n",
    "a.ts": "export function f() {}\n",
    "a.json": '{"a": 1}\n',
  });
  const signature = { symbolId: "tax", oldText: "(n)", newText: "(n, rate)" };
  assert.match(
    await makes("edit_symbol", signature, { "lib.py": [["(n)", "(n, rate)"]] }),
    /newly broken, in 1 place:\n.*\n {2}app\.py:3 /,
  );
  const edits = [
    signature,
    { symbolId: "app.py", oldText: "tax(1)", newText: "tax(1, 2)" },
    { symbolId: "notes.md", oldText: "due.\n", newText: "paid.\n" },
    { symbolId: "tax.inner", source: "def inner():\n    return 2" },
    { symbolId: "docs/new.txt", action: "insert_after", source: "New." },
  ];
  await refuses(
    "edit_symbol",
    { edits: [...edits, { symbolId: "a.json", oldText: "1}", newText: "1" }] },
    /no edit was made, because of edits\[5\]/,
  );
  assert.doesNotMatch(await text(agent, "edit_symbol", { edits }), /newly broken/);
  assert.deepEqual(["lib.py", "notes.md", "docs/new.txt"].map(read), [
    "def tax(n, rate):\n    def inner():\n        return 2\n    return n\n",
    "Tax is paid.\r\n",
    "New.\n",
  ]);
  assert.match(await text(agent, "undo_edit", { editId: "all" }), /5 edits/);
  assert.equal(read("notes.md"), "Tax is due.\r\n");
  assert.throws(() => read("docs/new.txt"));
  const unexported = await makes(
    "edit_symbol",
    { symbolId: "f", source: "function f() {}" },
    { "a.ts": [["export ", ""]] },
  );
  assert.match(unexported, /no longer has `export`/);
  await refuses(
    "edit_symbol",
    { symbolId: ".claude/settings.json", action: "insert_after", source: "{}" },
    /DENIED/,
  );
});

test("an edit is undone under another's, if their lines do not meet", async (t) => {
  const { project, agent } = await editing(t, {
    "a.py": "def f():\n    return 1\n\n\ndef g():\n    return 1\n",
  });
  await text(agent, "edit_symbol", { symbolId: "f", oldText: "1", newText: "2" });
  await text(await project.stdio({ name: "other" }), "edit_symbol", {
    symbolId: "g",
    oldText: "1",
    newText: "3",
  });
  await text(agent, "undo_edit", { editId: "e1" });
  assert.equal(
    readFileSync(join(project.root, "a.py"), "utf8"),
    "def f():\n    return 1\n\n\ndef g():\n    return 3\n",
  );
});

test("a Go constant that later ones count from is not deleted", async (t) => {
  const { refuses, makes } = await editing(t, { "a.go": "package a\n\nconst (\n\tA = iota\n\tB\n\tC\n)\n" });
  await refuses("edit_symbol", { symbolId: "A", action: "delete" }, /other values/);
  await refuses("edit_symbol", { symbolId: "B", action: "delete" }, /other values/);
  await makes("edit_symbol", { symbolId: "C", action: "delete" }, { "a.go": [["\tC\n", ""]] });
});
