/**
 * Patchbay names a file by its real path. The editor knows it by the path of the folder that the user opened,
 * which may lead through a symbolic link, and takes the two for different files.
 */
import { realpath } from "node:fs/promises";
import { isAbsolute, relative, sep } from "node:path";
import * as vscode from "./vscode";

/** The innermost first. */
let openFolders: { uri: vscode.Uri; name: string; realPath: string }[] = [];

export async function noteFolders(folders: readonly vscode.WorkspaceFolder[]): Promise<void> {
  const resolve = async ({ uri, name }: vscode.WorkspaceFolder) => ({
    uri,
    name,
    realPath: await realpath(uri.fsPath).catch(() => uri.fsPath),
  });
  openFolders = (await Promise.all(folders.map(resolve))).sort(
    (a, b) => b.realPath.length - a.realPath.length,
  );
}

/** What the user calls the folder at a real path, if it is open in this window. Otherwise, the path. */
export function nameOf(path: string): string {
  return openFolders.find(({ realPath }) => realPath === path)?.name ?? path;
}

/** The address by which the editor knows the file at a real path. */
export function uriOf(path: string): vscode.Uri {
  for (const { uri, realPath } of openFolders) {
    const inside = relative(realPath, path);
    const steps = inside.split(sep);
    if (steps[0] !== ".." && !isAbsolute(inside)) return vscode.Uri.joinPath(uri, ...steps);
  }
  return vscode.Uri.file(path);
}

/** Shows a file with the cursor at a place, counted from 1 and in characters, as Patchbay counts. */
export async function openAt(path: string, line: number, column = 1): Promise<void> {
  const document = await vscode.workspace.openTextDocument(uriOf(path));
  const { text, lineNumber } = document.lineAt(Math.min(line, document.lineCount) - 1);
  // The editor counts UTF-16 units.
  const before = Array.from(text).slice(0, column - 1);
  const position = new vscode.Position(lineNumber, before.join("").length);
  await vscode.window.showTextDocument(document, { selection: new vscode.Range(position, position) });
}
