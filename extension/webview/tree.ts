/** The engine's map, with its positions in lists turned into links. */
import type { get_import_map } from "../src/generated/tools";
import type { Hotspot } from "../src/commands/architectureMessages";

/** A folder or a file. */
export interface Module {
  path: string;
  /** The path from its parent, which may have several parts. */
  name: string;
  isFile: boolean;
  files: number;
  symbols: number;
  parent?: Module;
  children: Module[];
  /** Between its children. The heaviest first. */
  dependencies: Dependency[];
  /** The siblings that it is in a cycle with, and itself. */
  cycle?: Module[];
  /** Those at any depth. */
  hotspots: Hotspot[];
}

export interface Dependency {
  from: Module;
  to: Module;
  weight: number;
}

export interface Import extends Dependency {
  line: number;
}

export interface Neighbor {
  module: Module;
  weight: number;
  imports: Import[];
}

export interface Neighbors {
  outgoing: Neighbor[];
  incoming: Neighbor[];
}

export class Tree {
  readonly top: Module;
  readonly byPath: Map<string, Module>;
  /** The largest first. */
  readonly cycles: Module[][];
  private readonly imports: Import[];

  constructor(map: get_import_map.Result, workspaceName: string) {
    const modules: Module[] = [];
    const at = (index: number) => {
      const module = modules[index];
      if (!module) throw new Error(`The map has no node ${index}.`);
      return module;
    };
    for (const node of map.nodes) {
      const parent = node.parent == null ? undefined : at(node.parent);
      const name = parent?.path ? node.path.slice(parent.path.length + 1) : node.path || workspaceName;
      const module = { ...node, name, parent, children: [], dependencies: [], hotspots: [] };
      parent?.children.push(module);
      modules.push(module);
    }
    for (const { from, to, weight } of map.dependencies) {
      at(from).parent?.dependencies.push({ from: at(from), to: at(to), weight });
    }
    this.top = at(0);
    this.byPath = new Map(modules.map((module) => [module.path, module]));
    this.imports = map.imports.map((it) => ({ ...it, from: at(it.from), to: at(it.to) }));
    this.cycles = map.cycles.map((cycle) => cycle.map(at)).sort((a, b) => b.length - a.length);
    for (const cycle of this.cycles) for (const module of cycle) module.cycle = cycle;
  }

  setHotspots(hotspots: Hotspot[]): void {
    for (const module of this.byPath.values()) module.hotspots = [];
    for (const hotspot of hotspots) {
      const file = this.byPath.get(hotspot.symbol.location.fileId);
      for (const module of lineage(file)) module.hotspots.push(hotspot);
    }
  }

  /** The imports that leave and enter `module`, grouped by what stands for the file at their other end. */
  neighbors(module: Module, standsFor: (file: Module) => Module): Neighbors {
    const outgoing = new Map<Module, Neighbor>();
    const incoming = new Map<Module, Neighbor>();
    for (const it of this.imports) {
      const leaves = holds(module, it.from);
      if (leaves === holds(module, it.to)) continue;
      const group = leaves ? outgoing : incoming;
      const other = standsFor(leaves ? it.to : it.from);
      const neighbor = group.get(other) ?? { module: other, weight: 0, imports: [] };
      neighbor.weight += it.weight;
      neighbor.imports.push(it);
      group.set(other, neighbor);
    }
    return { outgoing: heaviestFirst(outgoing.values()), incoming: heaviestFirst(incoming.values()) };
  }
}

/** The module and its ancestors, from the top down. */
export function lineage(module: Module | undefined): Module[] {
  return module ? [...lineage(module.parent), module] : [];
}

/** Whether `module` is `folder` or lies in it. */
export function holds(folder: Module, module: Module | undefined): boolean {
  return module !== undefined && (module === folder || holds(folder, module.parent));
}

export function heaviestFirst<T extends { weight: number }>(items: Iterable<T>): T[] {
  return [...items].sort((a, b) => b.weight - a.weight);
}
