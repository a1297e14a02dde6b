import * as vscode from "vscode";
import type { Workspace, Workspaces } from "../workspaces";
import { showArchitecture } from "./architecture";
import { callForText } from "./call";
import { queryAstContext } from "./context";
import { Reports } from "./reports";
import { listTools } from "./tools";

/** Every command takes an optional workspace root, and some a subject, so that views and keys can skip the questions. */
type Command = (workspace: Workspace, subject?: string) => Promise<unknown>;

export function registerCommands(
  context: vscode.ExtensionContext,
  workspaces: Workspaces,
  log: vscode.LogOutputChannel,
): vscode.Disposable {
  const reports = new Reports();
  const announce = (text: string) => void vscode.window.showInformationMessage(text);
  const commands: Record<string, Command> = {
    start: ({ window }) => window.start(),
    stop: ({ window }) => window.stop(),
    restart: ({ window }) => window.restart(),
    listTools: (workspace, tool) => listTools(workspace, reports, tool),
    queryAstContext,
    showArchitecture: (workspace) => showArchitecture(workspace, context.extensionUri),
    showCapabilities: ({ state }) =>
      reports.show("capabilities.json", JSON.stringify(state.status?.servers, undefined, 2)),
    doctor: async (workspace) => reports.show("doctor", await callForText(workspace, "doctor")),
    warmCache: async (workspace) => announce(await callForText(workspace, "warm_cache")),
    pruneCache: async (workspace) => announce(await callForText(workspace, "prune_cache")),
    copyUrl: async ({ window }) => {
      await vscode.env.clipboard.writeText(await window.url());
      announce("Copied the MCP server's URL. It holds this workspace's token, so keep it private.");
    },
  };
  const controlsTheServer = (name: string) => ["start", "stop", "restart"].includes(name);

  const register = (name: string, command: Command) =>
    vscode.commands.registerCommand(`patchbay.${name}`, async (root?: unknown, subject?: unknown) => {
      // A view's title button passes its selected row.
      const text = (argument: unknown) => (typeof argument === "string" ? argument : undefined);
      try {
        const workspace = await workspaces.choose(text(root));
        if (workspace && (controlsTheServer(name) || (await ensureServed(workspace)))) {
          await command(workspace, text(subject));
        }
      } catch (error) {
        log.error(error as Error);
        void vscode.window.showErrorMessage(`Patchbay: ${(error as Error).message}`);
      }
    });

  return vscode.Disposable.from(
    reports,
    vscode.commands.registerCommand("patchbay.showLog", () => log.show()),
    ...Object.entries(commands).map(([name, command]) => register(name, command)),
  );
}

async function ensureServed({ state, window }: Workspace): Promise<boolean> {
  if (state.status) return true;
  const message = state.error ? `Patchbay could not start: ${state.error}` : "Patchbay is not running.";
  if (state.phase === "stopped" && !(await vscode.window.showWarningMessage(message, "Start Server")))
    return false;
  await window.start();
  return true;
}
