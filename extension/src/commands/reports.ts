import * as vscode from "../vscode";

const SCHEME = "patchbay-report";
/** How many reports can still be reopened from the history. */
const KEPT = 20;

/** The manifest gives what lies here a language of its own, which wraps lines and has no line numbers. */
export const OUTPUT_FOLDER = "/patchbay-output";

/** Shows text in read-only documents, which close without asking to be saved. */
export class Reports implements vscode.Disposable {
  private readonly texts = new Map<string, string>();
  private count = 0;
  private readonly provider = vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent: (uri) => this.texts.get(uri.toString()),
  });

  async show(name: string, text: string, options?: vscode.TextDocumentShowOptions): Promise<void> {
    const path = `${name.includes(".") ? "" : OUTPUT_FOLDER}/${name}`;
    const uri = vscode.Uri.from({ scheme: SCHEME, path, query: String(++this.count) });
    this.texts.set(uri.toString(), text);
    for (const old of [...this.texts.keys()].slice(0, -KEPT)) this.texts.delete(old);
    await vscode.window.showTextDocument(uri, { preview: true, ...options });
  }

  dispose(): void {
    this.provider.dispose();
  }
}
