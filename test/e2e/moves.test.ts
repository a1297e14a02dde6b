/** `move_symbol`. */
import assert from "node:assert/strict";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { test, type TestContext } from "node:test";
import { text, value } from "../support/agents";
import { editing } from "../support/editing";
import { snapshot } from "../support/tree";

/** Checks the whole text of each file that a move changes, where `null` is no file, and that undo restores all. */
async function mover(t: TestContext, files: Record<string, string | Buffer>) {
  const { project, agent, refuses } = await editing(t, files);
  return {
    project,
    refuses: (symbolId: string, to: string, why: RegExp) => refuses("move_symbol", { symbolId, to }, why),
    async moves(symbolId: string, to: string, expected: Record<string, string | null>) {
      const before = snapshot(project.root);
      await text(agent, "move_symbol", { symbolId, to, dryRun: true });
      assert.deepEqual(snapshot(project.root), before);
      const answer = await text(agent, "move_symbol", { symbolId, to });
      const after = snapshot(project.root);
      const changed: Record<string, string | null> = {};
      for (const path of Object.keys({ ...before, ...after }).filter((it) => before[it] !== after[it])) {
        const [name, file] = [path.replaceAll("\\", "/"), join(project.root, path)];
        if (after[path] && statSync(file).isFile()) changed[name] = readFileSync(file, "latin1");
        else if (name in files) changed[name] = null;
      }
      await text(agent, "undo_edit", { editId: answer.split(":")[0] });
      assert.deepEqual(changed, expected);
      assert.deepEqual(snapshot(project.root), before);
      return answer;
    },
  };
}

const SHOP = {
  "tsconfig.json": '{ "compilerOptions": { "paths": { "@/*": ["./src/*"] } } }',
  "src/money.ts": "export type Money = number;\nexport const round = (n: number) => n;\n",
  "src/cart.ts": `import { round, type Money } from './money';

const RATE = 2;

/** With tax. */
export function gross(net: Money) {
  return round(net * RATE);
} // see above

export const total = (net: Money) => gross(net);
`,
  "src/index.ts": "export * from './cart';\n",
  "src/ui/page.ts":
    "import { gross, total } from '@/cart';\nimport * as cart from '../cart';\n\ngross(total(cart.gross(1)));\n",
};

test("a TypeScript function takes what it needs, and its importers keep their style", async (t) => {
  const { moves } = await mover(t, SHOP);
  await moves("gross", "src/tax/gross.ts", {
    "src/cart.ts": `import { type Money } from './money';
import { gross } from './tax/gross';

export const RATE = 2;

export const total = (net: Money) => gross(net);
`,
    "src/tax/gross.ts": `import { type Money, round } from '../money';
import { RATE } from '../cart';

/** With tax. */
export function gross(net: Money) {
  return round(net * RATE);
} // see above
`,
    "src/index.ts": "export * from './cart';\nexport { gross } from './tax/gross';\n",
    "src/ui/page.ts":
      "import { total } from '@/cart';\nimport { gross } from '@/tax/gross';\n\ngross(total(gross(1)));\n",
  });
});

test("into a file that imports it, with CRLF, and as a default export", async (t) => {
  const { moves } = await mover(t, {
    "a.ts": "export default function make() {}\nexport const other = 1;\n",
    "b.ts": 'import build from "./a.js";\r\n\r\nexport const made = build();\r\n',
    "c.ts": 'import make from "./a.js";\nmake();\n',
  });
  await moves("a.ts#make", "b.ts", {
    "a.ts": "export const other = 1;\n",
    "b.ts": "export function make() {}\r\n\r\nexport const made = make();\r\n",
    "c.ts": 'import { make } from "./b.js";\nmake();\n',
  });
});

test("a cycle that can fail as it loads, and a mock of the old file, are named", async (t) => {
  const { moves } = await mover(t, {
    "a.ts":
      "export class Base {}\nexport class Middle extends Base {}\nexport class Last extends Middle {}\n",
    "a.test.ts": 'import { vi } from "vitest";\nvi.mock("./a");\n',
  });
  const answer = await moves("Middle", "b.ts", {
    "a.ts": 'import { Middle } from "./b.js";\n\nexport class Base {}\nexport class Last extends Middle {}\n',
    "b.ts": 'import { Base } from "./a.js";\n\nexport class Middle extends Base {}\n',
  });
  assert.match(answer, /files now import each other[^]*mocks the old file[^]*a\.test\.ts/);
});

