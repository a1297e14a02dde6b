/** What only the user can decide: a repository's servers, a call that policy asks about, an owner that is stuck. */
import * as vscode from "../vscode";
import type { status } from "../generated/tools";
import { announce, confirm, warn } from "../notices";
import { titleIn, type Workspace } from "../workspaces";
import type { Reports } from "./reports";

export const ANSWERS = { "Allow Once": "once", "Always Allow": "always", Deny: "deny" } as const;

type Button = keyof typeof ANSWERS;

const MAX_REMEMBERED = 50;
/** The latest questions by their ids, since "Always Allow" holds even if it comes after the call has given up. */
const remembered = new WeakMap<Workspace, Map<string, status.Question>>();

export function rememberQuestions(workspace: Workspace): void {
  const questions = remembered.get(workspace) ?? new Map<string, status.Question>();
  for (const question of workspace.state.status?.questions ?? [])
    questions.set(String(question.id), question);
  remembered.set(workspace, new Map([...questions].slice(-MAX_REMEMBERED)));
}

export function describeQuestion(
  { name, hasSiblings }: Workspace,
  { client, action }: status.Question,
): string {
  return `Patchbay: ${hasSiblings ? `in ${name}, ` : ""}may ${client} ${action}?`;
}

/** Fails in Restricted Mode. `why` is what cannot be done there. */
export function requireTrust(why: string): void {
  if (!vscode.workspace.isTrusted) throw new Error(`${why} in Restricted Mode. Trust the workspace first.`);
}

/** Shows each entry exactly as the repository wrote it, and approves only that. */
export async function reviewServers(workspace: Workspace, only?: string): Promise<void> {
  requireTrust("A workspace's servers cannot be approved");
  const { hub } = workspace;
  await hub.reload();
  const waiting = (await hub.pendingApprovals()).filter(([name]) => name === (only ?? name));
  if (waiting.length === 0) announce("No server waits for approval.");
  for (const [name, approval] of waiting) {
    const isServer = !name.startsWith("tests:");
    const files = approval.files.length
      ? `\n\nRead the files that it names, too: ${approval.files.join(", ")}`
      : "";
    const detail = `It will run on your machine, or be contacted, with any variables that it names.\n\n${approval.entry}${files}`;
    const question = `Approve the ${isServer ? "server" : "command"} "${name}" from ${workspace.hasSiblings ? workspace.name : "this workspace"}'s .patchbay.json?`;
    const choice = await vscode.window.showWarningMessage(
      question,
      { modal: true, detail },
      "Approve",
      "Skip",
    );
    if (!choice) return;
    if (choice !== "Approve") continue;
    await hub.approve(name, approval.fingerprint);
    // This learns its tools. If it does not start, its row says why.
    if (isServer) hub.steer(name, "try").catch(() => undefined);
  }
}

/** Without a `chosen` button, opens all that would run, and asks beside it so that it can be scrolled. */
export async function answer(
  workspace: Workspace,
  reports: Reports,
  id?: string,
  chosen?: string,
): Promise<void> {
  const question = remembered.get(workspace)?.get(id ?? "");
  if (!question) return;
  const buttons = Object.keys(ANSWERS) as Button[];
  let button = buttons.find((button) => button === chosen);
  if (!button) {
    await reports.showCode(
      titleIn(workspace, `asked by ${question.client}`),
      question.arguments,
      question.language,
    );
    button = await warn(
      `${describeQuestion(workspace, question)} The editor shows all that it has sent.`,
      ...buttons,
    );
  }
  if (!button) return;
  try {
    await workspace.hub.answer(question.id, ANSWERS[button]);
  } catch {
    // It has timed out, or been cancelled, or been answered in another window.
    if (button === "Always Allow") {
      await workspace.hub.allow(question.permissions, question.client);
      announce(`Saved. That call no longer waits, but ${question.client} will not be asked again.`);
    } else {
      announce("That call no longer waits for an answer.");
    }
  }
}

export async function endOwner(workspace: Workspace): Promise<void> {
  const pid = workspace.state.stuckOwner;
  if (!pid) return;
  const detail = "If it belongs to another window, that window's extensions will have to restart.";
  const isConfirmed = await confirm(`End process ${pid}?`, detail, "End It");
  if (!isConfirmed || workspace.state.stuckOwner !== pid) return;
  process.kill(pid, "SIGKILL");
  await workspace.hub.start();
}
