/** Draws changes by seed until enough of them break something. */
import { seeded } from "../../support/random";
import type { Change, Kind } from "./changes";
import type { CheckerError } from "./checkers/checker";
import type { Verdicts } from "./verdicts";
import { lineAt, type Workspace } from "./workspace";

export interface Trial {
  change: Change;
  /** What the checker reports with the change, and not without. */
  errors: CheckerError[];
  breaks: boolean;
}

/** The next change is always of the kind that has broken the least, among those that have changes left. */
export async function draw(
  changes: Change[],
  workspace: Workspace,
  verdicts: Verdicts,
  { seed, count }: { seed: number; count: number },
): Promise<Trial[]> {
  const random = seeded(seed);
  const pick = <T>(choices: T[]) => choices[Math.floor(random() * choices.length)] as T;
  const left = new Set(changes);
  const trials: Trial[] = [];
  const broken = (kind: Kind) => trials.filter((it) => it.breaks && it.change.kind === kind).length;
  while (left.size > 0 && trials.filter((it) => it.breaks).length < count) {
    const kinds = [...new Set([...left].map((it) => it.kind))].sort();
    const [kind] = kinds.sort((a, b) => broken(a) - broken(b));
    const ofKind = [...left].filter((it) => it.kind === kind);
    const variant = pick([...new Set(ofKind.map((it) => it.variant))].sort());
    const change = pick(ofKind.filter((it) => it.variant === variant));
    left.delete(change);
    const errors = await verdicts.newErrors(change);
    trials.push({ change, errors, breaks: errors.some((it) => !isInOwnText(workspace, change, it)) });
  }
  return trials;
}

function isInOwnText(workspace: Workspace, change: Change, { file, line }: CheckerError): boolean {
  const { edit, ownText } = change;
  if (file !== change.file || !edit || !ownText) return false;
  const isRemoved = edit.start <= ownText.start && edit.end >= ownText.end && edit.text === "";
  if (isRemoved) return false;
  const text = workspace.textAfter(change, file);
  const end = ownText.end + edit.text.length - (edit.end - edit.start);
  return line >= lineAt(text, ownText.start) && line <= lineAt(text, end);
}
