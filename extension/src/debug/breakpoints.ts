import * as vscode from "../vscode";
import type { DebugBreakpoint } from "../generated/addon";
import { uriOf } from "../paths";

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

  async add(key: string, all: DebugBreakpoint[], session: vscode.DebugSession | undefined): Promise<void> {
    if (!session || all.length === 0) return;
    this.remove(key, all);
    const added = all.map((asked) => {
      const location = new vscode.Location(uriOf(asked.path), new vscode.Position(asked.line - 1, 0));
      return { key, asked, breakpoint: new vscode.SourceBreakpoint(location, true, asked.condition) };
    });
    this.added.push(...added);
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
    if (gone.length > 0) vscode.debug.removeBreakpoints(gone.map(({ breakpoint }) => breakpoint));
  }
}
