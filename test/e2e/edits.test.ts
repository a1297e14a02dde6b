/** `edit_symbol`: what it writes in each language, and in files as people save them. */
import assert from "node:assert/strict";
import { chmodSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { text, value } from "../support/agents";
import { CARTS } from "../support/carts";
import { editing } from "../support/editing";

test("edit_symbol", async (t) => {
  const { makes, refuses, agent } = await editing(t, { ...CARTS, "App.swift": "func start() {}\n" });
  const edit = (symbolId: string, args: object, path: string, old: string, next: string) =>
    makes("edit_symbol", { symbolId, ...args }, { [path]: [[old, next]] });

  await t.test("replaces a definition, and keeps the comment and decorators that it omits", async () => {
    const body = "        amount = 1\n\n        return amount";
    const answer = await edit(
      "Cart.total",
      { source: "def total(self):\n  return 5" },
      "py/cart.py",
      body,
      "        return 5",
    );
    assert.equal(answer, "e1: replaced Cart.total\npy/cart.py\n  16 return 5");
    await edit(
      "Basket.sum",
      { source: "sum(): number {\n\treturn 2;\n}" },
      "ts/cart.ts",
      "return 1",
      "return 2",
    );
    await edit(
      "Trolley.Price",
      { source: "func (t *Trolley) Price() int {\n    return 0\n}" },
      "go/cart.go",
      "\treturn t.count",
      "\treturn 0",
    );
    await edit(
      "Hamper.cost",
      { source: "pub fn cost(&self) -> u32 {\n    0\n}" },
      "rs/src/lib.rs",
      "self.weight",
      "0",
    );
    await edit(
      "Bag.java:4",
      { source: "public int worth() {\n    return 2;\n}" },
      "java/Bag.java",
      "return 1",
      "return 2",
    );
    await edit(
      "twice",
      { source: "export const twice = (n: number) => n + n;" },
      "ts/cart.ts",
      "n * 2",
      "n + n",
    );
    await edit("Second", { source: "Second = 3" }, "go/cart.go", "= 2", "= 3");
  });

  await t.test("takes a new comment and keeps the decorators, or the other way round", async () => {
    await edit(
      "Hamper",
      { source: "/// New.\npub struct Hamper {\n    pub weight: u32,\n}" },
      "rs/src/lib.rs",
      "A basket.",
      "New.",
    );
    await edit(
      "Basket.sum",
      { source: "@timed\nsum(): number {\n  return 1;\n}" },
      "ts/cart.ts",
      "@logged()",
      "@timed",
    );
  });

  await t.test("fits source that has the file's indentation, on all lines or all but the first", async () => {
    for (const margin of ["", "    "]) {
      const source = `${margin}def empty(cls):\n        return None`;
      await edit("Cart.empty", { source }, "py/cart.py", "return cls()", "return None");
      await edit(
        "Hamper.cost",
        { source: `${margin}pub fn cost(&self) -> u32 {\n        0\n    }` },
        "rs/src/lib.rs",
        "self.weight",
        "0",
      );
    }
  });

  await t.test("takes a line for the definition that it is in, and not one that it uses", async () => {
    await edit(
      "py/cart.py:35",
      { source: "def total(self):\n    return 0" },
      "py/cart.py",
      "Cart.empty().total()",
      "0",
    );
  });

  await t.test("leaves the inside of a string as it is", async () => {
    const source = 'def empty(cls):\n    return """a\n b\n"""';
    await edit("Cart.empty", { source }, "py/cart.py", "return cls()", 'return """a\n b\n"""');
  });

  await t.test("replaces one accessor of a pair, and a body without its overloads", async () => {
    await edit(
      "Cart.size",
      { source: "def size(self):\n    return 9" },
      "py/cart.py",
      "return 0",
      "return 9",
    );
    const setter = "@size.setter\ndef size(self, value):\n    raise ValueError";
    await edit(
      "Cart.size",
      { source: setter },
      "py/cart.py",
      "value):\n        pass",
      "value):\n        raise ValueError",
    );
    await edit(
      "pick",
      { source: "export function pick(a: any) {\n  return 0;\n}" },
      "ts/cart.ts",
      "return a;",
      "return 0;",
    );
  });

  await t.test("inserts before the comment, and after the line", async () => {
    const method = "def first(self):\n    pass";
    await edit(
      "Cart.total",
      { action: "insert_before", source: method },
      "py/cart.py",
      "    # Cached",
      "    def first(self):\n        pass\n\n    # Cached",
    );
    await edit(
      "limit",
      { action: "insert_after", source: "const least = 1;" },
      "ts/cart.ts",
      "at most\n",
      "at most\nconst least = 1;\n",
    );
    await edit(
      "Hamper",
      { action: "insert_before", source: "use std::fmt;" },
      "rs/src/lib.rs",
      "/// A basket",
      "use std::fmt;\n\n/// A basket",
    );
    await edit(
      "py/cart.py",
      { action: "insert_after", source: "def last():\n    pass" },
      "py/cart.py",
      "Blank:\n    pass\n",
      "Blank:\n    pass\n\n\ndef last():\n    pass\n",
    );
  });

  await t.test("deletes with the comment and decorators, and names the uses that are left", async () => {
    const remove = (symbolId: string, path: keyof typeof CARTS, gone: RegExp, next = "") =>
      edit(symbolId, { action: "delete" }, path, gone.exec(CARTS[path])?.[0] ?? "?", next);
    assert.match(
      await remove("Trolley.Price", "go/cart.go", /\/\/ Price[^]*?}\n\n/),
      /leaving 1 use: go\/cart.go:18/,
    );
    await remove("Basket.sum", "ts/cart.ts", / {2}\/\*\*\n[^]*?}\n\n/);
    await remove("Basket.none", "ts/cart.ts", /\n\n {2}static[^]*?}/);
    await remove("Size.Small", "ts/cart.ts", / {2}Small,\n/);
    await remove("limit", "ts/cart.ts", /export const limit.*\n\n/);
    await remove("Gift.total", "py/cart.py", /def total\(self\):\n {8}return Cart.*/, "pass");
    await remove("Hamper.weight", "rs/src/lib.rs", /\n {4}pub weight.*/);
  });

  await t.test("replaces text, even as an answer showed it", async () => {
    await edit("Cart.total", { oldText: "= 1", newText: "= 2" }, "py/cart.py", "amount = 1", "amount = 2");
    const shown = { oldText: "    amount = 1\n    return amount", newText: "    if self:\n        return 1" };
    await edit(
      "Cart.total",
      shown,
      "py/cart.py",
      "amount = 1\n\n        return amount",
      "if self:\n            return 1",
    );
    for (const margin of ["", "        "]) {
      const added = { oldText: "amount = 1", newText: `amount = 1\n${margin}amount += 1` };
      await edit("Cart.total", added, "py/cart.py", "amount = 1", "amount = 1\n        amount += 1");
    }
  });

  await t.test("refuses what would break the syntax, with the place", async () => {
    for (const [symbolId, source, place] of [
      ["Cart.empty", "def empty(cls):\n    return (", /py\/cart.py:3\d:\d+/],
      ["Basket.sum", "sum() { return 1 +; }", /ts\/cart.ts:7:21/],
      ["Trolley.Price", "func (t *Trolley) Price() int { return + }", /go\/cart.go:8:40/],
      ["Hamper.cost", "fn cost() { let = 1; }", /lib.rs:9:/],
      ["Bag.java:4", "int worth() { return 1 }", /Bag.java:2:/],
    ] as const) {
      await refuses("edit_symbol", { symbolId, source }, new RegExp(`CHECK_FAILED.*${place.source}`));
    }
  });

  await t.test("refuses what is unclear", async () => {
    await refuses("edit_symbol", { symbolId: "Cart.total", oldText: "amount", newText: "x" }, /2 times/);
    await refuses(
      "edit_symbol",
      { symbolId: "Cart.total", oldText: "rate", newText: "x" },
      /does not contain/,
    );
    await refuses("edit_symbol", { symbolId: "Cart.total" }, /`source`/);
    await refuses("edit_symbol", { symbolId: "Cart.total", source: "x = 1\nreturn x" }, /whole definition/);
    await refuses("edit_symbol", { symbolId: "Trolley.Price", source: "return 1" }, /whole definition/);
    await refuses("edit_symbol", { symbolId: "Cart.total", source: " " }, /empty/);
    await refuses("edit_symbol", { symbolId: "LOW", action: "delete" }, /declares it and `HIGH`/);
    await refuses("edit_symbol", { symbolId: "start", action: "delete" }, /DENIED.*by name only/);
    await refuses("edit_symbol", { symbolId: "Cart", source: "#".repeat(2 ** 20 + 1) }, /TOO_LARGE/);
    assert.equal(
      (await value(agent, "edit_symbol", { symbolId: "LIMIT", source: "LIMIT = 3" })).editId,
      undefined,
    );
  });
});

