/** The `browse` toolset on files. Its tests are run in `full/runners.test.ts` and `editor/sessions.test.ts`. */
import assert from "node:assert/strict";
import { test } from "node:test";
import { text, toolNames, value } from "../support/agents";
import { CARTS } from "../support/carts";
import { editing } from "../support/editing";
import { snapshot } from "../support/tree";

const TESTS =
  "class TestCart:\n    def test_total(self): ...\n\nclass TestGift(TestCart): ...\n\nclass Helper: ...\n";

test("the browse toolset", async (t) => {
  const files = { ...CARTS, "py/test_cart.py": TESTS, "old/cart.py": "class Blank: ...\n" };
  const { project, agent, makes, refuses, read } = await editing(t, files);
  const says = async (tool: string, args: Record<string, unknown>, ...lines: string[]) =>
    assert.equal(await text(agent, tool, args), lines.join("\n"));

  await t.test("is listed on request", async () => {
    assert.ok(!(await toolNames(agent)).includes("compile_method"));
    assert.equal((await toolNames(await project.stdio({}, "--toolsets", "browse"))).length, 31);
  });

  await t.test("reads classes", async () => {
    await says("list_classes", { dictionaryName: "py.cart" }, "3 classes", "py/cart: Cart Gift Blank");
    const page = await value(agent, "list_all_classes", { limit: 2 });
    assert.deepEqual([page.total, page.classes.length, page.nextCursor], [13, 2, "2"]);
    await says("list_test_classes", {}, "2 classes", "py/test_cart: TestCart TestGift");
    await says(
      "describe_class",
      { className: "Gift" },
      "py/cart.py:33 class Gift(Cart)",
      "inherits: Cart",
      "1 method",
      "  def total(self)",
    );
    await says("get_class_hierarchy", { className: "Cart" }, "Cart", "  Gift (py/cart)");
    await says(
      "get_class_definition",
      { className: "Cart" },
      "py/cart.py:7",
      "class Cart:",
      '    """A basket."""',
      "",
      "    rate = 2",
    );
    await says(
      "get_class_definition",
      { className: "Basket" },
      "ts/cart.ts:4",
      "/** A basket. */",
      "export class Basket {",
      "  items: number[] = [];",
      "}",
    );
    assert.match(
      await text(agent, "export_class_source", { className: "Hamper" }),
      /\/\/\/ A basket[^]*}\n\nimpl Hamper {[^]*cost/,
    );
    assert.match(
      await text(agent, "export_class_source", { className: "Trolley" }),
      /}\n\n\/\/ Price adds up/,
    );
    await refuses("describe_class", { className: "Blank" }, /AMBIGUOUS_SYMBOL.*old\/cart py\/cart/);
    await refuses("describe_class", { className: "Crat" }, /SYMBOL_NOT_FOUND/);
    await refuses("list_classes", { dictionaryName: "py/carts" }, /no dictionary.*py\/cart/);
  });

  await t.test("reads and finds methods", async () => {
    const selectors = async (tool: string, args: object) =>
      (await value(agent, tool, args)).methods.map((it: any) => `${it.className}.${it.selector}`);
    assert.deepEqual(await selectors("list_methods", { className: "Cart" }), [
      "Cart.total",
      "Cart.size",
      "Cart.empty",
    ]);
    assert.deepEqual(await selectors("list_methods", { className: "Cart", isMeta: true }), ["Cart.empty"]);
    assert.deepEqual(await selectors("find_implementors", { selector: "total" }), [
      "Cart.total",
      "Gift.total",
    ]);
    assert.deepEqual(await selectors("find_senders", { selector: "Price" }), [".Use"]);
    assert.deepEqual(await selectors("find_references_to", { objectName: "Basket" }), [
      "Basket.none",
      "Basket.none",
    ]);
    assert.deepEqual(await selectors("search_method_source", { term: "AMOUNT" }), ["Cart.total"]);
    assert.deepEqual(await selectors("search_method_source", { term: "AMOUNT", ignoreCase: false }), []);
    await says(
      "get_method_source",
      { className: "Gift", selector: "empty" },
      "py/cart.py:29",
      "@classmethod",
      "def empty(cls):",
      "    return cls()",
    );
    await refuses("get_method_source", { className: "Cart", selector: "totl" }, /SYMBOL_NOT_FOUND.* total/);
  });

  await t.test("compiles a new method into each language's place for it", async () => {
    for (const [className, source, path, old, added] of [
      [
        "Gift",
        "def wrap(self):\n  pass",
        "py/cart.py",
        ".total()\n",
        "\n    def wrap(self):\n        pass\n",
      ],
      [
        "Basket",
        "clear() {\n    go();\n}",
        "ts/cart.ts",
        "new Basket();\n  }\n",
        "\n  clear() {\n    go();\n  }\n",
      ],
      [
        "Trolley",
        "func (t Trolley) Clear() {}",
        "go/cart.go",
        "t.count\n}\n",
        "\nfunc (t Trolley) Clear() {}\n",
      ],
      ["Hamper", "fn clear() {}", "rs/src/lib.rs", "self.weight\n    }\n", "\n    fn clear() {}\n"],
      ["Bare", "fn clear() {}", "rs/src/lib.rs", "Bare;\n", "\nimpl Bare {\n    fn clear() {}\n}\n"],
      [
        "Bag",
        "int worth(long n) { return 0; }",
        "java/Bag.java",
        "extra;\n    }\n",
        "\n    int worth(long n) { return 0; }\n",
      ],
    ] as const) {
      await makes(
        "compile_method",
        { className, source, category: "misc" },
        { [path]: [[old, old + added]] },
      );
    }
    const first = { className: "Blank", dictionaryName: "py", source: "def a(self): ..." };
    await makes("compile_method", first, {
      "py/cart.py": [["Blank:\n    pass", "Blank:\n    def a(self): ..."]],
    });
  });

  await t.test("compiles a method over the one with its name", async () => {
    for (const [className, source, path, old, next] of [
      ["Cart", "def empty(cls):\n    return None", "py/cart.py", "cls()", "None"],
      ["Cart", "@property\ndef size(self):\n    return 1", "py/cart.py", "return 0", "return 1"],
      ["Basket", "sum(): number {\n  return 2;\n}", "ts/cart.ts", "return 1", "return 2"],
      ["Trolley", "func (t *Trolley) Price() int {\n\treturn 0\n}", "go/cart.go", "t.count", "0"],
      ["Bag", "int worth(int extra) {\n    return extra;\n}", "java/Bag.java", "worth() + ", ""],
    ] as const) {
      await makes("compile_method", { className, source }, { [path]: [[old, next]] });
    }
    await refuses(
      "compile_method",
      { className: "Cart", source: "def a(self): ...\ndef b(self): ..." },
      /exactly one/,
    );
    await refuses("compile_method", { className: "Trolley", source: "func Free() {}" }, /exactly one/);
    await refuses("compile_method", { className: "Cart", source: "def a(self: ..." }, /CHECK_FAILED/);
  });

  await t.test("adds a class, and redefines one without losing its methods", async () => {
    const added = { source: "class Box:\n    pass", dictionaryName: "old/cart" };
    await makes("compile_class_definition", added, {
      "old/cart.py": [["...\n", "...\n\n\nclass Box:\n    pass\n"]],
    });
    await makes(
      "compile_class_definition",
      { source: "class Cart:\n    rate = 3" },
      { "py/cart.py": [['"""\n\n    rate = 2', '"""\n\n    rate = 3']] },
    );
    const source = "export class Basket {\n  items: string[] = [];\n}";
    await makes("compile_class_definition", { source }, { "ts/cart.ts": [["number[]", "string[]"]] });
    await refuses("compile_class_definition", { source: "class Box: ..." }, /dictionaryName/);
  });

  await t.test("deletes a method, and a class with the methods outside it", async () => {
    const method = "\n\n    @classmethod\n    def empty(cls):\n        return cls()";
    await makes("delete_method", { className: "Cart", selector: "empty" }, { "py/cart.py": [[method, ""]] });
    const hamper = /\/\/\/ A basket[^]*\n\n(?=pub struct Bare)/.exec(read("rs/src/lib.rs"))?.[0] ?? "?";
    await makes("delete_class", { className: "Hamper" }, { "rs/src/lib.rs": [[hamper, ""]] });
  });

  await t.test("sets a comment, whose text stays text", async () => {
    const comment = 'Ends */ """ here\\';
    for (const [className, path, old, next] of [
      ["Cart", "py/cart.py", "A basket.", 'Ends */ \\"\\"\\" here\\\\'],
      ["Gift", "py/cart.py", "(Cart):\n", '(Cart):\n    """Ends */ \\"\\"\\" here\\\\"""\n\n'],
      ["Basket", "ts/cart.ts", "A basket.", 'Ends *\\/ """ here\\'],
      ["Hamper", "rs/src/lib.rs", "A basket.", comment],
      ["Trolley", "go/cart.go", "Trolley is a basket.", comment],
    ] as const) {
      await makes("set_class_comment", { className, comment }, { [path]: [[old, next]] });
    }
    await makes(
      "set_class_comment",
      { className: "Bag", comment: "One.\nTwo." },
      { "java/Bag.java": [["public class", "/**\n * One.\n * Two.\n */\npublic class"]] },
    );
  });

  await t.test("lists, adds and removes dictionaries", async () => {
    const before = snapshot(project.root);
    await says(
      "list_dictionary_entries",
      { dictionaryName: "go" },
      "4 names",
      "class: Trolley",
      "constant: First Second",
      "function: Use",
    );
    await text(agent, "add_dictionary", { dictionaryName: "py.tax.rates" });
    await text(agent, "compile_class_definition", {
      dictionaryName: "py/tax/rates",
      source: "class Rate: ...",
    });
    assert.equal(read("py/tax/rates/__init__.py"), "class Rate: ...\n");
    await text(agent, "remove_dictionary", { dictionaryName: "old/cart" });
    const { dictionaries } = await value(agent, "list_dictionaries");
    assert.deepEqual(
      [dictionaries.includes("py/tax/rates"), dictionaries.includes("old/cart")],
      [true, false],
    );
    await refuses("remove_dictionary", { dictionaryName: "py" }, /other dictionaries/);
    await refuses("add_dictionary", { dictionaryName: "go" }, /exists already/);
    await text(agent, "abort");
    assert.deepEqual(snapshot(project.root), before);
  });
});

