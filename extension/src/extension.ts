/** Wires the editor to the addon. Decisions are made in Rust; this layer only adapts. */
import * as vscode from "./vscode";
import { loadAddon, type Native } from "./addon";
import { watchForDecisions } from "./attention";
import { chatParticipant } from "./chat";
import { registerCommands } from "./commands";
import { registerOnActivation } from "./commands/agents";
import { offerHooks } from "./commands/hooks";
import { registerAgentDebugger, showAgentDebugger } from "./debug/agentDebugger";
import { DebugSessions } from "./debug/sessions";
import { editorAgent } from "./editorAgent";
import { Findings } from "./findings";
import { languageFeatures } from "./languageFeatures";
import { followLog } from "./log";
import { reportError } from "./notices";
import { followScripts } from "./scripts";
import { LastSelection } from "./selection";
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
    reportError(log, error);
    throw error;
  }
  const [selection, debugSessions] = [new LastSelection(), new DebugSessions(context.workspaceState)];
  const features = {
    ...languageFeatures,
    selection: () => Promise.resolve(selection.read()),
    evaluate: debugSessions.evaluate,
    steerDebugger: debugSessions.steer,
    showDebugger: showAgentDebugger,
  };
  workspaces = new Workspaces(native, features, log);
  const sidebar = new Sidebar(workspaces);
  context.subscriptions.push(
    sidebar,
    selection,
    debugSessions,
    debugSessions.offerTo(workspaces),
    registerAgentDebugger(),
    statusBar(workspaces),
    registerCommands(context, native, workspaces, followLog(native.addon, log)),
    watchForDecisions(workspaces),
    editorAgent(workspaces, native.binary),
    chatParticipant(workspaces),
    followScripts(workspaces, log),
    new Findings(workspaces, log),
  );
  await workspaces.followFolders();
  registerOnActivation(native, context.environmentVariableCollection, log)
    .then(() => offerHooks(native, log))
    .catch((error: unknown) => log.error(error as Error));
  return { sidebar };
}

/** May never run. The next owner then takes over, or the system frees the lock. */
export async function deactivate(): Promise<void> {
  await workspaces?.close();
}
