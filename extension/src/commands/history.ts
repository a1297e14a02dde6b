/** Show Symbol History: the commits that changed the symbol at the cursor, and what each did to it. */
import * as vscode from "../vscode";
import type { Commit } from "../generated/addon";
import type { Workspace } from "../workspaces";
import type { Reports } from "./reports";

const SHORT_ID = 8;

export async function showSymbolHistory({ hub }: Workspace, reports: Reports): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  if (editor?.document.uri.scheme !== "file")
    throw new Error("Put the cursor in a symbol of a source file first.");
  const { document, selection } = editor;
  const { line, character } = selection.active;
  // Patchbay counts characters, and the editor UTF-16 units.
  const column = Array.from(document.lineAt(line).text.slice(0, character)).length + 1;
  const progress = { location: vscode.ProgressLocation.Window, title: "Patchbay: reading the history" };
  const { qualifiedName, commits, notes } = await vscode.window.withProgress(progress, () =>
    hub.symbolHistory(document.uri.fsPath, line + 1, column),
  );

  const items: (vscode.QuickPickItem & { commit?: Commit })[] = commits.map((commit) => ({
    label: commit.subject,
    description: commit.change === "changed" ? undefined : commit.change,
    detail: `${commit.id.slice(0, SHORT_ID)}, ${commit.author}, ${commit.date}`,
    commit,
  }));
  items.push(...notes.map((note) => ({ label: `$(info) ${note}` })));
  const picked = await vscode.window.showQuickPick(items, {
    title: `History of ${qualifiedName}`,
    placeHolder: "Choose a commit to see what it changed here",
    matchOnDetail: true,
  });
  if (!picked?.commit) return;

  const { id, subject, symbolBefore, symbolAfter } = picked.commit;
  const before = symbolBefore ? await hub.symbolSource(symbolBefore, `${id}^`) : "";
  const after = await hub.symbolSource(symbolAfter, id);
  const title = `${qualifiedName} in ${id.slice(0, SHORT_ID)}: ${subject}`;
  await reports.showChange(title, before, after);
}
