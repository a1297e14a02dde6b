/** Starting and stopping the hub. The user is asked first if a session or a server would lose its state. */
import { announce, confirm } from "../notices";
import { count } from "../rows/row";
import { hostedSessions, sessionsOf } from "../rows/sessions";
import type { Workspace } from "../workspaces";

export async function startServer(workspace: Workspace): Promise<void> {
  if (isHeldElsewhere(workspace)) await takeOwnership(workspace);
  else await workspace.hub.start();
}

export async function stopServer(workspace: Workspace): Promise<void> {
  const isOwner = workspace.state.phase === "owner";
  if (!isOwner || (await mayLoseState(workspace, "Stop Server"))) await workspace.hub.stop();
}

export async function restartServer(workspace: Workspace): Promise<void> {
  if (isHeldElsewhere(workspace)) await takeOwnership(workspace);
  else if (await mayLoseState(workspace, "Restart Server")) await workspace.hub.restart();
}

export async function takeOwnership(workspace: Workspace): Promise<void> {
  if (isHeldElsewhere(workspace) && !(await mayLoseState(workspace, "Take Ownership"))) return;
  await workspace.hub.takeOwnership();
  announce(`Agents with no folder of their own now reach ${workspace.name}.`);
}

/** An owner that holds state does not hand over unless it is made to. */
function isHeldElsewhere(workspace: Workspace): boolean {
  const isBusy = sessionsOf(workspace).some(({ state }) => state !== "idle" && state !== "lost");
  return workspace.state.phase === "guest" && (isBusy || losses(workspace).length > 0);
}

function losses(workspace: Workspace): string[] {
  const servers = (workspace.state.status?.servers ?? []).filter(({ usedBy }) => usedBy.length > 0);
  return [
    ...hostedSessions(workspace).map(({ id }) => `The objects and variables in ${id} will be lost.`),
    ...servers.map(({ name, usedBy }) => `${name} will start afresh for ${usedBy.join(", ")}.`),
  ];
}

async function mayLoseState(workspace: Workspace, action: string): Promise<boolean> {
  const lines = losses(workspace);
  if (lines.length === 0) return true;
  const { length } = hostedSessions(workspace);
  const question = length > 0 ? `This will end ${count(length, "session")}.` : "Servers are in use.";
  return confirm(question, [...lines, "Pending edits stay as they are."].join("\n"), action);
}
