/**
 * npm run bench -- [NAME…] [--no-codegraph]
 *
 * On a folder of your own:
 *   --ruby GEM
 *   --parsing FOLDER EXTENSION…
 *   --renames FOLDER -- COMPILER…
 *   --moves FOLDER -- COMMAND…
 *   --breakage FOLDER LANGUAGE
 *   --replay REPOSITORY [COUNT]
 *   --history REPOSITORY
 *   --tests FOLDER [--rounds COUNT] [--target TARGET] -- COMMAND…
 *   --tests FOLDER [--rounds COUNT] --target TARGET --inspect LINE
 */
import { availableParallelism, cpus } from "node:os";
import { parseArgs } from "node:util";
import { fail } from "../../extension/scripts/common.mjs";
import { Project } from "../support/project";
import { benchmarkActivation } from "./activation";
import { benchmarkApplication } from "./application";
import { benchmarkBreakage, SUBJECTS } from "./breakage/main";
import { DJANGO, OPENJDK } from "./corpora";
import { benchmarkFinding } from "./finding";
import { benchmarkHistory } from "./history";
import { benchmarkGrowth } from "./growth";
import { benchmarkCheck, benchmarkHook } from "./hook";
import { benchmarkLinux } from "./linux";
import { moveInFolder, moveInRxjs, moveInSqlparse } from "./moves";
import { benchmarkParsing } from "./parsing";
import { benchmarkProxies } from "./proxies";
import { benchmarkQuestions } from "./questions";
import { renameInFolder, renameInGoldmark, renameInRxjs } from "./renames";
import { replayCommits } from "./replay";
import { printTable, type Row } from "./report";
import { judgeRuby } from "./ruby";
import { benchmarkScale } from "./scale";
import { benchmarkScripts } from "./scripts";
import { compareTests } from "./tests";

async function suite(title: string, benchmark: (project: Project) => Promise<Row[]>): Promise<void> {
  const project = new Project({});
  try {
    printTable(title, await benchmark(project));
  } finally {
    await project.dispose();
  }
}

async function main(): Promise<void> {
  if (process.platform !== "linux") fail("The benchmarks read memory from /proc, and so run on Linux only.");
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      "no-codegraph": { type: "boolean" },
      ruby: { type: "string" },
      parsing: { type: "string" },
      renames: { type: "string" },
      moves: { type: "string" },
      breakage: { type: "string" },
      replay: { type: "string" },
      history: { type: "string" },
      tests: { type: "string" },
      rounds: { type: "string", default: "5" },
      target: { type: "string" },
      inspect: { type: "string", multiple: true },
    },
  });
  const { ruby, parsing, renames, moves, breakage, replay, history } = values;
  console.log(`${availableParallelism()} cores of ${cpus()[0]?.model ?? "an unknown processor"}`);
  if (ruby) return suite("Calls in a gem's tests", (project) => judgeRuby(project, ruby));
  if (parsing) return suite("Cold index", (project) => benchmarkParsing(project, parsing, positionals));
  if (renames) return suite("Renames", (project) => renameInFolder(project, renames, positionals));
  if (moves) return suite("Moves", (project) => moveInFolder(project, moves, positionals));
  if (replay)
    return suite("Commits", (project) => replayCommits(project, replay, Number(positionals[0] ?? 100)));
  if (history) return suite("History", (project) => benchmarkHistory(project, history));
  const { tests, rounds, target, inspect } = values;
  if (tests)
    return suite("Tests", (project) =>
      compareTests(project, tests, positionals, { rounds: Number(rounds), target, inspect }),
    );
  if (breakage) return suite("Breakage", (project) => benchmarkBreakage(project, positionals[0], breakage));
  const suites: Record<string, () => Promise<void>> = {
    questions: () => suite("Three questions", benchmarkQuestions),
    django: () => suite("Django 5.2", (project) => benchmarkScale(project, DJANGO, !values["no-codegraph"])),
    openjdk: () => suite("OpenJDK 17", (project) => benchmarkScale(project, OPENJDK, false)),
    linux: () => suite("Linux 6.1", benchmarkLinux),
    application: () => suite("medusa-dashboard 2.4", benchmarkApplication),
    growth: () => suite("Ten times the input", benchmarkGrowth),
    scripts: () => suite("Code mode", benchmarkScripts),
    proxies: () => suite("In front of another server", benchmarkProxies),
    renames: async () => {
      await suite("Renames in rxjs", renameInRxjs);
      await suite("Renames in goldmark", renameInGoldmark);
    },
    "moves-typescript": () => suite("Moves in rxjs", moveInRxjs),
    "moves-python": () => suite("Moves in sqlparse", moveInSqlparse),
    finding: () => suite("Finding code in Django 5.2", benchmarkFinding),
    "hook-django": () => suite("The hook in Django 5.2", benchmarkHook),
    "hook-medusa": () => suite("A check of medusa-dashboard 2.4", benchmarkCheck),
    ...Object.fromEntries(
      Object.entries(SUBJECTS).map(([language, { name }]) => [
        `breakage-${language}`,
        () => suite(`Breakage in ${name}`, (project) => benchmarkBreakage(project, language)),
      ]),
    ),
    activation: () => suite("Activation", benchmarkActivation),
  };
  const names = Object.keys(suites);
  for (const wanted of positionals.length > 0 ? positionals : names) {
    // `breakage` stands for `breakage-go` and all its neighbours.
    const chosen = names.filter((name) => name === wanted || name.startsWith(`${wanted}-`));
    if (chosen.length === 0) fail(`There is no benchmark ${wanted}. Choose among: ${names.join(", ")}`);
    for (const name of chosen) await suites[name]?.();
  }
}

void main();
