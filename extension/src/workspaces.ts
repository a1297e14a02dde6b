import * as vscode from "./vscode";
import type { Native } from "./addon";
import { UnsavedBuffers } from "./buffers";
import type { LanguageFeatures, Window, WindowSettings, WindowState } from "./generated/addon";

/** One workspace that this window has a folder of. */
export interface Workspace {
  readonly root: string;
  readonly window: Window;
  state: WindowState;
}

/** Keeps one of the addon's windows open for each workspace among the editor's folders. */
export class Workspaces {
  private readonly open = new Map<string, Workspace>();
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly buffers = new UnsavedBuffers((path, text) => {
    for (const { window } of this.all) window.setBuffer(path, text);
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
    const chosen = await vscode.window.showQuickPick([...this.open.keys()], { title: "Which workspace?" });
    return chosen === undefined ? undefined : this.open.get(chosen);
  }

  followFolders(): Promise<void> {
    this.lastUpdate = this.lastUpdate.then(() => this.update()).catch((error: unknown) => this.report(error));
    return this.lastUpdate;
  }

  async close(): Promise<void> {
    this.listener.dispose();
    this.buffers.dispose();
    await this.lastUpdate;
    await Promise.all(this.all.map(({ window }) => window.close()));
  }

  private followSettings(): void {
    this.lastUpdate = this.lastUpdate.then(async () => {
      for (const { window } of this.all)
        await window.configure(settings()).catch((error: unknown) => this.report(error));
    });
  }

  private async update(): Promise<void> {
    const found = new Map<string, string>();
    for (const { uri } of vscode.workspace.workspaceFolders ?? []) {
      if (uri.scheme !== "file") continue;
      try {
        found.set(uri.fsPath, await this.native.addon.workspaceRoot(uri.fsPath));
      } catch (error) {
        // Opening the home folder is no mistake, and deserves no popup.
        this.log.warn((error as Error).message);
      }
    }
    this.roots = found;
    const roots = new Set(found.values());
    for (const { root, window } of this.all.filter(({ root }) => !roots.has(root))) {
      this.open.delete(root);
      await window.close();
    }
    for (const root of roots) {
      if (!this.open.has(root)) await this.add(root);
    }
    this.changed.fire();
  }

  private async add(root: string): Promise<void> {
    const { addon, binary } = this.native;
    const window = await addon.openWindow(root, binary, settings(), this.features, (state) => {
      const workspace = this.open.get(root);
      if (workspace) workspace.state = state;
      this.changed.fire();
    });
    this.open.set(root, { root, window, state: { phase: "stopped" } });
    this.buffers.resend();
    if (vscode.workspace.getConfiguration("patchbay").get("autoStart")) {
      window.start().catch((error: unknown) => this.report(error));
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
