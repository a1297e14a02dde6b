/** Notifications. They quote agents, servers and repositories, whose text must not become a link that runs a command. */
import * as vscode from "vscode";

function plain(text: string): string {
  return text.replaceAll("](", "] (");
}

export function inform<T extends string>(text: string, ...buttons: T[]): Thenable<T | undefined> {
  return vscode.window.showInformationMessage(plain(text), ...buttons);
}

export function warn<T extends string>(text: string, ...buttons: T[]): Thenable<T | undefined> {
  return vscode.window.showWarningMessage(plain(text), ...buttons);
}

export function reportError(log: vscode.LogOutputChannel, error: unknown): void {
  log.error(error as Error);
  void vscode.window.showErrorMessage(plain(`Patchbay: ${(error as Error).message}`));
}
