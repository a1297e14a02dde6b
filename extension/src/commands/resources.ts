/** Servers' resources: opening one, and mentioning one. */
import * as vscode from "../vscode";
import { announce } from "../notices";
import type { Workspace } from "../workspaces";
import type { Reports } from "./reports";

const EXTENSIONS: Record<string, string> = { "application/json": ".json", "text/markdown": ".md" };

export async function openResource(
  { window }: Workspace,
  reports: Reports,
  server: string,
  template: string,
): Promise<void> {
  const uri = await fillIn(template);
  if (!uri) return;
  const { contents } = await window.readResource(server, uri);
  const texts = contents.map(({ text, mimeType = "data", uri }) => text ?? `[binary ${mimeType} ${uri}]`);
  // The name's ending chooses the highlighting.
  const name = uri.split(/[/?#]/).findLast(Boolean) ?? server;
  const extension = name.includes(".") ? "" : (EXTENSIONS[contents[0]?.mimeType ?? ""] ?? "");
  await reports.show(name + extension, texts.join("\n"));
}

export async function insertMention({ state }: Workspace): Promise<void> {
  const items = (state.status?.servers ?? []).flatMap(({ name, origin, resources }) =>
    resources.map((uri) => ({ label: uri, description: origin === "builtin" ? "patchbay" : name })),
  );
  const picked = await vscode.window.showQuickPick(items, {
    title: "Insert Resource Mention",
    matchOnDescription: true,
  });
  const uri = picked && (await fillIn(picked.label));
  if (!uri) return;
  const mention = `@${picked.description}:${uri}`;
  const editor = vscode.window.activeTextEditor;
  const isWritable =
    editor &&
    (editor.document.isUntitled || vscode.workspace.fs.isWritableFileSystem(editor.document.uri.scheme));
  if (isWritable) {
    await editor.insertSnippet(new vscode.SnippetString().appendText(mention));
  } else {
    await vscode.env.clipboard.writeText(mention);
    announce(`Copied ${mention}`);
  }
}

/** Has the user replace a template's variables. */
async function fillIn(template: string): Promise<string | undefined> {
  const variable = /\{[^}]*\}/.exec(template);
  if (!variable) return template;
  return vscode.window.showInputBox({
    title: "Complete the URI",
    value: template,
    valueSelection: [variable.index, variable.index + variable[0].length],
    validateInput: (uri) =>
      /[{}\s]/.test(uri) ? "Replace each {variable}, and write a space as %20." : undefined,
  });
}
