/** C, C++, C#, Kotlin, PHP and Ruby through the tools, and the languages that are resolved by name. */
import assert from "node:assert/strict";
import { test } from "node:test";
import { text, value } from "../support/agents";
import { editing, renames } from "../support/editing";
import { Project } from "../support/project";

/** In each, `pay` calls `Cart.total`, and nothing uses `idle`. */
const SHOPS = {
  "cart.cpp": `class Base {};
class Cart : public Base {
 public:
  // The sum.
  int total() {
    return 1;
  }
 private:
  int idle() { return 0; }
};
int pay(Cart &cart) { return cart.total(); }
int main() { Cart cart; return pay(cart); }
`,
  "Cart.cs": `class Base {}
class Cart : Base {
    // The sum.
    public int total() {
        return 1;
    }
    int idle() { return 0; }
    static int pay(Cart cart) => cart.total();
    static int Main() => pay(new Cart());
}
`,
  "Cart.kt": `open class Base
class Cart : Base() {
    // The sum.
    fun total(): Int {
        return 1
    }
    private fun idle() = 0
}
fun pay(cart: Cart) = cart.total()
fun main() { pay(Cart()) }
`,
  "Cart.php": `<?php
class Base {}
class Cart extends Base {
    // The sum.
    public function total() {
        return 1;
    }
    private function idle() { return 0; }
}
function pay(Cart $cart) { return $cart->total(); }
pay(new Cart());
`,
  "cart.rb": `class Base; end
class Cart < Base
  # The sum.
  def total
    return 1
  end
  private def idle = 0
end
def pay = Cart.new.total
pay
`,
};

for (const [path, source] of Object.entries(SHOPS)) {
  test(`${path} has a hierarchy, an impact and dead code, and can be edited`, async (t) => {
    const { agent, makes } = await editing(t, { [path]: source });
    assert.match(await text(agent, "get_class_hierarchy", { className: "Base" }), /Base.*Cart/s);
    assert.match(await text(agent, "analyze_impact", { symbolId: "Cart.total" }), /pay/);
    const { symbols } = await value(agent, "search_symbols", { unused: true });
    assert.deepEqual(
      symbols.map((it: any) => it.name),
      ["idle"],
    );

    const method = /^.*total.*\n.*\n.*\n/m.exec(source)?.[0] ?? "";
    const changed = { symbolId: "Cart.total", source: method.replace("1", "2") };
    await makes("edit_symbol", changed, { [path]: [["return 1", "return 2"]] });
    const idle = /^.*idle.*\n/m.exec(source)?.[0] ?? "";
    await makes("edit_symbol", { symbolId: "Cart.idle", action: "delete" }, { [path]: [[idle, ""]] });
    await makes("rename_symbol", { symbolId: "Cart.total", newName: "sum" }, { [path]: [["total", "sum"]] });
  });
}

test("an edit that breaks the syntax is refused", async (t) => {
  const { refuses } = await editing(t, SHOPS);
  for (const path of Object.keys(SHOPS)) {
    const args = { symbolId: `${path}#Cart.total`, oldText: "return 1", newText: "return (1" };
    await refuses("edit_symbol", args, /syntax|pars/i);
  }
});

test("a C function is renamed in its header and in macros, and a namesake is not", async (t) => {
  const { refuses } = await renames(t, "list.c#push", "append", {
    "list.h": "int «push»(int item);\n#define PUSH_ONE() «push»(1)\nint pop(void);\n",
    "list.c": '#include "list.h"\nint «push»(int item) { return item; }\n',
    "main.c": '#include "list.h"\nint (*step)(int) = «push»;\n',
    "other.c": "static int push(void) { return 0; }\nint run(void) { return push(); }\n",
  });
  await refuses("rename_symbol", { symbolId: "list.c#push", newName: "pop" }, /CONFLICT/);
  await refuses("rename_symbol", { symbolId: "list.c#push", newName: "while" }, /reserved|keyword/);
});

