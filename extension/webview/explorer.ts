/** What the user is looking at in a map, and the actions that change it. */
import { Camera, LEGIBLE_SCALE, type Position } from "./camera";
import { details } from "./details";
import { Diagram } from "./diagram";
import { html } from "./dom";
import type { Point } from "./geometry";
import { type Layout, layOut } from "./layout";
import type { Hotspot } from "../src/commands/architectureMessages";
import { lineage, type Module, type Tree } from "./tree";

/** Modules are named by their paths, so that a view also fits a newer map. */
export interface View {
  open: string[];
  selected?: string;
  position: Position;
  /** Of the diagram that `position` was chosen for. */
  size: string;
}

export interface Host {
  openCode: (path: string, line?: number) => void;
  saveView: (view: View) => void;
}

const DIRECTIONS: Record<string, Point> = {
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
};
export const ZOOM_STEP = 1.25;
const PAN_STEP = 80;

export class Explorer {
  private readonly diagram = new Diagram({
    select: (module) => this.select(module),
    activate: (module) => this.activate(module),
  });
  private readonly viewport = html("div", { class: "viewport", tabindex: -1 }, this.diagram.element);
  private readonly panel = html("aside", { "aria-label": "Details" });
  readonly camera = new Camera(this.viewport, this.diagram.element, () => this.save());
  private open = new Set<string>();
  private selected?: Module;
  private layout: Layout;
  private hotspotsNote = "Reading the history for hotspots…";

  constructor(
    readonly tree: Tree,
    container: HTMLElement,
    private readonly host: Host,
    view?: View,
  ) {
    container.replaceChildren(this.viewport, this.panel);
    this.viewport.onkeydown = (event) => this.onKey(event);
    this.viewport.onclick = ({ target }) => {
      if (target === this.viewport && !this.camera.wasDragged) this.select(undefined);
    };
    this.open = view ? new Set(view.open) : this.firstOpenFolders();
    this.selected = view?.selected ? tree.byPath.get(view.selected) : undefined;
    this.layout = layOut(tree.top, this.open, this.selected);
    this.diagram.draw(this.layout);
    this.showSelection();
    if (view?.size === this.size()) this.camera.moveTo(view.position);
    else this.showFromAfar();
    this.followResizing();
    // The keys work at once, unless the user is typing elsewhere.
    if (document.hasFocus() && document.activeElement === document.body) this.viewport.focus();
  }

  setHotspots(hotspots: Hotspot[], note: string): void {
    this.tree.setHotspots(hotspots);
    this.hotspotsNote = note;
    this.redraw();
  }

  fit(): void {
    this.camera.fit(this.layout.boxes[0]);
  }

  reset(): void {
    this.open = this.firstOpenFolders();
    this.selected = undefined;
    this.redraw();
    this.showFromAfar();
  }

  /** Selects a module that may not be drawn yet. */
  goTo(module: Module): void {
    for (const { path } of lineage(module.parent)) this.open.add(path);
    this.selected = module.parent ? module : undefined;
    this.redraw();
    // Show as much of its surroundings as there is room for.
    this.camera.reveal(this.diagram.boxOf(module.parent) ?? this.layout.boxes[0]);
    this.revealSelection();
    this.camera.fill(this.layout.boxes[0]);
    this.diagram.focus(module);
  }

  private showFromAfar(): void {
    this.camera.fit(this.layout.boxes[0], LEGIBLE_SCALE);
    this.revealSelection();
  }

  /** Opening a file beside the map halves its width. */
  private followResizing(): void {
    let { clientWidth: width, clientHeight: height } = this.viewport;
    new ResizeObserver(() => {
      const { clientWidth, clientHeight } = this.viewport;
      if (clientWidth === 0 || (clientWidth === width && clientHeight === height)) return;
      this.camera.pan((clientWidth - width) / 2, (clientHeight - height) / 2);
      width = clientWidth;
      height = clientHeight;
      this.revealSelection();
      this.camera.fill(this.layout.boxes[0]);
    }).observe(this.viewport);
  }