test("compiling replaces only the same method, and loses no other", async (t) => {
  const { makes, refuses } = await editing(t, {
    "a.py": `class Box:
    @property
    def lid(self): ...  # keep

    def __init__(self):
        self.size = 1

    @lid.setter
    def lid(self, value): ...
`,
    "b.py": "class Odd:\n    if DEBUG:\n        def log(self): ...\n",
    "a.ts": "// A note.\nclass V {\n  get v() { return 1; }\n}\n",
    "J.java": "class J {\n  int size;\n  void f(Map<String, Integer> m) {}\n}\n",
    "Cargo.toml": '[package]\nname = "a"\n',
    "src/lib.rs": `struct S;
impl S {
}
impl From<u8> for S { fn from(x: u8) -> S { S } }
impl Debug for S { fn fmt(&self) {} }
impl Display for S { fn fmt(&self) {} }
`,
  });
  for (const [className, source, path, old, next] of [
    ["Box", "def size(self): ...", "a.py", "value): ...\n", "value): ...\n\n    def size(self): ...\n"],
    ["Box", "@lid.setter\ndef lid(self, v): ...", "a.py", "value", "v"],
    ["V", "set v(x) {}", "a.ts", "1; }\n", "1; }\n\n  set v(x) {}\n"],
    ["J", "int size() { return 0; }", "J.java", "m) {}\n", "m) {}\n\n  int size() { return 0; }\n"],
    [
      "J",
      "void f(Pair<Long, Integer> p) {}",
      "J.java",
      "m) {}\n",
      "m) {}\n\n  void f(Pair<Long, Integer> p) {}\n",
    ],
    ["S", "fn from(x: u16) {}", "src/lib.rs", "impl S {\n", "impl S {\n    fn from(x: u16) {}\n"],
    ["S", "fn from(y: u8) -> S { S }", "src/lib.rs", "x: u8", "y: u8"],
  ] as const) {
    await makes("compile_method", { className, source }, { [path]: [[old, next]] });
  }
  await refuses("compile_method", { className: "S", source: "fn fmt(&self) { 1; }" }, /AMBIGUOUS_SYMBOL/);
  await makes(
    "compile_class_definition",
    { source: "class Box(Base):\n    pass" },
    { "a.py": [["Box:", "Box(Base):"]] },
  );
  await refuses("compile_class_definition", { source: "class Odd:\n    pass" }, /under a condition/);
  await makes(
    "set_class_comment",
    { className: "V", comment: "Doc." },
    { "a.ts": [["// A", "/** Doc. */\n// A"]] },
  );
});