test("a folder moves with its other files, and a path that stays stale is named", async (t) => {
  const logo = "\x89PNG\0\xff";
  const { moves } = await mover(t, {
    ...SHOP,
    "src/ui/logo.png": Buffer.from(logo, "latin1"),
    "src/ui/view.ts": "import './logo.png';\nimport '../all.css';\n",
    "src/all.css": "a { background: url(./ui/logo.png) }",
    "test/view.js": "jest.mock('../src/ui/view');\nrequire('../src/ui/view');\nimport('@/ui/page');\n",
  });
  const answer = await moves("src/ui", "src/app/screens", {
    "src/ui/logo.png": null,
    "src/ui/page.ts": null,
    "src/ui/view.ts": null,
    "src/app/screens/logo.png": logo,
    "src/app/screens/page.ts": SHOP["src/ui/page.ts"].replace("../cart", "../../cart"),
    "src/app/screens/view.ts": "import './logo.png';\nimport '../../all.css';\n",
    "test/view.js":
      "jest.mock('../src/app/screens/view');\nrequire('../src/app/screens/view');\nimport('@/app/screens/page');\n",
  });
  assert.match(answer, /still written here:\nsrc\/all\.css\n {2}1 .*$/);
});

test("what cannot be moved is refused with the reason", async (t) => {
  const { refuses } = await mover(t, {
    ...SHOP,
    ".gitignore": "build\n",
    "src/clash.ts": "export const round = 1;\n",
    "src/count.ts": "let count = 0;\nexport const next = () => count++;\nexport class Box { open() {} }\n",
    "old.js": "function legacy() {}\nmodule.exports = { legacy };\n",
    "Shop.cs": "class Shop {}\n",
  });
  await refuses("gross", "src/clash.ts", /clash\.ts:1: `round` means something else/);
  await refuses("src/count.ts#next", "src/b.ts", /count\.ts:2: this assigns `count`/);
  await refuses("Box.open", "src/b.ts", /only a named, top-level definition/);
  await refuses("legacy", "new.js", /CommonJS/);
  await refuses("Shop.cs", "src/Shop.cs", /only in TypeScript, JavaScript, Python, Java, Rust and Go/);
  await refuses("gross", "src/b.py", /ends in \.ts/);
  await refuses("gross", "src/b.js", /between TypeScript and JavaScript/);
  await refuses("src/cart.ts", "src/money.ts", /exists/);
  await refuses("src", "src/inner", /inside it/);
  await refuses("src/cart.ts", "../cart.ts", /inside the workspace/);
  await refuses("src/cart.ts", "build/cart.ts", /ignored/);
  await refuses("src/cart.ts", "src/a';evil('.ts", /quotes/);
  await refuses("tsconfig.json", ".claude/settings.json", /DENIED/);
});

const PACKAGE = {
  "shop/__init__.py": "",
  "shop/cart.py": `"""Carts."""
import math
from decimal import Decimal

RATE = 2


def gross(net):
    """With tax."""
    return math.ceil(net * RATE)


def total(net):
    return Decimal(gross(net))
`,
  "shop/views.py":
    "from . import cart\nfrom .cart import gross, total\n\nprint(cart.gross(1), cart.total(1), gross, total)\n",
  "settings.py": 'import shop.cart\n\nHANDLER = "shop.cart.gross"\nshop.cart.total(1)\n',
  "setup.cfg": "run = shop.cart:gross\n",
};

