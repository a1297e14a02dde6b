/** Scripts in the editor, whose own TypeScript service completes and checks `mcp.` from a declaration file. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import * as vscode from "./vscode";
import { callUntilCancelled } from "./commands/call";
import type { Reports } from "./commands/reports";
import { uriOf } from "./paths";
import { titleIn, type Workspace, type Workspaces } from "./workspaces";

const REFERENCE = /^\/\/\/ <reference path=.*mcp\.d\.ts/;

const EXAMPLE = `// Run this with "Patchbay: Run Script". Its default export is its result.
const { symbols } = await mcp.patchbay.search_symbols({ kinds: ["class"], limit: 10 });

export default symbols.map((symbol) => symbol.qualifiedName);
`;

export async function newScript({ root, hub }: Workspace): Promise<void> {
  const path = (await hub.writeDeclarations()).replaceAll("\\", "/");
  const content = `/// <reference path="${path}" />\n${EXAMPLE}`;
  const editor = await vscode.window.showTextDocument(
    await vscode.workspace.openTextDocument(unusedName(root)),
  );
  await editor.edit((edit) => edit.insert(new vscode.Position(0, 0), content));
}

/** An unsaved document with a path has that as its tab's title, and is written only if the user saves it. */
function unusedName(root: string): vscode.Uri {
  for (let number = 1; ; number++) {
    const path = join(root, `script-${number}.ts`);
    const uri = uriOf(path).with({ scheme: "untitled" });
    const isOpen = vscode.workspace.textDocuments.some((document) => document.uri.path === uri.path);
    if (!isOpen && !existsSync(path)) return uri;
  }
}

export async function runScript(workspace: Workspace, reports: Reports): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  if (!editor) throw new Error('Open a script first, or make one with "Patchbay: New Script".');
  const { text } = await callUntilCancelled(workspace, "Patchbay: running the script", "execute_code", {
    code: editor.document.getText(),
  });
  await reports.show(titleIn(workspace, "result"), text, "", {
    viewColumn: vscode.ViewColumn.Beside,
    preserveFocus: true,
  });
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
    for (const { hub } of served) hub.writeDeclarations().catch((error: unknown) => log.warn(String(error)));
  };
  return vscode.Disposable.from(
    vscode.window.onDidChangeActiveTextEditor(update),
    vscode.workspace.onDidChangeTextDocument(({ contentChanges }) => {
      if (contentChanges.some(({ range }) => range.start.line === 0)) update();
    }),
    workspaces.onDidChange(update),
  );
}
