// Runs every *.test.ts in one folder of test/. Node 20 has no globs of its own, and Windows' shell none either.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { root, run } from "../extension/scripts/common.mjs";

const [suite = "e2e", ...options] = process.argv.slice(2);
const folder = join(root, "test", suite);
const files = readdirSync(folder).filter((name) => name.endsWith(".test.ts"));
const runner = ["--import", "tsx", "--test", "--test-reporter=spec", "--test-timeout=600000"];
run(process.execPath, [...runner, ...options, ...files.map((name) => join(folder, name))]);
