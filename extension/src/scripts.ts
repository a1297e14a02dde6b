/** Scripts in the editor, whose own TypeScript service completes and checks `mcp.` from a declaration file. */
import * as vscode from "./vscode";
import { call } from "./commands/call";
import type { Reports } from "./commands/reports";
import type { Workspace, Workspaces } from "./workspaces";

const REFERENCE = /^\/\/\/ <reference path=.*mcp\.d\.ts/;

const EXAMPLE = `// Run this with "Patchbay: Run Script". Its default export is its result.
const { symbols } = await mcp.patchbay.search_symbols({ kinds: ["class"], limit: 10 });

export default symbols.map((symbol) => symbol.qualifiedName);
`;

export async function newScript({ window }: Workspace): Promise<void> {
  const path = (await window.writeDeclarations()).replaceAll("\\", "/");
  const content = `/// <reference path="${path}" />\n${EXAMPLE}`;
  await vscode.window.showTextDocument(
    await vscode.workspace.openTextDocument({ language: "typescript", content }),
  );
}

export async function runScript(workspace: Workspace, reports: Reports): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  if (!editor) throw new Error('Open a script first, or make one with "Patchbay: New Script".');
  const { text } = await call(workspace, "execute_code", { code: editor.document.getText() });
  await reports.show("result", text, { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true });
}

/** While a script is in front, offers to run it, and keeps its declarations in step with the servers. */
export function followScripts(workspaces: Workspaces, log: vscode.LogOutputChannel): vscode.Disposable {
  let written = "";
  const update = () => {
    const isScript = REFERENCE.test(vscode.window.activeTextEditor?.document.lineAt(0).text ?? "");
    void vscode.commands.executeCommand("setContext", "patchbay.isScript", isScript);
    const served = isScript ? workspaces.all.filter(({ state }) => state.status) : [];
    const offered = JSON.stringify(served.map(({ state }) => state.status?.servers));
    if (offered === written) return;
    written = offered;
    for (const { window } of served)
      window.writeDeclarations().catch((error: unknown) => log.warn(String(error)));
  };
  return vscode.Disposable.from(
    vscode.window.onDidChangeActiveTextEditor(update),
    workspaces.onDidChange(update),
  );
}
