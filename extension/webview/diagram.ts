/** Draws a layout, and lights up the selection with its neighbors. */
import { directArrow, routedArrow } from "./arrows";
import { count, html, svg } from "./dom";
import { center, type Point } from "./geometry";
import type { Box, Layout } from "./layout";
import { mark, marksOf } from "./marks";
import { lineage, type Module, type Neighbors } from "./tree";

/** In each direction. The other neighbors are only outlined. */
const MAX_DIRECT_ARROWS = 12;

export interface BoxActions {
  select: (module: Module) => void;
  /** Opens a file, or opens or closes a folder. */
  activate: (module: Module) => void;
}

export class Diagram {
  readonly element = html("div", { class: "diagram", role: "tree", "aria-label": "Folders and files" });
  private readonly directArrows = svg("svg", { class: "arrows", "aria-hidden": "true" });
  private elements = new Map<Box, HTMLElement>();

  constructor(private readonly actions: BoxActions) {}

  draw({ boxes: [, ...boxes], arrows }: Layout): void {
    this.elements = new Map(boxes.map((box) => [box, this.drawBox(box)]));
    const routed = svg("svg", { class: "arrows", "aria-hidden": "true" }, ...arrows.map(routedArrow));
    this.element.replaceChildren(routed, this.directArrows, ...this.elements.values());
  }

  boxOf(module: Module | undefined, kinds = ["file", "folder", "open"]): Box | undefined {
    return [...this.elements.keys()].find((box) => box.module === module && kinds.includes(box.kind));
  }

  /** A function from a file to the outermost module that holds it and is not an open folder. */
  closedAncestors(): (file: Module) => Module {
    const open = new Set([...this.elements.keys()].filter((it) => it.kind === "open").map((it) => it.module));
    return (file) => lineage(file).find((module) => module.parent && !open.has(module)) ?? file;
  }

  highlight(selected: Module | undefined, { outgoing, incoming }: Neighbors): void {
    const own = this.boxOf(selected);
    // An open folder is selected in order to look inside it, so nothing fades.
    const isFocused = own !== undefined && own.kind !== "open";
    const boxFor = (module: Module) => this.boxOf(module) ?? this.boxOf(module.parent, ["more"]);
    const targets = new Set(outgoing.map(({ module }) => boxFor(module)));
    const sources = new Set(incoming.map(({ module }) => boxFor(module)));
    const [first] = this.elements.keys();
    this.element.classList.toggle("focused", isFocused);
    for (const [box, element] of this.elements) {
      element.ariaSelected = String(box === own);
      element.tabIndex = box === (own ?? first) ? 0 : -1;
      element.classList.toggle("outgoing", isFocused && targets.has(box));
      element.classList.toggle("incoming", isFocused && sources.has(box));
    }
    this.directArrows.replaceChildren();
    if (!isFocused) return;
    for (const { module, weight } of outgoing.slice(0, MAX_DIRECT_ARROWS)) {
      const other = this.boxOf(module);
      if (other) this.directArrows.append(directArrow(own, other, weight, "outgoing"));
    }
    for (const { module, weight } of incoming.slice(0, MAX_DIRECT_ARROWS)) {
      const other = this.boxOf(module);
      if (other) this.directArrows.append(directArrow(other, own, weight, "incoming"));
    }
  }

  focus(module: Module | undefined): void {
    const box = this.boxOf(module);
    if (box) this.elements.get(box)?.focus({ preventScroll: true });
  }

  /** The closest module in `direction`, a unit vector. With no place to start from, it is the top one. */
  next(from: Module | undefined, direction: Point): Module | undefined {
    const boxes = [...this.elements.keys()].filter(({ kind }) => kind !== "more");
    const start = this.boxOf(from);
    if (!start) return boxes.sort((a, b) => a.y - b.y)[0]?.module;
    // An open folder is reached at its title.
    const anchor = (box: Box) => (box.kind === "open" ? { x: center(box).x, y: box.y } : center(box));
    const distance = (box: Box) => {
      const right = anchor(box).x - anchor(start).x;
      const down = anchor(box).y - anchor(start).y;
      const ahead = right * direction.x + down * direction.y;
      const aside = Math.abs(right * direction.y + down * direction.x);
      return ahead < 1 ? Infinity : ahead + aside * (direction.x === 0 ? 0.5 : 3);
    };
    return boxes.filter((box) => distance(box) < Infinity).sort((a, b) => distance(a) - distance(b))[0]
      ?.module;
  }

  private drawBox({ kind, module, label, x, y, width, height }: Box): HTMLElement {
    const description = kind === "more" ? `${label} in ${module.path || module.name}` : describe(module);
    const title = html(
      "span",
      { class: "title", title: description },
      html("span", { class: "name" }, label),
    );
    const attributes = {
      role: "treeitem",
      "aria-label": description,
      "aria-level": lineage(module).length - 1,
    };
    const element = html("div", { class: `box ${kind}`, ...attributes }, title);
    // The page's policy forbids a `style` attribute, but not this.
    Object.assign(element.style, {
      left: `${x}px`,
      top: `${y}px`,
      width: `${width}px`,
      height: `${height}px`,
    });
    element.onclick = () => this.actions.select(module);
    if (kind === "more") return element;

    // Tab selects the box that it reaches. A press of the mouse does not, since it may begin a drag.
    element.onfocus = () => {
      if (element.matches(":focus-visible") && element.ariaSelected !== "true") this.actions.select(module);
    };
    title.append(html("span", { class: "marks" }, ...marksOf(module)));
    element.ondblclick = () => this.actions.activate(module);
    if (kind === "file") return element;

    const toggle = html("span", { class: "toggle" }, mark(kind === "open" ? "open" : "closed"));
    toggle.onclick = (event) => {
      event.stopPropagation();
      this.actions.activate(module);
    };
    title.prepend(toggle);
    element.ariaExpanded = String(kind === "open");
    if (kind === "folder") element.append(html("span", { class: "size" }, count(module.files, "file")));
    return element;
  }
}

function describe(module: Module): string {
  const parts = [module.path];
  if (module.cycle) parts.push("in a cycle");
  if (module.hotspots.length > 0) parts.push(count(module.hotspots.length, "hotspot"));
  return parts.join(", ");
}
