/** Patchbay's entry in agents' config files, and the servers that it can take over from them. */
import { delimiter, dirname } from "node:path";
import * as vscode from "../vscode";
import type { Native } from "../addon";
import type { Candidate, Outcome } from "../generated/addon";
import { announce, inform, reportError } from "../notices";

/** The agents that Patchbay registers with unasked, by their settings. */
const AUTOMATIC = { claudeCode: "claude-code", claudeDesktop: "claude-desktop" };

/** Installs the stable binary, and offers it to agents and terminals. */
export async function registerOnActivation(
  { addon, binary }: Native,
  terminals: vscode.EnvironmentVariableCollection,
  log: vscode.LogOutputChannel,
): Promise<void> {
  const settings = vscode.workspace.getConfiguration("patchbay.register");
  const wanted = Object.entries(AUTOMATIC).flatMap(([setting, agent]) =>
    settings.get(setting) ? agent : [],
  );
  const { outcomes, isFirst, binary: stable } = await addon.registerUnasked(wanted, binary);
  // Last on the PATH, so that it can shadow none of the user's programs.
  terminals.append("PATH", delimiter + dirname(stable));
  terminals.description = "Adds the `patchbay` command";
  for (const { effect, text } of outcomes) {
    log[effect === "failed" ? "warn" : "info"](text);
    if (effect === "failed") announce(text);
  }
  if (!isFirst) return;

  const added = outcomes.filter(({ effect }) => effect === "registered");
  const text = `Patchbay added itself to ${added.map(({ title }) => title).join(" and ")}. An agent that is running sees it after a restart.`;
  const choice = await inform(text, "Reload Window", "Undo");
  if (choice === "Undo") record(await addon.unregister(added.map(({ agent }) => agent)), log);
  if (choice === "Reload Window") await vscode.commands.executeCommand("workbench.action.reloadWindow");
}

export async function registerWithAgents(
  { addon, binary }: Native,
  log: vscode.LogOutputChannel,
): Promise<void> {
  const standings = await addon.surveyAgents();
  const items = standings
    .toSorted((a, b) => Number(b.installed) - Number(a.installed))
    .map((standing) => ({
      ...standing,
      label: standing.title,
      description: standing.registered ? "registered" : standing.installed ? "installed" : "not found",
      detail: standing.file,
      picked: standing.registered,
    }));
  const placeHolder = "Checked agents get Patchbay, and unchecked ones lose it";
  const picked = await vscode.window.showQuickPick(items, {
    title: "Register with Agents",
    placeHolder,
    canPickMany: true,
  });
  if (!picked) return;
  const wanted = picked.map(({ agent }) => agent);
  const unwanted = items.filter(({ agent, registered }) => registered && !wanted.includes(agent));
  const outcomes = [
    ...(await addon.register(wanted, binary)),
    ...(await addon.unregister(unwanted.map(({ agent }) => agent))),
  ];
  record(outcomes, log);
  const changes = outcomes.filter(({ effect }) => effect !== "unchanged" && effect !== "failed");
  announce(changes.map(({ text }) => `${text}.`).join(" ") || "Nothing was changed.");
}

export async function importServers(
  { addon, binary }: Native,
  roots: string[],
  log: vscode.LogOutputChannel,
): Promise<void> {
  const scopes = [undefined, ...roots];
  const items: (vscode.QuickPickItem & { candidate: Candidate; root: string | undefined })[] = [];
  for (const root of scopes) {
    const { found, failures } = await addon.findServers(root);
    record(failures, log);
    for (const candidate of found) {
      const { name, title, summary, obstacle, file } = candidate;
      const description = `${title}: ${obstacle ? `cannot be imported, as ${obstacle}` : summary}`;
      // A workspace's files are the team's, so changing them is a deliberate choice.
      items.push({ label: name, description, detail: file, picked: !obstacle && !root, candidate, root });
    }
  }
  if (items.length === 0) {
    announce("No agent's config holds a server to import.");
    return;
  }
  const title = "Import Servers";
  const picked = await vscode.window.showQuickPick(items, { title, canPickMany: true });
  if (!picked?.length) return;
  const ways = [
    {
      label: "Move",
      detail: "The agents reach them through Patchbay, and see each tool once. This can be undone.",
    },
    { label: "Copy", detail: "The agents keep their own entries too." },
  ];
  const way = await vscode.window.showQuickPick(ways, { title, ignoreFocusOut: true });
  if (!way) return;

  const outcomes: Outcome[] = [];
  const progress = { location: vscode.ProgressLocation.Notification, title: "Trying the servers" };
  await vscode.window.withProgress(progress, async () => {
    for (const root of scopes) {
      const chosen = picked.filter((item) => item.root === root).map(({ candidate }) => candidate);
      if (chosen.length > 0)
        outcomes.push(...(await addon.importServers(chosen, way.label === "Move", binary, root, roots[0])));
    }
  });
  record(outcomes, log);
  for (const { effect, text } of outcomes) if (effect === "waiting") announce(`${text}.`);
  const moved = outcomes.filter(({ effect }) => effect === "moved");
  const done = moved.length > 0 ? moved : outcomes.filter(({ effect }) => effect === "imported");
  const text = `${moved.length > 0 ? "Moved" : "Imported"} ${done.map(({ server }) => server).join(", ") || "nothing new"}.`;
  if (moved.length === 0) {
    announce(text);
    return;
  }
  const choice = await inform(text, "Undo", "Show Details");
  if (choice === "Show Details") log.show();
  if (choice === "Undo") {
    for (const { agent, server } of moved.reverse()) record(await addon.undoMove(agent, server), log);
  }
}

export function record(outcomes: Outcome[], log: vscode.LogOutputChannel): void {
  for (const { effect, text } of outcomes) {
    if (effect === "failed") reportError(log, new Error(text));
    else log.info(text);
  }
}
