/** Compares Patchbay's findings with the checker's errors, and prints where they differ. */
import { describeFinding, type Finding, placeOf } from "../findings";
import type { Row } from "../report";
import type { Change } from "./changes";
import { coveredLines } from "./coverage";
import type { Trial } from "./draw";
import type { Language } from "./language";
import type { Parse } from "./syntax";
import { lineAt, type Workspace } from "./workspace";

const SHOWN_ERRORS = 3;

export interface Score {
  trial: Trial;
  /** One finding for each reported line. */
  real: Finding[];
  wrong: Finding[];
}

export function score(
  { language, parse, workspace }: { language: Language; parse: Parse; workspace: Workspace },
  trial: Trial,
  findings: Finding[],
): Score {
  const { change, errors } = trial;
  const result: Score = { trial, real: [], wrong: [] };
  const covered = new Map<string, Set<number>>();
  const linesIn = (file: string) => {
    const tree = parse(file, workspace.textAfter(change, file));
    return errors.filter((it) => it.file === file).flatMap((it) => coveredLines(tree, language.blocks, it));
  };
  const isReal = ({ location: { fileId, startLine } }: Finding) => {
    if (!errors.some((it) => it.file === fileId)) return false;
    // Parsers differ in where they notice a syntax error.
    if (change.kind === "syntax" && fileId === change.file) return true;
    if (!covered.has(fileId)) covered.set(fileId, new Set(linesIn(fileId)));
    return covered.get(fileId)?.has(startLine);
  };
  for (const finding of new Map(findings.map((it) => [placeOf(it), it])).values()) {
    (isReal(finding) ? result.real : result.wrong).push(finding);
  }
  return result;
}

function isMissed({ trial, real }: Score): boolean {
  return trial.breaks && real.length === 0;
}

export function printDifferences(workspace: Workspace, result: Score): void {
  const { trial, wrong } = result;
  if (!isMissed(result) && wrong.length === 0) return;
  console.log(`${isMissed(result) ? "MISSED" : "WRONG"} ${describeChange(workspace, trial.change)}`);
  for (const finding of wrong) console.log(`    wrong: ${describeFinding(finding)}`);
  // The errors in the files of the wrong lines tell the most, so they come first.
  const isNear = (file: string) => Number(wrong.some(({ location }) => location.fileId === file));
  const errors = trial.errors.toSorted((a, b) => isNear(b.file) - isNear(a.file));
  for (const { file, line, message } of errors.slice(0, SHOWN_ERRORS)) {
    console.log(`    checker: ${file}:${line} ${message.replace(/\s+/g, " ").slice(0, 200)}`);
  }
  if (errors.length > SHOWN_ERRORS) console.log(`    checker: and ${errors.length - SHOWN_ERRORS} more`);
}

function describeChange(workspace: Workspace, { variant, file, subject, edit }: Change): string {
  const place = edit ? `${file}:${lineAt(workspace.sources.get(file) ?? "", edit.start)}` : file;
  return `[${variant}] ${place} ${subject}`.trimEnd();
}

export function rowsOf(scores: Score[]): Row[] {
  const breaking = scores.filter(({ trial }) => trial.breaks);
  const others = scores.filter(({ trial }) => !trial.breaks);
  const wrong = scores.flatMap((it) => it.wrong).length;
  const reported = wrong + scores.flatMap((it) => it.real).length;
  const missed = breaking.filter(isMissed).length;
  const kinds = [...new Set(breaking.map(({ trial }) => trial.change.kind))].sort();
  return [
    {
      what: `Of ${reported} reported lines, share wrong`,
      value: wrong / (reported || 1),
      unit: "",
      target: 0.01,
    },
    {
      what: `Of ${breaking.length} breaking changes, share missed`,
      value: missed / breaking.length,
      unit: "",
      target: 0.1,
    },
    {
      what: `Of ${others.length} other changes, with a wrong line`,
      value: others.filter((it) => it.wrong.length > 0).length,
      unit: "",
    },
    ...kinds.map((kind) => {
      const ofKind = breaking.filter(({ trial }) => trial.change.kind === kind);
      return {
        what: `Missed, of ${ofKind.length}: ${kind}`,
        value: ofKind.filter(isMissed).length,
        unit: "",
      };
    }),
  ];
}
