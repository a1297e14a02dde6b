/** Tool calls on behalf of a command, with progress in the status bar. */
import * as vscode from "../vscode";
import type { ToolReply } from "../generated/addon";
import type { Workspace } from "../workspaces";

/** Arguments as a person types them. The hub gives each its type. */
export type Typed = Record<string, string>;

export async function call({ window }: Workspace, tool: string, typed: Typed): Promise<ToolReply> {
  const progress = { location: vscode.ProgressLocation.Window, title: `Patchbay: ${tool}` };
  return vscode.window.withProgress(progress, () => window.call(tool, typed));
}

export async function callForText(workspace: Workspace, tool: string, typed: Typed = {}): Promise<string> {
  return succeeded(await call(workspace, tool, typed)).text;
}

export async function callForValue(workspace: Workspace, tool: string, typed: Typed = {}): Promise<unknown> {
  return succeeded(await call(workspace, tool, { ...typed, format: "json" })).value;
}

function succeeded(reply: ToolReply): ToolReply {
  if (reply.isError) throw new Error(reply.text);
  return reply;
}
