/** The config entry for `servers/journal.mjs`, and what that has written. */
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Project } from "./project";

export const JOURNAL_SERVER = join(__dirname, "../servers/journal.mjs");

export function journalServer(project: Project) {
  return { command: process.execPath, args: [JOURNAL_SERVER, join(project.scratch, "journal")] };
}

export function readJournal({ scratch }: Project): { started: number[]; written: string[] } {
  const file = join(scratch, "journal");
  const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n") : [];
  const after = (word: string) =>
    lines.filter((line) => line.startsWith(word)).map((line) => line.slice(word.length));
  return { started: after("started ").map(Number), written: after("wrote ") };
}
