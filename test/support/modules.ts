/** The graph of imports between the files of one Rust crate, read from their `use` lines and paths. */
import { readdirSync, readFileSync } from "node:fs";
import { join, sep } from "node:path";

interface Module {
  /** From the crate's `src`, with `/`. */
  file: string;
  /** Each path that it names, from the crate's root. */
  paths: string[][];
  /** Where each name that it imports comes from, since others may import it from here. */
  imported: Map<string, string[]>;
  /** It holds only `mod` and `use` lines. */
  isFacade: boolean;
}

/** For each file, the files that define what it names. Tests are left out. */
export function importGraph(source: string): Map<string, Set<string>> {
  const modules = readModules(source);
  const definingFile = (path: string[], hops = 0): string | undefined => {
    const length = path.findLastIndex((_, at) => modules.has(path.slice(0, at + 1).join("::"))) + 1;
    const module = modules.get(path.slice(0, length).join("::"));
    const origin = module?.imported.get(path[length]);
    if (origin && hops < 8) return definingFile([...origin, ...path.slice(length + 1)], hops + 1);
    return module?.file;
  };
  const graph = new Map<string, Set<string>>();
  for (const { file, paths, isFacade } of modules.values()) {
    const targets = isFacade ? [] : paths.map((path) => definingFile(path) ?? file);
    graph.set(file, new Set(targets.filter((target) => target !== file)));
  }
  return graph;
}

/** The groups of two or more files in which each leads to every other. */
export function cycles(graph: Map<string, Set<string>>): string[][] {
  const reach = new Map<string, Set<string>>();
  for (const start of graph.keys()) {
    const reached = new Set([start]);
    for (const file of reached) graph.get(file)?.forEach((next) => reached.add(next));
    reach.set(start, reached);
  }
  const groups = [...reach].map(([file, reached]) =>
    [...reached].filter((it) => reach.get(it)?.has(file)).sort(),
  );
  return [...new Map(groups.map((group) => [group[0], group])).values()].filter((group) => group.length > 1);
}

function readModules(source: string): Map<string, Module> {
  const files = readdirSync(source, { recursive: true, encoding: "utf8" })
    .map((file) => file.replaceAll(sep, "/"))
    .filter((file) => file.endsWith(".rs"));
  const nameOf = (file: string) => file.replace(/(^(lib|main)|\/mod)?\.rs$/, "").replaceAll("/", "::");
  const names = new Set(files.map(nameOf));

  const modules = new Map<string, Module>();
  for (const file of files) {
    const here = nameOf(file).split("::").filter(Boolean);
    const code = withoutTextAndTests(readFileSync(join(source, file), "utf8"));
    const fromRoot = (path: string[]): string[][] => {
      if (path[0] === "crate") return [path.slice(1)];
      if (path[0] === "self") return [[...here, ...path.slice(1)]];
      const up = path.filter((part) => part === "super").length;
      if (up > 0) return [[...here.slice(0, -up), ...path.slice(up)]];
      return names.has([...here, path[0]].join("::")) ? [[...here, ...path]] : [];
    };
    const uses = [...code.matchAll(/\buse ([^;]+);/g)].flatMap(([, tree]) => flatten(tree).flatMap(fromRoot));
    const rest = code.replace(/(pub(\(.*?\))? )?\b(use [^;]+|mod \w+);|#!?\[.*\]/g, "");
    const inline = [...rest.matchAll(/\w+(::\w+)+/g)].flatMap(([path]) => fromRoot(path.split("::")));
    modules.set(nameOf(file), {
      file,
      paths: /(^|\/)tests\.rs$/.test(file) && code.includes("#[test]") ? [] : [...uses, ...inline],
      imported: new Map(uses.map((path) => [path.at(-1) ?? "", path])),
      isFacade: rest.trim() === "",
    });
  }
  return modules;
}

function withoutTextAndTests(code: string): string {
  return code
    .replace(/\/\/.*|r#"[^]*?"#|'(\\.|[^'\\])'|"(\\[^]|[^"\\])*"/g, "")
    .replace(/^#\[cfg\((all\()?test\b.*\n(#.*\n)*mod \w+ \{[^]*/m, "");
}

/** `a::{b, c::{self, d as e}}` gives `a::b`, `a::c` and `a::c::d`. */
function flatten(tree: string): string[][] {
  const paths: string[][] = [];
  const prefixes: string[][] = [[]];
  let path: string[] = [];
  for (const token of `${tree.replace(/ as \w+/g, "")},`.match(/\w+|[{},*]/g) ?? []) {
    if (token === "{") {
      prefixes.push([...(prefixes.at(-1) ?? []), ...path]);
      path = [];
    } else if (token === "," || token === "}") {
      const whole = [...(prefixes.at(-1) ?? []), ...path];
      if (path.length > 0) paths.push(whole.at(-1) === "self" ? whole.slice(0, -1) : whole);
      if (token === "}") prefixes.pop();
      path = [];
    } else {
      path.push(token);
    }
  }
  return paths;
}
