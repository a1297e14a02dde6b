/** One small project for each test runner of Python, JavaScript, Rust and Go. */
import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { FULL_PATH, program, PROGRAMS } from "./programs";
import type { Project } from "./project";
import { type Case } from "./runnerCases";

const link = (project: Project, from: string, to: string) => {
  symlinkSync(join(PROGRAMS, from), join(project.root, to), "junction");
  return true;
};

export const PYTHON_CART = "def total():\n    return 3\ndef pay():\n    raise ValueError('declined')\n";
const PYTHON_ENDINGS = {
  exit: "os._exit(3)",
  hang: "Path('pid').write_text(str(os.getpid())); time.sleep(999)",
};

function python(runner: string, base: string, wrong: string, install: Case["install"]): Case {
  const head = `import os, time, unittest, cart\nfrom pathlib import Path\nclass TestCart${base}:\n`;
  return {
    runner,
    install,
    files: {
      "cart.py": PYTHON_CART,
      "tests/test_cart.py": `${head}    def test_total(self): print("noise"); ${wrong}
    def test_total_too(self): pass
    def test_pay(self): cart.pay()
    def test_later(self): raise unittest.SkipTest("later")\n`,
    },
    wrong: { target: "TestCart.test_total", name: "TestCart.test_total", at: "tests/test_cart.py:4" },
    thrownAt: "cart.py:4",
    args: ["-k", "too"],
    broken: { "tests/test_cart.py": "\ndef broken(:\n" },
    ending: (body) => ({
      "tests/test_cart.py": `${head}    def test_first(self): pass\n    def test_hangs(self): ${PYTHON_ENDINGS[body]}\n`,
    }),
  };
}

export const pytest = python("pytest", "", "assert cart.total() == 4", (t, project) => {
  return Boolean(program(t, "pytest", "pytest/bin")) && link(project, "pytest", ".venv");
});
export const unittest = python(
  "unittest",
  "(unittest.TestCase)",
  "self.assertEqual(cart.total(), 4)",
  (t, project) => {
    const interpreter = program(t, "python", "pytest/bin");
    if (interpreter) execFileSync(interpreter, ["-m", "venv", "--without-pip", join(project.root, ".venv")]);
    return Boolean(interpreter);
  },
);

const JAVASCRIPT_ENDINGS = {
  exit: 'process.kill(process.pid, "SIGKILL")',
  hang: 'process.getBuiltinModule("fs").writeFileSync("pid", `${process.pid}`); await sleep(999_000)',
};

/** The older runners go with the Node that runs these tests, the newer with the one among the programs. */
export function javascript(runner: string, isLegacy: boolean): Case {
  const { head, wrong } = {
    vitest: { head: 'import { describe, expect, test } from "vitest"; import * as cart from "./cart.js";' },
    jest: { head: 'const cart = require("./cart.js");' },
    mocha: {
      head: 'const cart = require("./cart.js"), test = it;',
      wrong: 'require("assert").strictEqual(cart.total(), 4)',
    },
    "node:test": {
      head: 'const { describe, test } = require("node:test"), cart = require("./cart.js");',
      wrong: 'require("assert").strictEqual(cart.total(), 4)',
    },
  }[runner] as { head: string; wrong?: string };
  const exports = runner === "vitest" ? "export { total, pay };" : "module.exports = { total, pay };";
  const script =
    { "node:test": "node --test", mocha: "mocha --timeout 0 -R dot '*.test.js'" }[runner] ?? runner;
  const title = "adds (a+b) --up";
  return {
    runner,
    install(t, project) {
      if (isLegacy) project.env.PATH = [dirname(process.execPath), FULL_PATH].join(delimiter);
      const modules = `${isLegacy ? "runners-legacy" : "runners"}/node_modules`;
      return Boolean(program(t, "vitest", `${modules}/.bin`)) && link(project, modules, "node_modules");
    },
    files: {
      "package.json": JSON.stringify({ scripts: { test: script } }),
      "cart.js": `const total = () => 3;\nconst pay = () => { throw new Error("declined"); };\n${exports}`,
      "cart.test.js": `${head}\ndescribe("Cart", () => {
        test("${title}", () => { console.log("noise"); ${wrong ?? "expect(cart.total()).toBe(4)"}; });
        test("${title} too", () => {});
        test("pays", () => { cart.pay(); });
        test.skip("later", () => {});
      });`,
    },
    wrong: { target: `cart.test.js#${title}`, name: `Cart > ${title}`, at: "cart.test.js:3" },
    thrownAt: "cart.js:2",
    args: [
      { "node:test": "--test-name-pattern=too", mocha: "--grep=too" }[runner] ?? "--testNamePattern=too",
    ],
    broken: { "cart.test.js": `${head}\nconst = 1;\ntest("x", () => {});` },
    ending: (body) => ({
      "cart.test.js": `${head}\nconst sleep = (ms) => new Promise((done) => setTimeout(done, ms));
        test("first", () => {});
        test("hangs", async () => {
          await sleep(500); ${JAVASCRIPT_ENDINGS[body]};
        }, 999_000);`,
    }),
  };
}

