/** Ruby has no compiler to ask, so its references are judged by where a gem's calls go when its tests run. */
import { spawnSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Client } from "@modelcontextprotocol/client";
import { root } from "../../extension/scripts/common.mjs";
import { value } from "../support/agents";
import type { Project } from "../support/project";
import { needs } from "./peers";
import type { Row } from "./report";

/** A line's calls of one name. */
interface Site {
  text: string;
  /** The methods that it reached, as `file:line`, with `null` for those outside the gem. */
  reached: Set<string | null>;
  /** The methods that Patchbay lists it for. */
  proven: Set<string>;
  possible: Set<string>;
}

/** The call of `initialize` is spelled `new`, and that of `name=` is spelled `name`. */
function spelled(name: string): string {
  return name === "initialize" ? "new" : name.replace(/(?<=[\w\]])=$/, "");
}

function spells(text: string, name: string): boolean {
  if (name.startsWith("[")) return /[\w)\]]\[/.test(text);
  if (!/^\w/.test(name)) return text.includes(` ${name} `);
  return [...text.matchAll(/[\w@$]+[?!]?/g)].some(([word]) => word === name);
}

function lineOf(project: Project, file: string, line: number): string {
  return readFileSync(join(project.root, file), "utf8").split("\n")[line - 1] ?? "";
}

function trace(project: Project): Map<string, Site> {
  const output = join(project.scratch, "calls.json");
  const tests = readdirSync(project.root, { recursive: true, encoding: "utf8" }).filter((path) =>
    /^test\/(.*\/)?(\w+_test|(test|spec|tc)_\w+)\.rb$/.test(path),
  );
  const load =
    "ARGV.shift(ARGV.size).each { |test| begin; require File.expand_path(test); rescue LoadError => error; warn error; end }";
  const tracer = join(root, "test/bench/trace_calls.rb");
  const run = spawnSync(needs("ruby", "ruby"), ["-r", tracer, "-Ilib", "-Itest", "-e", load, ...tests], {
    cwd: project.root,
    env: { ...process.env, TRACE: output },
    encoding: "utf8",
    maxBuffer: Infinity,
  });
  console.log(/^\d+ (runs|tests), .*/m.exec(run.stdout)?.[0] ?? run.stderr);

  const sites = new Map<string, Site>();
  for (const [file, line, called, targetFile, targetLine] of JSON.parse(readFileSync(output, "utf8"))) {
    const [name, text] = [spelled(called), lineOf(project, file, line)];
    // What the line does not spell was called by `super`, `send` or Ruby itself. `Class#new` only passes a call on.
    if (!spells(text, name) || (called === "new" && !targetFile)) continue;
    const key = `${file}:${line} ${name}`;
    const site = sites.get(key) ?? { text, reached: new Set(), proven: new Set(), possible: new Set() };
    sites.set(key, site);
    site.reached.add(targetFile && `${targetFile}:${targetLine}`);
  }
  return sites;
}

/** A symbol to ask about, and the place that a call of it reaches. */
interface Method {
  symbolId: string;
  name: string;
  place: string;
}

/** Those that ran, and their namesakes, for which a site may be listed wrongly. */
async function methods(project: Project, agent: Client, sites: Map<string, Site>): Promise<Method[]> {
  const found = new Map<string, Method>();
  const add = (method: Method) => found.set(`${method.symbolId} ${method.place}`, method);
  const kinds = ["method", "function", "field"];
  const { symbols } = await value(agent, "search_symbols", { kinds, limit: 10_000 });
  for (const [key, { reached }] of sites) {
    const name = key.slice(key.lastIndexOf(" ") + 1);
    const namesakes = symbols.filter((it: any) => spelled(it.name) === name);
    for (const { stableId, location } of namesakes) {
      add({ symbolId: stableId, name, place: `${location.fileId}:${location.startLine}` });
    }
    for (const place of [...reached].filter((it) => it !== null)) {
      const [file = "", line] = place.split(":");
      const text = lineOf(project, file, Number(line));
      const from = /def\s+[\w@]+\./.exec(text);
      const words = [...text.matchAll(/\w+[?!]?|\[\]|[<=>+*%&|^~/-]+/g)];
      const start = from ? from.index + from[0].length : Math.max(0, text.indexOf("def "));
      const column = words.find((word) => spelled(word[0]) === name && word.index >= start)?.index;
      // An alias runs the code of another line, and a long `attr_reader` has its names on later ones.
      const inFile = namesakes.filter((it: any) => it.location.fileId === file);
      const unspelled = inFile.find((it: any) => it.kind === "field" || it.signature.startsWith("alias"));
      const symbolId = column === undefined ? unspelled?.stableId : `${place}:${column + 1}`;
      if (symbolId) add({ symbolId, name, place });
    }
  }
  return [...found.values()];
}

export async function judgeRuby(project: Project, gem: string): Promise<Row[]> {
  cpSync(gem, project.root, { recursive: true });
  const sites = trace(project);
  const agent = await project.stdio();
  const written = new Set<string>();
  for (const { symbolId, name, place } of await methods(project, agent, sites)) {
    written.add(`${place} ${name}`);
    const args = { symbolId, limit: 10_000, format: "json" };
    const answer = await agent.callTool({ name: "find_references", arguments: args });
    const { symbol, references = [], possible = [] } = answer.structuredContent as any;
    if (spelled(symbol?.name ?? "") !== name) continue;
    const siteOf = ({ location }: any) => sites.get(`${location.fileId}:${location.startLine} ${name}`);
    for (const use of references) siteOf(use)?.proven.add(place);
    for (const use of possible) siteOf(use)?.possible.add(place);
  }

  let [seen, missed, generated, proven, wrong, shared] = [0, 0, 0, 0, 0, 0];
  for (const [key, site] of sites) {
    const own = [...site.reached].filter((it) => it !== null);
    const lost = own.filter((it) => !site.proven.has(it) && !site.possible.has(it));
    const right = own.filter((it) => site.proven.has(it));
    const isWrong = site.proven.size > 0 && right.length === 0;
    seen += Number(own.length > 0);
    missed += Number(lost.length > 0);
    const name = key.slice(key.lastIndexOf(" ") + 1);
    const isGenerated = lost.length > 0 && lost.every((place) => !written.has(`${place} ${name}`));
    generated += Number(isGenerated);
    proven += Number(site.proven.size > 0);
    wrong += Number(isWrong);
    shared += Number(right.length > 0 && right.length < site.reached.size);
    if ((lost.length > 0 && !isGenerated) || isWrong) {
      const went = (isWrong ? [...site.reached] : lost).map((it) => it ?? "a library").join(", ");
      console.log(`${isWrong ? "wrong" : "missed"} ${key}, which went to ${went}\n    ${site.text.trim()}`);
    }
  }
  return [
    { what: "Call sites that reached the gem's methods", value: seen, unit: "" },
    { what: "Of those, neither proven nor possible", value: (100 * missed) / seen, unit: "%", target: 1 },
    { what: "Missed, as the method's name is computed", value: (100 * generated) / seen, unit: "%" },
    { what: "Proven call sites that ran", value: proven, unit: "" },
    { what: "Of those, never went where it was proven", value: (100 * wrong) / proven, unit: "%", target: 2 },
    { what: "Went there, and also elsewhere", value: (100 * shared) / proven, unit: "%" },
  ];
}
