/** What the editor's language servers know, in the addon's terms. */
import * as vscode from "./vscode";
import type { Diagnostic, LanguageFeatures, Place } from "./generated/addon";
import { uriOf } from "./paths";

export const languageFeatures: Pick<LanguageFeatures, "references" | "diagnostics"> = {
  async references({ path, line, column }) {
    // A language server starts only once one of its documents is open.
    const { uri } = await vscode.workspace.openTextDocument(uriOf(path));
    const found = await vscode.commands.executeCommand<vscode.Location[] | undefined>(
      "vscode.executeReferenceProvider",
      uri,
      new vscode.Position(line, column),
    );
    return (found ?? [])
      .filter(({ uri }) => uri.scheme === "file")
      .map(({ uri, range }) => place(uri, range));
  },

  diagnostics() {
    const onDisk = vscode.languages.getDiagnostics().filter(([uri]) => uri.scheme === "file");
    return Promise.resolve(
      onDisk.flatMap(([uri, diagnostics]) =>
        diagnostics
          .filter(({ severity }) => severity <= vscode.DiagnosticSeverity.Warning)
          .map((diagnostic) => convert(uri, diagnostic)),
      ),
    );
  },
};

export function place(uri: vscode.Uri, { start }: vscode.Range): Place {
  return { path: uri.fsPath, line: start.line, column: start.character };
}

function convert(uri: vscode.Uri, { range, severity, message, source, code }: vscode.Diagnostic): Diagnostic {
  return {
    place: place(uri, range),
    severity: severity === vscode.DiagnosticSeverity.Error ? "error" : "warning",
    message,
    // Diagnostics that come straight from a language server can hold null here.
    source: source ?? undefined,
    code: (code instanceof Object ? code.value : code)?.toString(),
  };
}
