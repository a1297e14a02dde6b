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

/** The peak resident memory of each of Patchbay's processes, in MB. It is read from Linux's /proc. */
export async function peakMemory(project: Project, client: RawClient) {
  const { owner, servers } = await project.status();
  const peak = (pid?: number | null) => megabytes(pid, "VmHWM");
  const [proxy, hub, engine] = [peak(client.child.pid), peak(owner.pid), peak(servers[0]?.pid)];
  return { proxy, hub, engine, all: proxy + hub + engine };
}

export async function shutDown(project: Project, client: RawClient): Promise<void> {
  await client.close();
  await project.run(["stop"]);
}
