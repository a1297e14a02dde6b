import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "../vscode";
import type { Native } from "../addon";
import type { Log } from "../log";
import { announce, reportError, warn } from "../notices";
import type { Row } from "../rows/row";
import { newScript, runScript } from "../scripts";
import { Transcripts } from "../transcripts";
import type { Workspace, Workspaces } from "../workspaces";
import { addServer } from "./addServer";
import { importServers, registerWithAgents } from "./agents";
import { showArchitecture } from "./architecture";
import { callForText } from "./call";
import { queryAstContext } from "./context";
import { answer, endOwner, reviewServers } from "./decisions";
import { keepEdits, showDiff, undoEdits } from "./edits";
import { installCertificate, openInBrowser, openInspector } from "./endpoints";
import { setUpHooks } from "./hooks";
import { restartServer, startServer, stopServer, takeOwnership } from "./ownership";
import { Reports } from "./reports";
import { insertMention, openResource } from "./resources";
import {
  evaluateInSession,
  replaceSession,
  selectSession,
  showTranscript,
  startSession,
  stopSession,
} from "./sessions";
import { listTools } from "./tools";

type Subjects = (string | undefined)[];

/** Takes an optional workspace root, and some also subjects, so that views and keys can skip the questions. */
type Command = (workspace: Workspace, ...subjects: Subjects) => PromiseLike<unknown>;

export function registerCommands(
  context: vscode.ExtensionContext,
  native: Native,
  workspaces: Workspaces,
  { channel: log, linesAbout }: Log,
): vscode.Disposable {
  const reports = new Reports();
  const transcripts = new Transcripts(workspaces);

  const needingNoWorkspace: Record<string, (...subjects: Subjects) => unknown> = {
    showLog: () => log.show(),
    getStarted: () => openWalkthrough(`${context.extension.id}#start`),
    registerWithAgents: () => registerWithAgents(native, log),
    setUpHooks: () => setUpHooks(native, log),
    importServers: () =>
      importServers(native, vscode.workspace.isTrusted ? workspaces.all.map(({ root }) => root) : [], log),
    installCertificate: () => installCertificate(native.addon),
    openFile: (file = "", line = "1") => openFile(file, Number(line) - 1),
  };

  const needingNoHub: Record<string, Command> = {
    start: startServer,
    stop: stopServer,
    restart: restartServer,
    takeOwnership,
    endOwner,
    showAuditLog: async ({ window }) => {
      const file = window.auditFile();
      if (existsSync(file)) await openFile(file, Infinity);
      else announce("No call has been recorded in this workspace yet.");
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
    warmCache: async (workspace) => announce(await callForText(workspace, "warm_cache")),
    pruneCache: async (workspace) => announce(await callForText(workspace, "prune_cache")),
    copyUrl: async ({ window }) => {
      await vscode.env.clipboard.writeText(await window.url());
      announce("Copied the MCP server's URL. It holds this workspace's token, so keep it private.");
    },
    openInspector: (workspace) => openInspector(workspace, native.addon, context.globalStorageUri.fsPath),
    addServer: (workspace) => addServer(workspace, native.addon),
    insertMention,
    openResource: (workspace, server = "", uri = "") => openResource(workspace, reports, server, uri),
    reviewServers,
    answer: (workspace, id, chosen) => answer(workspace, reports, id, chosen),
    startSession,
    selectSession,
    evaluateInSession: (workspace, id) => evaluateInSession(workspace, transcripts, id),
    showTranscript: (workspace, id) => showTranscript(workspace, transcripts, id),
    stopSession,
    keepEdits: (workspace) => keepEdits(workspace),
    undoEdits: (workspace) => undoEdits(workspace),
    "session.evaluate": (workspace, id) => evaluateInSession(workspace, transcripts, id),
    "session.transcript": (workspace, id) => showTranscript(workspace, transcripts, id),
    "session.stop": stopSession,
    "session.dismiss": stopSession,
    "session.replace": replaceSession,
    "edit.diff": (workspace, id = "") => showDiff(workspace, reports, id),
    "edit.keep": keepEdits,
    "edit.undo": undoEdits,
    "server.log": ({ state }, server = "") => {
      const why = state.status?.servers.find(({ name }) => name === server)?.lastError;
      const lines = [...linesAbout(server), ...(why ? ["", `Last error: ${why}`] : [])];
      return reports.show(
        `${server}.log`,
        lines.join("\n").trim() || "This window has logged nothing of it.",
      );
    },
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
      const isForRow = name.includes(".");
      // A button that is clicked while its view redraws passes nothing, which must not come to mean "all".
      if (isForRow && !args[0]) return;
      const row = isForRow ? (args[0] as Row).actions : undefined;
      const texts = args.map((argument) => (typeof argument === "string" ? argument : undefined));
      try {
        await command(...(row ? [row.root, row.subject] : texts));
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
    transcripts,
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

/** The editor reads extensions' walkthroughs only once one is asked for, and meanwhile shows its own. */
async function openWalkthrough(id: string): Promise<void> {
  await vscode.commands.executeCommand("workbench.action.openWalkthrough", id);
  await sleep(300);
  await vscode.commands.executeCommand("workbench.action.openWalkthrough", id);
}
