import * as vscode from "../vscode";

const SCHEME = "patchbay-report";
/** How many reports can still be reopened from the history. */
const KEPT = 20;
const WIDEST_UNWRAPPED = 120;

/** The manifest gives what lies here a language of its own, which wraps lines and has no line numbers. */
export const OUTPUT_FOLDER = "/patchbay-output";

/** Shows text in read-only documents, which close without asking to be saved. */
export class Reports implements vscode.Disposable {
  private readonly texts = new Map<string, string>();
  private count = 0;
  private readonly provider = vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent: (uri) => this.texts.get(uri.toString()),
  });

  /** An `extension`, such as `.json`, chooses the highlighting. Without one it is Patchbay's own output. */
  async show(
    name: string,
    text: string,
    extension = "",
    options?: vscode.TextDocumentShowOptions,
  ): Promise<void> {
    const uri = this.keep(`${extension ? "" : OUTPUT_FOLDER}/${name}${extension}`, text);
    await vscode.window.showTextDocument(uri, { preview: true, ...options });
  }

  /** Shows two versions of some code side by side. In its own language, a method alone would be marked as an error. */
  async showChange(title: string, before: string, after: string): Promise<void> {
    const sides = [before, after].map((text) => this.keep(`${OUTPUT_FOLDER}/change`, text));
    await vscode.commands.executeCommand("vscode.diff", ...sides, title);
  }

  /** Highlights it, unless a line would end out of sight: only the output's own language wraps. */
  async showCode(name: string, code: string, language: string): Promise<void> {
    let document = await vscode.workspace.openTextDocument(this.keep(`${OUTPUT_FOLDER}/${name}`, code));
    const hasLongLine = code.split("\n").some((line) => line.length > WIDEST_UNWRAPPED);
    if (!hasLongLine && (await vscode.languages.getLanguages()).includes(language)) {
      document = await vscode.languages.setTextDocumentLanguage(document, language);
    }
    await vscode.window.showTextDocument(document, { preview: true });
  }

  private keep(path: string, text: string): vscode.Uri {
    const uri = vscode.Uri.from({ scheme: SCHEME, path, query: String(++this.count) });
    this.texts.set(uri.toString(), text);
    for (const old of [...this.texts.keys()].slice(0, -KEPT)) this.texts.delete(old);
    return uri;
  }

  dispose(): void {
    this.provider.dispose();
  }
}
