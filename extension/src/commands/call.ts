/** Tool calls on behalf of a command, with progress in the status bar. */
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "../vscode";
import type { ToolReply } from "../generated/addon";
import type { Workspace } from "../workspaces";

const OFFER_CANCEL_AFTER_MS = 2000;

/** Arguments as a person types them. The hub gives each its type. */
export type Typed = Record<string, string>;

export async function call({ hub }: Workspace, tool: string, typed: Typed): Promise<ToolReply> {
  const progress = { location: vscode.ProgressLocation.Window, title: `Patchbay: ${tool}` };
  return vscode.window.withProgress(progress, () => hub.call(tool, typed));
}

/** For a call that may run for long. Once it has, a notification offers to cancel it. */
export async function callUntilCancelled(
  { hub }: Workspace,
  title: string,
  tool: string,
  typed: Typed,
): Promise<ToolReply> {
  let cancel: (isCancelled: boolean) => void;
  const reply = hub.call(tool, typed, new Promise((resolve) => (cancel = resolve)));
  const { Window, Notification } = vscode.ProgressLocation;
  const early = await vscode.window.withProgress({ location: Window, title }, () =>
    Promise.race([reply, sleep(OFFER_CANCEL_AFTER_MS, undefined)]),
  );
  if (early) return early;
  return vscode.window.withProgress({ location: Notification, title, cancellable: true }, (_, token) => {
    token.onCancellationRequested(() => cancel(true));
    return reply;
  });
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
