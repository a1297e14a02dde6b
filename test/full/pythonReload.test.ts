/** A Python session picks up changed source on the objects that it already has. */
import assert from "node:assert/strict";
import { readdirSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { SessionServer } from "../support/sessionServer";

/** `«old|new»` marks what the edit changes. The probe gives `before`, then `after`, then `before` again. */
type Case = [source: string, setUp: string, probe: string, before: unknown, after: unknown];

const CASES: Record<string, Case> = {
  "a method, and one that was already bound": [
    "class A:\n  def f(self): return «1|2»",
    "a = A(); f = a.f",
    "[a.f(), f()]",
    [1, 1],
    [2, 2],
  ],
  "a cached function": ["import functools\n@functools.lru_cache()\ndef f(): return «1|2»", "", "f()", 1, 2],
  "collections that statements fill": [
    "ITEMS = []\nITEMS.append(0)\nITEMS.append(«1|2»)\nTABLE = {}\n«TABLE['a'] = 1|»",
    "",
    "[ITEMS, TABLE]",
    [[0, 1], { a: 1 }],
    [[0, 2], {}],
  ],
  "a signature": ["def f(a«=1|=2, b=0»): return a", "held = [f]", "[f(), held[0]()]", [1, 1], [2, 2]],
  "added and deleted methods, with super() and private names": [
    `class A:
  def f(self): return 1
class B(A):
  __secret = 5
  «def gone(self): pass|def f(self): return super().f() + self.__secret»`,
    "b = B()",
    "[b.f(), hasattr(b, 'gone')]",
    [1, true],
    [6, false],
  ],
  "a method that starts to use super()": [
    "class A:\n  def f(self): return 1\nclass B(A):\n  def f(self): return «0|super().f()»",
    "b = B()",
    "b.f()",
    0,
    1,
  ],
  "properties, static and class methods, and constants": [
    `class A:
  RATE = «1|2»
  DOUBLE = RATE * 2
  @property
  def p(self): return «1|2»
«|  @p.setter
  def p(self, value): pass»
  @«staticmethod|classmethod»
  def s(*args): return len(args)`,
    "class Sub(A): pass\na = Sub()",
    "[a.RATE, a.DOUBLE, a.p, A.p.fset is None, a.s()]",
    [1, 2, 1, true, 0],
    [2, 4, 2, false, 1],
  ],
  "decorated functions, without running decorators or resetting state": [
    `handlers = []
def handler(f):
  handlers.append(f)
  def wrapper(*args): return f(*args) * «10|100»
  return wrapper
class A:
  made = 0
  def __init_subclass__(cls): handlers.append(cls)
  @handler
  def f(self): return «1|2»
class B(A):
  «pass|def g(self): pass»
only = B()`,
    "A.made = 3",
    "[only.f(), handlers[0](only), len(handlers), A.made, only is m.only]",
    [10, 1, 2, 3, true],
    [200, 2, 2, 3, true],
  ],
  "an added decorator": [
    "def twice(f): return lambda: 2 * f()\n«|@twice»\ndef f(): return 1",
    "",
    "f()",
    1,
    2,
  ],
  "a module's constant and what is computed from it": [
    "RATE = «1|2»\nTOTAL = 10\nTOTAL += RATE\ndef f(rate=RATE): return rate",
    "",
    "[RATE, TOTAL, f()]",
    [1, 11, 1],
    [2, 12, 2],
  ],
  "a deleted class, which comes back as itself": [
    "«class A: pass|»",
    "a = A()",
    "'A' in globals() and isinstance(a, A)",
    true,
    false,
  ],
  "a dataclass": [
    `from dataclasses import dataclass
@dataclass(frozen=True)
class A:
  x: int
  «|y: int = 2»
  def __str__(self): return super().__str__()`,
    "a = A(1)",
    "[str(a), a == A(1), type(a) is m.A]",
    ["A(x=1)", true, true],
    ["A(x=1, y=2)", true, true],
  ],
  "an enum": [
    `from enum import Enum, IntEnum
class A(Enum):
  X = «1|3»
  «Y|Z» = 2
  def f(self): return «1|2»
class B(IntEnum):
  X = 1
  «|Y = 2»`,
    "x, b = A.X, B.X",
    "[x is A.X, x.value, x.f(), A(2).name, [isinstance(it, A) for it in A], hasattr(A, 'Y'), B(1) is b, len(B)]",
    [true, 1, 1, "Y", [true, true], true, true, 1],
    [true, 3, 2, "Z", [true, true], false, true, 2],
  ],
  slots: [
    "class A:\n  __slots__ = ('x', «|'y'»)\n  def f(self):\n    «pass|self.y = 2»\n    return self.x«| + self.y»",
    "a = A(); a.x = 1",
    "[a.f(), type(a) is m.A]",
    [1, true],
    [3, true],
  ],
  "a new base class": [
    "class A:\n  def f(self): pass\nclass B«|(A)»: pass\nclass C(B): pass",
    "b, c = B(), C()",
    "[hasattr(b, 'f'), hasattr(c, 'f'), isinstance(b, B), isinstance(c, B), isinstance(c, C)]",
    [false, false, true, true, true],
    [true, true, true, true, true],
  ],
  "an abstract method": [
    "import abc\nclass A(abc.ABC):\n  @abc.abstractmethod\n  def f(self): pass\nclass B(A):\n  «pass|def f(self): pass»",
    "",
    "len(B.__abstractmethods__)",
    1,
    0,
  ],
  "nested and conditional classes": [
    "if True:\n  class A:\n    class B:\n      X = «1|2»",
    "b = A.B()",
    "[b.X, isinstance(b, A.B)]",
    [1, true],
    [2, true],
  ],
  "the lines of code that only moved": [
    "«|\n\n»import sys\ndef f(): return sys._getframe().f_lineno",
    "",
    "f()",
    2,
    4,
  ],
};

test("Python reloads", async (t) => {
  const server = await SessionServer.start(t, "python");
  if (!server) return;

  for (const [index, [name, [source, setUp, probe, before, after]]] of Object.entries(CASES).entries()) {
    await t.test(name, async () => {
      const save = (version: string) =>
        server.write({ [`m${index}.py`]: `${source.replace(/«([^|]*)\|([^»]*)»/g, version)}\n` });
      save("$1");
      await server.gives(`import m${index} as m\nfrom m${index} import *\n${setUp}\n${probe}`, before);
      save("$2");
      const { value, output } = await server.evaluate(probe);
      assert.deepEqual([value, output.split("\n")[0]], [after, `[reloaded m${index}.py]`]);
      save("$1");
      await server.gives(probe, before);
    });
  }

  await t.test("a rename across the modules of a package", async () => {
    const save = (name: string, value: number) =>
      server.write({
        "shop/__init__.py": "from .cart import total",
        "shop/cart.py": `from .tax import ${name}, LOW\ndef total(): return ${name}() + LOW`,
        "shop/tax.py": `LOW = ${value}\ndef ${name}(): return ${value}`,
      });
    save("rate", 1);
    await server.gives("from shop import total; total()", 2);
    save("share", 2);
    await server.gives("total()", 4);
    save("rate", 1);
    await server.gives("total()", 2);
  });

  await t.test("nothing of a module that fails, and says so until it is mended", async () => {
    const save = (value: number, rest = "") =>
      server.write({ "frail.py": `class A:\n  X = ${value}\n  def f(self): return ${value}\n${rest}` });
    const probe = "[a.X, a.f()]";
    save(1);
    await server.value("import frail; a = frail.A()");
    for (const [rest, cause] of [
      ["1 / 0", "ZeroDivisionError"],
      ["def", "SyntaxError"],
    ]) {
      save(2, rest);
      const { value, output } = await server.evaluate(probe);
      assert.deepEqual(value, [1, 1]);
      assert.match(output, new RegExp(`\\[frail.py was not reloaded; its old code stays: ${cause}.*\\]\n$`));
      assert.match((await server.evaluate("1")).output, /frail.py was not reloaded/);
    }
    rmSync(join(server.workspace, "frail.py"));
    assert.match((await server.evaluate(probe)).output, /frail.py is gone/);
    save(3);
    await server.gives(probe, [3, 3]);
  });

  await t.test("a file that the evaluation which imported it went on to edit", async () => {
    server.write({ "early.py": "X = 1" });
    await server.value("import early, pathlib; pathlib.Path('early.py').write_text('X = 2')");
    await server.gives("early.X", 2);
  });

  await t.test("nothing in a virtual environment", async () => {
    server.write({ "env/pyvenv.cfg": "", "env/lib/installed.py": "X = 1" });
    await server.value("import sys; sys.path.append('env/lib'); import installed");
    server.write({ "env/lib/installed.py": "X = 2" });
    const { value, output } = await server.evaluate("installed.X");
    assert.equal(value, 1);
    assert.match(output, /the session keeps the old code of installed/);
  });

  await t.test("without writing bytecode, or trusting any", async () => {
    const files = readdirSync(server.workspace, { recursive: true }) as string[];
    assert.deepEqual(
      files.filter((it) => it.includes("__pycache__")),
      [],
    );
    const save = (source: string) => {
      server.write({ "cached.py": source });
      utimesSync(join(server.workspace, "cached.py"), 1e9, 1e9);
    };
    save("X = 1");
    await server.value("import py_compile; py_compile.compile('cached.py')");
    save("X = 2");
    await server.gives("import cached; cached.X", 2);
    save("X = 3");
    await server.gives("cached.X", 3);
  });
});

test("a Python session says what old code has computed", async (t) => {
  const shop = `import functools
import tax
@functools.lru_cache()
def price(): return 10 * tax.rate()
@functools.lru_cache()
def connection(): return object()
_seen = {}
def remembered(key):
    if key not in _seen: _seen[key] = price()
    return _seen[key]
class Cart:
    @functools.cached_property
    def total(self): return price()
PRICES = [price()]
NAMES = ["tea"]
`;
  const server = await SessionServer.start(t, "python", {
    "shop.py": shop,
    "tax.py": "def rate(): return 1",
  });
  if (!server) return;
  const output = async (code: string) => (await server.evaluate(code)).output;
  await server.value("import shop; cart = shop.Cart(); link = shop.connection(); apart = 1");
  await server.value("due = cart.total + shop.remembered(1); double = 2 * due");
  server.write({ "tax.py": "def rate(): return 2" });

  assert.deepEqual(await server.evaluate("[shop.price(), link is shop.connection()]"), {
    value: [20, true],
    output: `[reloaded tax.py]
[emptied the cache of price]
[may hold what old code computed: Cart.total of existing objects, double, due, shop.PRICES, shop._seen]
`,
  });
  assert.equal(await output("apart, shop.NAMES"), "");
  assert.match(await output("double"), /computed: double\]/);
  assert.match(await output("shop.remembered(1)"), /computed: shop._seen\]/);
  await server.value("shop._seen.clear(); del cart.total; double = 20");
  assert.equal(await output("double, cart.total, shop.remembered(1)"), "");
});
