import type { Workspace } from "../workspaces";
import { group, type Row } from "./row";

/** What the user has said yes to for good in this workspace, as one group. With nothing there is no row. */
export function permissionRows({ root, state: { permissions = [], approved = [] } }: Workspace): Row[] {
  const standing = permissions.map(({ what, agent, action }): Row => ({
    key: JSON.stringify([what, agent]),
    label: action.replace(/^./, (first) => first.toUpperCase()),
    description: agent ?? "any agent",
    tooltip: `${agent ?? "Any agent"} may ${action} without asking.`,
    icon: "unlock",
    actions: { offered: ["revokePermission"], root, subjects: agent === undefined ? [what] : [what, agent] },
  }));
  const approvals = approved.map((name): Row => ({
    key: name,
    label: name,
    description: "approved in .patchbay.json",
    icon: "workspace-trusted",
    actions: { offered: ["revokeApproval"], root, subjects: [name] },
  }));
  const rows = [...standing, ...approvals];
  return rows.length > 0 ? [group("Permissions", "key", rows)] : [];
}
