/** Draws the module graph. It runs in the panel, so that laying out a large one never holds up the editor. */
import { graphlib, layout } from "@dagrejs/dagre";
import type { get_architecture } from "../src/generated/tools";
import type { PageMessage } from "./messages";

type Architecture = get_architecture.Result;
type Point = { x: number; y: number };

/** Past these a diagram stops being readable, so only the largest and heaviest are drawn. */
const MAX_MODULES = 60;
const MAX_DEPENDENCIES = 70;
const CHARACTER_WIDTH = 7.5;
const BOX_HEIGHT = 42;

const editor = acquireVsCodeApi();
const send = (message: PageMessage) => editor.postMessage(message);

addEventListener("message", ({ data }: MessageEvent<Architecture>) => {
  document.body.replaceChildren(...page(data));
});
send({ type: "ready" });

function page(architecture: Architecture): Element[] {
  const modules = architecture.modules.toSorted((a, b) => b.symbols - a.symbols).slice(0, MAX_MODULES);
  const ids = new Set(modules.map(({ id }) => id));
  const dependencies = architecture.dependencies
    .filter(({ from, to }) => from !== to && ids.has(from) && ids.has(to))
    .sort((a, b) => b.weight - a.weight)
    .slice(0, MAX_DEPENDENCIES);
  const caption = document.createElement("p");
  const [shown, all] = [{ modules, dependencies }, architecture].map(
    (part) => `${part.modules.length} modules and ${part.dependencies.length} dependencies`,
  );
  const extent = shown === all ? "" : `Showing the main ${String(shown)}, out of ${String(all)}. `;
  caption.textContent = `${extent}An arrow points at what is used, and modules in a cycle are highlighted. Click one to open it.`;
  return modules.length === 0 ? [caption] : [caption, diagram({ ...architecture, modules, dependencies })];
}

function diagram({ modules, dependencies, cycles }: Architecture): SVGElement {
  const graph = new graphlib.Graph();
  const size = { width: 0, height: 0, marginx: 4, marginy: 4, nodesep: 24, edgesep: 8, ranksep: 44 };
  graph.setGraph(size);
  const boxes = modules.map((module) => {
    const width = Math.max(module.id.length, 20) * CHARACTER_WIDTH + 16;
    const box = { x: 0, y: 0, width, height: BOX_HEIGHT };
    graph.setNode(module.id, box);
    return { module, box };
  });
  const routes = dependencies.map((dependency) => {
    const route = { points: [] as Point[] };
    graph.setEdge(dependency.from, dependency.to, route);
    return { dependency, route };
  });
  // Fills in the size, the boxes and the routes.
  layout(graph);

  const arrows = routes.map(({ dependency: { from, to, weight }, route }) => {
    const attributes = {
      class: "dependency",
      d: curve(route.points),
      "stroke-width": 1 + Math.log10(weight) / 2,
    };
    return {
      ends: [from, to],
      path: svg("path", attributes, svg("title", {}, `${from} uses ${to}: ${weight}`)),
    };
  });
  const light = (id?: string) => {
    for (const { ends, path } of arrows) path.classList.toggle("lit", id !== undefined && ends.includes(id));
  };
  const cyclic = new Set(cycles.flat());
  const nodes = boxes.map(({ module: { id, files, symbols }, box: { x, y, width, height } }) => {
    const node = svg(
      "g",
      { class: cyclic.has(id) ? "module cyclic" : "module", role: "link", "aria-label": id, tabindex: 0 },
      svg("rect", { x: x - width / 2, y: y - height / 2, width, height, rx: 6 }),
      svg("text", { x, y: y - 2 }, id),
      svg("text", { x, y: y + 12, class: "size" }, `${count(files, "file")}, ${count(symbols, "symbol")}`),
    );
    node.onclick = () => send({ type: "open", module: id });
    node.onkeydown = ({ key }) => {
      if (key === "Enter") send({ type: "open", module: id });
    };
    node.onmouseenter = node.onfocus = () => light(id);
    node.onmouseleave = node.onblur = () => light();
    return node;
  });
  const head = svg(
    "marker",
    {
      id: "arrow",
      markerUnits: "userSpaceOnUse",
      markerWidth: 8,
      markerHeight: 8,
      refX: 8,
      refY: 4,
      orient: "auto",
    },
    svg("path", { d: "M0 0L8 4L0 8z" }),
  );
  const { width, height } = size;
  const frame = { width, height, viewBox: `0 0 ${width} ${height}` };
  return svg("svg", frame, head, ...arrows.map(({ path }) => path), ...nodes);
}

/** A line through the ends of `points` that rounds the corners between. */
function curve(points: Point[]): string {
  const step = ({ x, y }: Point, index: number) => {
    const next = points[index + 1];
    if (index === 0) return `M${x} ${y}`;
    return next ? `Q${x} ${y} ${(x + next.x) / 2} ${(y + next.y) / 2}` : `L${x} ${y}`;
  };
  return points.map(step).join("");
}

function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}

function svg(
  tag: string,
  attributes: Record<string, string | number>,
  ...children: (Node | string)[]
): SVGElement {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}
