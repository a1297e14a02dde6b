/** Reviewing the edits made through Patchbay: one by its id, or with none all of them. */
import * as vscode from "../vscode";
import { announce, asProse, confirm } from "../notices";
import { editsOf } from "../rows/edits";
import { count } from "../rows/row";
import { titleIn, type Workspace } from "../workspaces";
import { call, callForText } from "./call";
import type { Reports } from "./reports";

export async function showDiff(workspace: Workspace, reports: Reports, editId: string): Promise<void> {
  const diff = await callForText(workspace, "list_edits", { editId, diff: "true" });
  await reports.show(titleIn(workspace, editId), diff, ".diff");
}

export async function keepEdits(workspace: Workspace, editId = "all"): Promise<void> {
  const detail = () => "Patchbay can no longer undo them after this.";
  if (editId === "all" && !(await confirmForAll(workspace, "Keep", detail))) return;
  await settle(workspace, "keep_edit", editId, "Nothing was kept.");
}

export async function undoEdits(workspace: Workspace, editId = "all"): Promise<void> {
  const detail = (files: string) =>
    `This restores ${files}. For a week, \`patchbay edits --ended\` shows what was undone.`;
  if (editId === "all" && !(await confirmForAll(workspace, "Undo", detail))) return;
  await settle(workspace, "undo_edit", editId, "Nothing was undone.");
}

async function confirmForAll(
  workspace: Workspace,
  verb: string,
  detail: (files: string) => string,
): Promise<boolean> {
  const edits = editsOf(workspace);
  if (edits.length === 0) return true;
  const files = new Set(edits.flatMap(({ files }) => files));
  const question = `${verb} ${count(edits.length, "edit")}${workspace.hasSiblings ? ` in ${workspace.name}` : ""}?`;
  if (!(await confirm(question, detail(count(files.size, "file")), `${verb} Edits`))) return false;
  // An agent may have made another while the question was open.
  const hasChanged = editsOf(workspace).at(-1)?.editId !== edits.at(-1)?.editId;
  return hasChanged ? confirmForAll(workspace, verb, detail) : true;
}

async function settle(workspace: Workspace, tool: string, editId: string, refusal: string): Promise<void> {
  const { text, isError } = await call(workspace, tool, { editId });
  // A notification would cut a conflict's files and fixes short.
  if (isError) await vscode.window.showWarningMessage(refusal, { modal: true, detail: asProse(text) });
  else announce(text.split("\n")[0] ?? "");
}