test("a Python function is imported inside a function, where a cycle could not load", async (t) => {
  const { moves } = await mover(t, PACKAGE);
  const answer = await moves("gross", "shop/tax/gross.py", {
    "shop/cart.py": `"""Carts."""
from decimal import Decimal

RATE = 2


def total(net):
    from shop.tax.gross import gross
    return Decimal(gross(net))
`,
    "shop/tax/__init__.py": "",
    "shop/tax/gross.py":
      'import math\nfrom shop.cart import RATE\n\n\ndef gross(net):\n    """With tax."""\n    return math.ceil(net * RATE)\n',
    "shop/views.py":
      "from . import cart\nfrom .cart import total\nfrom .tax import gross as gross_\nfrom .tax.gross import gross\n\nprint(gross_.gross(1), cart.total(1), gross, total)\n",
    "settings.py": PACKAGE["settings.py"].replace("shop.cart.gross", "shop.tax.gross.gross"),
  });
  assert.match(answer, /setup\.cfg\n {2}1 run = shop\.cart:gross/);
});

test("a Python module moves in every form of import, and in strings", async (t) => {
  const { moves, refuses } = await mover(t, {
    ...PACKAGE,
    "shop/kinds.py": "class Base: pass\nclass Middle(Base): pass\nclass Last(Middle): pass\n",
  });
  const answer = await moves("shop/cart.py", "shop/orders/basket.py", {
    "shop/cart.py": null,
    "shop/orders/__init__.py": "",
    "shop/orders/basket.py": PACKAGE["shop/cart.py"],
    "shop/views.py": PACKAGE["shop/views.py"]
      .replace(". import cart", ".orders import basket as cart")
      .replace(".cart import", ".orders.basket import"),
    "settings.py": PACKAGE["settings.py"].replaceAll("shop.cart", "shop.orders.basket"),
  });
  assert.match(answer, /setup\.cfg/);
  await refuses("Middle", "shop/middle.py", /would import each other/);
  await refuses("shop/cart.py", "shop/my-cart.py", /cannot import `shop\.my-cart`/);
  await refuses("shop/__init__.py", "shop/base.py", /is its package/);
});

test("a Java class takes the package of its new folder", async (t) => {
  const files = {
    "src/shop/Cart.java": "package shop;\n\npublic class Cart {\n  public Item first;\n}\n",
    "src/shop/Item.java": "package shop;\n\npublic class Item {\n  Cart cart;\n  int secret;\n}\n",
    "src/shop/Spy.java": "package shop;\n\nclass Spy {\n  int look(Item item) { return item.secret; }\n}\n",
    "src/app/Main.java": "package app;\n\nimport shop.Cart;\n\nclass Main {\n  Cart a;\n  shop.Cart b;\n}\n",
  };
  const { moves, refuses } = await mover(t, files);
  await moves("Cart", "src/shop/order/", {
    "src/shop/Cart.java": null,
    "src/shop/order/Cart.java":
      "package shop.order;\n\nimport shop.Item;\n\npublic class Cart {\n  public Item first;\n}\n",
    "src/shop/Item.java": files["src/shop/Item.java"].replace("\n\n", "\n\nimport shop.order.Cart;\n\n"),
    "src/app/Main.java": files["src/app/Main.java"].replaceAll("shop.Cart", "shop.order.Cart"),
  });
  await refuses(
    "Item",
    "src/app/Item.java",
    /Spy\.java:4: this uses `Item\.secret`, which is visible only in its package/,
  );
  await refuses("Cart", "src/shop/Basket.java", /rename_symbol/);
});

const CRATE = {
  "Cargo.toml": '[package]\nname = "shop"\n',
  "src/main.rs":
    "mod cart;\nmod view;\n\nuse crate::cart::{Cart, total};\n\nfn main() {\n    total(cart::Cart::new());\n}\n",
  "src/view.rs": "pub fn show(_: crate::cart::Cart) {}\n",
  "src/cart.rs": `use std::fmt;

const START: u8 = 1;

#[derive(Debug)]
pub struct Cart {
    count: u8,
}

impl Cart {
    pub fn new() -> Self {
        super::view::show;
        Self { count: START }
    }

    fn check(&self) -> fmt::Result {
        Ok(())
    }
}

pub fn total(cart: Cart) -> u8 {
    cart.count
}
`,
};

