/** `check --deep` against each real compiler and type checker. */
import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { test } from "node:test";
import { root } from "../../extension/scripts/common.mjs";
import { FULL_PATH, program } from "../support/programs";
import { Repository } from "../support/repository";

/** Line 2 of `file` has an old error of types, and the change gives line 3 one. */
const CASES = [
  {
    name: "node",
    checker: "tsc",
    files: { "tsconfig.json": "{}", "package.json": "{}" },
    file: "a.ts",
    text: 'export {};\nconst a: number = "old";\nconst b: number = 1;\n',
  },
  {
    name: "mypy",
    folder: "python/bin",
    checker: "mypy",
    files: { "mypy.ini": "[mypy]\n" },
    file: "a.py",
    text: '\na: int = "old"\nb: int = 1\n',
  },
  {
    name: "go",
    folder: "go/bin",
    checker: "go",
    files: { "go.mod": "module a\n\ngo 1.22\n" },
    file: "a.go",
    text: 'package a\nvar a int = "old"\nvar b int = 1\n',
  },
  {
    name: "cargo",
    checker: "cargo",
    files: { "Cargo.toml": '[package]\nname = "a"\nedition = "2021"\n' },
    file: "src/lib.rs",
    text: '\npub const A: u8 = "old";\npub const B: u8 = 1;\n',
  },
];

for (const { name, folder, checker, files, file, text } of CASES) {
  test(`${checker} gives the new error, and not the old one`, async (t) => {
    const installed = program(t, name, folder);
    const ignored = { ".gitignore": "node_modules\ntarget\nCargo.lock\n.mypy_cache\n" };
    const repository = installed && Repository.for(t, { ...(files as any), ...ignored, [file]: text });
    if (!installed || !repository) return;
    const { project } = repository;
    repository.commit();
    symlinkSync(join(root, "node_modules"), join(project.root, "node_modules"), "junction");
    Object.assign(project.env, {
      PATH: [dirname(installed), FULL_PATH].join(delimiter),
      RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), ".rustup"),
    });
    project.write({ [file]: text.replace("= 1", '= "new"') });

    assert.equal((await project.run(["check"])).code, 0);
    const { code, stdout } = await project.run(["check", "--deep"]);
    assert.equal(code, 1, stdout);
    assert.match(stdout, new RegExp(`^1 new problem.*\\nran .*${checker}.*\\n${file}\\n  3:\\d+ error`));
  });
}
