/** Offers each workspace to the editor's own agent, which connects like any other. */
import * as vscode from "./vscode";
import type { Workspace, Workspaces } from "./workspaces";

export function editorAgent(workspaces: Workspaces, binary: string): vscode.Disposable {
  // Some forks of the editor lack this API.
  if (!("registerMcpServerDefinitionProvider" in vscode.lm)) return vscode.Disposable.from();

  const listing = () => JSON.stringify(workspaces.all.map(({ root, name }) => [root, name]));
  const changed = new vscode.EventEmitter<void>();
  let offered = listing();
  const listener = workspaces.onDidChange(() => {
    if (offered === listing()) return;
    offered = listing();
    changed.fire();
  });
  const define = ({ root, name, hasSiblings }: Workspace) => {
    const label = hasSiblings ? `Patchbay (${name})` : "Patchbay";
    const env = { PATCHBAY_HOME: process.env.PATCHBAY_HOME ?? null };
    return new vscode.McpStdioServerDefinition(label, binary, ["mcp", "--workspace", root], env);
  };
  const provider = vscode.lm.registerMcpServerDefinitionProvider("patchbay", {
    onDidChangeMcpServerDefinitions: changed.event,
    provideMcpServerDefinitions: () => workspaces.all.map(define),
  });
  return vscode.Disposable.from(provider, listener, changed);
}
