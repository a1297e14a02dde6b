import * as vscode from "vscode";
import { describeDefaultRoute, describeIndex, describePhase } from "./rows";
import type { Workspace, Workspaces } from "./workspaces";

export function statusBar(workspaces: Workspaces): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("patchbay.status", vscode.StatusBarAlignment.Right);
  item.name = "Patchbay";
  item.command = "workbench.view.extension.patchbay";
  const listener = workspaces.onDidChange(() => {
    const { all } = workspaces;
    item.text = summarize(all);
    item.tooltip = all
      .map((it) => `${it.root}: ${describePhase(it)}. Default route: ${describeDefaultRoute(it)}`)
      .join("\n");
    if (all.length > 0) item.show();
    else item.hide();
  });
  return vscode.Disposable.from(item, listener);
}

/** The most pressing thing to say about all the workspaces. */
function summarize(workspaces: Workspace[]): string {
  const states = workspaces.map(({ state }) => state);
  const statuses = states.flatMap(({ status }) => status ?? []);
  const servers = statuses.flatMap(({ servers }) => servers);
  const indexing = statuses.find(({ index }) => index?.state === "indexing")?.index;
  const agents = statuses.flatMap(({ clients }) => clients).length;

  const [failed] = servers.filter(({ state }) => state === "failed");

  if (states.some(({ error, stuckOwner }) => error ?? stuckOwner)) return "$(error) Patchbay: failed";
  if (statuses.some(({ questions }) => questions.length)) return "$(question) Patchbay: an agent is waiting";
  if (failed) return `$(error) Patchbay: ${failed.name} failed`;
  if (indexing) return `$(sync~spin) Patchbay: ${describeIndex(indexing)}`;
  if (states.some(({ phase }) => phase === "starting")) return "$(sync~spin) Patchbay";
  if (statuses.length === 0) return "$(debug-disconnect) Patchbay: stopped";
  return agents === 0
    ? "$(plug) Patchbay"
    : `$(plug) Patchbay: ${agents} ${agents === 1 ? "agent" : "agents"}`;
}
