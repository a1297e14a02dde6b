/** Whether time and memory per line hold on a tree ten times larger: Go's `net` package against all of Go. */
import assert from "node:assert/strict";
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { find_references } from "../../extension/src/generated/tools";
import type { Project } from "../support/project";
import { median, processMemory, repeat, shutDown, value } from "./measure";
import { ripgrep } from "./peers";
import type { Row } from "./report";

const ROUNDS = 3;

/** `sources` is the `src` folder of a Go distribution. */
export async function benchmarkScaling(project: Project, sources: string): Promise<Row[]> {
  const copy = (path: string) =>
    cpSync(join(sources, path), join(project.root, path), { recursive: true, dereference: true });
  copy("go.mod");
  copy("net");
  const small = await measure(project);
  copy(".");
  const large = await measure(project);
  assert.ok(
    large.thousands >= 10 * small.thousands,
    `${sources} is not ten times the size of its net package`,
  );

  const name = `net, ${Math.round(small.thousands)}k lines`;
  const row = (what: string, key: "time" | "memory", unit: string): Row => ({
    what: `${what} per 1,000 of ${Math.round(large.thousands)}k lines`,
    value: large[key] / large.thousands,
    unit,
    baseline: { name, value: small[key] / small.thousands },
    target: 1.5,
  });
  return [row("cold start", "time", "ms"), row("the engine's peak memory", "memory", "MB")];
}

async function measure(project: Project) {
  const counts = ripgrep(project, ["--count", "--no-filename", "-tgo", ""]).trim().split("\n");
  const rounds = await repeat(ROUNDS, async () => {
    rmSync(join(project.home, "cache"), { recursive: true, force: true });
    const start = performance.now();
    const client = project.raw();
    await client.initialize();
    const args = { symbolId: "net/ipsock.go#SplitHostPort", limit: 10_000 };
    const { references } = await value<find_references.Result>(client, "find_references", args);
    const time = performance.now() - start;
    assert.ok(references.some(({ location }) => location.fileId === "net/http/transport.go"));
    await value(client, "warm_cache", {});
    const memory = (await processMemory(project, client, "VmHWM")).engine;
    await shutDown(project, client);
    return { time, memory };
  });
  return {
    thousands: counts.reduce((sum, count) => sum + Number(count), 0) / 1000,
    time: median(rounds.map(({ time }) => time)),
    memory: median(rounds.map(({ memory }) => memory)),
  };
}
