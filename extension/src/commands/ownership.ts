/** Starting and stopping the hub. Its sessions end with it, so the user is asked first if there are any. */
import { announce, confirm } from "../notices";
import { count } from "../rows/row";
import { hostedSessions, sessionsOf } from "../rows/sessions";
import type { Workspace } from "../workspaces";

export async function startServer(workspace: Workspace): Promise<void> {
  if (isHeldElsewhere(workspace)) await takeOwnership(workspace);
  else await workspace.window.start();
}

export async function stopServer(workspace: Workspace): Promise<void> {
  const isOwner = workspace.state.phase === "owner";
  if (!isOwner || (await mayEndSessions(workspace, "Stop Server"))) await workspace.window.stop();
}

export async function restartServer(workspace: Workspace): Promise<void> {
  if (isHeldElsewhere(workspace)) await takeOwnership(workspace);
  else if (await mayEndSessions(workspace, "Restart Server")) await workspace.window.restart();
}

export async function takeOwnership(workspace: Workspace): Promise<void> {
  if (isHeldElsewhere(workspace) && !(await mayEndSessions(workspace, "Take Ownership"))) return;
  await workspace.window.takeOwnership();
  announce(`Agents with no folder of their own now reach ${workspace.root}.`);
}

/** An owner with live sessions does not hand over unless it is made to. */
function isHeldElsewhere(workspace: Workspace): boolean {
  return workspace.state.phase === "guest" && sessionsOf(workspace).some(({ state }) => state !== "lost");
}

async function mayEndSessions(workspace: Workspace, action: string): Promise<boolean> {
  const ids = hostedSessions(workspace).map(({ id }) => id);
  const detail = `The objects and variables in ${ids.join(", ")} will be lost. Pending edits stay as they are.`;
  return ids.length === 0 || confirm(`This will end ${count(ids.length, "session")}.`, detail, action);
}
