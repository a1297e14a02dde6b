/**
 * Places boxes and arrows. Each open folder is laid out by itself, and is then one large box among its
 * siblings. So opening a folder lays out only a few small graphs, however large the project is.
 */
import { count } from "./dom";
import type { Rectangle } from "./geometry";
import { type Arrow, GAP, LAYER_GAP, placeInLayers } from "./layers";
import { mainChildren, mainDependencies } from "./simplify";
import { holds, type Module } from "./tree";

export interface Box extends Rectangle {
  /** A box of the kind `more` stands for the children of `module` that are left out. */
  kind: "file" | "folder" | "open" | "more";
  module: Module;
  label: string;
}

/** Its first box holds all the rest, and a folder's box comes before those in it. */
export interface Layout {
  boxes: [Box, ...Box[]];
  arrows: Arrow[];
}

const PADDING = 14;
const HEADER_HEIGHT = 32;
const MAX_LABEL_WIDTH = 220;
/** These follow the style sheet. */
const LABEL_MARGIN = 22;
const MARK_WIDTH = 16;

const ruler = new OffscreenCanvas(1, 1).getContext("2d");

/** `selected` is given a box even in a folder that is too large to show whole. */
export function layOut(module: Module, open: ReadonlySet<string>, selected?: Module): Layout {
  if (module.isFile) return single("file", module, module.name);
  if (module.parent && !open.has(module.path)) return single("folder", module, module.name);

  const children = mainChildren(module, (child) => open.has(child.path) || holds(child, selected));
  const parts = new Map(children.map((child) => [child, layOut(child, open, selected)]));
  const main = mainDependencies(
    module.dependencies.filter(({ from, to }) => parts.has(from) && parts.has(to)),
  );
  const linked = new Set(main.down.flatMap(({ from, to }) => [from, to]));
  const frames = [...parts].map(([child, { boxes }]) => [child, boxes[0]] as const);
  const graph = placeInLayers(new Map(frames.filter(([child]) => linked.has(child))), main);
  for (const [child, part] of parts) {
    const corner = graph.corners.get(child);
    if (corner) move(part, corner.x, corner.y);
  }

  const loose = [...parts].filter(([child]) => !linked.has(child)).map(([, part]) => part);
  const hidden = module.children.length - children.length;
  if (hidden > 0) loose.push(single("more", module, `${hidden} more…`));
  placeInRows(loose, graph.width, graph.height > 0 ? graph.height + LAYER_GAP : 0);

  const all = [...parts.values(), ...loose.filter(({ boxes }) => boxes[0].kind === "more")];
  const boxes = all.flatMap((part) => part.boxes);
  const arrows = [...graph.arrows, ...all.flatMap((part) => part.arrows)];
  const width = Math.max(graph.width, ...boxes.map((box) => box.x + box.width));
  const height = Math.max(graph.height, ...boxes.map((box) => box.y + box.height));
  move({ boxes, arrows }, PADDING, HEADER_HEIGHT);
  const frame: Box = {
    ...single("open", module, module.name).boxes[0],
    width: Math.max(width + 2 * PADDING, textWidth(module.name, true) + LABEL_MARGIN + 3 * MARK_WIDTH),
    height: height + HEADER_HEIGHT + PADDING,
  };
  return { boxes: [frame, ...boxes], arrows };
}

function single(kind: Box["kind"], module: Module, label: string): Layout {
  let width = Math.min(textWidth(label, kind !== "file"), MAX_LABEL_WIDTH) + LABEL_MARGIN;
  if (kind === "folder") {
    width = Math.max(width, textWidth(count(module.files, "file"), false) + LABEL_MARGIN) + MARK_WIDTH;
  }
  const height = kind === "folder" ? 40 : 28;
  return { boxes: [{ kind, module, label, x: 0, y: 0, width, height }], arrows: [] };
}

function textWidth(text: string, isBold: boolean): number {
  if (!ruler) return text.length * 8;
  ruler.font = `${isBold ? 600 : 400} 13px ${getComputedStyle(document.body).fontFamily}`;
  return Math.ceil(ruler.measureText(text).width);
}

/** Moves `parts`, which have no arrows between them, into rows that begin at `top`. */
function placeInRows(parts: Layout[], minWidth: number, top: number): void {
  const area = parts.reduce((sum, { boxes: [box] }) => sum + (box.width + GAP) * (box.height + GAP), 0);
  const width = Math.max(minWidth, Math.sqrt(area * 3));
  let x = 0;
  let y = top;
  let rowHeight = 0;
  for (const part of parts) {
    const [box] = part.boxes;
    if (x > 0 && x + box.width > width) {
      x = 0;
      y += rowHeight + GAP;
      rowHeight = 0;
    }
    move(part, x, y);
    x += box.width + GAP;
    rowHeight = Math.max(rowHeight, box.height);
  }
}

function move({ boxes, arrows }: { boxes: Box[]; arrows: Arrow[] }, right: number, down: number): void {
  for (const point of [...boxes, ...arrows.flatMap(({ points }) => points)]) {
    point.x += right;
    point.y += down;
  }
}
