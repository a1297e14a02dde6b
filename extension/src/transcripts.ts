import * as vscode from "./vscode";
import { OUTPUT_FOLDER } from "./commands/reports";
import { sessionsOf } from "./rows/sessions";
import { TranscriptPictures, withRoomForPictures } from "./transcriptPictures";
import { titleIn, type Workspace, type Workspaces } from "./workspaces";

const SCHEME = "patchbay-transcript";
const GONE = "This session is not running.";

interface Transcript {
  uri: vscode.Uri;
  root: string;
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

  constructor(private readonly workspaces: Workspaces) {
    this.registrations = vscode.Disposable.from(
      this.changed,
      new TranscriptPictures(SCHEME),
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
      path: `${OUTPUT_FOLDER}/${titleIn(workspace, id)} transcript`,
      query: workspace.root,
      fragment: id,
    });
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

  /** The address says whose transcript it is. */
  private async read(uri: vscode.Uri): Promise<string> {
    const id = uri.fragment;
    const transcript = this.shown.get(uri.toString()) ?? { uri, root: uri.query, id, text: GONE };
    this.shown.set(uri.toString(), transcript);
    const text = await this.workspaceOf(transcript)
      ?.hub.transcript(id)
      .catch(() => undefined);
    transcript.text = text ?? transcript.text;
    return withRoomForPictures(transcript.text);
  }

  private workspaceOf(transcript: Transcript): Workspace | undefined {
    return this.workspaces.all.find(({ root }) => root === transcript.root);
  }

  private refresh(): void {
    for (const transcript of this.shown.values()) {
      const workspace = this.workspaceOf(transcript);
      const session = workspace && sessionsOf(workspace).find(({ id }) => id === transcript.id);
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