  /** A project that is mostly one folder, such as `src`, starts with that open, as far as it stays legible. */
  private firstOpenFolders(): Set<string> {
    const { top, byPath } = this.tree;
    const open = new Set([top.path]);
    const large = [...byPath.values()].filter((it) => !it.isFile && it.symbols > top.symbols / 4);
    for (const folder of large.sort((a, b) => b.symbols - a.symbols)) {
      if (!folder.parent || !open.has(folder.parent.path)) continue;
      const [frame] = layOut(top, new Set([...open, folder.path])).boxes;
      const isNearlyAll = folder.symbols > top.symbols * 0.8 && open.size === 1;
      if (isNearlyAll || this.camera.scaleToFit(frame) >= LEGIBLE_SCALE) open.add(folder.path);
    }
    return open;
  }

  private select(module: Module | undefined): void {
    this.selected = module?.parent ? module : undefined;
    this.showSelection();
  }

  private activate(module: Module): void {
    if (module.isFile) {
      this.host.openCode(module.path);
      return;
    }
    const before = this.diagram.boxOf(module);
    if (!this.open.delete(module.path)) this.open.add(module.path);
    this.selected = module;
    this.redraw();
    const after = this.diagram.boxOf(module);
    // The folder stays where the user's eyes are, and the rest moves around it.
    const { scale } = this.camera.position;
    if (before && after) this.camera.pan((before.x - after.x) * scale, (before.y - after.y) * scale);
    const [frame] = this.layout.boxes;
    if (this.camera.scaleToFit(frame) >= LEGIBLE_SCALE) this.camera.fit(frame);
    this.revealSelection();
    this.camera.fill(frame);
    this.diagram.focus(module);
  }

  private onKey(event: KeyboardEvent): void {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const { key } = event;
    const direction = DIRECTIONS[key];
    if (direction && event.shiftKey) {
      this.camera.pan(-direction.x * PAN_STEP, -direction.y * PAN_STEP);
    } else if (direction) {
      this.select(this.diagram.next(this.selected, direction) ?? this.selected);
      this.revealSelection();
      this.diagram.focus(this.selected);
    } else if (key === "Enter" && this.selected) this.activate(this.selected);
    else if (key === "Backspace" && this.selected?.parent?.parent) this.activate(this.selected.parent);
    else if (key === "Escape") this.select(undefined);
    else if (key === "+" || key === "=") this.camera.zoom(ZOOM_STEP);
    else if (key === "-") this.camera.zoom(1 / ZOOM_STEP);
    else if (key === "0") this.fit();
    else return;
    event.preventDefault();
  }

  private revealSelection(): void {
    const box = this.diagram.boxOf(this.selected);
    if (box) this.camera.reveal(box);
  }

  private redraw(): void {
    const hadFocus = this.diagram.element.contains(document.activeElement);
    this.layout = layOut(this.tree.top, this.open, this.selected);
    this.diagram.draw(this.layout);
    this.showSelection();
    if (hadFocus) this.diagram.focus(this.selected);
  }

  private showSelection(): void {
    const module = this.selected ?? this.tree.top;
    const neighbors = this.tree.neighbors(module, this.diagram.closedAncestors());
    this.diagram.highlight(this.selected, neighbors);
    const { cycles } = this.tree;
    const subject = { module, neighbors, cycles, isOpen: this.open.has(module.path) };
    const elements = details(
      { ...subject, hotspotsNote: this.hotspotsNote },
      { goTo: (it) => this.goTo(it), activate: (it) => this.activate(it), openCode: this.host.openCode },
    );
    this.panel.replaceChildren(...elements);
    this.panel.scrollTop = 0;
    this.save();
  }

  private size(): string {
    const [{ width, height }] = this.layout.boxes;
    return `${width}x${height}`;
  }

  private save(): void {
    this.host.saveView({
      open: [...this.open],
      selected: this.selected?.path,
      position: this.camera.position,
      size: this.size(),
    });
  }
}
