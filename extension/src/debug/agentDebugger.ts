/** Shows an agent's debugger in the editor's own views. Patchbay is the adapter, so no other extension is needed. */
import * as vscode from "../vscode";
import type { DebuggerAddress } from "../generated/addon";

/** The debug type in package.json. */
export const AGENT_DEBUGGER = "patchbay";

export function registerAgentDebugger(): vscode.Disposable {
  return vscode.debug.registerDebugAdapterDescriptorFactory(AGENT_DEBUGGER, {
    createDebugAdapterDescriptor({ configuration: { port } }) {
      if (typeof port !== "number")
        throw new Error("Only an agent starts this debugger, with the tool `debug`.");
      return new vscode.DebugAdapterServer(port, "127.0.0.1");
    },
  });
}

export async function showAgentDebugger(address: DebuggerAddress): Promise<boolean> {
  // As `launch`, the toolbar's button stops the program, and does not only leave it.
  const configuration = { ...address, type: AGENT_DEBUGGER, request: "launch" };
  return vscode.debug.startDebugging(undefined, configuration, { suppressSaveBeforeStart: true });
}
