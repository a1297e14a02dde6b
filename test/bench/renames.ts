/** Renames seeded symbols one at a time, and lets the real compiler judge each. */
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { root } from "../../extension/scripts/common.mjs";
import { text, value } from "../support/agents";
import { FULL_PATH } from "../support/programs";
import type { Project } from "../support/project";
import { seeded } from "../support/random";
import { snapshot } from "../support/tree";
import { output } from "./measure";
import { downloads, npmPeer } from "./peers";
import type { Row } from "./report";

const COUNT = Number(process.env.RENAMES ?? 50);
const SEED = Number(process.env.SEED ?? 1);
const GOLDMARK = "golang-github-yuin-goldmark-dev";

export function renameInRxjs(project: Project): Promise<Row[]> {
  cpSync(join(npmPeer("rxjs@7.8.2"), "src"), project.root, {
    recursive: true,
    filter: (path) => !/\.(json|js)$/.test(path),
  });
  const compilerOptions = { strict: true, noEmit: true, target: "es2020", module: "preserve", types: [] };
  project.write({ "tsconfig.json": JSON.stringify({ compilerOptions }) });
  return renameIn(project, [process.execPath, join(root, "node_modules/typescript-native/bin/tsc")]);
}

export function renameInGoldmark(project: Project): Promise<Row[]> {
  const folder = join(downloads, GOLDMARK);
  if (!existsSync(join(folder, "usr"))) {
    mkdirSync(folder, { recursive: true });
    output("apt-get", ["download", GOLDMARK], { cwd: folder });
    output("dpkg-deb", ["--extract", readdirSync(folder)[0] ?? "", "."], { cwd: folder });
  }
  cpSync(join(folder, "usr/share/gocode/src/github.com/yuin/goldmark"), project.root, { recursive: true });
  // With one analyser named, vet is the type checker, for tests too.
  return renameIn(project, ["go", "vet", "-bools", "./..."]);
}

export function renameInFolder(project: Project, folder: string, compiler: string[]): Promise<Row[]> {
  cpSync(folder, project.root, { recursive: true });
  return renameIn(project, compiler);
}

/** A refused rename counts as a failure too. */
async function renameIn(project: Project, [compiler = "", ...args]: string[]): Promise<Row[]> {
  const compile = () => {
    const env = { ...process.env, PATH: FULL_PATH, CGO_ENABLED: "0" };
    const { status, stdout, stderr } = spawnSync(compiler, args, {
      cwd: project.root,
      env,
      encoding: "utf8",
    });
    assert.ok(status === 0 || `${stdout}${stderr}`, `${compiler} cannot be run`);
    return status === 0 ? [] : `${stdout}${stderr}`.split("\n").filter((line) => /^[^\s#]/.test(line));
  };
  // A newer compiler's library may fault a project as it is published.
  const known = compile();
  assert.ok(known.length <= 1, known.join("\n"));
  const complaint = () => {
    const errors = compile();
    return errors.length > known.length
      ? errors
          .filter((it) => !known.includes(it))
          .slice(0, 3)
          .join("\n    ")
      : "";
  };
  const [agent, before] = [await project.stdio(), snapshot(project.root)];
  const random = seeded(SEED);
  const draw = async (kinds: string[], count: number) => {
    const { symbols } = await value(agent, "search_symbols", { kinds, limit: 10_000 });
    // A constructor, an entry point and a Go field that embeds a type have no name of their own to change.
    const hasOwnName = ({ name, qualifiedName, kind, signature, location }: any) =>
      !`.${qualifiedName}`.endsWith(`.${name}.${name}`) &&
      /^\w+$/.test(name) &&
      !/^(constructor|init|main|_)$/.test(name) &&
      !(kind === "field" && location.fileId.endsWith(".go") && /^[*\w.]+$/.test(signature));
    const named = symbols.filter(hasOwnName);
    return Array.from({ length: count }, () => named.splice(Math.floor(random() * named.length), 1)[0]);
  };
  const [methods, fields] = [Math.round(COUNT * 0.4), Math.round(COUNT * 0.2)];
  const others = ["class", "interface", "enum", "type", "function", "constant", "variable", "macro"];
  const hasMethods =
    (await value(agent, "search_symbols", { kinds: ["method"], limit: methods })).symbols.length >= methods;
  const chosen = [
    ...(await draw([hasMethods ? "method" : "function"], methods)),
    ...(await draw(["field"], fields)),
    ...(await draw(others, COUNT - methods - fields)),
  ];

  let [failed, unflagged, flagged] = [0, 0, 0];
  for (const { stableId, name, qualifiedName, location } of chosen) {
    const args = { symbolId: stableId, newName: `${name}Renamed`, format: "json" };
    const result = await agent.callTool({ name: "rename_symbol", arguments: args });
    const { message, possibleTotal } = result.structuredContent as any;
    const problem = result.isError ? `refused: ${message}` : complaint();
    if (possibleTotal > 0) flagged++;
    if (problem) {
      failed++;
      if (possibleTotal === 0) unflagged++;
      const place = `${location.fileId}:${location.startLine}`;
      console.log(`${qualifiedName} at ${place}, ${possibleTotal ?? 0} possible\n    ${problem}`);
    }
    await text(agent, "abort");
    assert.deepEqual(snapshot(project.root), before);
  }
  return [
    { what: `Of ${COUNT} renames, refused or not compiled`, value: failed, unit: "", target: COUNT * 0.04 },
    { what: "Not compiled, with nothing in `possible`", value: unflagged, unit: "", target: 0 },
    { what: "With something in `possible`", value: flagged, unit: "" },
  ];
}
