/** The hooks that tell an agent what each of its edits broke. */
import * as vscode from "../vscode";
import type { Native } from "../addon";
import type { Outcome } from "../generated/addon";
import { announce, inform } from "../notices";
import { record } from "./agents";

/** Asks once for each user, when an agent that can have hooks is registered. */
export async function offerHooks({ addon, binary }: Native, log: vscode.LogOutputChannel): Promise<void> {
  const agents = await addon.takeHooksOffer();
  if (agents.length === 0) return;
  const standings = (await addon.surveyAgents()).filter(({ agent }) => agents.includes(agent));
  const titles = standings.map(({ title }) => title).join(" and ");
  const text = `Patchbay can tell ${titles} what each edit breaks, as it happens. This adds hooks and a short skill to the agent's settings.`;
  if ((await inform(text, "Add Hooks", "No")) === "Add Hooks") {
    tell(await addon.registerHooks(agents, binary), log);
  }
}

export async function setUpHooks({ addon, binary }: Native, log: vscode.LogOutputChannel): Promise<void> {
  const able = (await addon.surveyAgents()).filter(({ hooked }) => hooked !== undefined);
  const items = able.map(({ agent, title, installed, hooked }) => ({
    agent,
    label: title,
    description: hooked ? "has the hooks" : installed ? "" : "not found",
    picked: hooked === true,
  }));
  const picked = await vscode.window.showQuickPick(items, {
    title: "Set Up Hooks",
    placeHolder: "Checked agents are told what each of their edits breaks",
    canPickMany: true,
  });
  if (!picked) return;
  const wanted = picked.map(({ agent }) => agent);
  const unwanted = items.map(({ agent }) => agent).filter((agent) => !wanted.includes(agent));
  tell([...(await addon.registerHooks(wanted, binary)), ...(await addon.unregisterHooks(unwanted))], log);
}

function tell(outcomes: Outcome[], log: vscode.LogOutputChannel): void {
  record(outcomes, log);
  const changes = outcomes.filter(({ effect }) => effect === "hooked" || effect === "unhooked");
  announce(changes.map(({ text }) => `${text}.`).join(" ") || "Nothing was changed.");
}