test("an edit keeps a file's encoding, line ends and mode", async (t) => {
  const source = (value: string) => `# café\ndef f():\n    return ${value}\n`;
  const forms: Record<string, (text: string) => Buffer> = {
    crlf: (text) => Buffer.from(text.replaceAll("\n", "\r\n")),
    cr: (text) => Buffer.from(text.replaceAll("\n", "\r")),
    bom: (text) => Buffer.from(`\uFEFF${text}`),
    latin1: (text) => Buffer.from(`# coding: latin-1\n${text}`, "latin1"),
    utf16: (text) => Buffer.from(`\uFEFF${text.replaceAll("\n", "\r\n")}`, "utf16le"),
    unended: (text) => Buffer.from(text.trimEnd()),
    tabs: (text) => Buffer.from(text.replaceAll("    ", "\t")),
  };
  const files = Object.entries(forms).map(([name, save]) => [`${name}.py`, save(source("1"))]);
  const { project, agent, refuses } = await editing(t, Object.fromEntries(files));
  for (const [name, save] of Object.entries(forms)) {
    const file = join(project.root, `${name}.py`);
    chmodSync(file, 0o751);
    const { mode } = statSync(file);
    await text(agent, "edit_symbol", { symbolId: `${name}.py#f`, source: "def f():\r\n    return 'é'" });
    assert.deepEqual([readFileSync(file), statSync(file).mode], [save(source("'é'")), mode], name);
    await text(agent, "abort");
    assert.deepEqual([readFileSync(file), statSync(file).mode], [save(source("1")), mode], name);
  }
  await refuses("edit_symbol", { symbolId: "latin1.py#f", source: "f = '日'" }, /encoding lacks/);
  chmodSync(join(project.root, "bom.py"), 0o444);
  await refuses("edit_symbol", { symbolId: "bom.py#f", source: "f = 1" }, /read-only/);
});

