/** Renames seeded symbols one at a time, and lets the real compiler judge each. */
import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { text, value } from "../support/agents";
import type { Project } from "../support/project";
import { seeded } from "../support/random";
import { snapshot } from "../support/tree";
import { judgeWith } from "./compiler";
import { goldmark, rxjs } from "./packages";
import { TSC } from "./peers";
import type { Row } from "./report";

const COUNT = Number(process.env.RENAMES ?? 50);
const SEED = Number(process.env.SEED ?? 1);

export function renameInRxjs(project: Project): Promise<Row[]> {
  return renameInFolder(project, rxjs(), [process.execPath, TSC]);
}

export function renameInGoldmark(project: Project): Promise<Row[]> {
  // With one analyser named, vet is the type checker, for tests too.
  return renameInFolder(project, goldmark(), ["go", "vet", "-bools", "./..."]);
}

export function renameInFolder(project: Project, folder: string, compiler: string[]): Promise<Row[]> {
  cpSync(folder, project.root, { recursive: true });
  return renameIn(project, compiler);
}

/** A refused rename counts as a failure too. */
async function renameIn(project: Project, compiler: string[]): Promise<Row[]> {
  const complaint = judgeWith(project, compiler);
  const [agent, before] = [await project.stdio(), snapshot(project.root)];
  const random = seeded(SEED);
  const candidates = async (kinds: string[]): Promise<any[]> => {
    const { symbols } = await value(agent, "search_symbols", { kinds, limit: 10_000 });
    // A constructor, an entry point and a Go field that embeds a type have no name of their own to change.
    const hasOwnName = ({ name, qualifiedName, kind, signature, location }: any) =>
      !`.${qualifiedName}`.endsWith(`.${name}.${name}`) &&
      /^\w+$/.test(name) &&
      !/^(constructor|init|main|_)$/.test(name) &&
      !(kind === "field" && location.fileId.endsWith(".go") && /^[*\w.]+$/.test(signature));
    return symbols.filter(hasOwnName);
  };
  const draw = async (kinds: string[], count: number) => {
    const named = await candidates(kinds);
    return Array.from({ length: count }, () => named.splice(Math.floor(random() * named.length), 1)[0]);
  };
  const [methods, fields] = [Math.round(COUNT * 0.4), Math.round(COUNT * 0.2)];
  const others = ["class", "interface", "enum", "type", "function", "constant", "variable", "macro"];
  const hasMethods = (await candidates(["method"])).length >= methods;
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
