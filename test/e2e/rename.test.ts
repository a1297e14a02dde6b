/** `rename_symbol`. */
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { text, value } from "../support/agents";
import { editing, renames } from "../support/editing";
import { Project } from "../support/project";

test("a TypeScript function, through imports, exports and shorthand", async (t) => {
  const { answer, refuses, agent, read } = await renames(t, "a.ts#tax", "duty", {
    "a.ts":
      "export function «tax»(n: string): void;\nexport function «tax»(n: any) {} // tax is due\nexport const fee = 1;",
    "index.ts": 'export { «tax» } from "./a";\nexport { «tax» as levy } from "./a";',
    "b.ts": `import { «tax», levy } from "./index";
import * as all from "./a";
export const table = { «tax→tax: duty», levy };
table.tax(""); all.«tax»("");
function f(rate: number) { const { «tax→duty: tax» } = all; return tax(""); }
function g(rate: number) { return «tax»(String(rate)); }`,
    "c.ts": "const tax = 2;\nexport default tax;",
  });
  assert.match(answer, /a string, a comment or markup:\na.ts\n {2}2 .*tax is due/);
  await refuses(
    "rename_symbol",
    { symbolId: "a.ts#tax", newName: "fee" },
    /CONFLICT: a.ts:3:14: `fee` is declared/,
  );
  await refuses("rename_symbol", { symbolId: "a.ts#tax", newName: "table" }, /CONFLICT: b.ts:3/);
  await refuses(
    "rename_symbol",
    { symbolId: "a.ts#tax", newName: "rate" },
    /b.ts:6:35: this use would mean another/,
  );
  await refuses(
    "rename_symbol",
    { symbolId: "a.ts#tax", newName: "String" },
    /would come to mean the renamed/,
  );
  await refuses("rename_symbol", { symbolId: "a.ts#tax", newName: "class" }, /does not parse/);
  for (const newName of ["", "a.b", "1a", "x(); evil", "let", "tax"]) {
    await refuses("rename_symbol", { symbolId: "a.ts#tax", newName }, /argument `newName`/);
  }
  const dry = await value(agent, "rename_symbol", { symbolId: "a.ts#tax", newName: "duty", dryRun: true });
  assert.deepEqual(
    [dry.editId, dry.changes.length > 0, read("a.ts").includes("duty")],
    [undefined, true, false],
  );
});

