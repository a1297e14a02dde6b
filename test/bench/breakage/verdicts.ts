/** The errors that each change adds, by the real checker. They are kept on disk, since checkers are slow. */
import { createHash } from "node:crypto";
import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { downloads } from "../peers";
import type { Change } from "./changes";
import type { Checker, CheckerError } from "./checkers/checker";
import { lineAt, type Workspace } from "./workspace";

/**
 * Each project has one file, named after the hash of its sources, with a line for each change. So runs
 * with any seed and count share it, and a run that is stopped loses nothing. Delete it to judge again.
 */
export class Verdicts {
  private readonly file: string;
  private readonly known = new Map<string, CheckerError[]>();
  private checker?: Checker;
  private errorsBefore: CheckerError[] = [];

  constructor(
    name: string,
    private readonly workspace: Workspace,
    private readonly startChecker: () => Checker,
  ) {
    const hash = createHash("sha256").update(JSON.stringify([...workspace.sources]));
    this.file = join(downloads, "breakage", `${name}-${hash.digest("hex").slice(0, 12)}.jsonl`);
    mkdirSync(dirname(this.file), { recursive: true });
    const lines = existsSync(this.file) ? readFileSync(this.file, "utf8").split("\n") : [];
    for (const line of lines.filter(Boolean)) {
      const { change, errors } = JSON.parse(line);
      this.known.set(keyOf(change), errors);
    }
  }

  async newErrors(change: Change): Promise<CheckerError[]> {
    const known = this.known.get(keyOf(change));
    if (known) return known;
    if (!this.checker) {
      this.checker = this.startChecker();
      this.errorsBefore = await this.checker.errors();
      console.log(`Judging changes. The untouched project has ${this.errorsBefore.length} errors.`);
    }
    const checker = this.checker;
    const errors = this.withoutOld(change, await this.workspace.during(change, () => checker.errors()));
    this.known.set(keyOf(change), errors);
    appendFileSync(this.file, `${JSON.stringify({ change, errors })}\n`);
    return errors;
  }

  async close(): Promise<void> {
    await this.checker?.close?.();
  }

  /** An old error is known by its line and code, since the change may alter the names in its message. */
  private withoutOld(change: Change, errors: CheckerError[]): CheckerError[] {
    const left = [...errors];
    for (const old of this.errorsBefore) {
      const line = this.lineAfter(change, old);
      const isSame = (it: CheckerError) => it.file === old.file && it.line === line && it.code === old.code;
      const exact = left.findIndex((it) => isSame(it) && it.message === old.message);
      const index = exact >= 0 ? exact : left.findIndex(isSame);
      if (index >= 0) left.splice(index, 1);
    }
    return left;
  }

  /** Where the change moves an error's line to. */
  private lineAfter({ file: changed, edit }: Change, { file, line }: CheckerError): number {
    if (file !== changed || !edit) return line;
    const source = this.workspace.sources.get(file) ?? "";
    const [first, last] = [lineAt(source, edit.start), lineAt(source, edit.end)];
    const addedLines = edit.text.split("\n").length - 1 - (last - first);
    return line < last ? line : line + addedLines;
  }
}

function keyOf({ file, edit }: Change): string {
  return JSON.stringify([file, edit]);
}
