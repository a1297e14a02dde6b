import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "../vscode";
import type { Native } from "../addon";
import type { Log } from "../log";
import { announce, reportError, warn } from "../notices";
import { openAt } from "../paths";
import type { Row } from "../rows/row";
import { newScript, runScript } from "../scripts";
import { Transcripts } from "../transcripts";
import { titleIn, type Workspace, type Workspaces } from "../workspaces";
import { importServers, registerWithAgents } from "./agents";
import { showArchitecture } from "./architecture";
import { callForText } from "./call";
import { queryAstContext } from "./context";
import { answer, endOwner, reviewServers } from "./decisions";
import { keepEdits, showDiff, undoEdits } from "./edits";
import { installCertificate, openInBrowser, openInspector } from "./endpoints";
import { showSymbolHistory } from "./history";
import { setUpHooks } from "./hooks";
import { restartServer, startServer, stopServer, takeOwnership } from "./ownership";
import { Reports } from "./reports";
import { insertMention, openResource } from "./resources";
import { addServer, editServer, removeServer, setDisabled, stopOrRestart } from "./servers";
import {
  evaluateInSession,
  replaceSession,
  selectSession,
  showTranscript,
  startSession,
  stopSession,
} from "./sessions";
import { listTools, showPrompt } from "./tools";

type Subjects = (string | undefined)[];

/** Takes an optional workspace root, and some also subjects, so that views and keys can skip the questions. */
type Command = (workspace: Workspace, ...subjects: Subjects) => PromiseLike<unknown>;

