import * as vscode from "vscode";

const SCHEME = "patchbay-report";
/** How many reports can still be reopened from the history. */
const KEPT = 20;

/** Shows text in read-only documents, which close without asking to be saved. */
export class Reports implements vscode.Disposable {
  private readonly texts = new Map<string, string>();
  private count = 0;
  private readonly provider = vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent: (uri) => this.texts.get(uri.toString()),
  });

  async show(name: string, text: string, options?: vscode.TextDocumentShowOptions): Promise<void> {
    const uri = vscode.Uri.from({ scheme: SCHEME, path: `/${name}`, query: String(++this.count) });
    this.texts.set(uri.toString(), text);
    for (const old of [...this.texts.keys()].slice(0, -KEPT)) this.texts.delete(old);
    await vscode.window.showTextDocument(uri, { preview: true, ...options });
  }

  dispose(): void {
    this.provider.dispose();
  }
}
