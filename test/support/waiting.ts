import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import type { TestContext } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

/** Only a test that is about to fail waits this long. */
export const PATIENCE_MS = Number(process.env.TEST_PATIENCE_MS ?? 90_000);

/** Repeats `check` until it stops throwing, and returns its result. */
export async function eventually<T>(check: () => T | PromiseLike<T>): Promise<T> {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(25);
    }
  }
}

export function gone(pid: number): Promise<void> {
  return eventually(() => assert.ok(!isRunning(pid), `process ${pid} is still running`));
}

function isRunning(pid: number): boolean {
  try {
    process.kill(pid, 0);
    // In a container there may be no `init` to reap an orphan.
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

/** Skips a test for want of a program, which in CI is a failure. */
export function skipWithout(t: TestContext, what: string): void {
  assert.notEqual(process.env.CI, "true", `CI must provide ${what}`);
  t.skip(`needs ${what}`);
}

export const NEEDS_SIGNALS = {
  skip: process.platform === "win32" && "Windows cannot suspend a process by a signal",
};
