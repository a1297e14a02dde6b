/** Show Architecture: the panel around `webview/architecture.ts`, which draws the map. */
import { join } from "node:path";
import * as vscode from "../vscode";
import type { HostMessage, PageMessage } from "./architectureMessages";
import type { get_architecture, get_import_map } from "../generated/tools";
import { asProse } from "../notices";
import { uriOf } from "../paths";
import type { Workspace } from "../workspaces";
import { callForValue } from "./call";

const panels = new Map<Workspace, ArchitecturePanel>();

/** A workspace has one panel, which a second command brings to the front and up to date. */
export async function showArchitecture(workspace: Workspace, extension: vscode.Uri): Promise<void> {
  const existing = panels.get(workspace);
  if (existing) await existing.show();
  else panels.set(workspace, new ArchitecturePanel(workspace, extension));
}

class ArchitecturePanel {
  private readonly panel: vscode.WebviewPanel;
  private includeTests = false;
  /** What the latest load has told the page, to tell it again when its tab comes back. */
  private sent: HostMessage[] = [];

  constructor(
    private readonly workspace: Workspace,
    extension: vscode.Uri,
  ) {
    const title = `Architecture of ${workspace.name}`;
    this.panel = vscode.window.createWebviewPanel("patchbay.architecture", title, vscode.ViewColumn.Active, {
      enableScripts: true,
      localResourceRoots: [extension],
    });
    const { webview } = this.panel;
    const listener = webview.onDidReceiveMessage((message: PageMessage) => this.receive(message));
    this.panel.onDidDispose(() => {
      listener.dispose();
      panels.delete(workspace);
      this.sent = [];
    });
    webview.html = page(webview, extension);
  }

  async show(): Promise<void> {
    this.panel.reveal();
    await this.load();
  }

  private async receive(message: PageMessage): Promise<void> {
    switch (message.type) {
      case "ready":
        for (const earlier of this.sent) void this.panel.webview.postMessage(earlier);
        if (this.sent.length === 0) await this.load();
        break;
      case "load":
        this.includeTests = message.includeTests;
        await this.load();
        break;
      case "open":
        await this.open(message.path, message.line);
    }
  }

  private async load(): Promise<void> {
    const sent: HostMessage[] = [];
    this.sent = sent;
    const send = (message: HostMessage) => {
      // Another load has begun since, or the panel is closed.
      if (this.sent !== sent) return;
      sent.push(message);
      void this.panel.webview.postMessage(message);
    };
    send({ type: "loading" });
    try {
      const typed = { includeTests: String(this.includeTests) };
      const map = (await callForValue(this.workspace, "get_import_map", typed)) as get_import_map.Result;
      send({ type: "map", name: this.workspace.name, map });
    } catch (error) {
      send({ type: "failed", reason: asProse((error as Error).message) });
      return;
    }
    if (this.sent === sent) send(await hotspots(this.workspace));
  }

  /** The code opens beside the map, so that both stay in view. */
  private async open(path: string, line?: number): Promise<void> {
    const isFirstColumn = this.panel.viewColumn === vscode.ViewColumn.One;
    await vscode.commands.executeCommand("vscode.open", uriOf(join(this.workspace.root, path)), {
      viewColumn: isFirstColumn ? vscode.ViewColumn.Two : vscode.ViewColumn.One,
      selection: line === undefined ? undefined : new vscode.Range(line - 1, 0, line - 1, 0),
    } satisfies vscode.TextDocumentShowOptions);
  }
}

/** The map is of use without them, as in a folder that is not a repository. */
async function hotspots(workspace: Workspace): Promise<HostMessage> {
  try {
    const answer = await callForValue(workspace, "get_architecture", { hotspots: "true" });
    const { hotspots = [], since } = answer as get_architecture.Result;
    const note =
      hotspots.length > 0
        ? `These definitions have changed most often since ${since ?? ""}.`
        : "No hotspots: no definition has changed twice in the history that is here.";
    return { type: "hotspots", hotspots, note };
  } catch (error) {
    // The message begins with the tool's argument, which the user never gave.
    const reason = (error as Error).message.replace(/^.*`hotspots`: /, "");
    return { type: "hotspots", hotspots: [], note: `No hotspots: ${reason}` };
  }
}

/** Names from the workspace reach the page as messages, never as markup. */
function page(webview: vscode.Webview, extension: vscode.Uri): string {
  const asset = (path: string) => webview.asWebviewUri(vscode.Uri.joinPath(extension, path)).toString();
  const policy = `default-src 'none'; style-src ${webview.cspSource}; script-src ${webview.cspSource}`;
  return `<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta http-equiv="Content-Security-Policy" content="${policy}" />
        <link rel="stylesheet" href="${asset("media/architecture.css")}" />
      </head>
      <body><script src="${asset("dist/architecture.js")}"></script></body>
    </html>`;
}
