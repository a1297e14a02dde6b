/** A project's source files on disk, to which one change at a time is made. */
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Change } from "./changes";
import { applyEdit } from "./edits";
import type { Language } from "./language";

const NOT_OWN = /(^|\/)(node_modules|vendor)\//;

export class Workspace {
  /** The untouched text of each file, by its path. */
  readonly sources = new Map<string, string>();

  constructor(
    readonly root: string,
    language: Language,
  ) {
    for (const file of readdirSync(root, { recursive: true, encoding: "utf8" }).sort()) {
      if (language.sources.test(file) && !NOT_OWN.test(file)) {
        this.sources.set(file, readFileSync(join(root, file), "utf8"));
      }
    }
  }

  /** The text of a file once the change is made. */
  textAfter({ file: changed, edit }: Change, file: string): string {
    const source = this.sources.get(file) ?? "";
    if (file !== changed) return source;
    return edit ? applyEdit(source, edit) : "";
  }

  /** Makes the change, runs `work`, and takes the change back. */
  async during<T>(change: Change, work: () => Promise<T>): Promise<T> {
    const path = join(this.root, change.file);
    if (change.edit) writeFileSync(path, this.textAfter(change, change.file));
    else rmSync(path);
    try {
      return await work();
    } finally {
      writeFileSync(path, this.sources.get(change.file) ?? "");
    }
  }
}

/** The line, counting from 1, that an offset is on. */
export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split("\n").length;
}