test("a rename flags a macro that may put the old name together", async (t) => {
  const { answer } = await renames(t, "header8", "small", {
    "a.c":
      "struct «header8» { int size; };\n#define SIZE(bits) sizeof(struct header##bits)\nint size = SIZE(8);\n",
  });
  assert.match(answer, /put together here[^]*2 .*header##bits/);
});

test("a rename flags a macro that only some builds define", async (t) => {
  const project = Project.for(t, {
    "compat.h":
      "#ifndef COMPAT_H\n#define COMPAT_H\n#define LIMIT 1\n#ifdef _WIN32\n#define send(s) win32_send(s)\n#endif\n#endif\n",
    "main.c": '#include "compat.h"\nint main(void) { return send(LIMIT); }\n',
  });
  const doubts = async (name: string) => (await project.json("rename", "--dry-run", name, "other")).possible;
  assert.match((await doubts("send"))[0].reason, /only some builds define it/);
  assert.deepEqual(await doubts("LIMIT"), []);
});

test("a C++ class takes its constructors and its destructor along", async (t) => {
  await renames(t, "cart.h:2", "Basket", {
    "cart.h": "class «Cart»;\nclass «Cart» {\n  «Cart»(int size);\n  ~«Cart»();\n};\n",
    "cart.cc": '#include "cart.h"\n«Cart»::«Cart»(int size) {}\n«Cart»::~«Cart»() {}\n',
  });
});

test("a C# class is renamed in all its parts, and a property in initializers and `nameof`", async (t) => {
  await renames(t, "A.cs:1", "Basket", {
    "A.cs": "partial class «Cart» {\n  «Cart»() {}\n  ~«Cart»() {}\n}\n",
    "B.cs": "partial class «Cart» { static «Cart» Make() => new «Cart»(); }\n",
  });
  await renames(t, "Cart.Count", "Size", {
    "A.cs": `class Cart {
  public int «Count» { get; set; }
  string Show() => $"{new Cart { «Count» = 1 }.«Count»} {nameof(«Count»)}";
}
`,
  });
});

test("a Ruby attribute is renamed with its variable and its writer", async (t) => {
  await renames(t, "Cart.count", "size", {
    "cart.rb": `class Cart
  attr_accessor :«count»
  def clear = @«count» = 0
end
Cart.new.«count» = 1
`,
  });
});

test("Ruby's shorthand is spelled out, and what Ruby cannot rename is refused", async (t) => {
  const { refuses } = await renames(t, "Cart.price", "cost", {
    "cart.rb": `class Cart
  def «price» = 1
  def «price»=(it); end
  def show(limit:) = render(«price:→price: cost», limit: limit)
end
`,
  });
  await refuses("rename_symbol", { symbolId: "Cart.price", newName: "cheap?" }, /no writer/);
  await refuses("rename_symbol", { symbolId: "cart.rb:4:12", newName: "most" }, /keyword parameter/);
});

test("a rename flags what a framework finds by the name, and its strings are mentions", async (t) => {
  const { agent } = await editing(t, {
    "app/models/post.rb": "class Post < ApplicationRecord; end\n",
    "OrderController.cs": "public class OrderController : Controller {}\n",
    "Book.php": `<?php
use Illuminate\\Database\\Eloquent\\Model;
class Book extends Model {
  function scopeOnSale($query) {}
  private function getTitle() {}
  function show($query) { $query->scopes('onSale'); $this->gettitle(); }
}
`,
  });
  for (const symbolId of ["Post", "OrderController", "Book"]) {
    const answer = await text(agent, "rename_symbol", { symbolId, newName: "Other", dryRun: true });
    assert.match(answer, /a framework may find it/);
  }
  assert.match(await text(agent, "find_references", { symbolId: "scopeOnSale" }), /scopes\('onSale'\)/);
  assert.match(await text(agent, "find_references", { symbolId: "getTitle" }), /gettitle/);
});

test("a C# tuple's inferred name is renamed with its source", async (t) => {
  await renames(t, "A.Amount", "Sum", {
    "A.cs":
      "class A {\n  int «Amount»;\n  int Get() { var pair = («Amount», 1); return pair.«Amount»; }\n}\n",
  });
});

test("edits respect conditionals, headers, heredocs and strings", async (t) => {
  const { makes, refuses } = await editing(t, {
    "open.c": "#ifdef WIDE\nint open(long path) {\n#else\nint open(int path) {\n#endif\n  return 0;\n}\n",
    "a.h": "#ifndef A_H\n#define A_H\nint a(void);\n#endif\n",
    "A.cs":
      "using System;\nclass A {\n#if X\n  int B() => 1;\n#else\n  int B() => 2;\n#endif\n  void C() {}\n}\n",
    "a.php": "<?php\nnamespace App;\nfunction a() {}\n",
    "a.rb": "class R\n  TEXT = <<~END\n    hello\n  END\n  def label = 1\nend\n",
  });
  await refuses("edit_symbol", { symbolId: "open.c#open", action: "delete" }, /`#endif`/);
  await refuses("edit_symbol", { symbolId: "A.C", source: "void C() { int y = = ( ; }" }, /syntax|pars/i);
  for (const [symbolId, action, source, old, next] of [
    ["a.h", "insert_after", "int z(void);", "a(void);", "a(void);\n\nint z(void);"],
    ["a.h", "insert_before", "int z(void);", "int a", "int z(void);\n\nint a"],
    ["A.cs", "insert_before", "class Z {}", "class A", "class Z {}\n\nclass A"],
    ["a.php", "insert_before", "function z() {}", "function a", "function z() {}\n\nfunction a"],
  ] as const) {
    await makes("edit_symbol", { symbolId, action, source }, { [symbolId]: [[old, next]] });
  }
  const heredoc = "  TEXT = <<~END\n    hello\n  END\n";
  await makes("edit_symbol", { symbolId: "R.TEXT", action: "delete" }, { "a.rb": [[heredoc, ""]] });
  await makes(
    "edit_symbol",
    { symbolId: "R.label", source: 'def label\n  "a\nb" + %q(c\nd)\nend' },
    { "a.rb": [["def label = 1", 'def label\n    "a\nb" + %q(c\nd)\n  end']] },
  );
});

test("a PHP property keeps its `$`", async (t) => {
  await renames(t, "Cart.count", "size", {
    "Cart.php":
      "<?php\nclass Cart {\n  public $«count»;\n  function add($count) { $this->«count» += $count; }\n}\n",
  });
});

test("what a compiler, a platform or a library reaches is not unused", async (t) => {
  const agent = await Project.for(t, {
    "main.cpp": `typedef struct stream_s { int size; } stream;
struct Less { using is_transparent = void; };
extern "C" int Fuzz() { return 0; }
int idle() { return 0; }
int main() { stream it; Less less; }
`,
    "State.kt":
      "package app\nsealed class State { object Idle : State() }\nclass Row { companion object { val CREATOR = 1 } }\n",
    "Main.kt": "import app.State.Idle\nfun main() { println(Idle); app.Row() }\n",
    "Page.php": "<?php class Page { function getSize() {} } new Page();\n",
    "page.twig": "{{ page.size }}",
    "app/models/post.rb":
      "class Post < ApplicationRecord\n  private def spare = 1\n  private def password_required? = false\nend\n",
    "patches.rb": "module Net\n  class HTTP\n    def conn_address = 1\n  end\nend\n",
    "chart.rb": `class Chart < SVG::Graph
  private def start_svg = 1
end
module Hooks
  def render = super
end
Chart.prepend(Hooks)
`,
  }).stdio();
  const { symbols } = await value(agent, "search_symbols", { unused: true });
  assert.deepEqual(
    symbols.map((it: any) => it.name),
    ["spare", "idle"],
  );
  assert.match(await text(agent, "find_references", { symbolId: "Hooks.render" }), /as to `prepend`/);
});

test("a language that is resolved by name says so, and is not edited", async (t) => {
  const { agent, refuses } = await editing(t, { "App.swift": "func launch() {}\nlaunch()\n" });
  assert.match(
    await text(agent, "find_references", { symbolId: "launch" }),
    /by scope and name[^]*2: launch/,
  );
  await refuses("rename_symbol", { symbolId: "launch", newName: "start" }, /resolved by name only/);
});

test("a notebook's Python cells are read, and its other cells are not", async (t) => {
  const cell = (type: string, ...source: string[]) => ({ cell_type: type, metadata: {}, source });
  const cells = [
    cell("markdown", "clean(rows)"),
    cell("code", "%matplotlib inline\n", "from tools import clean\n", 'print("a", clean([]))'),
  ];
  const notebook = JSON.stringify({ cells, metadata: {}, nbformat: 4 }, null, 1);
  const agent = await Project.for(t, { "tools.py": "def clean(rows): ...\n", "a.ipynb": notebook }).stdio();
  const { references } = await value(agent, "find_references", { symbolId: "tools.py#clean" });
  const lines = references.map((it: any) => notebook.split("\n")[it.location.startLine - 1]?.trim());
  assert.deepEqual(lines, ['"print(\\"a\\", clean([]))"', '"from tools import clean\\n",']);
});
