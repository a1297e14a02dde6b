/** Workspaces that are large in one way each, with a call that has to go through all of it. */
import assert from "node:assert/strict";

type Files = Record<string, string>;

export interface Shape {
  what: string;
  /** The smaller of the two sizes. */
  size: number;
  files: (size: number) => Files;
  /** Written after `files` have been committed. */
  changes?: (size: number) => Files;
  tool: string;
  args: (size: number) => object;
  /** Fails unless the answer is right. */
  check: (answer: any, size: number) => void;
}

const lines = (count: number, line: (index: number) => string, separator = "\n") =>
  Array.from({ length: count }, (_, index) => line(index)).join(separator) + "\n";

const files = (count: number, file: (index: number) => [string, string]): Files =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => file(index)));

const has = (key: string, expected: (size: number) => number) => (answer: any, size: number) => {
  assert.equal(answer[key], expected(size));
};

const unused = { tool: "search_symbols", args: () => ({ unused: true }) };
const about = (tool: string, symbolId: string) => ({ tool, args: () => ({ symbolId }) });
const inFolders = (index: number, name: string) => `p${Math.floor(index / 100)}/${name}`;

export const SHAPES: Shape[] = [
  {
    what: "impact of a function that each entry of a literal calls",
    size: 450,
    files: (size) => ({
      "a.ts": `export function base() { return 1; }\nexport const data = {\n${lines(size, (i) => `a${i}: { value: base() },`)}};\n`,
    }),
    ...about("analyze_impact", "base"),
    check: (answer) => {
      assert.ok(answer.callers.length > 0);
    },
  },
  {
    what: "unused, by Python files",
    size: 3000,
    files: (size) =>
      files(size, (i) => [
        inFolders(i, `m${i}.py`),
        `def used${i}():\n    pass\n\ndef dead${i}():\n    used${i}()\n`,
      ]),
    ...unused,
    check: has("total", (size) => size),
  },
  {
    what: "unused, by files that all have the same names",
    size: 1000,
    files: (size) =>
      files(size, (i) => [
        inFolders(i, `m${i}.py`),
        "class Job:\n    def run(self):\n        pass\n\ndef helper():\n    Job().run()\n\ndef dead():\n    helper()\n",
      ]),
    ...unused,
    check: has("total", (size) => size),
  },
  {
    what: "unused, by functions in one file",
    size: 3000,
    files: (size) => ({
      "a.ts":
        lines(size, (i) => `function used${i}() {}\nfunction dead${i}() { used${i}(); }`) + "export {};\n",
    }),
    ...unused,
    check: has("total", (size) => size),
  },
  {
    what: "unused, by Java classes in one package",
    size: 1000,
    files: (size) =>
      files(size, (i) => [
        `shop/C${i}.java`,
        `package shop;\nclass C${i} { C${(i + 1) % size} next; private void dead() { next.toString(); } }\n`,
      ]),
    ...unused,
    check: has("total", (size) => size),
  },
  {
    what: "impact, by calling files",
    size: 10_000,
    files: (size) => ({
      "base.py": "def base():\n    pass\n",
      ...files(size, (i) => [
        inFolders(i, `m${i}.py`),
        `from base import base\n\ndef f${i}():\n    base()\n`,
      ]),
    }),
    ...about("analyze_impact", "base.py#base"),
    check: has("total", (size) => size),
  },
  {
    what: "the diff of one file, by changed functions",
    size: 5000,
    files: (size) => ({ "a.py": lines(size, (i) => `def f${i}():\n    return ${i}`) }),
    changes: (size) => ({ "a.py": lines(size, (i) => `def f${i}():\n    return -${i}`) }),
    tool: "analyze_impact",
    args: () => ({ diff: "HEAD" }),
    check: has("changedTotal", (size) => size),
  },
  {
    what: "the diff of one file, by deleted functions",
    size: 2000,
    files: (size) => ({
      "a.py": lines(size, (i) => `def f${i}():\n    pass`),
      "b.py": "import a\n" + lines(size, (i) => `a.f${i}()`),
    }),
    changes: () => ({ "a.py": "" }),
    tool: "analyze_impact",
    args: () => ({ diff: "HEAD" }),
    check: has("removedTotal", (size) => size),
  },
  {
    what: "architecture, by `export *` lines in a barrel",
    size: 300,
    files: (size) => ({
      "src/index.ts": lines(size, (i) => `export * from "./lib/m${i}";`),
      ...files(size, (i) => [`src/lib/m${i}.ts`, `export function f${i}() {}\n`]),
      ...files(size, (i) => [`src/app/u${i}.ts`, `import { f${i} } from "..";\nf${i}();\n`]),
    }),
    tool: "get_architecture",
    args: () => ({}),
    check: (answer, size) => {
      assert.ok(answer.dependencies.some((it: any) => it.from === "src/app" && it.weight === size));
    },
  },
  {
    what: "references, by depth of inheritance",
    size: 300,
    files: (size) => ({
      "a.py":
        "class C0:\n    def run(self):\n        pass\n" +
        lines(size, (i) => `class C${i + 1}(C${i}):\n    def run(self):\n        super().run()`),
    }),
    ...about("find_references", "C0.run"),
    check: has("total", (size) => size),
  },
  {
    what: "references, by subclasses that override",
    size: 1000,
    files: (size) => ({
      "base.ts": "export class Base { run() {} }\n",
      ...files(size, (i) => [
        inFolders(i, `c${i}.ts`),
        `import { Base } from "../base";\nclass C${i} extends Base { run() {} }\nnew C${i}().run();\n`,
      ]),
    }),
    ...about("find_references", "Base.run"),
    check: has("total", (size) => size),
  },
  {
    what: "references, by parts of a C# class",
    size: 300,
    files: (size) =>
      files(size, (i) => [`p${i}.cs`, `partial class Big { public void M${i}() { M0(); } }\n`]),
    ...about("find_references", "Big.M0"),
    check: has("total", (size) => size),
  },
  {
    what: "references, by files that open a Ruby module",
    size: 300,
    files: (size) =>
      files(size, (i) => [
        `lib/p${i}.rb`,
        `module Shop\n  class C${i}\n    def go = Shop::C0.new.start\n    def start; end\n  end\nend\n`,
      ]),
    ...about("find_references", "C0.start"),
    check: has("total", (size) => size),
  },
  {
    what: "a rename, by uses in one file",
    size: 3000,
    files: (size) => ({ "a.py": "def base():\n    pass\n" + lines(size, (i) => `v${i} = base()`) }),
    tool: "rename_symbol",
    args: () => ({ symbolId: "base", newName: "root", dryRun: true }),
    check: (answer, size) => {
      assert.match(answer.summary, new RegExp(` ${size + 1} places`));
    },
  },
  {
    what: "an outline, by members",
    size: 3000,
    files: (size) => ({ "a.ts": `export class Big {\n${lines(size, (i) => `  m${i}() {}`)}}\n` }),
    ...about("get_symbol", "Big"),
    check: (answer) => {
      assert.ok(JSON.stringify(answer).includes("m1()"));
    },
  },
  {
    what: "expand_mentions, by mentions",
    size: 10_000,
    files: () => ({}),
    tool: "expand_mentions",
    args: (size) => ({ text: lines(size, (i) => `@docs:x://${i % 50}`, ",") }),
    check: (answer) => {
      assert.equal(answer.errors.length, 50);
    },
  },
];
