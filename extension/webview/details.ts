/** The panel beside the diagram. It lists all that the diagram leaves out, and leads to the code. */
import type { Direction } from "./arrows";
import { button, count, html } from "./dom";
import { mark, marksOf } from "./marks";
import type { Hotspot } from "../src/commands/architectureMessages";
import { MAX_CHILDREN } from "./simplify";
import {
  heaviestFirst,
  holds,
  type Import,
  lineage,
  type Module,
  type Neighbor,
  type Neighbors,
} from "./tree";

/** A list shows this many rows, and then a button for more. */
const FIRST_ROWS = 8;
const MORE_ROWS = 200;

export interface Subject {
  module: Module;
  isOpen: boolean;
  neighbors: Neighbors;
  cycles: Module[][];
  /** Where the hotspots come from, or why there are none. */
  hotspotsNote: string;
}

export interface DetailActions {
  goTo: (module: Module) => void;
  activate: (module: Module) => void;
  openCode: (path: string, line: number) => void;
}

export function details(subject: Subject, actions: DetailActions): Element[] {
  const { module, neighbors } = subject;
  const cycles = subject.cycles.filter(([first]) => holds(module, first?.parent));
  const contents = module.children.toSorted((a, b) => b.symbols - a.symbols);
  const partners = module.cycle?.filter((other) => other !== module) ?? [];
  const moduleRow = (it: Module) =>
    row(() => actions.goTo(it), [it.name, ...marksOf(it)], it.isFile ? "" : count(it.files, "file"), it.path);
  const contentsSection = section(["Contents"], contents, moduleRow);
  // A click on "270 more…" selects its open folder, in order to see this list.
  const startsWithContents = subject.isOpen && contents.length > MAX_CHILDREN;
  return [
    ...heading(subject, actions),
    ...(startsWithContents ? contentsSection : []),
    ...section([swatch("outgoing"), "Imports"], neighbors.outgoing, (it) => neighborRow(it, module, actions)),
    ...section([swatch("incoming"), "Imported by"], neighbors.incoming, (it) =>
      neighborRow(it, module, actions),
    ),
    ...section([mark("cycle"), "In a cycle with"], partners, moduleRow),
    ...section([mark("hotspot"), "Hotspots"], module.hotspots, (it) => hotspotRow(it, actions)),
    ...(module.parent ? [] : [html("p", { class: "note" }, subject.hotspotsNote)]),
    ...section([mark("cycle"), "Cycles"], cycles, (it) => cycleRow(it, actions)),
    ...(startsWithContents ? [] : contentsSection),
  ];
}

function heading({ module, isOpen }: Subject, actions: DetailActions): Element[] {
  const crumbs = lineage(module.parent).map((it) =>
    button({ class: "link" }, () => actions.goTo(it), it.name),
  );
  const symbols = count(module.symbols, "symbol");
  const elements: Element[] = [
    html("nav", { "aria-label": "Parent folders" }, ...crumbs),
    html("h2", {}, module.name),
    html("p", { class: "note" }, module.isFile ? symbols : `${count(module.files, "file")}, ${symbols}`),
  ];
  if (!module.parent) return elements;
  const folderAction = isOpen ? "Collapse" : "Expand";
  const label = module.isFile ? "Open File" : folderAction;
  return [...elements, button({ class: "primary" }, () => actions.activate(module), label)];
}

function section<T>(title: (Element | string)[], items: T[], toRow: (item: T) => Element): Element[] {
  if (items.length === 0) return [];
  const total = html("span", { class: "note" }, String(items.length));
  return [html("section", {}, html("h3", {}, ...title, total), ...list(items, toRow))];
}

function list<T>(items: T[], toRow: (item: T) => Element, limit = FIRST_ROWS): Element[] {
  if (items.length <= limit + 1) return items.map(toRow);
  const showMore = () => {
    const rows = list(items.slice(limit), toRow, MORE_ROWS);
    more.replaceWith(...rows);
    (rows[0]?.querySelector("summary") ?? (rows[0] as HTMLElement)).focus();
  };
  const more = button({ class: "row link" }, showMore, `${items.length - limit} more…`);
  return [...items.slice(0, limit).map(toRow), more];
}

/** It unfolds to the imports that make the dependency. */
function neighborRow(
  { module, weight, imports }: Neighbor,
  selected: Module,
  actions: DetailActions,
): Element {
  const link = button(
    { class: "link name", title: module.path },
    () => actions.goTo(module),
    shortPath(module),
  );
  const amount = html("span", { class: "note", title: count(weight, "imported name") }, String(weight));
  const element = html("details", {}, html("summary", { class: "row" }, mark("closed"), link, amount));
  const fill = () =>
    element.append(...list(heaviestFirst(imports), (it) => importRow(it, selected, actions)));
  element.addEventListener("toggle", fill, { once: true });
  return element;
}

function importRow({ from, to, line }: Import, selected: Module, actions: DetailActions): Element {
  const label = [from, to]
    .filter((file) => file !== selected)
    .map(({ name }) => name)
    .join(" → ");
  const tooltip = `${from.path}:${line} imports ${to.path}`;
  return row(() => actions.openCode(from.path, line), [label], `imported at line ${line}`, tooltip);
}

function hotspotRow({ symbol, commits, authors }: Hotspot, actions: DetailActions): Element {
  const { fileId, startLine } = symbol.location;
  const tooltip = `${symbol.qualifiedName} in ${fileId}, changed most by ${authors.join(" and ")}`;
  return row(() => actions.openCode(fileId, startLine), [symbol.name], count(commits, "commit"), tooltip);
}

function cycleRow(cycle: Module[], actions: DetailActions): Element {
  const largest = cycle.reduce((a, b) => (b.symbols > a.symbols ? b : a));
  const names = cycle.map(({ name }) => name).join(", ");
  return row(
    () => actions.goTo(largest),
    [shortPath(largest)],
    `+ ${count(cycle.length - 1, "other")}`,
    names,
  );
}

function row(onClick: () => void, label: (Element | string)[], note: string, tooltip: string): Element {
  const name = html("span", { class: "name" }, ...label);
  return button({ class: "row", title: tooltip }, onClick, name, html("span", { class: "note" }, note));
}

/** A name such as `src` or `index.ts` says little without its folder. */
function shortPath({ path }: Module): string {
  return path.split("/").slice(-2).join("/");
}

function swatch(direction: Direction): Element {
  return html("span", { class: `swatch ${direction}` });
}
