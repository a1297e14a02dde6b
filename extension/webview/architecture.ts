/** The page of Show Architecture: its toolbar, and its messages. Layout runs here, never in the extension host. */
import { button, html } from "./dom";
import { Explorer, type View, ZOOM_STEP } from "./explorer";
import { mark } from "./marks";
import type { HostMessage, PageMessage } from "../src/commands/architectureMessages";
import { Search } from "./search";
import { Tree } from "./tree";

/** The editor discards the page while its tab is hidden, and keeps this. */
interface State {
  includeTests: boolean;
  view?: View;
}

const editor = acquireVsCodeApi<State>();
const send = (message: PageMessage) => editor.postMessage(message);
const state = editor.getState() ?? { includeTests: false };
let explorer: Explorer | undefined;

const load = () => send({ type: "load", includeTests: state.includeTests });
const search = new Search(
  () => explorer?.tree.byPath.values() ?? [],
  (module) => explorer?.goTo(module),
);
const main = html("main");
document.body.append(toolbar(), main, legend());

addEventListener("message", ({ data }: MessageEvent<HostMessage>) => receive(data));
addEventListener("keydown", (event) => {
  const isFind = event.key === "f" && (event.ctrlKey || event.metaKey);
  if (!isFind && (event.key !== "/" || event.target === search.input)) return;
  event.preventDefault();
  search.input.focus();
});
send({ type: "ready" });

function receive(message: HostMessage): void {
  switch (message.type) {
    case "loading":
      showNotice("status", "Reading the project's imports…", html("progress"));
      break;
    case "failed":
      showNotice(
        "alert",
        "The map could not be made.",
        html("p", { class: "note" }, message.reason),
        button({ class: "primary" }, load, "Try Again"),
      );
      break;
    case "map":
      if (message.map.nodes.length > 0) showMap(new Tree(message.map, message.name));
      else showNotice("status", "There is no source code to draw.", html("p", { class: "note" }, whyEmpty()));
      break;
    case "hotspots":
      explorer?.setHotspots(message.hotspots, message.note);
  }
}

function whyEmpty(): string {
  const files = state.includeTests ? "Ignored files" : "Tests, ignored files";
  return `${files} and languages that Patchbay does not index are left out.`;
}

function showMap(tree: Tree): void {
  document.body.classList.add("has-map");
  const host = {
    openCode: (path: string, line?: number) => send({ type: "open", path, line }),
    saveView(view: View) {
      state.view = view;
      editor.setState(state);
    },
  };
  explorer = new Explorer(tree, main, host, state.view);
}

function showNotice(role: "status" | "alert", heading: string, ...rest: Element[]): void {
  explorer = undefined;
  document.body.classList.remove("has-map");
  main.replaceChildren(html("div", { class: "notice", role }, html("h2", {}, heading), ...rest));
}

function toolbar(): Element {
  const tests = html("input", { type: "checkbox" });
  tests.checked = state.includeTests;
  tests.onchange = () => {
    state.includeTests = tests.checked;
    editor.setState(state);
    load();
  };
  const zoom = (label: string, factor: number, sign: string) =>
    button({ "aria-label": label, title: `${label} (${sign})` }, () => explorer?.camera.zoom(factor), sign);
  return html(
    "header",
    {},
    search.element,
    html("label", {}, tests, "Tests"),
    html(
      "div",
      { class: "needs-map" },
      zoom("Zoom Out", 1 / ZOOM_STEP, "−"),
      zoom("Zoom In", ZOOM_STEP, "+"),
      button({ title: "Show the whole map (0)" }, () => explorer?.fit(), "Fit"),
      button({ title: "Go back to the first view" }, () => explorer?.reset(), "Reset"),
    ),
    button({ title: "Read the code again" }, load, "Refresh"),
  );
}

function legend(): Element {
  return html(
    "footer",
    { class: "needs-map note" },
    html("span", {}, mark("cycle"), "In a cycle"),
    html("span", {}, html("span", { class: "swatch cyclic" }), "Closes one"),
    html("span", {}, mark("hotspot"), "Changes often"),
    html("span", {}, "Main imports only: click a box for all, double-click to open it."),
  );
}
