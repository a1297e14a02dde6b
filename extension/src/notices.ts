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

export function reportError(log: vscode.LogOutputChannel, error: unknown): void {
  log.error(error as Error);
  const message = asProse((error as Error).message);
  const text = plain(message.startsWith("Patchbay ") ? message : `Patchbay: ${message}`);
  void vscode.window.showErrorMessage(text, "Show Log").then((choice) => choice && log.show());
}
