/** Raises a notice, once, for each thing that waits on the user. The sidebar goes on showing it. */
import * as vscode from "./vscode";
import { ANSWERS, describeQuestion, rememberQuestions } from "./commands/decisions";
import { warn } from "./notices";
import type { Workspace, Workspaces } from "./workspaces";

interface Decision {
  /** The same for as long as the same thing waits. */
  key: string;
  text: string;
  /** Its buttons still mean something once it no longer waits. */
  outlastsWait?: boolean;
  /** Each button's command, with its arguments after the workspace's root. */
  buttons: Record<string, [string, ...string[]]>;
}

/** A notification shows 1,000 characters, and nobody should allow what they could not read. */
const MAX_ARGUMENT_CHARS = 600;

export function watchForDecisions(workspaces: Workspaces): vscode.Disposable {
  const raised = new WeakMap<Workspace, Set<string>>();
  const raise = async (workspace: Workspace, { key, text, buttons, outlastsWait }: Decision) => {
    const clicked = await warn(text, ...Object.keys(buttons));
    const action = clicked === undefined ? undefined : buttons[clicked];
    // A notice cannot be withdrawn, and may outlast what it was about.
    const isCurrent = raised.get(workspace)?.has(key) ?? false;
    if (!action || !(isCurrent || outlastsWait)) return;
    const [command, ...args] = action;
    await vscode.commands.executeCommand(`patchbay.${command}`, workspace.root, ...args);
  };
  return workspaces.onDidChange(() => {
    for (const workspace of workspaces.all) {
      rememberQuestions(workspace);
      const before = raised.get(workspace);
      const now = decisions(workspace);
      raised.set(workspace, new Set(now.map(({ key }) => key)));
      for (const decision of now.filter(({ key }) => !before?.has(key))) void raise(workspace, decision);
    }
  });
}

function decisions(workspace: Workspace): Decision[] {
  const { name, hasSiblings, state } = workspace;
  const { phase, status, stuckOwner } = state;
  if (stuckOwner) {
    const text = `Patchbay: process ${stuckOwner} serves ${name} but does not answer.`;
    return [{ key: text, text, buttons: { "End It": ["endOwner"] } }];
  }
  if (!status) return [];

  const found = status.questions.map((question): Decision => {
    const id = String(question.id);
    // A notification joins lines, and code after a comment would look like part of it.
    const canBeJoined = question.language === "json" || !question.arguments.trim().includes("\n");
    const isShort = canBeJoined && question.action.length + question.arguments.length <= MAX_ARGUMENT_CHARS;
    const answers = Object.keys(ANSWERS).map((button) => [button, ["answer", id, button]]);
    return {
      key: id,
      outlastsWait: true,
      text: `${describeQuestion(workspace, question)}${isShort ? ` It has sent: ${question.arguments}` : ""}`,
      buttons: isShort ? (Object.fromEntries(answers) as Decision["buttons"]) : { Review: ["answer", id] },
    };
  });
  const unapproved = status.servers.filter(({ approval }) => approval).map(({ name }) => name);
  // No call waits for this, so one window is enough.
  const isAskedElsewhere = phase === "guest" && status.owner.kind === "window";
  if (unapproved.length > 0 && !isAskedElsewhere) {
    const whose = hasSiblings ? name : "this workspace";
    const text = `Patchbay: ${whose}'s servers do not run until you approve them: ${unapproved.join(", ")}.`;
    found.push({ key: "approval", text, buttons: { Review: ["reviewServers"] } });
  }
  return found;
}
