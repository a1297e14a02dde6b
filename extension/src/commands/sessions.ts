/** Starting, selecting and using live sessions. Each command asks for what it is not given. */
import * as vscode from "../vscode";
import type { list_runtimes } from "../generated/tools";
import { announce, confirm } from "../notices";
import { describeSession, isEditorsDebugger, type Session, sessionIcon, sessionsOf } from "../rows/sessions";
import type { Transcripts } from "../transcripts";
import { titleIn, type Workspace } from "../workspaces";
import { callForText, callForValue, callUntilCancelled } from "./call";
import { requireTrust } from "./decisions";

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
  const id = await vscode.window.withProgress(progress, () => workspace.hub.startSession(kind, notebook));
  await workspace.hub.selectSession(id);
  return id;
}

export async function selectSession(workspace: Workspace, id?: string): Promise<void> {
  if (id) return workspace.hub.selectSession(id);
  const start = { label: "$(add) Start Session…", id: undefined };
  const none = { label: "$(circle-slash) No session", id: undefined };
  const live = sessionsOf(workspace).filter(({ state }) => state !== "lost");
  const items = [...live.map(toItem), start, ...(live.length > 0 ? [none] : [])];
  const placeHolder = "You and your agents evaluate in the active session";
  const picked = await vscode.window.showQuickPick(items, { title: "Select Session", placeHolder });
  if (picked === start) await startSession(workspace);
  else if (picked) await workspace.hub.selectSession(picked.id);
}

/**
 * Evaluates the selection, or else a typed line. The transcript shows the outcome.
 * A session that is `given`, as by its row, gets only what is typed: the selection may be about something else.
 */
export async function evaluateInSession(
  workspace: Workspace,
  transcripts: Transcripts,
  given?: string,
): Promise<void> {
  const selected = given ? undefined : selectedText();
  const title = "Evaluate in Session";
  const session =
    given ??
    (sessionsOf(workspace).length > 0
      ? await activeOrPicked(workspace, title)
      : await startSession(workspace));
  if (!session) return;
  const code =
    selected ??
    (await vscode.window.showInputBox({ title, prompt: `Code to run in ${titleIn(workspace, session)}` }));
  if (!code?.trim()) return;

  await transcripts.show(workspace, session);
  const before = await workspace.hub.transcript(session);
  const { text, isError } = await callUntilCancelled(
    workspace,
    `Patchbay: evaluating in ${session}`,
    "execute_code",
    { session, code },
  );
  // A call that was refused has left no entry to explain it.
  if (isError && (await workspace.hub.transcript(session)) === before) throw new Error(text);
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
  // The user's own debugger is stopped from its toolbar.
  const stoppable = sessionsOf(workspace).filter((session) => !isEditorsDebugger(session));
  const session = given ?? (await pickSession(stoppable, "Stop Session"));
  if (!session) return;
  const holdsWork = stoppable.some((it) => it.id === session && it.state !== "lost" && it.evaluations > 0);
  const detail = "Its objects, its variables and its transcript will be lost.";
  if (holdsWork && !(await confirm(`Stop ${titleIn(workspace, session)}?`, detail, "Stop Session"))) return;
  await callForText(workspace, "stop_session", { session });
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
  requireTrust("Sessions run this workspace's code, and cannot be started");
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
