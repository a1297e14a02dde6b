import * as vscode from "./vscode";
import type { Selection } from "./generated/addon";
import { place } from "./languageFeatures";

/** What is selected in the file that the user was in last. They often ask from a terminal or a chat. */
export class LastSelection implements vscode.Disposable {
  private editor: vscode.TextEditor | undefined;
  private readonly listener = vscode.window.onDidChangeActiveTextEditor((editor) => this.note(editor));

  constructor() {
    this.note(vscode.window.activeTextEditor);
  }

  read(): Selection | undefined {
    if (!this.editor || this.editor.document.isClosed) return undefined;
    const { document, selection } = this.editor;
    const { start, end } = selection;
    // Whole lines are selected up to the start of the next.
    const endLine = end.character === 0 && end.line > start.line ? end.line - 1 : end.line;
    return { place: place(document.uri, selection), endLine, text: document.getText(selection) };
  }

  dispose(): void {
    this.listener.dispose();
  }

  private note(editor: vscode.TextEditor | undefined): void {
    if (editor?.document.uri.scheme === "file") this.editor = editor;
  }
}
