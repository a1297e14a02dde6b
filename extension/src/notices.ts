/**
 * How Patchbay speaks up. A notification is for a decision, or for the failure of a command that the user ran.
 * They quote agents, servers and repositories, whose text must not become a link that runs a command.
 */
import * as vscode from "./vscode";

const ANNOUNCEMENT_MS = 8000;

let announcement: vscode.Disposable | undefined;

function plain(text: string): string {
  return text.replaceAll("](", "] (");
}

/** A tool's failure is written for a model: a code, a message, and a list of fixes. */
export function asProse(failure: string): string {
  return failure
    .replace(/^[A-Z_]{4,}: /, "")
    .replace(/\.?\n- (.)/g, (_, first: string) => `.\n${first.toUpperCase()}`);
}

/** Says in the status bar, for a moment, what needs no answer. */
export function announce(text: string): void {
  announcement?.dispose();
  announcement = vscode.window.setStatusBarMessage(text.trim().replace(/\s+/g, " "), ANNOUNCEMENT_MS);
}

export function inform<T extends string>(text: string, ...buttons: [T, ...T[]]): Thenable<T | undefined> {
  return vscode.window.showInformationMessage(plain(text), ...buttons);
}

export function warn<T extends string>(text: string, ...buttons: T[]): Thenable<T | undefined> {
  return vscode.window.showWarningMessage(plain(text), ...buttons);
}

/** Asks before something that cannot be taken back. */
export async function confirm(question: string, detail: string, button: string): Promise<boolean> {
  return (await vscode.window.showWarningMessage(question, { modal: true, detail }, button)) === button;
}

/** Each button's command, with its arguments. */
type Remedies = Record<string, [string, ...string[]]>;

/** A failure whose notification has buttons that lead to its remedies. */
export class Remediable extends Error {
  constructor(
    message: string,
    readonly remedies: Remedies,
  ) {
    super(message);
  }
}

export function reportError(log: vscode.LogOutputChannel, error: unknown): void {
  log.error(error as Error);
  const message = asProse((error as Error).message);
  const text = plain(message.startsWith("Patchbay ") ? message : `Patchbay: ${message}`);
  const remedies = error instanceof Remediable ? error.remedies : remediesIn(message);
  const buttons: Remedies = { ...remedies, "Show Log": ["patchbay.showLog"] };
  void vscode.window.showErrorMessage(text, ...Object.keys(buttons)).then(async (clicked) => {
    const command = clicked === undefined ? undefined : buttons[clicked];
    if (command) await vscode.commands.executeCommand(...command);
  });
}

function remediesIn(message: string): Remedies {
  if (message.includes("Restricted Mode")) return { "Manage Trust": ["workbench.trust.manage"] };
  if (message.includes("in the Servers view")) return { "Show Servers": ["patchbay.servers.focus"] };
  return {};
}
