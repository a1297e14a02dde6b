import * as vscode from "./vscode";
import { OUTPUT_FOLDER } from "./commands/reports";
import { sessionsOf } from "./rows/sessions";
import type { Workspace, Workspaces } from "./workspaces";

const SCHEME = "patchbay-transcript";

interface Transcript {
  uri: vscode.Uri;
  workspace: Workspace;
  id: string;
  /** The last text read, which stays on show once the session has gone. */
  text: string;
  evaluations?: number;
}

/** Sessions' transcripts, as read-only documents that follow new entries. */
export class Transcripts implements vscode.Disposable {
  private readonly shown = new Map<string, Transcript>();
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  private readonly registrations: vscode.Disposable;

  constructor(workspaces: Workspaces) {
    this.registrations = vscode.Disposable.from(
      this.changed,
      vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
        onDidChange: this.changed.event,
        provideTextDocumentContent: (uri) => this.read(uri),
      }),
      vscode.workspace.onDidChangeTextDocument(({ document }) => revealEnd(document)),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => this.shown.delete(uri.toString())),
      workspaces.onDidChange(() => this.refresh()),
    );
  }

  /** Shows it beside what the user is working on, which keeps the focus. */
  async show(workspace: Workspace, id: string): Promise<void> {
    const uri = vscode.Uri.from({
      scheme: SCHEME,
      path: `${OUTPUT_FOLDER}/${id} transcript`,
      query: workspace.root,
    });
    const key = uri.toString();
    this.shown.set(key, { text: "", ...this.shown.get(key), uri, workspace, id });
    const visible = vscode.window.visibleTextEditors.filter(({ document }) => document.uri.scheme === SCHEME);
    const { Active, Beside } = vscode.ViewColumn;
    const viewColumn = visible[0]?.viewColumn ?? (vscode.window.activeTextEditor ? Beside : Active);
    revealEnd(
      (await vscode.window.showTextDocument(uri, { viewColumn, preserveFocus: true, preview: false }))
        .document,
    );
  }

  dispose(): void {
    this.registrations.dispose();
  }

  private async read(uri: vscode.Uri): Promise<string> {
    const transcript = this.shown.get(uri.toString());
    if (!transcript) return "This transcript is from before the window was reloaded.";
    transcript.text = await transcript.workspace.window
      .transcript(transcript.id)
      .catch(() => transcript.text);
    return transcript.text;
  }

  private refresh(): void {
    for (const transcript of this.shown.values()) {
      const session = sessionsOf(transcript.workspace).find(({ id }) => id === transcript.id);
      if (!session || session.evaluations === transcript.evaluations) continue;
      transcript.evaluations = session.evaluations;
      this.changed.fire(transcript.uri);
    }
  }
}

/** Scrolls to the newest entry, unless the user is in the transcript, reading it. */
function revealEnd(document: vscode.TextDocument): void {
  if (document.uri.scheme !== SCHEME) return;
  const { range } = document.lineAt(document.lineCount - 1);
  for (const editor of vscode.window.visibleTextEditors.filter((it) => it.document === document)) {
    const isReading =
      editor === vscode.window.activeTextEditor && editor.selection.end.isAfter(new vscode.Position(0, 0));
    if (!isReading) editor.revealRange(range);
  }
}
