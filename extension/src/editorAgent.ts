/** Offers each workspace to the editor's own agent, which connects like any other. */
import { basename } from "node:path";
import * as vscode from "./vscode";
import type { Workspaces } from "./workspaces";

export function editorAgent(workspaces: Workspaces, binary: string): vscode.Disposable {
  // Some forks of the editor lack this API.
  if (!("registerMcpServerDefinitionProvider" in vscode.lm)) return vscode.Disposable.from();

  const roots = () => workspaces.all.map(({ root }) => root);
  const changed = new vscode.EventEmitter<void>();
  let offered = roots().join();
  const listener = workspaces.onDidChange(() => {
    if (offered === roots().join()) return;
    offered = roots().join();
    changed.fire();
  });
  const define = (root: string, _: number, all: string[]) => {
    const isAmbiguous = all.some((other) => other !== root && basename(other) === basename(root));
    const label = all.length === 1 ? "Patchbay" : `Patchbay (${isAmbiguous ? root : basename(root)})`;
    const env = { PATCHBAY_HOME: process.env.PATCHBAY_HOME ?? null };
    return new vscode.McpStdioServerDefinition(label, binary, ["mcp", "--workspace", root], env);
  };
  const provider = vscode.lm.registerMcpServerDefinitionProvider("patchbay", {
    onDidChangeMcpServerDefinitions: changed.event,
    provideMcpServerDefinitions: () => roots().map(define),
  });
  return vscode.Disposable.from(provider, listener, changed);
}
