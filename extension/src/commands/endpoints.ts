/** Commands around the HTTPS endpoint. What they run, they run in a terminal, where the user sees it. */
import { randomUUID } from "node:crypto";
import { mkdir } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import * as vscode from "../vscode";
import type { Addon } from "../addon";
import { INSPECTOR_PACKAGE, planInspection, whenListening } from "../inspector";
import { startRelay } from "../inspectorRelay";
import { announce } from "../notices";
import type { Workspace } from "../workspaces";

/** The exit codes of a POSIX shell and of cmd.exe. */
const COMMAND_NOT_FOUND = [127, 9009];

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
    const terminal = vscode.window.createTerminal({
      name: "Patchbay certificate",
      shellPath,
      cwd: homedir(),
      isTransient: true,
    });
    terminal.show();
    terminal.sendText(installCommand);
  } else if (choice) {
    await vscode.env.clipboard.writeText(choice.detail);
    announce("Copied.");
  }
}

export async function openInspector({ hub }: Workspace, addon: Addon, storage: string): Promise<void> {
  await mkdir(storage, { recursive: true, mode: 0o700 });
  const plan = await planInspection(
    await hub.url(),
    (await addon.certificate()).file,
    join(storage, "inspector.json"),
  );
  // An editor in a browser reaches this machine's ports through a proxy.
  const relay = vscode.env.uiKind === vscode.UIKind.Web ? await startRelay(plan.origin) : undefined;
  const start = async () => {
    // In a remote window this forwards the port.
    const page = await vscode.env.asExternalUri(vscode.Uri.parse(relay?.origin ?? plan.origin));
    const env = { ...plan.env, ALLOWED_ORIGINS: `${page.scheme}://${page.authority}` };
    return {
      page,
      run: await runTask("MCP Inspector", `npx --yes ${INSPECTOR_PACKAGE}`, env, () => relay?.close()),
    };
  };
  const { page, run } = await start().catch((error: unknown) => {
    relay?.close();
    throw error;
  });
  const title = "Waiting for MCP Inspector to start";
  const isUp = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Notification, title, cancellable: true },
    (_, token) => {
      token.onCancellationRequested(() => run.execution.terminate());
      return whenListening(plan, () => !run.hasEnded && !token.isCancellationRequested);
    },
  );
  if (isUp) await openInBrowser(`${page.toString(true).replace(/\/?$/, "/")}?${plan.query}`);
  else if (run.exitCode) throw new Error(whyInspectorEnded(run.exitCode));
}

function whyInspectorEnded(exitCode: number): string {
  if (COMMAND_NOT_FOUND.includes(exitCode)) {
    return "MCP Inspector is run with npx, which is not on the PATH. Install Node 22.19 or later.";
  }
  return `MCP Inspector ended with code ${exitCode}, and its terminal says why. It needs npx from Node 22.19 or later.`;
}

interface TaskRun {
  execution: vscode.TaskExecution;
  hasEnded: boolean;
  exitCode?: number | undefined;
}

/** Unlike a line that is typed into a terminal, a task says when and how it has ended. */
async function runTask(
  name: string,
  command: string,
  env: Record<string, string>,
  onEnd: () => void,
): Promise<TaskRun> {
  // In the workspace, `npx` would heed the repository's .npmrc and node_modules.
  const shell = new vscode.ShellExecution(command, { env, cwd: homedir() });
  // The editor runs a task only once at a time, and each of these has a port of its own.
  const task = new vscode.Task(
    { type: "shell", id: randomUUID() },
    vscode.TaskScope.Workspace,
    name,
    "Patchbay",
    shell,
  );
  const run: TaskRun = { execution: await vscode.tasks.executeTask(task), hasEnded: false };
  const listener = vscode.tasks.onDidEndTaskProcess(({ execution, exitCode }) => {
    if (execution !== run.execution) return;
    Object.assign(run, { hasEnded: true, exitCode });
    listener.dispose();
    onEnd();
  });
  return run;
}

/** A `Uri` would decode the query and change its meaning. The editor takes a string too, though its types do not say so. */
export function openInBrowser(url: string): Thenable<boolean> {
  return vscode.env.openExternal(url as unknown as vscode.Uri);
}
