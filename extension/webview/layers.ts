/**
 * Places the modules of one folder in layers, each above what it imports.
 *
 * dagre orders each layer so that few arrows cross. It also keeps arrows straight at any cost in width, and
 * would put thirty users of one module in a single row. So the layers are chosen before it runs, and pushed
 * together afterwards.
 */
import { graphlib, layout } from "@dagrejs/dagre";
import { clamp, type Point, type Rectangle } from "./geometry";
import type { MainDependencies } from "./simplify";
import type { Dependency, Module } from "./tree";

export interface Arrow {
  dependency: Dependency;
  closesCycle: boolean;
  /** It runs vertically through each of these. */
  points: Point[];
}

export interface Layers {
  width: number;
  height: number;
  /** The top left corner of each module. */
  corners: Map<Module, Point>;
  arrows: Arrow[];
}

/** A box, or the lane of an arrow that passes a layer. `x` and `y` are its center, as in dagre. */
type Slot = Rectangle;

export const GAP = 14;
export const LAYER_GAP = 32;
/** A lane has half of `GAP` on each side, which is more than it needs. */
const LANE_WIDTH = -7;
/** The whole may be this many times as wide as its fullest layer, as long as it fits a usual editor. */
const SLACK = 1.6;
const USUAL_WIDTH = 820;

export function placeInLayers(sizes: Map<Module, Rectangle>, { down, up }: MainDependencies): Layers {
  if (sizes.size === 0) return { width: 0, height: 0, corners: new Map(), arrows: [] };
  const graph = new graphlib.Graph({ multigraph: true });
  const size = { width: 0, height: 0, nodesep: GAP, edgesep: GAP / 2, ranksep: LAYER_GAP };
  graph.setGraph(size);
  const nodes = new Map<Module, Slot & { id: string }>();
  for (const [module, { width, height }] of sizes) {
    // Paths make poor keys, since a folder may be called `constructor`.
    const node = { id: `n${nodes.size}`, x: 0, y: 0, width, height };
    nodes.set(module, node);
    graph.setNode(node.id, node);
  }
  const layerOf = assignLayers(sizes.size, down);
  const routes = [...down, ...up].flatMap((dependency, index) => {
    const { from, to } = dependency;
    const closesCycle = index >= down.length;
    const upper = nodes.get(closesCycle ? to : from);
    const lower = nodes.get(closesCycle ? from : to);
    const span = closesCycle ? layerOf(to) - layerOf(from) : layerOf(from) - layerOf(to);
    if (!upper || !lower || span < 1) return [];
    const edge = { points: [] as Point[], minlen: span };
    graph.setEdge(upper.id, lower.id, edge, `e${index}`);
    return [{ dependency, closesCycle, upper, lower, edge, lanes: [] as Slot[] }];
  });
  // Fills in the size, the centers of the nodes and the points of the edges.
  layout(graph);

  const rows = new Map<number, Slot[]>();
  for (const node of nodes.values()) rows.set(node.y, [...(rows.get(node.y) ?? []), node]);
  for (const route of routes) {
    const passed = route.edge.points.slice(1, -1).filter(({ y }) => rows.has(y));
    route.lanes = passed.map(({ x, y }) => ({ x, y, width: LANE_WIDTH, height: 0 }));
    for (const lane of route.lanes) rows.get(lane.y)?.push(lane);
  }
  const width = squeeze([...rows.values()], size.width);

  const halfRow = ({ y }: Slot) => Math.max(...(rows.get(y) ?? []).map(({ height }) => height)) / 2;
  const arrows = routes.map(({ dependency, closesCycle, upper, lower, lanes }) => {
    // The two arrows of a mutual dependency must not cover each other.
    const shift = closesCycle ? 6 : 0;
    const start = port(upper, lanes[0] ?? lower) + shift;
    const end = port(lower, lanes.at(-1) ?? upper) + shift;
    const points = [
      { x: start, y: upper.y + upper.height / 2 },
      { x: start, y: upper.y + halfRow(upper) + (closesCycle ? 6 : 0) },
      ...lanes.flatMap((lane) => [-1, 1].map((side) => ({ x: lane.x, y: lane.y + side * halfRow(lane) }))),
      { x: end, y: lower.y - halfRow(lower) - (closesCycle ? 0 : 6) },
      { x: end, y: lower.y - lower.height / 2 },
    ];
    return { dependency, closesCycle, points: closesCycle ? points.reverse() : points };
  });
  const corners = new Map<Module, Point>();
  for (const [module, node] of nodes)
    corners.set(module, { x: node.x - node.width / 2, y: node.y - node.height / 2 });
  return { width, height: size.height, corners, arrows };
}

/** Numbers the layers from the bottom. A module whose layer is full goes in the next. */
function assignLayers(modules: number, down: Dependency[]): (module: Module) => number {
  const capacity = Math.max(4, Math.round(Math.sqrt(modules)));
  const layers = new Map<Module, number>();
  const sizes: number[] = [];
  const layerOf = (module: Module): number => {
    let layer = layers.get(module);
    if (layer !== undefined) return layer;
    layer = Math.max(0, ...down.filter(({ from }) => from === module).map(({ to }) => layerOf(to) + 1));
    while ((sizes[layer] ?? 0) >= capacity) layer++;
    sizes[layer] = (sizes[layer] ?? 0) + 1;
    layers.set(module, layer);
    return layer;
  };
  for (const { from } of down) layerOf(from);

  // All is now as low as it can be. Lifting a module towards its importers shortens their arrows.
  for (const [module, layer] of [...layers].sort(([, a], [, b]) => b - a)) {
    const importers = down.filter(({ to }) => to === module).map(({ from }) => layerOf(from));
    if (importers.length <= down.filter(({ from }) => from === module).length) continue;
    let lifted = Math.min(...importers) - 1;
    while (lifted > layer && (sizes[lifted] ?? 0) >= capacity) lifted--;
    sizes[layer] = (sizes[layer] ?? 0) - 1;
    sizes[lifted] = (sizes[lifted] ?? 0) + 1;
    layers.set(module, lifted);
  }
  // dagre gives an empty layer a height too.
  const used = [...new Set(layers.values())].sort((a, b) => a - b);
  return (module) => used.indexOf(layerOf(module));
}

/** Scales the rows' positions down, then moves overlapping slots apart. Returns the new width. */
function squeeze(rows: Slot[][], oldWidth: number): number {
  const packedWidth = (row: Slot[]) => row.reduce((sum, slot) => sum + slot.width + GAP, -GAP);
  const fullest = Math.max(...rows.map(packedWidth));
  const width = Math.max(fullest, Math.min(oldWidth, fullest * SLACK, USUAL_WIDTH));
  for (const row of rows) {
    row.sort((a, b) => a.x - b.x);
    let left = 0;
    for (const slot of row) {
      slot.x = Math.max((slot.x * width) / oldWidth, left + slot.width / 2);
      left = slot.x + slot.width / 2 + GAP;
    }
    let right = width;
    for (const slot of row.toReversed()) {
      slot.x = Math.min(slot.x, right - slot.width / 2);
      right = slot.x - slot.width / 2 - GAP;
    }
  }
  return width;
}

/** Where an arrow meets the top or bottom of `box`: towards the side that it comes from. */
function port(box: Slot, towards: Slot): number {
  const reach = box.width / 2 - 14;
  const isLarge = box.height > 100;
  const offset = (towards.x - box.x) / (isLarge ? 1 : 6);
  return box.x + clamp(offset, -reach, reach);
}
