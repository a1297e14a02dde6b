/** One index of the Linux kernel's sources, beside ctags. */
import assert from "node:assert/strict";
import { join } from "node:path";
import type { ast_index_status, cache_stats, find_references } from "../../extension/src/generated/tools";
import type { Project } from "../support/project";
import { debianPackage } from "./corpora";
import { milliseconds, output, processMemory, shutDown, value } from "./measure";
import { needs, ripgrep, timeCtags } from "./peers";
import type { Row } from "./report";

const PACKAGE = "linux-source-6.1";
const NAME = "vfs_fallocate";

export async function benchmarkLinux(project: Project): Promise<Row[]> {
  const archive = join(debianPackage(PACKAGE), `usr/src/${PACKAGE}.tar.xz`);
  output(needs("tar", "tar"), ["--extract", "--strip-components=1", "--file", archive], {
    cwd: project.root,
  });
  const ctags = { name: "ctags -R", value: await timeCtags(project, "C,C++", NAME) };
  const rg = { name: "rg -w", value: await milliseconds(() => ripgrep(project, ["-tc", "-nw", NAME])) };

  const first = project.raw();
  const whole = await milliseconds(async () => {
    await first.initialize();
    const { files } = await value<ast_index_status.Result>(first, "ast_index_status", { wait: true });
    assert.ok(files > 50_000);
  });
  const { bytes } = await value<cache_stats.Result>(first, "cache_stats", {});
  const peak = (await processMemory(project, first, "VmHWM")).all;
  await shutDown(project, first);

  const second = project.raw();
  const warm = await milliseconds(async () => {
    await second.initialize();
    const { references } = await value<find_references.Result>(second, "find_references", { symbolId: NAME });
    assert.ok(references.some(({ location }) => location.fileId === "io_uring/sync.c"));
  });
  await shutDown(project, second);
  return [
    { what: "cold, to the whole index", value: whole, unit: "ms", baseline: ctags },
    { what: "peak memory, all processes", value: peak, unit: "MB", target: 2000 },
    { what: "the store on disk", value: bytes / 1e6, unit: "MB" },
    { what: "warm start, to the first answer", value: warm, unit: "ms", baseline: rg },
  ];
}
