/** What the sidebar's views show for a workspace, as plain data. */
import { basename } from "node:path";
import type { status } from "./generated/tools";
import type { Workspace } from "./workspaces";

export interface Row {
  /** Tells a row from its siblings, where the label does not. */
  key?: string;
  label: string;
  description?: string | undefined;
  icon?: string;
  /** A command's id and arguments, run on a click. */
  command?: [string, ...string[]];
  /** The `patchbay.server.*` commands that it has buttons for, and their arguments. */
  actions?: { offered: string[]; root: string; server: string };
  children?: Row[];
  expanded?: boolean;
}

const SERVER_STATES: Record<status.ServerStatus["state"], { text: string; icon: string; offered: string[] }> =
  {
    idle: { text: "starts on first use", icon: "circle-large-outline", offered: ["start"] },
    starting: { text: "starting", icon: "sync~spin", offered: ["stop"] },
    restarting: { text: "restarting", icon: "sync~spin", offered: ["stop"] },
    running: { text: "running", icon: "pass", offered: ["restart", "stop"] },
    stopped: { text: "stopped", icon: "circle-slash", offered: ["start"] },
    failed: { text: "failed", icon: "error", offered: ["restart"] },
    disabled: { text: "disabled", icon: "circle-slash", offered: [] },
    needsApproval: { text: "needs your approval", icon: "shield", offered: ["approve"] },
    needsLogin: { text: "needs you to log in", icon: "key", offered: ["login"] },
  };

const CALL_ICONS: Record<status.RecentCall["outcome"], string> = {
  started: "sync~spin",
  ok: "check",
  error: "error",
  denied: "circle-slash",
  cancelled: "close",
  inputRequired: "question",
};

export function describeDefaultRoute({ root, state: { defaultRoute } }: Workspace): string {
  if (!defaultRoute?.root) return "Unclaimed";
  if (defaultRoute.root !== root) return `Owned by ${defaultRoute.root}`;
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
  return state === "ready" ? `${total} files` : `indexing ${done} of ${total} files`;
}

export function ownershipRows(workspace: Workspace): Row[] {
  const { phase, status, error, stuckOwner } = workspace.state;
  const rows: Row[] = [
    { label: "State", description: describePhase(workspace), icon: status ? "plug" : "debug-disconnect" },
    { label: "Workspace", description: workspace.root, icon: "root-folder" },
    {
      label: "Default route",
      description: describeDefaultRoute(workspace),
      icon: "milestone",
      command: ["patchbay.takeOwnership", workspace.root],
    },
  ];
  if (error) rows.push({ label: "Error", description: error, icon: "error", command: ["patchbay.showLog"] });
  if (stuckOwner) {
    const description = `pid ${stuckOwner} does not answer`;
    rows.push({
      label: "Owner",
      description,
      icon: "warning",
      command: ["patchbay.endOwner", workspace.root],
    });
  }
  if (!status) return rows;

  const { owner, index, clients } = status;
  const who = phase === "owner" ? "This window" : owner.kind === "window" ? "Another window" : "Headless hub";
  rows.push(
    { label: "Owner", description: `${who}, pid ${owner.pid}`, icon: "window" },
    { label: "Socket", description: owner.socket, icon: "arrow-swap" },
  );
  if (owner.url) {
    const command: Row["command"] = ["patchbay.copyUrl", workspace.root];
    rows.push({ label: "URL", description: owner.url, icon: "link", command });
  }
  if (index) {
    const icon = index.state === "ready" ? "database" : "sync~spin";
    rows.push({ label: "Index", description: describeIndex(index), icon });
  }
  const agents = clients.map(({ id, name, transport, protocol }) => ({
    key: String(id),
    label: name,
    description: [transport, protocol].filter(Boolean).join(", "),
    icon: "hubot",
  }));
  // The editor keeps a row shut that it first saw without children.
  const key = agents.length > 0 ? "agents" : "no agents";
  return rows.toSpliced(1, 0, { ...group("Agents", "organization", agents), key, expanded: true });
}

export function serverRows({ root, state: { status } }: Workspace): Row[] {
  const problems = (status?.problems ?? []).map(({ file, line, message }, at): Row => ({
    key: `problem ${at}`,
    label: line ? `${basename(file)}:${line}` : basename(file),
    description: message,
    icon: "warning",
    command: ["patchbay.openFile", file, String(line ?? 1)],
  }));
  const servers = status?.servers ?? [];
  return [...problems, ...servers.map((server) => serverRow(root, server, servers.length === 1))];
}

function serverRow(root: string, server: status.ServerStatus, expanded: boolean): Row {
  const { name, origin, restarts } = server;
  const { text, icon, offered } = SERVER_STATES[server.state];
  const fact = (label: string, icon: string, description?: string | null): Row[] =>
    description ? [{ key: `${label} ${description}`, label, description, icon }] : [];
  const tool = (label: string): Row => ({
    label,
    icon: "symbol-method",
    command: ["patchbay.listTools", root, label],
  });
  const resource = (uri: string): Row => ({
    label: uri,
    icon: "file",
    command: ["patchbay.openResource", root, name, uri],
  });
  const lists = [
    { ...group("Tools", "tools", server.tools.map(tool)), expanded },
    group("Resources", "files", [...new Set(server.resources)].map(resource)),
    group(
      "Prompts",
      "comment",
      server.prompts.map((label) => ({ label })),
    ),
  ];
  return {
    key: `${origin} ${name}`,
    label: name,
    description: restarts > 0 ? `${text}, restarts: ${restarts}` : text,
    icon,
    expanded,
    actions: { offered, root, server: name },
    children: [
      ...fact("Last error", "warning", server.lastError),
      ...[...new Set(server.warnings)].flatMap((warning) => fact("Warning", "warning", warning)),
      ...fact(
        origin === "project" ? "From the workspace" : "From your config",
        "link",
        origin === "builtin" ? null : server.target,
      ),
      ...fact("Capabilities", "checklist", server.capabilities.join(", ")),
      ...(server.approval ? [] : lists),
    ],
  };
}

/** The calls that wait for an answer, then the latest, newest first. */
export function activityRows({ root, state: { status } }: Workspace): Row[] {
  const questions = (status?.questions ?? []).map(({ id, client, tool }): Row => ({
    key: `question ${id}`,
    label: tool,
    description: `${client} is waiting for your answer`,
    icon: "question",
    command: ["patchbay.answer", root, String(id)],
  }));
  const calls = (status?.recentCalls ?? []).map(({ id, time, client, tool, outcome, durationMs }): Row => {
    const took = typeof durationMs === "number" ? `${Math.ceil(durationMs)} ms` : undefined;
    const facts = [client, outcome === "ok" ? undefined : outcome, took, new Date(time).toLocaleTimeString()];
    return { key: id, label: tool, description: facts.filter(Boolean).join(", "), icon: CALL_ICONS[outcome] };
  });
  return [...questions, ...calls.reverse()];
}

function group(label: string, icon: string, children: Row[]): Row {
  return { label, icon, children, description: children.length > 0 ? String(children.length) : "none" };
}