/** These are about the file in front, and so go to its workspace without asking. */
const ABOUT_ACTIVE_FILE = ["evaluateInSession", "runScript", "showSymbolHistory"];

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
    openFile: (file = "", line = "1") => openAt(file, Number(line)),
  };

  const needingNoHub: Record<string, Command> = {
    start: startServer,
    stop: stopServer,
    restart: restartServer,
    takeOwnership,
    endOwner,
    showAuditLog: async ({ hub }) => {
      const file = hub.auditFile();
      if (existsSync(file)) await openAt(file, Infinity);
      else announce("No call has been recorded in this workspace yet.");
    },
  };

  const needingHub: Record<string, Command> = {
    listTools: (workspace, tool) => listTools(workspace, reports, tool),
    queryAstContext,
    showArchitecture: (workspace) => showArchitecture(workspace, context.extensionUri),
    newScript,
    runScript: (workspace) => runScript(workspace, reports),
    showSymbolHistory: (workspace) => showSymbolHistory(workspace, reports),
    showPrompt: (workspace, name) => showPrompt(workspace, reports, name),
    showCapabilities: async (workspace) =>
      reports.show(titleIn(workspace, "capabilities"), await workspace.hub.describeServers()),
    doctor: async (workspace) =>
      reports.show(titleIn(workspace, "doctor"), await callForText(workspace, "doctor")),
    warmCache: async (workspace) => announce(await callForText(workspace, "warm_cache")),
    pruneCache: async (workspace) => announce(await callForText(workspace, "prune_cache")),
    copyUrl: async ({ hub }) => {
      await vscode.env.clipboard.writeText(await hub.url());
      announce("Copied the MCP server's URL. It holds this workspace's token, so keep it private.");
    },
    openInspector: (workspace) => openInspector(workspace, native.addon, context.globalStorageUri.fsPath),
    addServer: (workspace) => addServer(workspace, native.addon),
    insertMention: (workspace) => insertMention(workspace, native.addon),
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
  };

  /** The buttons and menus of rows. Each is about one thing, which the row names. */
  const onRows: Record<
    string,
    (workspace: Workspace, subject: string, detail?: string) => PromiseLike<unknown>
  > = {
    "permission.revoke": ({ hub }, what, agent) => hub.revokePermission(what, agent),
    "approval.revoke": ({ hub }, name) => hub.revokeApproval(name),
    "session.evaluate": (workspace, id) => evaluateInSession(workspace, transcripts, id),
    "session.transcript": (workspace, id) => showTranscript(workspace, transcripts, id),
    "session.stop": stopSession,
    "session.dismiss": stopSession,
    "session.replace": replaceSession,
    "edit.diff": (workspace, id) => showDiff(workspace, reports, id),
    "edit.keep": keepEdits,
    "edit.undo": undoEdits,
    "server.log": (workspace, server) => {
      const why = workspace.state.status?.servers.find(({ name }) => name === server)?.lastError;
      const lines = [...linesAbout(server), ...(why ? ["", `Last error: ${why}`] : [])];
      const text = lines.join("\n").trim() || "This window has logged nothing of it.";
      return reports.show(titleIn(workspace, server), text, ".log");
    },
    "server.approve": reviewServers,
    "server.start": ({ hub }, server) => hub.steer(server, "start"),
    "server.stop": (workspace, server) => stopOrRestart(workspace, server, "stop"),
    "server.restart": (workspace, server) => stopOrRestart(workspace, server, "restart"),
    "server.edit": (workspace, server) => editServer(workspace, native.addon, server),
    "server.disable": (workspace, server) => setDisabled(workspace, native.addon, server, true),
    "server.enable": (workspace, server) => setDisabled(workspace, native.addon, server, false),
    "server.remove": (workspace, server) => removeServer(workspace, native.addon, server),
    "server.login": ({ hub }, server) =>
      vscode.window.withProgress(
        { location: vscode.ProgressLocation.Window, title: "Patchbay: log in with your browser" },
        () => hub.login(server, (url) => void openInBrowser(url)),
      ),
  };

  const register = (name: string, run: (args: unknown[]) => unknown) =>
    vscode.commands.registerCommand(`patchbay.${name}`, async (...args: unknown[]) => {
      try {
        await run(args);
      } catch (error) {
        reportError(log, error);
      }
    });
  const registerInWorkspace = (name: string, command: Command, needsHub: boolean) =>
    register(name, async (args) => {
      const [given, ...subjects] = textsAmong(args);
      const root = given ?? (ABOUT_ACTIVE_FILE.includes(name) ? workspaces.rootOfActiveFile() : undefined);
      const workspace = await workspaces.choose(root);
      if (!workspace || (needsHub && !(await ensureServed(workspace)))) return;
      await command(workspace, ...subjects);
    });
  const registerOnRow = (name: string, command: (typeof onRows)[string]) =>
    register(name, async (args) => {
      const [root, subject, detail] = argumentsOfRow(args);
      // A button that is clicked while its view redraws passes nothing, which must not come to mean "all".
      if (root === undefined || subject === undefined) return;
      const workspace = await workspaces.choose(root);
      if (workspace) await command(workspace, subject, detail);
    });

  return vscode.Disposable.from(
    reports,
    transcripts,
    ...Object.entries(needingNoWorkspace).map(([name, command]) =>
      register(name, (args) => command(...textsAmong(args))),
    ),
    ...Object.entries(needingNoHub).map(([name, command]) => registerInWorkspace(name, command, false)),
    ...Object.entries(needingHub).map(([name, command]) => registerInWorkspace(name, command, true)),
    ...Object.entries(onRows).map(([name, command]) => registerOnRow(name, command)),
  );
}

/** Menus pass what they were opened on, such as a file or a view's selected row, which a command is not about. */
function textsAmong(args: unknown[]): Subjects {
  return args.map((argument) => (typeof argument === "string" ? argument : undefined));
}

/** A row's button passes the row. A click on the row, or a notification's button, passes texts. */
function argumentsOfRow(args: unknown[]): Subjects {
  const actions = (args[0] as Row | undefined)?.actions;
  return actions ? [actions.root, ...(actions.subjects ?? [])] : textsAmong(args);
}

async function ensureServed({ state, hub }: Workspace): Promise<boolean> {
  if (state.status) return true;
  const message = state.error ? `Patchbay could not start: ${state.error}` : "Patchbay is not running.";
  if (state.phase === "stopped" && !(await warn(message, "Start Server"))) return false;
  await hub.start();
  return true;
}

/** The editor reads extensions' walkthroughs only once one is asked for, and meanwhile shows its own. */
async function openWalkthrough(id: string): Promise<void> {
  await vscode.commands.executeCommand("workbench.action.openWalkthrough", id);
  await sleep(300);
  await vscode.commands.executeCommand("workbench.action.openWalkthrough", id);
  // It also ticks a step only when the step's condition changes, and so would miss what was done before.
  await vscode.commands.executeCommand("setContext", "patchbay.hasOpenedWalkthrough", true);
}
