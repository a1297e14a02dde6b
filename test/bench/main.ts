/**
 * npm run bench -- [NAME…] [--no-codegraph]
 *
 * On a folder of your own: --ruby GEM, --parsing FOLDER EXTENSION…, or --renames FOLDER -- COMPILER…
 */
import { availableParallelism, cpus } from "node:os";
import { parseArgs } from "node:util";
import { fail } from "../../extension/scripts/common.mjs";
import { Project } from "../support/project";
import { benchmarkActivation } from "./activation";
import { benchmarkApplication } from "./application";
import { DJANGO, OPENJDK } from "./corpora";
import { benchmarkGrowth } from "./growth";
import { benchmarkLinux } from "./linux";
import { benchmarkParsing } from "./parsing";
import { benchmarkProxies } from "./proxies";
import { benchmarkQuestions } from "./questions";
import { renameInFolder, renameInGoldmark, renameInRxjs } from "./renames";
import { printTable, type Row } from "./report";
import { judgeRuby } from "./ruby";
import { benchmarkScale } from "./scale";
import { benchmarkScripts } from "./scripts";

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
    },
  });
  const { ruby, parsing, renames } = values;
  console.log(`${availableParallelism()} cores of ${cpus()[0]?.model ?? "an unknown processor"}`);
  if (ruby) return suite("Calls in a gem's tests", (project) => judgeRuby(project, ruby));
  if (parsing) return suite("Cold index", (project) => benchmarkParsing(project, parsing, positionals));
  if (renames) return suite("Renames", (project) => renameInFolder(project, renames, positionals));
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
    activation: () => suite("Activation", benchmarkActivation),
  };
  for (const name of positionals.length > 0 ? positionals : Object.keys(suites)) {
    await (
      suites[name] ?? fail(`There is no benchmark ${name}. Choose among: ${Object.keys(suites).join(", ")}`)
    )();
  }
}

void main();
