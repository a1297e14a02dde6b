/** Servers' resources: opening one, and mentioning one. */
import { posix } from "node:path";
import * as vscode from "../vscode";
import type { Addon } from "../addon";
import { announce } from "../notices";
import { titleIn, type Workspace } from "../workspaces";
import type { Reports } from "./reports";

const EXTENSIONS: Record<string, string> = { "application/json": ".json", "text/markdown": ".md" };

export async function openResource(
  workspace: Workspace,
  reports: Reports,
  server: string,
  template: string,
): Promise<void> {
  const uri = await fillIn(template);
  if (!uri) return;
  const { contents } = await workspace.hub.readResource(server, uri);
  const texts = contents.map(({ text, mimeType = "data", uri }) => text ?? `[binary ${mimeType} ${uri}]`);
  // The name's ending chooses the highlighting.
  const { name, ext } = posix.parse(uri.split(/[/?#]/).findLast(Boolean) ?? server);
  await reports.show(
    titleIn(workspace, name),
    texts.join("\n"),
    ext || EXTENSIONS[contents[0]?.mimeType ?? ""],
  );
}

export async function insertMention({ state }: Workspace, addon: Addon): Promise<void> {
  const items = (state.status?.servers ?? []).flatMap(({ name, origin, resources, resourceNames }) => {
    const server = origin === "builtin" ? "patchbay" : name;
    return resources.map((uri) => ({
      label: resourceNames?.[uri] ?? uri,
      description: addon.mentionOf(server, uri),
      server,
      uri,
    }));
  });
  const picked = await vscode.window.showQuickPick(items, {
    title: "Insert Resource Mention",
    matchOnDescription: true,
  });
  const uri = picked && (await fillIn(picked.uri));
  if (!uri) return;
  const mention = addon.mentionOf(picked.server, uri);
  if (await pasteWhereFocused(mention)) return;
  const terminal = vscode.window.activeTerminal;
  if (terminal) {
    terminal.sendText(mention, false);
    terminal.show();
  } else {
    await vscode.env.clipboard.writeText(mention);
    announce(`Copied ${mention}`);
  }
}

/**
 * Returns whether a file or a chat's input took the text. The editor does not say where the focus is, and
 * `activeTextEditor` stays set while it is in a terminal. But this command acts only where the focus is.
 */
async function pasteWhereFocused(text: string): Promise<boolean> {
  const changes: string[] = [];
  const listener = vscode.workspace.onDidChangeTextDocument(({ contentChanges }) => {
    changes.push(...contentChanges.map((change) => change.text));
  });
  try {
    await vscode.commands.executeCommand("default:paste", { text });
  } finally {
    listener.dispose();
  }
  return changes.some((change) => change.includes(text));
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
