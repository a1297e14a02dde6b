/** Query AST Context: a question in plain words, answered with definitions to jump to. */
import { join } from "node:path";
import * as vscode from "../vscode";
import type { query_ast_context } from "../generated/tools";
import { announce } from "../notices";
import { openAt } from "../paths";
import type { Workspace } from "../workspaces";
import { callForValue } from "./call";

export async function queryAstContext(workspace: Workspace, question?: string): Promise<void> {
  const intent =
    question ??
    (await vscode.window.showInputBox({
      title: "Query AST Context",
      prompt: "Describe the code that you are looking for",
      placeHolder: "where are failed requests retried",
    }));
  if (!intent) return;
  const { matches } = (await callForValue(workspace, "query_ast_context", {
    intent,
  })) as query_ast_context.Result;
  if (matches.length === 0) {
    announce("No definition matches. Try words that the code itself would use.");
    return;
  }
  const items = matches.map(({ symbol: { qualifiedName, signature, location } }) => ({
    label: qualifiedName,
    description: `${location.fileId}:${location.startLine}`,
    detail: signature,
    location,
  }));
  const picked = await vscode.window.showQuickPick(items, { title: intent, matchOnDescription: true });
  if (!picked) return;

  const { fileId, startLine, startColumn } = picked.location;
  await openAt(join(workspace.root, fileId), startLine, startColumn);
}