test("a Rust struct moves with its impl block, and what is used across becomes visible", async (t) => {
  const { moves } = await mover(t, CRATE);
  const [, item] = CRATE["src/cart.rs"].split(/(#\[derive[^]*\n}\n)(?=\npub fn total)/);
  await moves("src/cart.rs#Cart", "src/model.rs", {
    "src/main.rs":
      "mod cart;\nmod model;\nmod view;\n\nuse crate::cart::total;\nuse crate::model::Cart;\n\nfn main() {\n    total(crate::model::Cart::new());\n}\n",
    "src/view.rs": "pub fn show(_: crate::model::Cart) {}\n",
    "src/cart.rs":
      "use crate::model::Cart;\n\npub(crate) const START: u8 = 1;\n\npub fn total(cart: Cart) -> u8 {\n    cart.count\n}\n",
    "src/model.rs": `use std::fmt;\nuse crate::cart::START;\n\n${item.replace("count: u8", "pub(crate) count: u8").replace("super::", "crate::")}`,
  });
});

test("a Rust module gets another parent, or another name", async (t) => {
  const { moves, refuses } = await mover(t, CRATE);
  await moves("src/cart.rs", "src/view/cart.rs", {
    "src/cart.rs": null,
    "src/view/cart.rs": CRATE["src/cart.rs"].replace("super::", "crate::"),
    "src/main.rs":
      "mod view;\n\nuse crate::view::cart::{Cart, total};\n\nfn main() {\n    total(crate::view::cart::Cart::new());\n}\n",
    "src/view.rs": "pub(crate) mod cart;\n\npub fn show(_: crate::view::cart::Cart) {}\n",
  });
  await moves("src/cart.rs", "src/basket.rs", {
    "src/cart.rs": null,
    "src/basket.rs": CRATE["src/cart.rs"],
    "src/main.rs": CRATE["src/main.rs"].replaceAll("cart", "basket"),
    "src/view.rs": CRATE["src/view.rs"].replace("cart", "basket"),
  });
  await refuses("src/cart.rs", "src/none/cart.rs", /not a module of the same crate/);
});

test("a Go function or method moves within its package, with its imports", async (t) => {
  const { moves, refuses } = await mover(t, {
    "go.mod": "module shop\n",
    "a.go":
      'package shop\n\nimport (\n\t"fmt"\n\t"strings"\n)\n\ntype Cart struct{}\n\n// Name is loud.\nfunc (c Cart) Name() string { return strings.ToUpper(fmt.Sprint(c)) }\n\nfunc Show() { fmt.Println() }\n',
    "b.go": 'package shop\n\nimport "os"\n\nvar args = os.Args\n',
  });
  const method = "// Name is loud.\nfunc (c Cart) Name() string { return strings.ToUpper(fmt.Sprint(c)) }\n";
  const rest =
    'package shop\n\nimport (\n\t"fmt"\n)\n\ntype Cart struct{}\n\nfunc Show() { fmt.Println() }\n';
  await moves("Cart.Name", "c.go", {
    "a.go": rest,
    "c.go": `package shop\n\nimport (\n\t"fmt"\n\t"strings"\n)\n\n${method}`,
  });
  await moves("Cart.Name", "b.go", {
    "a.go": rest,
    "b.go": `package shop\n\nimport "fmt"\nimport "os"\nimport "strings"\n\nvar args = os.Args\n\n${method}`,
  });
  await refuses("Show", "other/a.go", /only within its package/);
  await refuses("Show", "a_linux.go", /other builds/);
});

test("an export leaves its list or its line, and nothing else does", async (t) => {
  const { moves } = await mover(t, {
    "a.ts":
      'import "./a.css";\n\nfunction f() {}\nfunction g() {}\nexport {\n  g, // exported for tests\n  f,\n}; run();\n',
    "a.css": "",
    "c.ts": 'import { f } from "./a";\nf();\n',
  });
  await moves("f", "ui/b.ts", {
    "a.ts": 'import "./a.css";\n\nfunction g() {}\nexport {\n  g, // exported for tests\n}; run();\n',
    "ui/b.ts": 'import "../a.css";\n\nexport function f() {}\n',
    "c.ts": 'import { f } from "./ui/b";\nf();\n',
  });
});

test("a move that would change behaviour, or what is hidden, is refused", async (t) => {
  const { refuses } = await mover(t, {
    "a.mjs": "export const rate = 10;\n",
    "b.mjs": 'import { rate as base } from "./a.mjs";\nexport const h = (rate) => base + rate;\n',
    "flags.py": "DEBUG = False\n\n\ndef show():\n    return DEBUG\n",
    "main.py": "import flags\n\nflags.DEBUG = True\n",
    ".env": "KEY=1\n",
    ".gitignore": "e/*.json\n",
    "d/p.json": "{}",
    "keys/.gitignore": "*.key\n",
    "keys/p.key": "",
    "Cargo.toml": '[package]\nname = "a"\n',
    "src/lib.rs":
      "mod own;\n#[cfg(test)]\nmod checks;\nfn parse() -> Result<u8, u8> { Ok(1) }\nfn plain() {}\n",
    "src/own.rs": "type Result<T> = std::result::Result<T, ()>;\n",
    "src/checks.rs": "",
  });
  await refuses("a.mjs#rate", "b.mjs", /is a local name here/);
  await refuses("show", "other.py", /main\.py:3: this assigns `DEBUG`/);
  await refuses("DEBUG", "other.py", /main\.py:3: this assigns `DEBUG`/);
  await refuses("flags.py", "types.py", /standard library/);
  await refuses(".env", "e.txt", /may hold secrets/);
  await refuses("d", "e", /`e\/p\.json` would be ignored/);
  await refuses("keys", "other", /`keys\/p\.key` would stay/);
  await refuses("parse", "src/own.rs", /would hide the `Result`/);
  await refuses("plain", "src/checks.rs", /only under this condition/);
});

test("what may no longer work as it did is named", async (t) => {
  const { agent } = await editing(t, {
    "ui/tag.ts":
      'export const tag = { templateUrl: "./tag.html" };\nexport const load = (n) => import(`./${n}.js`);\n',
    "ui/tag.scss": '@use "../css/colors";\n',
    "css/_colors.scss": "",
    "package.json": '{ "exports": { "./cors": "./dist/esm/cors/index.js" } }',
    "src/cors/index.ts": "export {};\n",
    "pkg/__init__.py": "",
    "pkg/tasks.py":
      "from os import getcwd\n\nSEEN = []\nSEEN.append(1)\nCOUNT = len(SEEN)\n\n\ndef train():\n    return getcwd()\n",
    "pkg/run.sh": "echo\n",
    "test_tasks.py": 'patch("pkg.tasks.getcwd")\npatch("pkg.tasks.train")\n',
  });
  const left = async (symbolId: string, to: string) => {
    const { possible, mentions } = await value(agent, "move_symbol", { symbolId, to, dryRun: true });
    return [
      ...new Set(
        [...possible, ...mentions].map(({ location }) => `${location.fileId}:${location.startLine}`),
      ),
    ];
  };
  assert.deepEqual(await left("ui/tag.ts#tag", "chip.ts"), ["ui/tag.ts:1"]);
  assert.deepEqual(await left("ui/tag.ts", "tag.ts"), ["tag.ts:2", "tag.ts:1"]);
  assert.deepEqual(await left("ui", "app/ui"), ["app/ui/tag.scss:1"]);
  assert.deepEqual(await left("src/cors", "src/security/cors"), ["package.json:1"]);
  assert.deepEqual(await left("train", "pkg/ml.py"), ["test_tasks.py:1"]);
  assert.deepEqual(await left("COUNT", "pkg/ml.py"), ["pkg/tasks.py:4"]);
  assert.deepEqual(await left("pkg", "lib"), ["lib/run.sh:1"]);
});

test("Python's imports stay one on a line, and stay exported", async (t) => {
  const { moves } = await mover(t, {
    "pkg/__init__.py": "from .a import f as f\n",
    "pkg/a.py":
      "from __future__ import annotations\n\nfrom os import getcwd\nfrom os import sep\n\n\ndef f():\n    return getcwd() + sep\n",
  });
  await moves("pkg/a.py#f", "pkg/b.py", {
    "pkg/__init__.py": "from .b import f as f\n",
    "pkg/a.py": "from __future__ import annotations\n",
    "pkg/b.py": "from os import getcwd\nfrom os import sep\n\n\ndef f():\n    return getcwd() + sep\n",
  });
});
