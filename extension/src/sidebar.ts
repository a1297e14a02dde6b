import * as vscode from "./vscode";
import { activityRows } from "./rows/activity";
import { editRows, editsOf } from "./rows/edits";
import { ownershipRows } from "./rows/ownership";
import { count, describeActor, type Row, type Tone } from "./rows/row";
import { serverRows } from "./rows/servers";
import { sessionRows, sessionsOf } from "./rows/sessions";
import type { Workspace, Workspaces } from "./workspaces";

/** A row with an id that lasts, so that the editor keeps it open or closed across updates. */
type Node = Row & { id: string };

const COLOURS: Record<Tone, string> = {
  good: "charts.green",
  warning: "list.warningForeground",
  error: "list.errorForeground",
};

class View implements vscode.TreeDataProvider<Node> {
  private readonly changed = new vscode.EventEmitter<void>();
  private shown = "[]";

  readonly onDidChangeTreeData = this.changed.event;

  constructor(
    private readonly workspaces: Workspaces,
    private readonly rowsOf: (workspace: Workspace) => Row[],
  ) {}

  /** Redraws only what has changed, since a redraw closes a tooltip and flashes a progress bar. */
  refresh(): void {
    const rows = JSON.stringify(this.rows());
    if (rows !== this.shown) this.changed.fire();
    this.shown = rows;
  }

  /** One workspace's rows, or with several a group for each. */
  rows(): Row[] {
    const { all } = this.workspaces;
    if (all.length === 1) return all.flatMap(this.rowsOf);
    return all
      .map((it) => ({ key: it.root, label: it.name, children: this.rowsOf(it), expanded: true }))
      .filter(({ children }) => children.length > 0);
  }

  getChildren(parent?: Node): Node[] {
    const rows = parent ? (parent.children ?? []) : this.rows();
    return rows.map((row) => ({ ...row, id: `${parent?.id ?? ""}/${row.key ?? row.label}` }));
  }

  getTreeItem(node: Node): vscode.TreeItem {
    const { id, label, description, tooltip, icon, tone, command, children, expanded, actions } = node;
    const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
    const item = new vscode.TreeItem(label, !children?.length ? None : expanded ? Expanded : Collapsed);
    item.id = id;
    item.description = description;
    item.tooltip = tooltip ?? (description ? `${label}: ${description}` : label);
    item.contextValue = actions?.offered.join(" ");
    if (icon) item.iconPath = new vscode.ThemeIcon(icon, tone && new vscode.ThemeColor(COLOURS[tone]));
    if (command) item.command = { title: label, command: command[0], arguments: command.slice(1) };
    return item;
  }
}

export class Sidebar implements vscode.Disposable {
  readonly views: Record<"ownership" | "sessions" | "edits" | "servers" | "activity", View>;
  private readonly registrations: vscode.Disposable;
  private readonly contexts = new Map<string, boolean>();

  constructor(workspaces: Workspaces) {
    this.views = {
      ownership: new View(workspaces, ownershipRows),
      sessions: new View(workspaces, sessionRows),
      edits: new View(workspaces, editRows),
      servers: new View(workspaces, serverRows),
      activity: new View(workspaces, activityRows),
    };
    const trees = Object.entries(this.views).map(
      ([name, view]) =>
        [name, vscode.window.createTreeView(`patchbay.${name}`, { treeDataProvider: view })] as const,
    );
    const { edits } = Object.fromEntries(trees);
    const listener = workspaces.onDidChange(() => {
      for (const view of Object.values(this.views)) view.refresh();
      const value = workspaces.all.flatMap(editsOf).length;
      if (edits && value !== (edits.badge?.value ?? 0))
        edits.badge = { value, tooltip: `${count(value, "edit")} to keep or undo` };
      this.setContexts(workspaces.all);
    });
    this.registrations = vscode.Disposable.from(listener, ...trees.map(([, tree]) => tree));
  }

  dispose(): void {
    this.registrations.dispose();
  }

  /** What the manifest's buttons, welcome texts and walkthrough depend on. */
  private setContexts(all: Workspace[]): void {
    const contexts = {
      servesNothing: all.length === 0,
      isOwner: all.some(({ state }) => state.phase === "owner"),
      isServed: all.some(({ state }) => state.phase !== "stopped"),
      hasAgents: all.some(({ state }) => state.status?.clients.length),
      hasSessions: all.flatMap(sessionsOf).length > 0,
      hasAnsweredAgent: all.some(({ state }) =>
        state.status?.recentCalls.some(
          ({ client, outcome }) => describeActor(client) !== "you" && outcome === "ok",
        ),
      ),
      hasEdits: all.flatMap(editsOf).length > 0,
    };
    for (const [name, value] of Object.entries(contexts)) {
      if (this.contexts.get(name) === value) continue;
      this.contexts.set(name, value);
      void vscode.commands.executeCommand("setContext", `patchbay.${name}`, value);
    }
  }
}
