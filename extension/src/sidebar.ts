import { basename } from "node:path";
import * as vscode from "vscode";
import { activityRows, ownershipRows, type Row, serverRows } from "./rows";
import type { Workspace, Workspaces } from "./workspaces";

/** A row with an id that lasts, so that the editor keeps it open or closed across updates. */
type Node = Row & { id: string };

class View implements vscode.TreeDataProvider<Node> {
  readonly onDidChangeTreeData: vscode.Event<void>;

  constructor(
    private readonly workspaces: Workspaces,
    private readonly rowsOf: (workspace: Workspace) => Row[],
  ) {
    this.onDidChangeTreeData = workspaces.onDidChange;
  }

  /** One workspace's rows, or with several a group for each. */
  rows(): Row[] {
    const { all } = this.workspaces;
    if (all.length === 1) return all.flatMap(this.rowsOf);
    return all
      .map((it) => ({ key: it.root, label: basename(it.root), children: this.rowsOf(it), expanded: true }))
      .filter(({ children }) => children.length > 0);
  }

  getChildren(parent?: Node): Node[] {
    const rows = parent ? (parent.children ?? []) : this.rows();
    return rows.map((row) => ({ ...row, id: `${parent?.id ?? ""}/${row.key ?? row.label}` }));
  }

  getTreeItem({ id, label, description, icon, command, children, expanded, actions }: Node): vscode.TreeItem {
    const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
    const item = new vscode.TreeItem(label, !children?.length ? None : expanded ? Expanded : Collapsed);
    item.id = id;
    item.description = item.tooltip = description;
    item.contextValue = actions?.offered.join(" ");
    if (icon) item.iconPath = new vscode.ThemeIcon(icon);
    if (command) item.command = { title: label, command: command[0], arguments: command.slice(1) };
    return item;
  }
}

export class Sidebar implements vscode.Disposable {
  readonly views: Record<"ownership" | "sessions" | "servers" | "activity", View>;
  private readonly registrations: vscode.Disposable;

  constructor(workspaces: Workspaces) {
    this.views = {
      ownership: new View(workspaces, ownershipRows),
      sessions: new View(workspaces, () => []),
      servers: new View(workspaces, serverRows),
      activity: new View(workspaces, activityRows),
    };
    this.registrations = vscode.Disposable.from(
      ...Object.entries(this.views).map(([name, view]) =>
        vscode.window.registerTreeDataProvider(`patchbay.${name}`, view),
      ),
      workspaces.onDidChange(() => {
        const isOwner = workspaces.all.some(({ state }) => state.phase === "owner");
        void vscode.commands.executeCommand("setContext", "patchbay.isOwner", isOwner);
      }),
    );
  }

  dispose(): void {
    this.registrations.dispose();
  }
}
