import * as vscode from "../vscode";
import type { DebugBreakpoint } from "../generated/addon";
import { uriOf } from "../paths";

const STORED_IDS = "agentBreakpoints";
const LOADING_MS = 30_000;
const ADAPTER_WAIT_MS = 50;
const ADAPTER_WAITS = 40;

interface Added {
  key: string;
  asked: DebugBreakpoint;
  breakpoint: vscode.SourceBreakpoint;
}

/** The breakpoints that agents have set in the user's debug sessions. The user's own are never removed. */
export class AgentBreakpoints {
  private added: Added[] = [];

  /** The editor stores breakpoints, so those that a window had when it closed would pass for the user's. */
  constructor(private readonly storage: vscode.Memento) {
    const left = storage.get<string[]>(STORED_IDS, []);
    if (left.length === 0) return;
    // Breakpoints are loaded some time after they are first asked for.
    const removeLeft = () =>
      vscode.debug.removeBreakpoints(vscode.debug.breakpoints.filter(({ id }) => left.includes(id)));
    const listener = vscode.debug.onDidChangeBreakpoints(({ added }) => added.length > 0 && removeLeft());
    removeLeft();
    setTimeout(() => {
      listener.dispose();
      this.store();
    }, LOADING_MS);
  }

  async add(key: string, all: DebugBreakpoint[], session: vscode.DebugSession | undefined): Promise<void> {
    if (!session || all.length === 0) return;
    this.remove(key, all);
    const added = all.map((asked) => {
      const location = new vscode.Location(uriOf(asked.path), new vscode.Position(asked.line - 1, 0));
      return { key, asked, breakpoint: new vscode.SourceBreakpoint(location, true, asked.condition) };
    });
    this.added.push(...added);
    this.store();
    vscode.debug.addBreakpoints(added.map(({ breakpoint }) => breakpoint));
    // The editor tells the adapter later, and the program must not go on before that.
    for (let waits = 0; waits < ADAPTER_WAITS; waits++) {
      const known = added.map(({ breakpoint }) => session.getDebugProtocolBreakpoint(breakpoint));
      if ((await Promise.all(known)).every(Boolean)) return;
      await new Promise((resolve) => setTimeout(resolve, ADAPTER_WAIT_MS));
    }
  }

  /** With none given, all of that session's. */
  remove(key: string, unwanted: DebugBreakpoint[]): void {
    const isUnwanted = ({ path, line }: DebugBreakpoint) =>
      unwanted.length === 0 || unwanted.some((it) => it.path === path && it.line === line);
    const gone = this.added.filter((it) => it.key === key && isUnwanted(it.asked));
    this.added = this.added.filter((it) => !gone.includes(it));
    if (gone.length === 0) return;
    vscode.debug.removeBreakpoints(gone.map(({ breakpoint }) => breakpoint));
    this.store();
  }

  private store(): void {
    void this.storage.update(
      STORED_IDS,
      this.added.map(({ breakpoint }) => breakpoint.id),
    );
  }
}
