/** Wires the editor to the addon. Decisions are made in Rust; this layer only adapts. */
import * as vscode from "vscode";
import { loadAddon } from "./addon";
import { registerCommands } from "./commands";
import { Sidebar } from "./sidebar";
import { statusBar } from "./statusBar";
import { Workspaces } from "./workspaces";

/** What the extension exports, by which its tests read the views. */
export interface Api {
  sidebar: Sidebar;
}

let workspaces: Workspaces | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<Api> {
  const log = vscode.window.createOutputChannel("Patchbay", { log: true });
  context.subscriptions.push(log);
  try {
    const { addon, binary } = loadAddon(context.asAbsolutePath("dist"));
    addon.followLog(({ level, message }) => log[level](message));
    workspaces = new Workspaces(addon, binary, log);
  } catch (error) {
    log.error(error as Error);
    void vscode.window.showErrorMessage((error as Error).message);
    throw error;
  }
  const sidebar = new Sidebar(workspaces);
  context.subscriptions.push(sidebar, statusBar(workspaces), registerCommands(context, workspaces, log));
  await workspaces.followFolders();
  return { sidebar };
}

/** May never run. The next owner then takes over, or the system frees the lock. */
export async function deactivate(): Promise<void> {
  await workspaces?.close();
}
