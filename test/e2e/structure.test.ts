/** The shape of the Rust code: what a newcomer can rely on when following a call. */
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { cycles, importGraph } from "../support/modules";

const root = join(__dirname, "..", "..");
const crates = ["mcp-server", ...readdirSync(join(root, "native")).map((name) => `native/${name}`)];
/** Most of these is one module for each language, which a reader takes one at a time. */
const BY_LANGUAGE = ["native/facts", "native/index"];
const MAX_LINES = 7000;

test("no import cycle spans more than one of a crate's folders", () => {
  const folderOf = (file: string) => (file.includes("/") ? file.split("/")[0] : ".");
  for (const crate of crates) {
    const graph = importGraph(join(root, crate, "src"));
    const spanning = cycles(graph).filter((files) => new Set(files.map(folderOf)).size > 1);
    assert.deepEqual(spanning, [], crate);
  }
});

test("an import is traced to the file that defines what it names", () => {
  const graph = importGraph(join(root, "native", "files", "src"));
  assert.deepEqual(cycles(graph), []);
  assert.ok(
    importGraph(join(root, "native", "hub", "src"))
      .get("router/tools.rs")
      ?.has("registry/mod.rs"),
  );
});

test("a crate stays small enough to read", () => {
  for (const crate of crates.filter((it) => !BY_LANGUAGE.includes(it))) {
    const source = join(root, crate, "src");
    const files = readdirSync(source, { recursive: true, encoding: "utf8" }).filter((it) =>
      it.endsWith(".rs"),
    );
    const lines = files.flatMap((file) => readFileSync(join(source, file), "utf8").split("\n")).length;
    assert.ok(lines <= MAX_LINES, `${crate} has ${lines} lines`);
  }
});
