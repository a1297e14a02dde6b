/** A language's cold index, beside parsing the same files with its grammar and doing nothing else. */
import assert from "node:assert/strict";
import { cpSync, readdirSync, rmSync, statSync } from "node:fs";
import { extname, join } from "node:path";
import { root } from "../../extension/scripts/common.mjs";
import type { Project } from "../support/project";
import { median, milliseconds, output, repeat, shutDown, value } from "./measure";
import type { Row } from "./report";

const ROUNDS = 5;

async function timeIndex(project: Project, files: number): Promise<number> {
  rmSync(join(project.home, "cache"), { recursive: true, force: true });
  const start = performance.now();
  const client = project.raw();
  await client.initialize();
  const status = await value<{ files: number }>(client, "ast_index_status", { wait: true });
  const time = performance.now() - start;
  await shutDown(project, client);
  // A few may be ignored by git, or too large.
  assert.ok(status.files >= files * 0.98, `${status.files} of ${files} files were indexed`);
  return time;
}

export async function benchmarkParsing(
  project: Project,
  folder: string,
  extensions: string[],
): Promise<Row[]> {
  const starts = await repeat(ROUNDS, () => timeIndex(project, 0));
  const isSource = (path: string) => extensions.includes(extname(path).slice(1));
  const isFolder = (path: string) => statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
  cpSync(folder, project.root, { recursive: true, filter: (path) => isFolder(path) || isSource(path) });
  const paths = readdirSync(project.root, { recursive: true, encoding: "utf8" })
    .map((path) => join(project.root, path))
    .filter((path) => !isFolder(path));
  output("cargo", ["build", "--release", "--workspace", "--example", "parse_only"], { cwd: root });
  const baseline = join(root, "target/release/examples/parse_only");

  const rounds = await repeat(ROUNDS, async () => ({
    parsing: await milliseconds(() => output(baseline, [], { input: paths.join("\n"), stdio: "pipe" })),
    indexing: await timeIndex(project, paths.length),
  }));
  const indexing = median(rounds.map((it) => it.indexing));
  const row = {
    unit: "ms",
    baseline: { name: "parsing alone", value: median(rounds.map((it) => it.parsing)) },
  };
  return [
    { ...row, what: `From no process to the index of ${paths.length} files`, value: indexing },
    { ...row, what: "Less the time for an empty folder", value: indexing - median(starts), target: 1.5 },
  ];
}
