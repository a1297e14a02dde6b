/** One small project in each language and runner: `total` adds up prices, and its test expects too much. */
import { symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import type { TestContext } from "node:test";
import { FULL_PATH, program, PROGRAMS } from "./programs";
import { Project } from "./project";

export interface Debuggee {
  name: string;
  /** Each is a program and its folder among the installed ones. */
  needs: [string, string][];
  /** A folder among the installed programs, and its name in the project. */
  link?: [string, string];
  /** The first has `total`. `ADD` marks the line in its loop, and `CALL` the test's call of it. */
  files: Record<string, string>;
  test: string;
}

const PYTHON_CART = `def total(prices):
    """Adds them up."""
    sum = 0
    for price in prices:
        sum += price  # ADD
    return sum
`;
const PYTEST = {
  "cart.py": PYTHON_CART,
  "test_cart.py":
    'import cart\n\n\ndef test_total():\n    print("noise")\n    got = cart.total([1, 2, 3])  # CALL\n    assert got == 7\n',
};

function javascript(
  name: string,
  installed: string | undefined,
  script: string,
  extension: string,
  head: string,
) {
  const typed = (type: string) => (extension === "ts" ? `: ${type}` : "");
  const check = installed ? "expect(got).toBe(7)" : "assert.equal(got, 7)";
  const exported = name.startsWith("jest") ? "module.exports = { total };" : "export { total };";
  const debuggee: Debuggee = {
    name,
    needs: [installed ? [name.split(" ")[0], `${installed}/node_modules/.bin`] : ["node", "bin"]],
    link: installed ? [`${installed}/node_modules`, "node_modules"] : undefined,
    files: {
      [`cart.${extension}`]: `${typed("") && "interface Gone {\n  inCompiledCode: true;\n}\n\n"}function total(prices${typed("number[]")}) {
  let sum = 0;
  for (const price of prices) {
    sum += price; // ADD
  }
  return sum;
}
${exported}\n`,
      [`cart.test.${extension}`]: `${head}\n\ntest("total", () => {
  console.log("noise");
  const got = total([1, 2, 3]); // CALL
  ${check};\n});\n`,
      "package.json": JSON.stringify({ scripts: { test: script } }),
    },
    test: `cart.test.${extension}#total`,
  };
  return debuggee;
}

const VITEST_HEAD = 'import { expect, test } from "vitest";\nimport { total } from "./cart";';
const JEST_HEAD = 'const { total } = require("./cart");';

export const PYTHON: Debuggee = {
  name: "pytest",
  needs: [["pytest", "debugpy/bin"]],
  link: ["debugpy", ".venv"],
  files: PYTEST,
  test: "test_total",
};

export const NODE = javascript(
  "node:test",
  undefined,
  "node --test",
  "mjs",
  'import assert from "node:assert";\nimport { test } from "node:test";\nimport { total } from "./cart.mjs";',
);

export const GO: Debuggee = {
  name: "go",
  needs: [
    ["go", "bin"],
    ["dlv", "bin"],
  ],
  files: {
    "cart.go":
      "package cart\n\nfunc total(prices []int) int {\n\tsum := 0\n\tfor _, price := range prices {\n\t\tsum += price // ADD\n\t}\n\treturn sum\n}\n",
    "cart_test.go": `package cart\n\nimport (\n\t"fmt"\n\t"testing"\n)\n\nfunc TestTotal(t *testing.T) {
\tfmt.Println("noise")\n\tgot := total([]int{1, 2, 3}) // CALL\n\tif got != 7 {\n\t\tt.Errorf("got %d, want 7", got)\n\t}\n}\n`,
    "go.mod": "module example.com/cart\n\ngo 1.22\n",
  },
  test: "TestTotal",
};

export const RUST: Debuggee = {
  name: "cargo",
  needs: [
    ["cargo", "bin"],
    ["lldb-dap", "bin"],
  ],
  files: {
    "src/lib.rs":
      "pub fn total(prices: Vec<i32>) -> i32 {\n    let mut sum = 0;\n    for price in prices.clone() {\n        sum += price; // ADD\n    }\n    sum\n}\n",
    "tests/cart.rs":
      '#[test]\nfn adds_up() {\n    println!("noise");\n    let got = cart::total(vec![1, 2, 3]); // CALL\n    assert_eq!(got, 7);\n}\n',
    "Cargo.toml": '[package]\nname = "cart"\nversion = "0.1.0"\nedition = "2021"\n',
  },
  test: "adds_up",
};

export const DEBUGGEES: Debuggee[] = [
  PYTHON,
  {
    ...PYTHON,
    name: "pytest with workers, in an older Python that lacks debugpy",
    link: ["pytest", ".venv"],
    files: { ...PYTEST, "pytest.ini": "[pytest]\naddopts = -n 1\n" },
  },
  {
    ...PYTHON,
    name: "django",
    link: ["pytest", ".venv"],
    files: {
      "cart.py": PYTHON_CART,
      "test_cart.py": `import cart\nfrom django.test import SimpleTestCase\n\n\nclass Cart(SimpleTestCase):
    def test_total(self):\n        print("noise")\n        got = cart.total([1, 2, 3])  # CALL\n        self.assertEqual(got, 7)\n`,
      "manage.py": `import os, sys\nos.environ["DJANGO_SETTINGS_MODULE"] = "settings"
from django.core.management import execute_from_command_line\nexecute_from_command_line(sys.argv)\n`,
      "settings.py": 'SECRET_KEY = "x"\n',
    },
  },
  NODE,
  javascript("vitest", "runners", "vitest", "ts", VITEST_HEAD),
  javascript("vitest 2 in threads", "runners-legacy", "vitest --pool=threads", "ts", VITEST_HEAD),
  javascript("jest", "runners", "jest", "js", JEST_HEAD),
  GO,
  RUST,
];

/** The `path:line` of a marked line. */
export function marked({ files }: Pick<Debuggee, "files">, mark: string): string {
  const [path, text] = Object.entries(files).find(([, text]) => text.includes(mark)) ?? ["", ""];
  return `${path}:${text.slice(0, text.indexOf(mark)).split("\n").length}`;
}

/** Nothing if the test was skipped. */
export function projectOf(t: TestContext, { needs, link, files }: Debuggee): Project | undefined {
  if (!needs.every(([name, folder]) => program(t, name, folder))) return undefined;
  const project = Project.for(t, files);
  if (link) symlinkSync(join(PROGRAMS, link[0]), join(project.root, link[1]), "junction");
  Object.assign(project.env, {
    PATH: [join(PROGRAMS, "debugpy/bin"), FULL_PATH].join(delimiter),
    TERM: "xterm",
    GOCACHE: join(PROGRAMS, "go-cache"),
    RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), ".rustup"),
  });
  return project;
}
