/** Show Architecture: the panel around `webview/architecture.ts`, which draws the diagram. */
import { basename, join } from "node:path";
import * as vscode from "../vscode";
import type { PageMessage } from "../../webview/messages";
import type { get_architecture } from "../generated/tools";
import type { Workspace } from "../workspaces";
import { callForValue } from "./call";

export async function showArchitecture(workspace: Workspace, extension: vscode.Uri): Promise<void> {
  const architecture = (await callForValue(workspace, "get_architecture")) as get_architecture.Result;
  const title = `Architecture of ${basename(workspace.root)}`;
  const panel = vscode.window.createWebviewPanel("patchbay.architecture", title, vscode.ViewColumn.Active, {
    enableScripts: true,
    localResourceRoots: [extension],
  });
  const { webview } = panel;
  const listener = webview.onDidReceiveMessage(async (message: PageMessage) => {
    if (message.type === "ready") {
      await webview.postMessage(architecture);
      return;
    }
    const module = architecture.modules.find(({ id }) => id === message.module);
    if (module?.path != null) await open(vscode.Uri.file(join(workspace.root, module.path)));
  });
  panel.onDidDispose(() => void listener.dispose());

  // Names from the workspace reach the page as messages, never as markup.
  const asset = (path: string) => webview.asWebviewUri(vscode.Uri.joinPath(extension, path)).toString();
  const policy = `default-src 'none'; style-src ${webview.cspSource}; script-src ${webview.cspSource}`;
  webview.html = `<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta http-equiv="Content-Security-Policy" content="${policy}" />
        <link rel="stylesheet" href="${asset("media/architecture.css")}" />
      </head>
      <body><script src="${asset("dist/architecture.js")}"></script></body>
    </html>`;
}

async function open(module: vscode.Uri): Promise<void> {
  const { type } = await vscode.workspace.fs.stat(module);
  if (type & vscode.FileType.Directory) await vscode.commands.executeCommand("revealInExplorer", module);
  else await vscode.window.showTextDocument(module, { viewColumn: vscode.ViewColumn.Beside });
}
