/** The search box, which finds folders and files whether or not they are drawn. */
import { html } from "./dom";
import type { Module } from "./tree";

const MAX_RESULTS = 12;

export class Search {
  readonly input = html("input", {
    role: "combobox",
    placeholder: "Find a folder or file",
    "aria-label": "Find a folder or file",
    "aria-controls": "results",
    "aria-expanded": "false",
  });
  private readonly list = html("div", { id: "results", role: "listbox", hidden: "" });
  readonly element = html("div", { class: "search" }, this.input, this.list);
  private results: Module[] = [];
  private active = 0;

  constructor(
    modules: () => Iterable<Module>,
    private readonly goTo: (module: Module) => void,
  ) {
    this.input.oninput = this.input.onfocus = () => {
      this.results = find(modules(), this.input.value);
      this.active = 0;
      this.draw();
    };
    this.input.onblur = () => this.showList(false);
    this.input.onkeydown = (event) => this.onKey(event);
    // Pressing a result would take the focus, and so close the list before the click.
    this.list.onmousedown = (event) => event.preventDefault();
  }

  private onKey(event: KeyboardEvent): void {
    const chosen = this.results[this.active];
    if (event.key === "Escape") this.input.blur();
    if (!chosen) return;
    if (event.key === "Enter") this.choose(chosen);
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      event.preventDefault();
      const step = event.key === "ArrowDown" ? 1 : -1;
      this.active = (this.active + step + this.results.length) % this.results.length;
      this.draw();
    }
  }

  private choose(module: Module): void {
    this.input.value = "";
    this.input.blur();
    this.goTo(module);
  }

  private draw(): void {
    const options = this.results.map((module, index) => {
      const option = html(
        "div",
        {
          id: `result-${index}`,
          class: "row",
          role: "option",
          "aria-selected": String(index === this.active),
        },
        html("span", {}, module.isFile ? module.name : `${module.name}/`),
        html("span", { class: "note name" }, module.parent?.path ?? ""),
      );
      option.onclick = () => this.choose(module);
      return option;
    });
    this.list.replaceChildren(...options);
    if (options.length === 0)
      this.list.append(html("div", { class: "row note" }, "No folder or source file has that name."));
    this.input.setAttribute("aria-activedescendant", `result-${this.active}`);
    this.showList(this.input.value.trim() !== "");
  }

  private showList(isShown: boolean): void {
    this.list.hidden = !isShown;
    this.input.ariaExpanded = String(isShown);
  }
}

/** Those whose path has every word. The best have the last word as their name, and then are the largest. */
function find(modules: Iterable<Module>, query: string): Module[] {
  const words = query
    .toLowerCase()
    .split(/[\s/\\]+/)
    .filter(Boolean);
  const last = words.at(-1);
  if (!last) return [];
  const found = [];
  for (const module of modules) {
    const path = module.path.toLowerCase();
    if (!module.parent || !words.every((word) => path.includes(word))) continue;
    const name = path.slice(path.lastIndexOf("/") + 1);
    const matches = [
      name === last || name.startsWith(`${last}.`),
      name.startsWith(last),
      name.includes(last),
    ];
    found.push({ module, score: matches.filter(Boolean).length });
  }
  found.sort((a, b) => b.score - a.score || b.module.symbols - a.module.symbols);
  return found.slice(0, MAX_RESULTS).map(({ module }) => module);
}
