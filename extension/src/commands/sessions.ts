/** Starting, selecting and using live sessions. Each command asks for what it is not given. */
import * as vscode from "../vscode";
import type { list_runtimes } from "../generated/tools";
import { announce } from "../notices";
import { describeSession, type Session, sessionIcon, sessionsOf } from "../rows/sessions";
import type { Transcripts } from "../transcripts";
import type { Workspace } from "../workspaces";
import { call, callForText, callForValue } from "./call";

interface Choice {
  sessionKind: string;
  /** The path of the notebook whose kernel is joined. */
  notebook?: string;
}

/** Starts a session and makes it the active one. Gives its id, unless the user gives up. */
export async function startSession(workspace: Workspace, given?: string): Promise<string | undefined> {
  const choice: Choice | undefined = given ? { sessionKind: given } : await pickKind(workspace);
  if (!choice) return undefined;
  const { sessionKind: kind, notebook } = choice;
  const progress = { location: vscode.ProgressLocation.Window, title: `Patchbay: starting ${kind}` };
  const id = await vscode.window.withProgress(progress, () => workspace.window.startSession(kind, notebook));
  await workspace.window.selectSession(id);
  return id;
}

export async function selectSession(workspace: Workspace, id?: string): Promise<void> {
  if (id) return workspace.window.selectSession(id);
  const start = { label: "$(add) Start Session…", id: undefined };
  const none = { label: "$(circle-slash) No session", id: undefined };
  const live = sessionsOf(workspace).filter(({ state }) => state !== "lost");
  const items = [...live.map(toItem), start, ...(live.length > 0 ? [none] : [])];
  const placeHolder = "You and your agents evaluate in the active session";
  const picked = await vscode.window.showQuickPick(items, { title: "Select Session", placeHolder });
  if (picked === start) await startSession(workspace);
  else if (picked) await workspace.window.selectSession(picked.id);
}

/** Evaluates the selection, or else a typed line. The transcript shows the outcome. */
export async function evaluateInSession(
  workspace: Workspace,
  transcripts: Transcripts,
  given?: string,
): Promise<void> {
  const selected = selectedText();
  const title = "Evaluate in Session";
  const session =
    given ??
    (sessionsOf(workspace).length > 0
      ? await activeOrPicked(workspace, title)
      : await startSession(workspace));
  if (!session) return;
  const code = selected ?? (await vscode.window.showInputBox({ title, prompt: `Code to run in ${session}` }));
  if (!code?.trim()) return;

  await transcripts.show(workspace, session);
  const before = await workspace.window.transcript(session);
  const { text, isError } = await call(workspace, "execute_code", { session, code });
  // A call that was refused has left no entry to explain it.
  if (isError && (await workspace.window.transcript(session)) === before) throw new Error(text);
}

export async function showTranscript(
  workspace: Workspace,
  transcripts: Transcripts,
  given?: string,
): Promise<void> {
  const id = given ?? (await activeOrPicked(workspace, "Show Transcript"));
  if (id) await transcripts.show(workspace, id);
}

export async function stopSession(workspace: Workspace, given?: string): Promise<void> {
  // A debug session is stopped from the debugger's own toolbar.
  const stoppable = sessionsOf(workspace).filter(({ kind }) => kind !== "debug");
  const session = given ?? (await pickSession(stoppable, "Stop Session"));
  if (session) await callForText(workspace, "stop_session", { session });
}

/** Puts a new session of the same kind in the place of a lost one. */
export async function replaceSession(workspace: Workspace, id?: string): Promise<void> {
  const lost = sessionsOf(workspace).find((session) => session.id === id);
  if (!lost) return;
  await stopSession(workspace, lost.id);
  await startSession(workspace, lost.kind);
}

function selectedText(): string | undefined {
  const editor = vscode.window.activeTextEditor;
  const text = editor?.document.getText(editor.selection);
  if (!editor || !text?.trim()) return undefined;
  if (editor.document.languageId !== "python") return text;
  // Lines from inside a block would be an IndentationError as they stand.
  const { document, selection } = editor;
  const first = document.positionAt(document.offsetAt(selection.start) + text.search(/\S/));
  const indentation = /^[ \t]*/.exec(document.lineAt(first).text)?.[0] ?? "";
  return text.trimStart().replaceAll(`\n${indentation}`, "\n");
}

async function pickKind(workspace: Workspace): Promise<Choice | undefined> {
  if (!vscode.workspace.isTrusted) throw new Error("Sessions run this workspace's code. Trust it first.");
  const list = async (): Promise<(vscode.QuickPickItem & Choice)[]> => {
    const { sessionKinds } = (await callForValue(workspace, "list_runtimes")) as list_runtimes.Result;
    const kinds = sessionKinds
      .filter(({ kind }) => kind !== "debug")
      .toSorted((a, b) => Number(b.available) - Number(a.available))
      .map((it) => ({
        sessionKind: it.kind,
        label: it.kind,
        description: it.available ? undefined : "unavailable",
        detail: it.detail,
        iconPath: new vscode.ThemeIcon(it.available ? "terminal" : "circle-slash"),
      }));
    const notebooks = vscode.workspace.notebookDocuments
      .filter(({ uri }) => uri.scheme === "file" && uri.path.endsWith(".ipynb"))
      .map(({ uri }) => ({
        sessionKind: "jupyter",
        notebook: uri.fsPath,
        label: vscode.workspace.asRelativePath(uri),
        detail: "Join this notebook's running kernel",
        iconPath: new vscode.ThemeIcon("notebook"),
      }));
    return [...notebooks, ...kinds];
  };
  const placeHolder = "A debugger that you start becomes a session by itself";
  return vscode.window.showQuickPick(list(), { title: "Start Session", placeHolder });
}

async function activeOrPicked(workspace: Workspace, title: string): Promise<string | undefined> {
  const sessions = sessionsOf(workspace);
  return sessions.find(({ active }) => active)?.id ?? pickSession(sessions, title);
}

async function pickSession(sessions: Session[], title: string): Promise<string | undefined> {
  if (sessions.length > 0) return (await vscode.window.showQuickPick(sessions.map(toItem), { title }))?.id;
  announce("No session has been started.");
  return undefined;
}

function toItem(session: Session): vscode.QuickPickItem & { id: string | undefined } {
  const { id, active } = session;
  const icon = sessionIcon(session, active ? "pass-filled" : "circle-large-outline");
  return { label: `$(${icon}) ${id}`, description: describeSession(session), id };
}
