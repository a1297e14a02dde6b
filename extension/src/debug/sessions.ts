import * as vscode from "../vscode";
import type { LanguageFeatures } from "../generated/addon";
import type { Workspace, Workspaces } from "../workspaces";
import { AGENT_DEBUGGER } from "./agentDebugger";
import { AgentBreakpoints } from "./breakpoints";
import { Debuggee, type Message } from "./debuggee";

const COMMANDS = {
  continue: "continue",
  next: "next",
  step_in: "stepIn",
  step_out: "stepOut",
  pause: "pause",
};

/** The window's debug sessions, which its workspaces offer as sessions. */
export class DebugSessions implements vscode.Disposable {
  private readonly debuggees = new Map<string, Debuggee>();
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly breakpoints: AgentBreakpoints;
  private readonly listeners = vscode.Disposable.from(
    this.changed,
    vscode.debug.registerDebugAdapterTrackerFactory("*", {
      createDebugAdapterTracker: (session) => this.follow(session),
    }),
    vscode.debug.onDidChangeActiveStackItem((item) => {
      if (item instanceof vscode.DebugStackFrame) this.debuggees.get(item.session.id)?.select(item);
    }),
    vscode.debug.onDidTerminateDebugSession(({ id }) => this.forget(id)),
  );

  constructor(storage: vscode.Memento) {
    this.breakpoints = new AgentBreakpoints(storage);
  }

  readonly evaluate: LanguageFeatures["evaluate"] = async ({ key, code }) => {
    const debuggee = this.debuggees.get(key);
    if (!debuggee) throw new Error("the debug session has ended");
    return debuggee.evaluate(code);
  };

  readonly steer: LanguageFeatures["steerDebugger"] = async ({ key, action, breakpoints, timeout }) => {
    const stateNow = () => {
      const debuggee = this.debuggees.get(key);
      if (!debuggee) return "ended";
      return debuggee.pausedAt === undefined ? "running" : "paused";
    };
    if (action === "clear") this.breakpoints.remove(key, breakpoints);
    else await this.breakpoints.add(key, breakpoints, this.debuggees.get(key)?.session);
    if (action === "break" || action === "clear") return stateNow();
    await this.debuggees.get(key)?.steer(COMMANDS[action]);
    await this.until(() => stateNow() !== "running", timeout);
    return stateNow();
  };

  /** Keeps each workspace told of the sessions of its folders, and of those that have no folder. */
  offerTo(workspaces: Workspaces): vscode.Disposable {
    const offered = new WeakMap<Workspace, string>();
    const update = () => {
      for (const workspace of workspaces.all) {
        const isHere = ({ session }: Debuggee) => {
          const folder = folderOf(session);
          return !folder || workspaces.rootOf(folder) === workspace.root;
        };
        const sessions = [...this.debuggees.values()]
          .filter(isHere)
          .map(({ session, pausedAt }) => ({ key: session.id, name: nameOf(session), pausedAt }));
        if (JSON.stringify(sessions) === (offered.get(workspace) ?? "[]")) continue;
        offered.set(workspace, JSON.stringify(sessions));
        workspace.hub.setDebugSessions(sessions);
      }
    };
    return vscode.Disposable.from(this.changed.event(update), workspaces.onDidChange(update));
  }

  dispose(): void {
    this.listeners.dispose();
  }

  private follow(session: vscode.DebugSession): vscode.DebugAdapterTracker | undefined {
    // An agent's debugger is a session already.
    if (isWrapper(session) || session.type === AGENT_DEBUGGER) return undefined;
    const debuggee = new Debuggee(session, () => this.changed.fire());
    return {
      onWillStartSession: () => {
        this.debuggees.set(session.id, debuggee);
        this.changed.fire();
      },
      onWillReceiveMessage: (message: Message) => debuggee.hearRequest(message),
      onDidSendMessage: (message: Message) => debuggee.hearAdapter(message),
      onWillStopSession: () => {
        // A restarted session keeps its id, and its new run may have begun already.
        if (this.debuggees.get(session.id) === debuggee) this.forget(session.id);
      },
    };
  }

  private until(holds: () => boolean, limitMs: number): Promise<void> {
    return new Promise((resolve) => {
      const finish = () => {
        clearTimeout(timer);
        listener.dispose();
        resolve();
      };
      const timer = setTimeout(finish, holds() ? 0 : limitMs);
      const listener = this.changed.event(() => holds() && finish());
    });
  }

  private forget(id: string): void {
    this.breakpoints.remove(id, []);
    if (this.debuggees.delete(id)) this.changed.fire();
  }
}

/** js-debug runs each program in a child session. The parent only launches them. */
function isWrapper({ type, configuration }: vscode.DebugSession): boolean {
  return /^(pwa-|node-terminal$)/.test(type) && !("__pendingTargetId" in configuration);
}

function folderOf({
  workspaceFolder,
  parentSession,
}: vscode.DebugSession): vscode.WorkspaceFolder | undefined {
  return workspaceFolder ?? (parentSession && folderOf(parentSession));
}

/** The name in the user's launch configuration, rather than the one that js-debug makes up for its child. */
function nameOf({ name, parentSession }: vscode.DebugSession): string {
  return parentSession && isWrapper(parentSession) ? parentSession.name : name;
}
