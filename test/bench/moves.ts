/** Moves seeded definitions, files and folders one at a time. A compiler or a test suite judges each move. */
import assert from "node:assert/strict";
import { cpSync, existsSync } from "node:fs";
import { basename, dirname, extname, join } from "node:path";
import type { Client } from "@modelcontextprotocol/client";
import { text, value } from "../support/agents";
import { PROGRAMS } from "../support/programs";
import type { Project } from "../support/project";
import { seeded } from "../support/random";
import { snapshot } from "../support/tree";
import { judgeWith } from "./compiler";
import { rxjs, sqlparse } from "./packages";
import { TSC } from "./peers";
import type { Row } from "./report";

const COUNT = Number(process.env.MOVES ?? 50);
const SEED = Number(process.env.SEED ?? 1);
const KINDS = ["class", "interface", "enum", "type", "function", "constant", "variable"];
const SOURCE = /(?<!\.d)\.(tsx?|py)$/;
/** The judge would not notice if one of these were lost, so they are neither moved nor moved to. */
const UNJUDGED = /(^|\/)(tests?|docs|examples|node_modules)\/|\.(test|spec)\.|(^|\/)(setup|conftest)\.py$/;
/** These have their meaning by their name and place. */
const FIXED = /(^|\/)(index\.tsx?|__\w+__\.py)$/;

interface Move {
  what: string;
  symbolId: string;
  to: string;
}

export function moveInRxjs(project: Project): Promise<Row[]> {
  return moveInFolder(project, rxjs(), [process.execPath, TSC]);
}

export function moveInSqlparse(project: Project): Promise<Row[]> {
  const python = join(PROGRAMS, "pytest/bin/python");
  return moveInFolder(project, sqlparse(), [python, join(__dirname, "check_package.py"), "sqlparse"]);
}

export async function moveInFolder(project: Project, folder: string, command: string[]): Promise<Row[]> {
  cpSync(folder, project.root, { recursive: true, verbatimSymlinks: true });
  const complaint = judgeWith(project, command);
  const agent = await project.stdio();
  const before = snapshot(project.root);
  const files = Object.keys(before).filter((it) => SOURCE.test(it) && !UNJUDGED.test(it));

  const counts = { refused: 0, broken: 0, unflagged: 0, flagged: 0 };
  for (const { what, symbolId, to } of await drawMoves(project, agent, files.sort())) {
    const result = await agent.callTool({ name: "move_symbol", arguments: { symbolId, to, format: "json" } });
    const { message, possibleTotal, mentionsTotal } = result.structuredContent as any;
    if (result.isError) {
      counts.refused++;
      console.log(`REFUSED ${what} to ${to}\n    ${message}`);
    } else {
      assert.notDeepEqual(snapshot(project.root), before, `${what} was not moved`);
      const isFlagged = possibleTotal + mentionsTotal > 0;
      if (isFlagged) counts.flagged++;
      const problem = complaint();
      if (problem) {
        counts.broken++;
        if (!isFlagged) counts.unflagged++;
        console.log(
          `BROKEN ${what} to ${to}, ${possibleTotal} possible, ${mentionsTotal} mentions\n    ${problem}`,
        );
      }
      await text(agent, "abort");
    }
    assert.deepEqual(snapshot(project.root), before);
  }
  return [
    {
      what: `Of ${COUNT} moves, refused or broken`,
      value: counts.refused + counts.broken,
      unit: "",
      target: COUNT * 0.04,
    },
    { what: "Refused", value: counts.refused, unit: "" },
    {
      what: "Broken, with nothing in `possible` or `mentions`",
      value: counts.unflagged,
      unit: "",
      target: 0,
    },
    { what: "With something in `possible` or `mentions`", value: counts.flagged, unit: "" },
  ];
}

/** Of every ten moves, six are of a definition (half to a new file), three of a file, and one of a folder. */
async function drawMoves(project: Project, agent: Client, files: string[]): Promise<Move[]> {
  const random = seeded(SEED);
  const pick = <T>(choices: T[]) =>
    choices[Math.floor(random() * choices.length)] ?? assert.fail("The project is too small.");
  const take = <T>(choices: T[]) => choices.splice(choices.indexOf(pick(choices)), 1)[0] as T;
  const isInside = (path: string, folder: string) => folder === "." || `${path}/`.startsWith(`${folder}/`);

  const { symbols } = await value(agent, "search_symbols", { kinds: KINDS, limit: 10_000 });
  const definitions: any[] = symbols.filter(
    ({ name, qualifiedName, location }: any) =>
      name === qualifiedName && /^(?!__)\w+$/.test(name) && files.includes(location.fileId),
  );
  const modules = files.filter((it) => !FIXED.test(it));
  const unmoved = [...modules];
  const folders = [...new Set(files.map(dirname))];
  // The folder that holds everything is named by the judge's command or its configuration.
  const subfolders = folders.filter((folder) => !files.every((file) => isInside(file, folder)));

  const definition = (destination: (file: string) => string): Move => {
    const { name, stableId, location } = take(definitions);
    return { what: `${name} of ${location.fileId}`, symbolId: stableId, to: destination(location.fileId) };
  };
  const newFile = (file: string) => join(pick(folders), `moved${extname(file)}`);
  // People move a definition to a related file, so it is a neighbour if there is one.
  const existingFile = (file: string) => {
    const others = modules.filter((it) => it !== file && extname(it) === extname(file));
    const neighbours = others.filter((it) => dirname(it) === dirname(file));
    return pick(neighbours.length > 0 ? neighbours : others);
  };
  const path = (from: string): Move => {
    const folder = pick(folders.filter((it) => !isInside(it, from)));
    const to = join(folder, basename(from));
    const isTaken = existsSync(join(project.root, to));
    return { what: from, symbolId: from, to: isTaken ? join(folder, `moved_${basename(from)}`) : to };
  };

  return Array.from({ length: COUNT }, (_, index) => {
    if (index % 10 === 9) return path(pick(subfolders));
    if (index % 10 >= 6) return path(unmoved.length > 0 ? take(unmoved) : pick(modules));
    return definition(index % 2 === 0 ? newFile : existingFile);
  });
}