test("a TypeScript member, with its overrides, siblings and literals", async (t) => {
  const { answer, refuses } = await renames(t, "Square.area", "size", {
    "a.ts": `interface Shape { «area»: number }
class Square implements Shape { constructor(public «area»: number) { console.log(«area»); } }
class Circle implements Shape { get «area»() { return 1; } radius = 1 }
class Plot { area = "x" }
const area = 2;
const made: Shape = { «area→size: area» };
function f({ «area→size: area» }: Shape, s: Square, unknown: any) { return area + s.«area» + unknown.area; }
type Key = Pick<Plot, "area">;`,
  });
  assert.match(answer, /receiver's type is unknown:\na.ts\n {2}7 /);
  assert.match(answer, /same shape.*\na.ts\n {2}4 /);
  await refuses("rename_symbol", { symbolId: "Square.area", newName: "radius" }, /Circle.radius/);
});

test("a member whose class is used as an interface that it does not name", async (t) => {
  await renames(t, "Bell.ring", "sound", {
    "a.ts": `interface Alarm { «ring»(): void }
class Bell { «ring»() {} }
class Phone { ring() {} }
function wake(alarm?: Partial<Alarm>) { alarm?.«ring»?.(); }
const gong = { «ring»() {} };
wake(new Bell()); wake(gong);`,
  });
});

test("a type that shares its name with a function expression, and links in comments", async (t) => {
  await renames(t, "a.ts:1:22", "go", {
    "a.ts": `export interface D { «run»(): void }
export const D = function D() { return { «run»() {} } as D; };`,
  });
  await renames(t, "Cart", "Bag", {
    "a.ts": "/** Unlike {@link Carton}, a {@link «Cart»} rolls. */\nclass «Cart» {}",
  });
});

test("CommonJS", (t) =>
  renames(t, "a.js#tax", "duty", {
    "a.js": "function «tax»() {}\nmodule.exports = { «tax» };",
    "b.js": 'const { «tax» } = require("./a");\n«tax»();\nrequire("./a").«tax»();',
  }).then(() => undefined));

test("a Python class, with `__all__` and annotations in strings", (t) =>
  renames(t, "Cart", "Basket", {
    "shop/cart.py": 'class «Cart»:\n    def copy(self) -> "«Cart»": ...\n',
    "shop/__init__.py": 'from .cart import «Cart»\n__all__ = ["«Cart»"]\n',
    "main.py": "from shop import «Cart» as C\nimport shop\nshop.«Cart»(), C()\n",
  }).then(() => undefined));

test("Python members, and a parameter with its keywords", async (t) => {
  const { refuses } = await renames(t, "Cart.size", "count", {
    "a.py": `class Cart:
    @property
    def «size»(self): ...
    @«size».setter
    def «size»(self, size): ...
class Gift(Cart):
    def __init__(self, size):
        self.«size» = size
    def wrap(self): ...
Gift(size=1).«size»
`,
  });
  await refuses("rename_symbol", { symbolId: "Cart.size", newName: "wrap" }, /Gift.wrap/);
  await renames(t, "a.py:1:7", "amount", {
    "a.py": "def f(«n»):\n    return «n»\n",
    "b.py": "from a import f\nn = 1\nf(«n»=n)\n",
  });
});

test("Go methods with their interface, and a type with the field that embeds it", async (t) => {
  const files = (area: string, square: string) => ({
    "go.mod": "module m\n",
    "a.go": `package m
type Shape interface { ${area}() int }
// ${square} has four sides.
type ${square} struct{}
func (${square}) ${area}() int { return 1 }
func (${square}) String() string { return "" }
type Tile struct { ${square} }
var t = Tile{${square}: ${square}{}}.${square}
func Taken() {}`,
    "b/b.go": `package b\nimport "m"\ntype Disc struct{}\nfunc (*Disc) ${area}() int { return m.${square}{}.${area}() }`,
  });
  await renames(t, "Square.Area", "Size", files("«Area»", "Square"));
  const { refuses, agent } = await renames(t, "a.go:4", "Quad", files("Area", "«Square»"));
  await refuses("rename_symbol", { symbolId: "a.go:4", newName: "square" }, /would not be exported/);
  await refuses("rename_symbol", { symbolId: "a.go:4", newName: "Taken" }, /declared already/);
  assert.match(
    await text(agent, "rename_symbol", { symbolId: "Square.String", newName: "Text" }),
    /a library may/,
  );
});

test("a Go method that completes an interface only in the type that embeds it", async (t) => {
  await renames(t, "Node.Parent", "Up", {
    "go.mod": "module m\n",
    "a.go": `package m
type Node interface { «Parent»() Node; Kind() int }
type Base struct{}
func (*Base) «Parent»() Node { return nil }
type Block struct{ Base }
type Text struct{ Block }
func (*Text) Kind() int { return 1 }
type Orphan struct{}
func (*Orphan) Parent() Node { return nil }`,
  });
});

test("Rust fields in shorthand, and a trait's methods", async (t) => {
  const files = (x: [string, string, string], area: string) => ({
    "Cargo.toml": '[package]\nname = "m"\n',
    "src/lib.rs": `pub struct P { ${x[0]}: u8 }
pub trait Shape { fn ${area}(&self) -> u8; }
impl Shape for P { fn ${area}(&self) -> u8 { self.${x[0]} } }
impl Clone for P { fn clone(&self) -> P { let x = 1; P { ${x[1]} } } }
fn f(mut p: P) { let P { ${x[2]} } = p; *x += 1; p.${area}(); }`,
  });
  await renames(t, "P.x", "left", files(["«x»", "«x→left: x»", "«ref mut x→left: ref mut x»"], "area"));
  const { refuses } = await renames(t, "Shape.area", "size", files(["x", "x", "ref mut x"], "«area»"));
  await refuses("rename_symbol", { symbolId: "P.clone", newName: "copy" }, /library's trait/);
});

test("a Rust constant that a format string takes its width from", (t) =>
  renames(t, "WIDTH", "WIDE", {
    "src/lib.rs": 'const «WIDTH»: usize = 4;\nfn f(a: u8) { format!("{«WIDTH»} {a:>«WIDTH»$}"); }',
  }).then(() => undefined));

test("a field's name in a query is to be checked first, however often other files have it", async (t) => {
  const project = Project.for(t, {
    "shop/models.py":
      "from django.db import models\nclass Order(models.Model):\n    number = models.IntegerField()\n" +
      "Order.objects.filter(number__gt=1)\n# The number of an order.\n",
    "recorded.txt": "number\n".repeat(1200),
  });
  const { stdout } = await project.run(["rename", "--dry-run", "Order.number", "code"]);
  assert.match(stdout, /as in a query:\nshop\/models.py\n +4 Order.objects.filter\(number__gt=1\)/);
  assert.match(stdout, /and 1185 more[^]*5 # The number of an order/);
});

test("one of Java's overloads, and a class with its constructors and its file", async (t) => {
  const { agent, project, read } = await renames(t, "Bag.java:3", "cost", {
    "Bag.java":
      "public class Bag {\n  Bag() {}\n  int «worth»() { return worth(1); }\n  int worth(int n) { return «worth»(); }\n}",
    "Sack.java": "class Sack extends Bag { Bag b = new Bag(); int «worth»() { return 2; } }",
  });
  await text(agent, "rename_symbol", { symbolId: "Bag", newName: "Tote" });
  assert.match(read("Tote.java"), /^public class Tote {\n {2}Tote\(\) {}/);
  assert.match(read("Sack.java"), /extends Tote { Tote b = new Tote/);
  await text(agent, "abort");
  assert.deepEqual(
    ["Bag.java", "Tote.java"].map((it) => existsSync(join(project.root, it))),
    [true, false],
  );
});

test("a name that a language reads more into is refused, and what a framework may read is flagged", async (t) => {
  const { refuses, agent } = await editing(t, {
    "a.tsx": "function Card() {}\nconst page = <Card />;",
    "a.py": `class A:
    def foo(self): ...
class M:
    def bar(self): ...
class B(A, M):
    def go(self): self.foo()
try:
    from fast import loads
except ImportError:
    def loads(): ...
def far(): ...
`,
    "huge.py": `from a import far\n${"# padding\n".repeat(500_000)}`,
    "test_a.py": "@pytest.fixture\ndef cart(): ...\ndef test_it(cart): ...\n",
    "a.rs": "#[derive(Serialize)]\nstruct Saved { weight: u8 }",
  });
  await refuses("rename_symbol", { symbolId: "Card", newName: "card" }, /HTML tag/);
  await refuses("rename_symbol", { symbolId: "A.foo", newName: "__foo" }, /private to its class/);
  await refuses("rename_symbol", { symbolId: "A.foo", newName: "bar" }, /M.bar/);
  for (const [symbolId, reason] of [
    ["loads", /same scope/],
    ["cart", /framework/],
    ["far", /not indexed/],
    ["weight", /serialized/],
  ] as const) {
    const { possible } = await value(agent, "rename_symbol", { symbolId, newName: "other", dryRun: true });
    assert.match(possible[0]?.reason ?? "", reason);
  }
});
