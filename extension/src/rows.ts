/** What the sidebar's views show for a workspace, as plain data. */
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
  children?: Row[];
  expanded?: boolean;
}

const SERVER_ICONS: Record<status.ServerStatus["state"], string> = {
  starting: "sync~spin",
  restarting: "sync~spin",
  running: "pass",
  stopped: "circle-slash",
  failed: "error",
};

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
  const { phase, status, error } = workspace.state;
  const rows: Row[] = [
    { label: "State", description: describePhase(workspace), icon: status ? "plug" : "debug-disconnect" },
    { label: "Workspace", description: workspace.root, icon: "root-folder" },
  ];
  if (error) rows.push({ label: "Error", description: error, icon: "error", command: ["patchbay.showLog"] });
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
  return [...rows, { ...group("Agents", "organization", agents), expanded: true }];
}

export function serverRows({ root, state }: Workspace): Row[] {
  return (state.status?.servers ?? []).map((server) => {
    const named = (label: string): Row => ({ label });
    const tool = (label: string): Row => ({
      label,
      icon: "symbol-method",
      command: ["patchbay.listTools", root, label],
    });
    const lastError = server.lastError
      ? [{ label: "Last error", description: server.lastError, icon: "warning" }]
      : [];
    return {
      label: server.name,
      description: server.restarts > 0 ? `${server.state}, restarts: ${server.restarts}` : server.state,
      icon: SERVER_ICONS[server.state],
      expanded: true,
      children: [
        ...lastError,
        { label: "Capabilities", description: server.capabilities.join(", "), icon: "checklist" },
        { ...group("Tools", "tools", server.tools.map(tool)), expanded: true },
        group("Resources", "files", server.resources.map(named)),
        group("Prompts", "comment", server.prompts.map(named)),
      ],
    };
  });
}

function group(label: string, icon: string, children: Row[]): Row {
  return { label, icon, children, description: children.length > 0 ? String(children.length) : "none" };
}