test("an edit leaves the code around it as it was", async (t) => {
  const { makes, refuses } = await editing(t, {
    "a.py": `#!/usr/bin/env python
"""About."""
import os
MAX, count = 1, 2
if (n := 10) > 5: pass

@route("/")
def home(xs):
    """Shows."""
    t = g(1)

@overload
def pick(x: int): ...
@overload
def pick(x: str): ...
def pick(x):
    return 1

class Box:
    def open(self):
        self.lid = cache = 1
    def shut(self): ...
`,
    "a.ts": `// Copyright the authors
function first() {}
const one = () => 1,
  two = () => 2;
const a = 1; const b = 2;
const c = 1;
[1].forEach(first);
/** Reads src/*.ts */
function reads() {}
class V {
  get v() { return 1; }
  set v(x) {}
}
`,
    "a.go": "package a\n\n// Old.\n//go:noinline\nfunc F() {}\n",
  });
  const edit = (path: string, name: string, args: object, old: string, next: string) =>
    makes("edit_symbol", { symbolId: name ? `${path}#${name}` : path, ...args }, { [path]: [[old, next]] });
  for (const symbolId of ["MAX", "n", "Box.lid", "one", "two"]) {
    await refuses("edit_symbol", { symbolId, action: "delete" }, /statement.*oldText/);
  }
  await refuses(
    "edit_symbol",
    { symbolId: "a.ts#a", source: "const a = 3; // three" },
    /would move or hide `b`/,
  );
  await refuses(
    "edit_symbol",
    { symbolId: "Box.open", oldText: "= 1", newText: "= 1\n\ndef out():" },
    /hide `shut`/,
  );
  await edit("a.ts", "c", { source: "const c = 2" }, "c = 1;", "c = 2;");
  await edit("a.ts", "first", { action: "delete" }, "function first() {}\n", "");
  await edit("a.ts", "reads", { action: "delete" }, "/** Reads src/*.ts */\nfunction reads() {}\n", "");
  await edit("a.ts", "V.v", { source: "get v () { return 2; }" }, "v() { return 1; }", "v () { return 2; }");
  const template = "f() { return `${`a`}\n b`; }";
  await edit("a.ts", "V.v", { action: "insert_before", source: template }, "V {\n", `V {\n  ${template}\n\n`);
  await edit("a.go", "F", { source: "// New.\nfunc F() {}" }, "Old", "New");
  await edit("a.py", "pick", { source: "def pick(x):\n    return 2" }, "return 1", "return 2");
  await edit(
    "a.py",
    "home",
    { source: "def helper(): ...\ndef home(xs):\n    t = g(1)" },
    "@route",
    "def helper(): ...\n@route",
  );
  await edit(
    "a.py",
    "home",
    { oldText: "g(1)", newText: 'g(1)\nb("""x\ny""")' },
    "g(1)",
    'g(1)\n    b("""x\ny""")',
  );
  const table = 'def shut(self):\n    return {"q":\n        """a\nb"""}';
  await edit(
    "a.py",
    "Box.shut",
    { source: table },
    "shut(self): ...",
    'shut(self):\n        return {"q":\n            """a\nb"""}',
  );
  await edit(
    "a.py",
    "",
    { action: "insert_before", source: "import sys" },
    "import os",
    "import sys\nimport os",
  );
});
