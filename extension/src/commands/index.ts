import { existsSync } from "node:fs";
import * as vscode from "vscode";
import type { Native } from "../addon";
import { inform, reportError, warn } from "../notices";
import type { Row } from "../rows";
import { newScript, runScript } from "../scripts";
import type { Workspace, Workspaces } from "../workspaces";
import { addServer } from "./addServer";
import { importServers, registerWithAgents } from "./agents";
import { showArchitecture } from "./architecture";
import { callForText } from "./call";
import { queryAstContext } from "./context";
import { answer, endOwner, reviewServers } from "./decisions";
import { installCertificate, openInBrowser, openInspector } from "./endpoints";
import { Reports } from "./reports";
import { insertMention, openResource } from "./resources";
import { listTools } from "./tools";

type Subjects = (string | undefined)[];

/** Takes an optional workspace root, and some also subjects, so that views and keys can skip the questions. */
type Command = (workspace: Workspace, ...subjects: Subjects) => PromiseLike<unknown>;

export function registerCommands(
  context: vscode.ExtensionContext,
  native: Native,
  workspaces: Workspaces,
  log: vscode.LogOutputChannel,
): vscode.Disposable {
  const reports = new Reports();

  const needingNoWorkspace: Record<string, (...subjects: Subjects) => unknown> = {
    showLog: () => log.show(),
    registerWithAgents: () => registerWithAgents(native, log),
    importServers: () =>
      importServers(native, vscode.workspace.isTrusted ? workspaces.all.map(({ root }) => root) : [], log),
    installCertificate: () => installCertificate(native.addon),
    openFile: (file = "", line) => openFile(file, Number(line) - 1),
  };

  const needingNoHub: Record<string, Command> = {
    start: ({ window }) => window.start(),
    stop: ({ window }) => window.stop(),
    restart: ({ window }) => window.restart(),
    takeOwnership: async ({ root, window }) => {
      await window.takeOwnership();
      void inform(`Agents with no folder of their own now reach ${root}.`);
    },
    endOwner,
    showAuditLog: async ({ window }) => {
      const file = window.auditFile();
      if (existsSync(file)) await openFile(file, Infinity);
      else void inform("No call has been recorded in this workspace yet.");
    },
  };

  const needingHub: Record<string, Command> = {
    listTools: (workspace, tool) => listTools(workspace, reports, tool),
    queryAstContext,
    showArchitecture: (workspace) => showArchitecture(workspace, context.extensionUri),
    newScript,
    runScript: (workspace) => runScript(workspace, reports),
    showCapabilities: ({ state }) =>
      reports.show("capabilities.json", JSON.stringify(state.status?.servers, undefined, 2)),
    doctor: async (workspace) => reports.show("doctor", await callForText(workspace, "doctor")),
    warmCache: async (workspace) => void inform(await callForText(workspace, "warm_cache")),
    pruneCache: async (workspace) => void inform(await callForText(workspace, "prune_cache")),
    copyUrl: async ({ window }) => {
      await vscode.env.clipboard.writeText(await window.url());
      void inform("Copied the MCP server's URL. It holds this workspace's token, so keep it private.");
    },
    openInspector: (workspace) => openInspector(workspace, native.addon, context.globalStorageUri.fsPath),
    addServer: (workspace) => addServer(workspace, native.addon),
    insertMention,
    openResource: (workspace, server = "", uri = "") => openResource(workspace, reports, server, uri),
    reviewServers,
    answer,
    "server.approve": reviewServers,
    "server.start": ({ window }, server = "") => window.steer(server, "start"),
    "server.stop": ({ window }, server = "") => window.steer(server, "stop"),
    "server.restart": ({ window }, server = "") => window.steer(server, "restart"),
    "server.login": ({ window }, server = "") =>
      vscode.window.withProgress(
        { location: vscode.ProgressLocation.Window, title: "Patchbay: log in with your browser" },
        () => window.login(server, (url) => void openInBrowser(url)),
      ),
  };

  const register = (name: string, command: (...subjects: Subjects) => unknown) =>
    vscode.commands.registerCommand(`patchbay.${name}`, async (...args: unknown[]) => {
      // A row's buttons pass the row. So do a view's title buttons, which are not about it.
      const row = name.startsWith("server.") ? (args[0] as Row | undefined)?.actions : undefined;
      const texts = args.map((argument) => (typeof argument === "string" ? argument : undefined));
      try {
        await command(...(row ? [row.root, row.server] : texts));
      } catch (error) {
        reportError(log, error);
      }
    });
  const inWorkspace = ([name, command]: [string, Command]) =>
    register(name, async (root, ...subjects) => {
      const workspace = await workspaces.choose(root);
      if (workspace && (name in needingNoHub || (await ensureServed(workspace))))
        await command(workspace, ...subjects);
    });

  return vscode.Disposable.from(
    reports,
    ...Object.entries(needingNoWorkspace).map(([name, command]) => register(name, command)),
    ...Object.entries({ ...needingNoHub, ...needingHub }).map(inWorkspace),
  );
}

async function ensureServed({ state, window }: Workspace): Promise<boolean> {
  if (state.status) return true;
  const message = state.error ? `Patchbay could not start: ${state.error}` : "Patchbay is not running.";
  if (state.phase === "stopped" && !(await warn(message, "Start Server"))) return false;
  await window.start();
  return true;
}

async function openFile(file: string, line: number): Promise<void> {
  const document = await vscode.workspace.openTextDocument(vscode.Uri.file(file));
  const place = new vscode.Position(Math.min(line, document.lineCount - 1), 0);
  await vscode.window.showTextDocument(document, { selection: new vscode.Range(place, place) });
}
