import * as vscode from "vscode";
import { describeIndex, describePhase } from "./rows";
import type { Workspace, Workspaces } from "./workspaces";

export function statusBar(workspaces: Workspaces): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("patchbay.status", vscode.StatusBarAlignment.Right);
  item.name = "Patchbay";
  item.command = "workbench.view.extension.patchbay";
  const listener = workspaces.onDidChange(() => {
    const { all } = workspaces;
    item.text = summarize(all);
    item.tooltip = all.map((workspace) => `${workspace.root}: ${describePhase(workspace)}`).join("\n");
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

  if (states.some(({ error }) => error) || servers.some(({ state }) => state === "failed")) {
    return "$(error) Patchbay: failed";
  }
  if (indexing) return `$(sync~spin) Patchbay: ${describeIndex(indexing)}`;
  if (states.some(({ phase }) => phase === "starting")) return "$(sync~spin) Patchbay";
  if (statuses.length === 0) return "$(debug-disconnect) Patchbay: stopped";
  return agents === 0
    ? "$(plug) Patchbay"
    : `$(plug) Patchbay: ${agents} ${agents === 1 ? "agent" : "agents"}`;
}
