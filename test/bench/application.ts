/** The first answer in a React application with its packages installed, beside TypeScript's language service. */
import assert from "node:assert/strict";
import { cpSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { find_references } from "../../extension/src/generated/tools";
import { lines } from "../support/agents";
import type { Project } from "../support/project";
import { median, output, processMemory, repeat, shutDown, value } from "./measure";
import { downloads, npmPeer } from "./peers";
import type { Row } from "./report";

const ROUNDS = 3;
const PACKAGES = ["@medusajs/dashboard@2.4.0", "@medusajs/types@2.4.0", "@types/react@18.2.79"];
/** The second is costly: each use is found through zod's and react-hook-form's types. */
const QUESTIONS = [
  { what: "a function", place: ["src/hooks/api/products.tsx", "358", "14"] },
  { what: "a key of a zod schema", place: ["src/routes/products/product-create/constants.ts", "14", "3"] },
];

interface Run {
  lines: string[];
  time: number;
  megabytes: number;
}

export async function benchmarkApplication(project: Project): Promise<Row[]> {
  installDashboard(project);
  const compiler = npmPeer("typescript@5.9.3");
  const rows: Row[] = [];
  for (const { what, place } of QUESTIONS) {
    const rounds = await repeat(ROUNDS, async () => ({
      own: await askPatchbay(project, place),
      peer: askLanguageService(project, compiler, place),
    }));
    for (const { own, peer } of rounds) {
      const uses = new Set(peer.lines.filter((line) => line !== place.slice(0, 2).join(":")));
      assert.ok(uses.size > 0);
      assert.deepEqual(new Set(own.lines), uses);
    }
    const row = (key: "time" | "megabytes") => ({
      value: median(rounds.map(({ own }) => own[key])),
      baseline: { name: "TypeScript 5.9", value: median(rounds.map(({ peer }) => peer[key])) },
    });
    rows.push(
      { what: `${what}: cold start to its references`, ...row("time"), unit: "ms", target: 0.1 },
      { what: `${what}: peak memory, all processes`, ...row("megabytes"), unit: "MB", target: 0.25 },
    );
  }
  return rows;
}

export function installDashboard(project: Project): void {
  const folder = join(downloads, "medusa");
  const modules = join(folder, "node_modules");
  if (!existsSync(modules)) {
    output("npm", ["install", "--prefix", folder, "--ignore-scripts", "--legacy-peer-deps", ...PACKAGES]);
  }
  for (const name of ["src", "package.json"]) {
    cpSync(join(modules, "@medusajs/dashboard", name), join(project.root, name), { recursive: true });
  }
  cpSync(modules, join(project.root, "node_modules"), { recursive: true, verbatimSymlinks: true });
  const compilerOptions = { strict: true, jsx: "react-jsx", module: "preserve", target: "es2022", types: [] };
  project.write({ "tsconfig.json": JSON.stringify({ compilerOptions, include: ["src"] }) });
}

async function askPatchbay(project: Project, place: string[]): Promise<Run> {
  rmSync(join(project.home, "cache"), { recursive: true, force: true });
  const start = performance.now();
  const client = project.raw();
  await client.initialize();
  const answer = await value<find_references.Result>(client, "find_references", {
    symbolId: place.join(":"),
  });
  const time = performance.now() - start;
  const { all } = await processMemory(project, client, "VmHWM");
  await shutDown(project, client);
  return { lines: lines(answer), time, megabytes: all };
}

function askLanguageService(project: Project, compiler: string, place: string[]): Run {
  const start = performance.now();
  const script = join(__dirname, "languageService.mjs");
  const printed = output(process.execPath, [script, compiler, ...place], { cwd: project.root });
  return { ...(JSON.parse(printed) as Omit<Run, "time">), time: performance.now() - start };
}
