/** npm run bench [-- --no-codegraph] [-- --scaling GO_SRC] */
import { availableParallelism, cpus } from "node:os";
import { parseArgs } from "node:util";
import { fail } from "../../extension/scripts/common.mjs";
import { Project } from "../support/project";
import { benchmarkDjango } from "./django";
import { benchmarkQuestions } from "./questions";
import { printTable, type Row } from "./report";
import { benchmarkScaling } from "./scaling";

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
  const { values } = parseArgs({
    options: { "no-codegraph": { type: "boolean" }, scaling: { type: "string" } },
  });
  const { scaling } = values;
  console.log(`${availableParallelism()} cores of ${cpus()[0]?.model ?? "an unknown processor"}`);
  if (scaling) return suite("Go's sources", (project) => benchmarkScaling(project, scaling));
  await suite("Three questions", benchmarkQuestions);
  await suite("Django 5.2", (project) => benchmarkDjango(project, !values["no-codegraph"]));
}

void main();
