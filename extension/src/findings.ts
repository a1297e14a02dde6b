/** Shows in the Problems panel what is newly broken since the last commit. */
import { join } from "node:path";
import * as vscode from "./vscode";
import type { diagnostics } from "./generated/tools";
import { uriOf } from "./paths";
import type { Workspace, Workspaces } from "./workspaces";

/** An agent writes several files in a row, and the states between them are of no interest. */
const QUIET_MS = 1000;
/** Beside source files, these change when a commit is made or checked out. */
const GIT_STATE = /[\\/]\.git[\\/](HEAD|index|logs[\\/]HEAD)$/;

type Problem = diagnostics.Result["diagnostics"][number];

export class Findings {
  private readonly collection = vscode.languages.createDiagnosticCollection("patchbay");
  private readonly listeners: vscode.Disposable;
  private timer: NodeJS.Timeout | undefined;
  private isChecking = false;
  /** The roots that had a hub when the workspaces last changed. */
  private served = "";

  constructor(
    private readonly workspaces: Workspaces,
    private readonly log: vscode.LogOutputChannel,
  ) {
    const watcher = vscode.workspace.createFileSystemWatcher("**");
    const onFile = ({ fsPath }: vscode.Uri) => {
      if (!/[\\/]\.git[\\/]/.test(fsPath) || GIT_STATE.test(fsPath)) this.schedule();
    };
    this.listeners = vscode.Disposable.from(
      watcher,
      watcher.onDidChange(onFile),
      watcher.onDidCreate(onFile),
      watcher.onDidDelete(onFile),
      workspaces.onDidChange(() => this.followHubs()),
      vscode.workspace.onDidChangeConfiguration((change) => {
        if (change.affectsConfiguration("patchbay.showFindings")) this.schedule();
      }),
    );
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.listeners.dispose();
    this.collection.dispose();
  }

  private withHub(): Workspace[] {
    return this.workspaces.all.filter(({ state }) => state.status);
  }

  private followHubs(): void {
    const served = JSON.stringify(this.withHub().map(({ root }) => root));
    if (served !== this.served) this.schedule();
    this.served = served;
  }

  private schedule(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      if (this.isChecking) this.schedule();
      else void this.check();
    }, QUIET_MS);
  }

  private async check(): Promise<void> {
    this.isChecking = true;
    const isWanted =
      vscode.workspace.getConfiguration("patchbay").get("showFindings") && vscode.workspace.isTrusted;
    const entries: [vscode.Uri, vscode.Diagnostic[]][] = [];
    for (const workspace of isWanted ? this.withHub() : []) {
      for (const problem of await this.problemsOf(workspace)) {
        const { uri, range } = place(workspace.root, problem.location);
        entries.push([uri, [convert(workspace.root, range, problem)]]);
      }
    }
    this.collection.clear();
    this.collection.set(entries);
    this.isChecking = false;
  }

  /** Nobody asked for this, so a failure, as in a folder with no commit, raises no notice. */
  private async problemsOf({ hub }: Workspace): Promise<Problem[]> {
    try {
      const reply = await hub.call("diagnostics", { since: "HEAD", limit: "1000", format: "json" });
      return reply.isError ? [] : (reply.value as diagnostics.Result).diagnostics;
    } catch (error) {
      this.log.debug((error as Error).message);
      return [];
    }
  }
}

function place(root: string, { fileId, startLine, startColumn }: Problem["location"]): vscode.Location {
  // The editor widens an empty range to the word there.
  return new vscode.Location(uriOf(join(root, fileId)), new vscode.Position(startLine - 1, startColumn - 1));
}

function convert(root: string, range: vscode.Range, { message, code, cause }: Problem): vscode.Diagnostic {
  const diagnostic = new vscode.Diagnostic(range, message);
  diagnostic.source = "Patchbay";
  if (code) diagnostic.code = code;
  if (cause) {
    diagnostic.relatedInformation = [
      new vscode.DiagnosticRelatedInformation(place(root, cause.location), cause.change),
    ];
  }
  return diagnostic;
}
