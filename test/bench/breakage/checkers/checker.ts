/** A language's real checker, which judges the changes. */
import type { spawnSync } from "node:child_process";

export interface Checker {
  /** Every error in the files as they are now, without lints. */
  errors(): Promise<CheckerError[]>;
  close?(): unknown;
}

/** Lines and columns count from 1. */
export interface CheckerError {
  /** Relative to the project. */
  file: string;
  line: number;
  column: number;
  endLine: number;
  code: string;
  message: string;
}

/** A checker that fails and names no error has judged nothing. */
export function assertJudged(run: ReturnType<typeof spawnSync>, errors: CheckerError[]): void {
  if (run.status !== 0 && errors.length === 0) {
    throw new Error(`The checker failed: ${run.error?.message ?? ""}${run.stdout}${run.stderr}`);
  }
}
