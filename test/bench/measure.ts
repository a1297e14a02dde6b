/** Clocks, statistics and memory, and Patchbay as the benchmarks drive it. */
import assert from "node:assert/strict";
import { execFileSync, type ExecFileSyncOptions } from "node:child_process";
import { readFileSync } from "node:fs";
import type { Project } from "../support/project";
import type { RawClient } from "../support/rawClient";

export async function milliseconds(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export async function repeat<T>(times: number, work: (round: number) => Promise<T>): Promise<T[]> {
  const results = [];
  for (let round = 0; round < times; round++) results.push(await work(round));
  return results;
}

export function quantile(samples: number[], share: number): number {
  return samples.toSorted((a, b) => a - b)[Math.ceil(share * samples.length) - 1] ?? NaN;
}

export function median(samples: number[]): number {
  return quantile(samples, 0.5);
}

export function output(program: string, args: string[], options: ExecFileSyncOptions = {}): string {
  return execFileSync(program, args, {
    stdio: ["ignore", "pipe", "pipe"],
    maxBuffer: Infinity,
    ...options,
  }).toString();
}

export async function value<T>(client: RawClient, tool: string, args: object): Promise<T> {
  const { isError, content, structuredContent } = await client.call<T>(tool, { ...args, format: "json" });
  assert.ok(!isError && structuredContent, content[0]?.text);
  return structuredContent;
}

/** One of the sizes in Linux's account of a process. */
export function megabytes(pid: number | null | undefined, field: "VmHWM" | "RssAnon"): number {
  const status = readFileSync(`/proc/${String(pid)}/status`, "utf8");
  return (Number(new RegExp(`${field}:\\s*(\\d+)`).exec(status)?.[1]) * 1024) / 1e6;
}

/** The peak resident memory, or the private memory, of each of Patchbay's processes. */
export async function processMemory(project: Project, client: RawClient, field: "VmHWM" | "RssAnon") {
  const { owner, servers } = await project.status();
  const [proxy, hub, engine] = [
    megabytes(client.child.pid, field),
    megabytes(owner.pid, field),
    megabytes(servers[0]?.pid, field),
  ];
  return { proxy, hub, engine, all: proxy + hub + engine };
}

export async function shutDown(project: Project, client: RawClient): Promise<void> {
  await client.close();
  await project.run(["stop"]);
}

/** Makes the project a repository, and lets Patchbay find git. */
export function commitAll(project: Project): void {
  project.env.PATH = process.env.PATH ?? "";
  const identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.com"];
  for (const args of [["init"], ["add", "--all"], ["commit", "--message", "start"]]) {
    output("git", [...identity, ...args], { cwd: project.root, env: project.env });
  }
}
