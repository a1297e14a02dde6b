import { basename } from "node:path";
import type { status } from "../generated/tools";
import type { Workspace } from "../workspaces";
import { group, lastWords, type Row, type Tone } from "./row";

interface Look {
  text: string;
  icon: string;
  tone?: Tone;
  /** The buttons on its row. A `broken` one also has those that others keep in their menu. */
  offered: string[];
}

const STATES: Record<status.ServerStatus["state"], Look> = {
  idle: { text: "starts on first use", icon: "circle-large-outline", offered: ["start"] },
  starting: { text: "starting", icon: "sync~spin", offered: ["log", "stop"] },
  restarting: { text: "restarting", icon: "sync~spin", tone: "warning", offered: ["stop", "broken"] },
  running: { text: "running", icon: "pass", tone: "good", offered: ["log", "restart", "stop"] },
  stopped: { text: "stopped", icon: "circle-slash", offered: ["start"] },
  failed: { text: "failed", icon: "error", tone: "error", offered: ["restart", "stop", "broken"] },
  disabled: { text: "disabled", icon: "circle-slash", offered: ["enable"] },
  needsApproval: { text: "needs your approval", icon: "shield", tone: "warning", offered: ["approve"] },
  needsLogin: { text: "needs you to log in", icon: "key", tone: "warning", offered: ["login"] },
};

export function serverRows({ root, state: { status } }: Workspace): Row[] {
  const problems = (status?.problems ?? []).map(({ file, line, message }, at): Row => ({
    key: `problem ${at}`,
    label: line ? `${basename(file)}:${line}` : basename(file),
    description: message,
    icon: "warning",
    tone: "warning",
    command: ["patchbay.openFile", file, String(line ?? 1)],
  }));
  const servers = status?.servers ?? [];
  const isShadowed = (server: status.ServerStatus) =>
    servers.find(({ name }) => name === server.name) !== server;
  return [...problems, ...servers.map((server) => serverRow(root, server, isShadowed(server)))];
}

function serverRow(root: string, server: status.ServerStatus, isShadowed: boolean): Row {
  const { name, origin, state, restarts, lastError } = server;
  const { text, icon, tone, offered } = STATES[state];
  const isBroken = state === "failed" || state === "restarting";
  const summary = restarts > 0 ? `${text}, restarts: ${restarts}` : text;
  const fact = (label: string, icon: string, description?: string | null): Row[] =>
    description ? [{ key: `${label} ${description}`, label, description, icon }] : [];
  const tool = (label: string): Row => ({
    label,
    icon: "symbol-method",
    command: ["patchbay.listTools", root, label],
  });
  const resource = (uri: string): Row => ({
    key: uri,
    label: server.resourceNames?.[uri] ?? uri,
    description: server.resourceNames?.[uri] && uri,
    icon: "file",
    command: ["patchbay.openResource", root, name, uri],
  });
  const prompt = (label: string): Row => ({
    label,
    icon: "comment",
    command: ["patchbay.showPrompt", root, label],
  });
  const lists = [
    group("Tools", "tools", server.tools.map(tool)),
    group("Resources", "files", [...new Set(server.resources)].map(resource)),
    group("Prompts", "comment", server.prompts.map(prompt)),
  ];
  const isListed = state === "running" || server.capabilities.length > 0;
  const unlisted =
    state === "idle" || state === "starting" ? fact("Tools", "tools", "known once it has started") : [];
  // Where a name is in both files, only the entry that is in effect can be changed from its row.
  const isConfigured = origin !== "builtin" && !isShadowed;
  // Such an entry only switches off the user's server of that name, so removing it would be Enable.
  const isSwitch = origin === "project" && state === "disabled" && !server.target;
  const changes = isConfigured ? ["edit"] : [];
  if (isConfigured && !isSwitch) changes.push("remove");
  if (isConfigured && state !== "disabled") changes.push("disable");
  return {
    key: `${origin} ${name}`,
    label: name,
    description: isBroken && lastError ? `${text}: ${lastWords(lastError)}` : summary,
    tooltip: [`${name}: ${summary}`, lastError].filter(Boolean).join("\n"),
    icon,
    tone,
    command: isBroken ? ["patchbay.server.log", root, name] : undefined,
    actions: { offered: [...offered, ...changes], root, subjects: [name] },
    children: [
      ...fact("Last error", "warning", lastError),
      ...[...new Set(server.warnings)].flatMap((warning) => fact("Warning", "warning", warning)),
      ...fact(
        origin === "project" ? "From the workspace" : "From your config",
        "link",
        origin === "builtin" ? null : server.target,
      ),
      ...fact("Capabilities", "checklist", server.capabilities.join(", ")),
      ...(isListed ? lists : unlisted),
    ],
  };
}
