/** Servers' entries in the config files: adding, opening, switching off and removing one. */
import * as vscode from "../vscode";
import type { Addon } from "../addon";
import { announce, confirm, Remediable } from "../notices";
import { openAt } from "../paths";
import { count, describeActor } from "../rows/row";
import type { Workspace } from "../workspaces";
import { requireTrust } from "./decisions";

/** Writes the entry, and tries it. */
export async function addServer({ root, hub, state }: Workspace, addon: Addon): Promise<void> {
  requireTrust("Other servers do not run");
  const options = { title: "Add Server", ignoreFocusOut: true };
  const entry = await vscode.window.showInputBox({
    ...options,
    prompt: "Its URL, its command line, or the JSON from its README",
    placeHolder: "npx -y @modelcontextprotocol/server-memory",
    validateInput: (text) => addon.checkServerEntry(text),
  });
  if (entry === undefined) return;
  const taken = ["patchbay", "host", ...(state.status?.servers ?? []).map(({ name }) => name)];
  const name = await vscode.window.showInputBox({
    ...options,
    prompt: "Its name, which its tools are prefixed with",
    validateInput: (text) =>
      taken.includes(text)
        ? "That name is taken."
        : /^\S+$/.test(text)
          ? undefined
          : "Give a name with no spaces.",
  });
  if (name === undefined) return;
  const places = [
    { label: "For me", detail: "In every workspace", root: undefined },
    {
      label: "For this workspace",
      detail: "In its .patchbay.json, where a secret should be a ${VARIABLE}",
      root,
    },
  ];
  const place = await vscode.window.showQuickPick(places, options);
  if (!place) return;

  await addon.addServer(name, entry, place.root);
  const find = async () => (await hub.reload()).find((server) => server.name === name);
  const added = await find();
  if (!added) {
    announce(`Added ${name}, but it is not mounted. The Servers view says why.`);
    return;
  }
  // The user has just typed it, which is as good as approving it.
  if (added.approval) await hub.approve(name, added.approval.fingerprint);
  const progress = { location: vscode.ProgressLocation.Window, title: "Patchbay: starting the server" };
  try {
    await vscode.window.withProgress(progress, () => hub.steer(name, "start"));
  } catch (cause) {
    const failed = await find();
    if (failed?.state !== "needsLogin") {
      const why = failed?.lastError ?? (cause as Error).message;
      throw new Remediable(`${name} was added, but does not start: ${why}`, {
        Edit: ["patchbay.server.edit", root, name],
        Remove: ["patchbay.server.remove", root, name],
      });
    }
    await vscode.commands.executeCommand("patchbay.server.login", root, name);
  }
  announce(`Added ${name}, with ${count((await find())?.tools.length ?? 0, "tool")}.`);
}

export async function editServer(workspace: Workspace, addon: Addon, name: string): Promise<void> {
  const { file, line } = await addon.findServerEntry(name, configOf(workspace, name));
  await openAt(file, line);
}

export async function setDisabled(
  workspace: Workspace,
  addon: Addon,
  name: string,
  isDisabled: boolean,
): Promise<void> {
  const config = configOf(workspace, name);
  if (isDisabled) {
    // An entry of the user's config is switched off in every workspace.
    const elsewhere = config ? [] : await workspace.hub.otherWorkspacesUsing(name);
    if (!(await mayEnd(workspace, name, "Disable", elsewhere))) return;
  }
  await addon.setServerDisabled(name, isDisabled, config);
  await workspace.hub.reload();
}

export async function removeServer(workspace: Workspace, addon: Addon, name: string): Promise<void> {
  const config = configOf(workspace, name);
  const { file } = await addon.findServerEntry(name, config);
  const detail = `This deletes its entry from ${file}, with any keys that are written there.${config ? "" : " It ends in every workspace."}`;
  if (!(await confirm(`Remove the server "${name}"?`, detail, "Remove"))) return;
  await addon.removeServer(name, config);
  // Or it would start unasked if a pull brought the entry back.
  if (config) await workspace.hub.revokeApproval(name);
  await workspace.hub.reload();
}

export async function stopOrRestart(
  workspace: Workspace,
  name: string,
  action: "stop" | "restart",
): Promise<void> {
  if (await mayEnd(workspace, name, action === "stop" ? "Stop" : "Restart"))
    await workspace.hub.steer(name, action);
}

/** Asks first if somebody may have state in the server, here or in the workspaces at `otherRoots`. */
async function mayEnd(
  { state }: Workspace,
  name: string,
  verb: string,
  otherRoots: string[] = [],
): Promise<boolean> {
  const usedBy = state.status?.servers.find((server) => server.name === name)?.usedBy ?? [];
  const users = [...usedBy.map(describeActor), ...otherRoots.map((root) => `its users in ${root}`)];
  if (users.length === 0) return true;
  const detail = `Any state in it will be lost for ${users.join(", ")}.`;
  return confirm(`${verb} the server "${name}"?`, detail, verb);
}

/**
 * The workspace's root if the entry is in its `.patchbay.json`, and nothing if it is in the user's config.
 * Where both have the name, the one that is in effect comes first.
 */
function configOf({ root, state }: Workspace, name: string): string | undefined {
  const server = state.status?.servers.find((server) => server.name === name);
  if (!server) throw new Error(`There is no server "${name}" any more.`);
  return server.origin === "project" ? root : undefined;
}
