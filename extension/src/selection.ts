import * as vscode from "./vscode";
import type { Selection } from "./generated/addon";
import { place } from "./languageFeatures";

/** What is selected in the file that the user was in last. They often ask from a terminal or a chat. */
export class LastSelection implements vscode.Disposable {
  private editor: vscode.TextEditor | undefined;
  /** When the user was last in this window, by which the hub chooses among several. */
  private time = 0;
  private readonly listener = vscode.Disposable.from(
    vscode.window.onDidChangeActiveTextEditor((editor) => this.note(editor)),
    vscode.window.onDidChangeTextEditorSelection(({ kind }) => {
      // With no kind, an edit on disk may have moved it, in a window that nobody is looking at.
      if (kind) this.time = Date.now();
    }),
    vscode.window.onDidChangeWindowState(({ focused, active }) => {
      if (focused && active) this.time = Date.now();
    }),
  );

  constructor() {
    this.note(vscode.window.activeTextEditor);
  }

  read(): Selection | undefined {
    if (!this.editor || this.editor.document.isClosed) return undefined;
    const { document, selection } = this.editor;
    const { start, end } = selection;
    // Whole lines are selected up to the start of the next.
    const endLine = end.character === 0 && end.line > start.line ? end.line - 1 : end.line;
    return {
      place: place(document.uri, selection),
      endLine,
      text: document.getText(selection),
      time: this.time,
    };
  }

  dispose(): void {
    this.listener.dispose();
  }

  private note(editor: vscode.TextEditor | undefined): void {
    if (editor?.document.uri.scheme !== "file") return;
    this.editor = editor;
    this.time = Date.now();
  }
}
