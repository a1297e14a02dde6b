import * as vscode from "./vscode";

/** After the first, keystrokes this close together are sent as one change. */
const COALESCE_MS = 50;

/** Reports the text of files with unsaved changes, and no text once a file is saved, reverted or closed. */
export class UnsavedBuffers implements vscode.Disposable {
  private readonly changed = new Set<vscode.TextDocument>();
  private readonly reported = new Set<string>();
  private timer: NodeJS.Timeout | undefined;
  private readonly listeners = vscode.Disposable.from(
    vscode.workspace.onDidOpenTextDocument((document) => this.note(document)),
    vscode.workspace.onDidChangeTextDocument(({ document }) => this.note(document)),
    vscode.workspace.onDidSaveTextDocument((document) => this.note(document)),
    vscode.workspace.onDidCloseTextDocument((document) => this.note(document)),
  );

  constructor(private readonly report: (path: string, text?: string) => void) {}

  resend(): void {
    for (const document of vscode.workspace.textDocuments) this.note(document);
    this.flush();
  }

  flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    for (const document of this.changed) {
      const path = document.uri.fsPath;
      if (isUnsaved(document)) {
        this.reported.add(path);
        this.report(path, document.getText());
      } else if (this.reported.delete(path)) {
        this.report(path);
      }
    }
    this.changed.clear();
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.listeners.dispose();
  }

  private note(document: vscode.TextDocument): void {
    if (document.uri.scheme !== "file") return;
    this.changed.add(document);
    // An agent's edit must be refused from the first keystroke, and allowed from the save.
    if (isUnsaved(document) !== this.reported.has(document.uri.fsPath)) this.flush();
    else this.timer ??= setTimeout(() => this.flush(), COALESCE_MS);
  }
}

function isUnsaved({ isDirty, isClosed }: vscode.TextDocument): boolean {
  return isDirty && !isClosed;
}