const RUST_CART = 'pub fn total() -> i32 { 3 }\npub fn pay() { panic!("declined") }\n';
const RUST_ENDINGS = {
  exit: "std::process::abort()",
  hang: 'std::fs::write("pid", std::process::id().to_string()).unwrap(); loop { std::thread::park() }',
};

export const cargo: Case = {
  runner: "cargo",
  install(t, project) {
    project.env.RUSTUP_HOME = process.env.RUSTUP_HOME ?? join(homedir(), ".rustup");
    project.env.RUST_TEST_THREADS = "1";
    return Boolean(program(t, "cargo"));
  },
  files: {
    "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": "pub mod cart;\n",
    "src/cart.rs": `${RUST_CART}#[cfg(test)] mod tests {
      #[test] fn adds_up() { println!("noise"); assert_eq!(super::total(), 4); }
      #[test] fn adds_up_too() {}
      #[test] fn pays() { super::pay() }
      #[test] #[ignore] fn later() {}
    }`,
  },
  wrong: { target: "tests.adds_up", name: "cart::tests::adds_up", at: "src/cart.rs:4" },
  thrownAt: "src/cart.rs:2",
  args: ["too"],
  broken: { "src/cart.rs": '\npub fn total() -> i32 { "3" }' },
  ending: (body) => ({
    "src/cart.rs": `#[test] fn first() {}\n#[test] fn hangs() { ${RUST_ENDINGS[body]} }`,
  }),
};

const GO_ENDINGS = {
  exit: "fmt.Println(time.Now()); os.Exit(3)",
  hang: 'os.WriteFile("pid", []byte(fmt.Sprint(os.Getpid())), 0o600); time.Sleep(time.Hour)',
};

export const go: Case = {
  runner: "go",
  install(t, project) {
    // Compiling the standard library takes most of a minute.
    project.env.GOCACHE = join(PROGRAMS, "go-cache");
    return Boolean(program(t, "go"));
  },
  files: {
    "go.mod": "module example.com/shop\ngo 1.21\n",
    "cart.go": 'package shop\nfunc Total() int { return 3 }\nfunc Pay() { panic("declined") }\n',
    "cart_test.go": `package shop\nimport "testing"
func TestTotal(t *testing.T) { t.Run("of two", func(t *testing.T) {
  println("noise"); t.Errorf("Total() = %d, want 4", Total()) }) }
func TestTotalToo(t *testing.T) {}
func TestLater(t *testing.T) { t.Skip() }
func TestPay(t *testing.T) { Pay() }\n`,
  },
  wrong: { target: "TestTotal", name: "TestTotal/of_two", at: "cart_test.go:4" },
  thrownAt: "cart.go:3",
  args: ["-run", "Too"],
  broken: { "cart.go": 'package shop\nfunc Total() int { return "3" }\nfunc Pay() {}\n' },
  ending: (body) => ({
    "cart_test.go": `package shop\nimport ("fmt"; "os"; "testing"; "time")
func TestFirst(t *testing.T) {}\nfunc TestHangs(t *testing.T) { ${GO_ENDINGS[body]} }\n`,
  }),
};
