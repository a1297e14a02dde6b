/**
 * Breaks a project in seeded ways, one at a time, and compares what `diagnostics` finds since the last commit
 * with what the language's real checker finds. With JUDGE_ONLY set, it only fills the cache of verdicts.
 */
import { appendFileSync, cpSync } from "node:fs";
import { basename, join, relative, resolve } from "node:path";
import { fail } from "../../../extension/scripts/common.mjs";
import type { Project } from "../../support/project";
import { findingsSince } from "../findings";
import { commitAll } from "../measure";
import { fst, goldmark, httpServer, pipAudit, rxjs } from "../packages";
import type { Row } from "../report";
import { possibleChanges } from "./changes";
import { draw, type Trial } from "./draw";
import type { Language } from "./language";
import { GO } from "./languages/go";
import { JAVA } from "./languages/java";
import { PYTHON } from "./languages/python";
import { RUST } from "./languages/rust";
import { TYPESCRIPT } from "./languages/typescript";
import { printDifferences, rowsOf, score, type Score } from "./score";
import { loadParser } from "./syntax";
import { Verdicts } from "./verdicts";
import { Workspace } from "./workspace";

const COUNT = Number(process.env.CHANGES ?? 100);
const SEED = Number(process.env.SEED ?? 1);

/** Each language, with the package that it is measured on. */
export const SUBJECTS: Record<string, { language: Language; name: string; folder: () => string }> = {
  typescript: { language: TYPESCRIPT, name: "rxjs", folder: rxjs },
  python: { language: PYTHON, name: "pip-audit", folder: pipAudit },
  go: { language: GO, name: "goldmark", folder: goldmark },
  rust: { language: RUST, name: "fst", folder: fst },
  java: { language: JAVA, name: "jdk.httpserver", folder: httpServer },
};

/** Without `ownFolder`, it breaks the language's package. */
export async function benchmarkBreakage(
  project: Project,
  languageName = "",
  ownFolder?: string,
): Promise<Row[]> {
  const subject = SUBJECTS[languageName] ?? fail(`Name a language: ${Object.keys(SUBJECTS).join(", ")}`);
  const { language } = subject;
  const folder = resolve(ownFolder ?? subject.folder());
  const isCopied = (path: string) =>
    basename(path) !== ".git" && !language.leftOut?.test(relative(folder, path));
  cpSync(folder, project.root, { recursive: true, verbatimSymlinks: true, filter: isCopied });

  const parse = await loadParser();
  const workspace = new Workspace(project.root, language);
  const name = ownFolder ? basename(folder) : subject.name;
  const startChecker = () => language.startChecker(project.root, project.scratch);
  const verdicts = project.closing(new Verdicts(name, workspace, startChecker));
  const changes = possibleChanges(language, parse, workspace.sources);
  const trials = await draw(changes, workspace, verdicts, { seed: SEED, count: COUNT });
  if (process.env.JUDGE_ONLY) return countByVariant(trials);

  appendFileSync(join(project.root, ".gitignore"), "\nnode_modules\n");
  commitAll(project);
  const client = project.raw();
  await client.initialize();
  const scores: Score[] = [];
  for (const trial of trials) {
    const findings = await workspace.during(trial.change, () => findingsSince(client, "HEAD"));
    const result = score({ language, parse, workspace }, trial, findings);
    printDifferences(workspace, result);
    scores.push(result);
  }
  return rowsOf(scores);
}

function countByVariant(trials: Trial[]): Row[] {
  return [...new Set(trials.map(({ change }) => change.variant))].map((variant) => {
    const drawn = trials.filter(({ change }) => change.variant === variant);
    const value = drawn.filter(({ breaks }) => breaks).length;
    return { what: `Breaking, of ${drawn.length} drawn: ${variant}`, value, unit: "" };
  });
}
