import * as vscode from "./vscode";
import { describeDefaultRoute, describeIndex, describePhase } from "./rows/ownership";
import { count } from "./rows/row";
import { describeSession, sessionIcon, sessionsOf } from "./rows/sessions";
import { titleIn, type Workspace, type Workspaces } from "./workspaces";

export function statusBar(workspaces: Workspaces): vscode.Disposable {
  const hub = createItem("patchbay.status", "Patchbay", "workbench.view.extension.patchbay");
  const session = createItem("patchbay.session", "Patchbay Session", "patchbay.selectSession");
  const listener = workspaces.onDidChange(() => {
    showHub(hub, workspaces.all);
    showSession(session, workspaces.all);
  });
  return vscode.Disposable.from(hub, session, listener);
}

function createItem(id: string, name: string, command: string): vscode.StatusBarItem {
  return Object.assign(vscode.window.createStatusBarItem(id, vscode.StatusBarAlignment.Right), {
    name,
    command,
  });
}

function showHub(item: vscode.StatusBarItem, all: Workspace[]): void {
  item.text = summarize(all);
  item.tooltip = all
    .map((it) => `${it.name}: ${describePhase(it)}. Default route: ${describeDefaultRoute(it)}`)
    .join("\n");
  if (all.length > 0) item.show();
  else item.hide();
}

function showSession(item: vscode.StatusBarItem, all: Workspace[]): void {
  const sessions = all.flatMap(sessionsOf);
  const labels: string[] = [];
  const facts: string[] = [];
  for (const workspace of all) {
    const active = sessionsOf(workspace).find(({ active }) => active);
    if (!active) continue;
    const name = titleIn(workspace, active.id);
    const icon = sessionIcon(active, active.kind === "debug" ? "debug-alt" : "terminal");
    labels.push(`$(${icon}) ${name}${active.state === "lost" ? " lost" : ""}`);
    facts.push(`${name}: ${describeSession(active)}`);
  }
  item.text = labels.join(" ") || "$(terminal) No session selected";
  item.tooltip = [...facts, "Click to select Patchbay's active session."].join("\n");
  if (sessions.length > 0) item.show();
  else item.hide();
}

/** The most pressing thing to say about all the workspaces. */
function summarize(workspaces: Workspace[]): string {
  const states = workspaces.map(({ state }) => state);
  const statuses = states.flatMap(({ status }) => status ?? []);
  const failed = statuses.flatMap(({ servers }) => servers).find(({ state }) => state === "failed");
  const indexing = statuses.find(({ index }) => index?.state === "indexing")?.index;
  const agents = statuses.flatMap(({ clients }) => clients).length;

  if (states.some(({ error, stuckOwner }) => error ?? stuckOwner)) return "$(error) Patchbay: failed";
  if (statuses.some(({ questions }) => questions.length)) return "$(question) Patchbay: an agent is waiting";
  if (failed) return `$(error) Patchbay: ${failed.name} failed`;
  if (indexing) return `$(sync~spin) Patchbay: ${describeIndex(indexing)}`;
  if (states.some(({ phase }) => phase === "starting")) return "$(sync~spin) Patchbay";
  if (statuses.length === 0) return "$(debug-disconnect) Patchbay: stopped";
  if (states.every(({ phase }) => phase === "guest")) return "$(eye) Patchbay: served elsewhere";
  return agents === 0 ? "$(plug) Patchbay" : `$(plug) Patchbay: ${count(agents, "agent")}`;
}
