/** One of the editor's debug sessions, followed and questioned in the Debug Adapter Protocol. */
import { basename } from "node:path";
import * as vscode from "../vscode";
import type { DebugEvaluation, Frame as ShownFrame, Variable } from "../generated/addon";

const MAX_FRAMES = 20;
/** The user may have selected a frame beyond those that are shown. */
const MAX_FRAMES_READ = 200;
const MAX_VARIABLES = 60;
const MAX_VALUE_CHARS = 200;
const MAX_OUTPUT_CHARS = 50_000;
/** An adapter need not say that the program continues after one of these. */
const RESUMING = new Set(["continue", "next", "stepIn", "stepOut", "stepBack", "reverseContinue", "restart"]);

export interface Message {
  type: "request" | "response" | "event";
  command?: string;
  success?: boolean;
  event?: string;
  body?: { threadId?: number; allThreadsContinued?: boolean; category?: string; output?: string };
}

interface Frame {
  id: number;
  name: string;
  line: number;
  source?: { name?: string; path?: string; presentationHint?: string };
  presentationHint?: string;
}

interface Pause {
  threadId: number | undefined;
  /** The frame that the user has selected. */
  frameId?: number;
  /** Its file and line, once the adapter has said. */
  place?: string;
}

export class Debuggee {
  private pause: Pause | undefined;
  /** The pause that a request is ending, which holds again if the request fails. */
  private ending: Pause | undefined;
  private output = "";

  constructor(
    readonly session: vscode.DebugSession,
    private readonly onChange: () => void,
  ) {}

  get pausedAt(): string | undefined {
    return this.pause?.place;
  }

  /** Sends `continue`, a step or `pause`. Where the program is already as that would leave it, nothing is sent. */
  async steer(command: string): Promise<void> {
    if (command === "pause" ? this.pause : command === "continue" && !this.pause) return;
    if (command !== "pause" && !this.pause) throw new Error("the program is running; `pause` it first");
    await this.request(command, { threadId: await this.threadId() });
  }

  hearRequest({ type, command = "" }: Message): void {
    if (type !== "request" || !RESUMING.has(command)) return;
    this.ending = this.pause;
    this.setPause(undefined);
  }

  hearAdapter({ type, command = "", success, event, body }: Message): void {
    if (type === "response" && RESUMING.has(command) && !success) this.setPause(this.pause ?? this.ending);
    if (event === "stopped") void this.stop({ threadId: body?.threadId });
    if (
      event === "continued" &&
      (body?.allThreadsContinued !== false || body.threadId === this.pause?.threadId)
    ) {
      this.setPause(undefined);
    }
    if (event === "output" && body?.category !== "telemetry") {
      this.output = (this.output + (body?.output ?? "")).slice(-MAX_OUTPUT_CHARS);
    }
  }

  select({ threadId, frameId }: vscode.DebugStackFrame): void {
    if (this.pause) Object.assign(this.pause, { threadId, frameId });
    else void this.stop({ threadId, frameId });
  }

  async evaluate(code: string): Promise<DebugEvaluation> {
    const frames = await this.frames();
    const frameId = this.pause?.frameId ?? frames[0]?.id;
    const outcome: Pick<DebugEvaluation, "value" | "error"> = {};
    if (code.trim()) {
      const args = { expression: code, frameId, context: "repl" };
      try {
        outcome.value = (await this.request<{ result: string }>("evaluate", args)).result;
      } catch (error) {
        outcome.error = (error as Error).message;
      }
    }
    const variables = frameId === undefined ? [] : await this.variables(frameId).catch(() => []);
    const stack = frames.slice(0, MAX_FRAMES).map(show);
    const selected = frames.slice(1).find(({ id }) => id === frameId);
    const { output } = this;
    this.output = "";
    return { ...outcome, output, stack, frame: selected && show(selected), variables };
  }

  private setPause(pause: Pause | undefined): void {
    this.pause = pause;
    this.onChange();
  }

  private async stop(pause: Pause): Promise<void> {
    this.pause = pause;
    const [top] = await this.frames();
    pause.place = top?.source?.name
      ? `${basename(top.source.name)}:${top.line}`
      : (top?.name ?? "an unknown place");
    this.onChange();
  }

  /** The stack as the editor shows it, without what that folds away. Empty if the program runs. */
  private async frames(): Promise<Frame[]> {
    if (!this.pause) return [];
    try {
      const args = { threadId: await this.threadId(), startFrame: 0, levels: MAX_FRAMES_READ };
      const { stackFrames } = await this.request<{ stackFrames: Frame[] }>("stackTrace", args);
      const isFolded = ({ presentationHint, source }: Frame) =>
        [presentationHint, source?.presentationHint].some(
          (hint) => hint && hint !== "normal" && hint !== "emphasize",
        );
      return stackFrames.filter(
        (frame, at) => at === 0 || frame.id === this.pause?.frameId || !isFolded(frame),
      );
    } catch {
      // The program has resumed or ended meanwhile.
      return [];
    }
  }

  private async threadId(): Promise<number | undefined> {
    return (
      this.pause?.threadId ?? (await this.request<{ threads: { id: number }[] }>("threads")).threads[0]?.id
    );
  }

  private async variables(frameId: number): Promise<Variable[]> {
    type Scope = { name: string; variablesReference: number; expensive?: boolean };
    const { scopes } = await this.request<{ scopes: Scope[] }>("scopes", { frameId });
    const found: Variable[] = [];
    for (const { name: scope, variablesReference, expensive } of scopes) {
      if (expensive || found.length >= MAX_VARIABLES) continue;
      const { variables } = await this.request<{ variables: Omit<Variable, "scope">[] }>("variables", {
        variablesReference,
      });
      for (const { name, value } of variables) found.push({ scope, name, value: shorten(value) });
    }
    return found.slice(0, MAX_VARIABLES);
  }

  private async request<T>(command: string, args?: object): Promise<T> {
    return (await this.session.customRequest(command, args)) as T;
  }
}

function show({ name, source, line }: Frame): ShownFrame {
  const path = source?.path;
  // In a remote window, the editor has turned the adapter's path into an address of its own.
  const isAddress = path !== undefined && /^(vscode-remote|file):\/\//.test(path);
  return { name, path: isAddress ? vscode.Uri.parse(path).fsPath : path, line };
}

function shorten(value: string): string {
  return value.length > MAX_VALUE_CHARS ? `${value.slice(0, MAX_VALUE_CHARS)}…` : value;
}
