import { join, posix } from "node:path";
import type { status } from "../generated/tools";
import type { Workspace } from "../workspaces";
import { describeActor, type Row } from "./row";

export type Edit = status.Result["edits"][number];

export function editsOf({ state }: Workspace): Edit[] {
  return state.status?.edits ?? [];
}

/** The pending edits, newest first, which is the order in which they can be undone. */
export function editRows(workspace: Workspace): Row[] {
  return editsOf(workspace)
    .map((edit) => editRow(workspace.root, edit))
    .reverse();
}

function editRow(root: string, { editId, summary, author, time, files, problem }: Edit): Row {
  const made = `${editId} by ${describeActor(author)}`;
  const fileRow = (file: string): Row => ({
    key: file,
    label: posix.basename(file),
    description: file.includes("/") ? posix.dirname(file) : undefined,
    icon: "file",
    command: ["patchbay.openFile", join(root, file)],
  });
  const problems: Row[] = problem ? [{ label: problem, icon: "warning", tone: "warning" }] : [];
  return {
    key: editId,
    // The counts that follow a comma would push the author out of sight.
    label: summary.replace(/, \d.*/, ""),
    description: made,
    tooltip: [summary, `${made}, ${new Date(time).toLocaleString()}`, ...files, problem]
      .filter(Boolean)
      .join("\n"),
    icon: problem ? "warning" : "diff",
    tone: problem ? "warning" : undefined,
    command: ["patchbay.edit.diff", root, editId],
    actions: { offered: ["keep", "undo"], root, subjects: [editId] },
    expanded: files.length === 1 || Boolean(problem),
    children: [...problems, ...files.map(fileRow)],
  };
}
