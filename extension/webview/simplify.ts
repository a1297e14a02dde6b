/** Chooses what to draw of one folder. All of a large folder's boxes and arrows would hide each other. */
import type { Dependency, Module } from "./tree";

/** This also bounds the time that a layout takes. */
export const MAX_CHILDREN = 30;
/** Up to this many, every dependency is drawn. */
const FEW_DEPENDENCIES = 10;
const HEAVIEST_PER_MODULE = 2;
const MAX_CLOSING_CYCLES = 3;

export interface MainDependencies {
  /** These have no cycle, so they can all point down. */
  down: Dependency[];
  /** Each of these closes a cycle of heavier dependencies. */
  up: Dependency[];
}

/** The children that matter most, and any that `isWanted`. */
export function mainChildren(folder: Module, isWanted: (child: Module) => boolean): Module[] {
  const scores = new Map(folder.children.map((child) => [child, child.symbols]));
  const score = (child: Module) => scores.get(child) ?? 0;
  for (const { from, to, weight } of folder.dependencies) {
    scores.set(from, score(from) + weight);
    scores.set(to, score(to) + weight);
  }
  // A box that says "2 more" would save nothing.
  if (folder.children.length <= MAX_CHILDREN + 2) return folder.children;
  const main = new Set(folder.children.toSorted((a, b) => score(b) - score(a)).slice(0, MAX_CHILDREN));
  return folder.children.filter((child) => main.has(child) || isWanted(child));
}

/**
 * `dependencies` come heaviest first.
 *
 * Each module keeps its two heaviest dependencies and its heaviest dependent. Of those, A → C is dropped
 * if A → B → C is drawn (a transitive reduction).
 */
export function mainDependencies(dependencies: Dependency[]): MainDependencies {
  const acyclic = new Graph();
  const down: Dependency[] = [];
  const up: Dependency[] = [];
  for (const dependency of dependencies) {
    if (acyclic.reaches(dependency.to, dependency.from)) {
      up.push(dependency);
    } else {
      acyclic.add(dependency);
      down.push(dependency);
    }
  }
  if (dependencies.length <= FEW_DEPENDENCIES) return { down, up };

  const heavy = new Graph();
  const imported = new Set<Module>();
  const candidates: Dependency[] = [];
  for (const dependency of down) {
    if (heavy.targets(dependency.from).length >= HEAVIEST_PER_MODULE && imported.has(dependency.to)) continue;
    heavy.add(dependency);
    imported.add(dependency.to);
    candidates.push(dependency);
  }
  const isImplied = ({ from, to }: Dependency) =>
    heavy.targets(from).some((via) => via !== to && heavy.reaches(via, to));
  return { down: candidates.filter((it) => !isImplied(it)), up: up.slice(0, MAX_CLOSING_CYCLES) };
}

class Graph {
  private readonly edges = new Map<Module, Module[]>();

  add({ from, to }: Dependency): void {
    this.edges.set(from, [...this.targets(from), to]);
  }

  targets(from: Module): Module[] {
    return this.edges.get(from) ?? [];
  }

  reaches(from: Module, to: Module): boolean {
    const seen = new Set([from]);
    // Iterating a set also visits what is added meanwhile.
    for (const module of seen) for (const target of this.targets(module)) seen.add(target);
    return seen.has(to);
  }
}
