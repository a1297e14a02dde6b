/** Wires the editor to the addon. Decisions are made in Rust; this layer only adapts. */
import * as vscode from "vscode";
import { loadAddon, type Native } from "./addon";
import { watchForDecisions } from "./attention";
import { chatParticipant } from "./chat";
import { registerCommands } from "./commands";
import { registerOnActivation } from "./commands/agents";
import { editorAgent } from "./editorAgent";
import { reportError } from "./notices";
import { followScripts } from "./scripts";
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
  let native: Native;
  try {
    native = loadAddon(context.asAbsolutePath("dist"));
  } catch (error) {
    log.error(error as Error);
    void vscode.window.showErrorMessage((error as Error).message);
    throw error;
  }
  native.addon.followLog(({ level, message }) => log[level](message));
  workspaces = new Workspaces(native.addon, native.binary, log);
  const sidebar = new Sidebar(workspaces);
  context.subscriptions.push(
    sidebar,
    statusBar(workspaces),
    registerCommands(context, native, workspaces, log),
    watchForDecisions(workspaces),
    editorAgent(workspaces, native.binary),
    chatParticipant(workspaces),
    followScripts(workspaces, log),
  );
  await workspaces.followFolders();
  registerOnActivation(native, log).catch((error: unknown) => reportError(log, error));
  return { sidebar };
}

/** May never run. The next owner then takes over, or the system frees the lock. */
export async function deactivate(): Promise<void> {
  await workspaces?.close();
}
