/** Commands around the HTTPS endpoint. What they run, they run in a terminal, where the user sees it. */
import { mkdir } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import * as vscode from "../vscode";
import type { Addon } from "../addon";
import { INSPECTOR_PACKAGE, planInspection, whenListening } from "../inspector";
import { announce } from "../notices";
import type { Workspace } from "../workspaces";

export async function installCertificate(addon: Addon): Promise<void> {
  const { file, installCommand } = await addon.certificate();
  const choices = [
    { label: "Run", description: "in a terminal", detail: installCommand },
    { label: "Copy the Command", detail: installCommand },
    { label: "Copy the Path", description: "for NODE_EXTRA_CA_CERTS", detail: file },
  ];
  const choice = await vscode.window.showQuickPick(choices, { title: "Install MCP TLS Certificate" });
  if (choice?.label === "Run") {
    // The command is quoted for this shell, whichever the user prefers.
    const shellPath = process.platform === "win32" ? "powershell.exe" : "/bin/sh";
    runInTerminal(installCommand, { name: "Patchbay certificate", shellPath });
  } else if (choice) {
    await vscode.env.clipboard.writeText(choice.detail);
    announce("Copied.");
  }
}

export async function openInspector({ window }: Workspace, addon: Addon, storage: string): Promise<void> {
  await mkdir(storage, { recursive: true, mode: 0o700 });
  const plan = await planInspection(
    await window.url(),
    (await addon.certificate()).file,
    join(storage, "inspector.json"),
  );
  const terminal = runInTerminal(`npx --yes ${INSPECTOR_PACKAGE}`, { name: "MCP Inspector", env: plan.env });
  const title = "Waiting for MCP Inspector, which needs Node 22.19 or later";
  const isUp = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Notification, title, cancellable: true },
    (_, token) => whenListening(plan, () => !terminal.exitStatus && !token.isCancellationRequested),
  );
  if (!isUp) return;
  // In a remote window this forwards the port.
  const origin = await vscode.env.asExternalUri(vscode.Uri.parse(plan.origin));
  await openInBrowser(`${origin.toString(true)}?${plan.query}`);
}

/** A `Uri` would decode the query and change its meaning. The editor takes a string too, though its types do not say so. */
export function openInBrowser(url: string): Thenable<boolean> {
  return vscode.env.openExternal(url as unknown as vscode.Uri);
}

function runInTerminal(command: string, options: vscode.TerminalOptions): vscode.Terminal {
  // In the workspace, `npx` would heed the repository's .npmrc and node_modules.
  const terminal = vscode.window.createTerminal({ ...options, cwd: homedir(), isTransient: true });
  terminal.show();
  terminal.sendText(command);
  return terminal;
}
