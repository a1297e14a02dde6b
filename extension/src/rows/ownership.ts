/** Who serves a workspace, and who is connected to it. */
import * as vscode from "../vscode";
import type { status } from "../generated/tools";
import { nameOf } from "../paths";
import type { Workspace } from "../workspaces";
import { permissionRows } from "./permissions";
import { count, group, type Row } from "./row";
import { describeSession, hostedSessions, sessionsOf } from "./sessions";

export function describeDefaultRoute({ root, state: { defaultRoute } }: Workspace): string {
  if (!defaultRoute?.root) return "Unclaimed";
  if (defaultRoute.root !== root) return `Owned by ${nameOf(defaultRoute.root)}`;
  return defaultRoute.claimed ? "This workspace" : "This workspace, the only one open";
}

export function describePhase({ state: { phase, status } }: Workspace): string {
  switch (phase) {
    case "owner":
      return "Running";
    case "starting":
      return "Starting";
    case "stopped":
      return "Stopped";
    case "guest":
      return status?.owner.kind === "window" ? "Served by another window" : "Served by a headless hub";
  }
}

export function describeIndex({ state, done, total }: status.IndexStatus): string {
  return state === "ready" ? count(total, "file") : `indexing ${done} of ${total} files`;
}

export function ownershipRows(workspace: Workspace): Row[] {
  const { root, state } = workspace;
  const icon = state.phase === "starting" ? "sync~spin" : state.status ? "plug" : "debug-disconnect";
  return [
    { label: "State", description: describePhase(workspace), icon },
    ...obstacleRows(workspace),
    ...(state.status ? [agentsRow(workspace)] : []),
    ...permissionRows(workspace),
    { label: "Workspace", description: root, icon: "root-folder" },
    {
      label: "Default route",
      description: describeDefaultRoute(workspace),
      tooltip: `${describeDefaultRoute(workspace)}\nAgents with no folder of their own go there. Click to claim it.`,
      icon: "milestone",
      command: ["patchbay.takeOwnership", root],
    },
    ...hubRows(workspace),
  ];
}

/** What keeps this window from serving the workspace in full. A click on each leads to its remedy. */
function obstacleRows(workspace: Workspace): Row[] {
  const { root, state } = workspace;
  const rows: Row[] = [];
  if (state.error) {
    const command: Row["command"] = ["patchbay.showLog"];
    rows.push({ label: "Error", description: state.error, icon: "error", tone: "error", command });
  }
  if (state.stuckOwner) {
    const description = `pid ${state.stuckOwner} does not answer`;
    const command: Row["command"] = ["patchbay.endOwner", root];
    rows.push({ label: "Owner", description, icon: "warning", tone: "warning", command });
  } else if (state.phase === "stopped") {
    rows.push({ label: "Start Server", icon: "play", command: ["patchbay.start", root] });
  }
  if (state.phase === "guest") {
    const { length } = hostedSessions(workspace);
    const description = length > 0 ? `ends ${count(length, "session")}` : undefined;
    const command: Row["command"] = ["patchbay.takeOwnership", root];
    rows.push({ label: "Take Ownership", description, icon: "arrow-circle-right", command });
  }
  if (!vscode.workspace.isTrusted) {
    rows.push({
      label: "Restricted Mode",
      description: "read-only tools",
      tooltip: "Until you trust this workspace there are no edits, sessions or other servers.",
      icon: "workspace-untrusted",
      tone: "warning",
      command: ["workbench.trust.manage"],
    });
  }
  return rows;
}

function agentRow(
  workspace: Workspace,
  { id, name, transport, protocol, ownServers }: status.ClientStatus,
): Row {
  const servers = ownServers.map((server): Row => ({
    key: `server ${server}`,
    label: server,
    description: "its own copy of this server",
    icon: "server-process",
  }));
  const sessions = sessionsOf(workspace)
    .filter(({ clientId }) => clientId === id)
    .map((session): Row => ({
      label: session.id,
      description: session.state,
      tooltip: `${session.id}: ${describeSession(session)}\nClick to show its transcript.`,
      icon: session.kind === "debug" ? "debug-alt" : "terminal",
      command: ["patchbay.showTranscript", workspace.root, session.id],
    }));
  const owned = [
    servers.length > 0 && count(servers.length, "server"),
    sessions.length > 0 && count(sessions.length, "session"),
  ];
  return {
    key: String(id),
    label: name,
    description: [...owned, transport].filter(Boolean).join(", "),
    tooltip: `${name}, over ${transport}${protocol ? `, speaks MCP ${protocol}` : ""}`,
    icon: "hubot",
    children: [...servers, ...sessions],
  };
}

function agentsRow(workspace: Workspace): Row {
  const agents = (workspace.state.status?.clients ?? []).map((client) => agentRow(workspace, client));
  // The editor keeps a row shut that it first saw without children.
  const key = agents.length > 0 ? "agents" : "no agents";
  const actions = { offered: ["register"] };
  return { ...group("Agents", "organization", agents), key, expanded: true, actions };
}

function hubRows({ root, state: { phase, status } }: Workspace): Row[] {
  if (!status) return [];
  const { owner, index } = status;
  const who = phase === "owner" ? "This window" : owner.kind === "window" ? "Another window" : "Headless hub";
  const rows: Row[] = [{ label: "Owner", description: `${who}, pid ${owner.pid}`, icon: "window" }];
  if (index) {
    const icon = index.state === "ready" ? "database" : "sync~spin";
    rows.push({ label: "Index", description: describeIndex(index), icon });
  }
  if (owner.url) {
    const tooltip = `${owner.url}\nClick to copy it, with its token.`;
    const command: Row["command"] = ["patchbay.copyUrl", root];
    rows.push({ label: "URL", description: owner.url, tooltip, icon: "link", command });
  }
  return [...rows, { label: "Socket", description: owner.socket, icon: "arrow-swap" }];
}
