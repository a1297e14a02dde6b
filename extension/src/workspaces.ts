import { basename, dirname } from "node:path";
import * as vscode from "./vscode";
import type { Native } from "./addon";
import { UnsavedBuffers } from "./buffers";
import type { HubHandle, LanguageFeatures, WindowSettings, WindowState } from "./generated/addon";
import { noteFolders } from "./paths";

/** One workspace that this window has a folder of. */
export interface Workspace {
  readonly root: string;
  readonly hub: HubHandle;
  /** What the user calls its folders. No other workspace of this window has the same. */
  name: string;
  /** Whether the window has other workspaces too, so that a tab or a question must say which it is about. */
  hasSiblings: boolean;
  state: WindowState;
}

/** A tab's title, with the workspace's name where that is needed. */
export function titleIn({ name, hasSiblings }: Workspace, title: string): string {
  // A tab shows only what follows the last slash.
  return hasSiblings ? `${name.replace(/[\\/]/g, "\u2215")}: ${title}` : title;
}

/** Follows the window's folders, and keeps a handle on the hub of each workspace among them. */
export class Workspaces {
  private readonly open = new Map<string, Workspace>();
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly buffers = new UnsavedBuffers((path, text) => {
    for (const { hub } of this.all) hub.setBuffer(path, text);
  });
  private readonly listener = vscode.Disposable.from(
    vscode.workspace.onDidChangeWorkspaceFolders(() => this.followFolders()),
    vscode.workspace.onDidGrantWorkspaceTrust(() => this.followSettings()),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("patchbay.httpPort")) this.followSettings();
    }),
  );
  /** The root of each folder's workspace. */
  private roots = new Map<string, string>();
  private lastUpdate = Promise.resolve();

  readonly onDidChange = this.changed.event;

  constructor(
    private readonly native: Native,
    private readonly features: LanguageFeatures,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  get all(): Workspace[] {
    return [...this.open.values()];
  }

  rootOf({ uri }: vscode.WorkspaceFolder): string | undefined {
    return this.roots.get(uri.fsPath);
  }

  /** The workspace that a command is for, asking the user if there are several. */
  async choose(root?: string): Promise<Workspace | undefined> {
    this.buffers.flush();
    if (root !== undefined) return this.open.get(root);
    if (this.open.size === 0) throw new Error("Open a project's folder first.");
    if (this.open.size === 1) return this.all[0];
    const items = this.all.map((it) => ({ label: it.name, description: it.root, workspace: it }));
    return (await vscode.window.showQuickPick(items, { title: "Which workspace?" }))?.workspace;
  }

  /** The root of the workspace that the file in front belongs to. */
  rootOfActiveFile(): string | undefined {
    const uri = vscode.window.activeTextEditor?.document.uri;
    const folder = uri && vscode.workspace.getWorkspaceFolder(uri.with({ scheme: "file" }));
    return folder && this.rootOf(folder);
  }

  followFolders(): Promise<void> {
    this.lastUpdate = this.lastUpdate.then(() => this.update()).catch((error: unknown) => this.report(error));
    return this.lastUpdate;
  }

  async close(): Promise<void> {
    this.listener.dispose();
    this.buffers.dispose();
    await this.lastUpdate;
    await Promise.all(this.all.map(({ hub }) => hub.close()));
  }

  private followSettings(): void {
    this.lastUpdate = this.lastUpdate.then(async () => {
      for (const { hub } of this.all)
        await hub.configure(settings()).catch((error: unknown) => this.report(error));
    });
  }

  private async update(): Promise<void> {
    const found = new Map<string, string>();
    const folders = (vscode.workspace.workspaceFolders ?? []).filter(({ uri }) => uri.scheme === "file");
    await noteFolders(folders);
    for (const { uri } of folders) {
      try {
        found.set(uri.fsPath, await this.native.addon.workspaceRoot(uri.fsPath));
      } catch (error) {
        // Opening the home folder is no mistake, and deserves no popup.
        this.log.warn((error as Error).message);
      }
    }
    this.roots = found;
    const roots = new Set(found.values());
    for (const { root, hub } of this.all.filter(({ root }) => !roots.has(root))) {
      this.open.delete(root);
      await hub.close();
    }
    for (const root of roots) {
      if (!this.open.has(root)) await this.add(root);
    }
    this.nameAfter(folders);
    this.changed.fire();
  }

  private nameAfter(folders: vscode.WorkspaceFolder[]): void {
    const plainName = ({ root }: Workspace) =>
      folders
        .filter((folder) => this.rootOf(folder) === root)
        .map(({ name }) => name)
        .join(", ");
    for (const workspace of this.all) {
      const name = plainName(workspace);
      const isTaken = this.all.some((other) => other !== workspace && plainName(other) === name);
      workspace.name = isTaken ? `${name} in ${dirname(workspace.root)}` : name;
      workspace.hasSiblings = this.open.size > 1;
    }
  }

  private async add(root: string): Promise<void> {
    const { addon, binary } = this.native;
    const hub = await addon.openWindow(root, binary, settings(), this.features, (state) => {
      const workspace = this.open.get(root);
      if (workspace) workspace.state = state;
      this.changed.fire();
    });
    this.open.set(root, { root, hub, name: basename(root), hasSiblings: false, state: { phase: "stopped" } });
    this.buffers.resend();
    if (vscode.workspace.getConfiguration("patchbay").get("autoStart")) {
      hub.start().catch((error: unknown) => this.report(error));
    }
  }

  /** Nobody asked for this work, so its failure raises no notice. The sidebar and status bar show the state. */
  private report(error: unknown): void {
    this.log.error(error as Error);
  }
}

/** The editor checks a setting's range only by underlining it. */
function wantedPort(): number | undefined {
  const port = Number(vscode.workspace.getConfiguration("patchbay").get("httpPort"));
  return Number.isInteger(port) && port > 0 && port < 2 ** 16 ? port : undefined;
}

function settings(): WindowSettings {
  return { httpPort: wantedPort(), restricted: !vscode.workspace.isTrusted };
}
