import {
  type ChildProcessWithoutNullStreams,
  spawn,
  type SpawnOptionsWithoutStdio,
} from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

export interface Reply<T = unknown> {
  id: unknown;
  result?: T;
  error?: { code: number; message: string };
}

export interface ToolResult<T = unknown> {
  content: { text: string }[];
  structuredContent?: T;
  isError?: boolean;
}

/** Lines to and from a child's stdio: for input that no SDK would send, and for timing without an SDK's cost. */
export class RawClient {
  readonly child: ChildProcessWithoutNullStreams;
  stderr = "";
  private readonly lines: AsyncIterator<string>;
  private readonly closed: Promise<unknown>;
  private lastId = 0;

  constructor(program: string, args: string[], options: SpawnOptionsWithoutStdio) {
    this.child = spawn(program, args, options);
    this.closed = once(this.child, "close");
    this.child.stderr.on("data", (chunk: Buffer) => (this.stderr += chunk.toString()));
    this.lines = createInterface({ input: this.child.stdout })[Symbol.asyncIterator]();
  }

  send(message: string | Buffer | Record<string, unknown>): void {
    const isText = typeof message === "string" || Buffer.isBuffer(message);
    const bytes = isText ? message : JSON.stringify({ jsonrpc: "2.0", ...message });
    this.child.stdin.write(Buffer.concat([Buffer.from(bytes), Buffer.from("\n")]));
  }

  async line(): Promise<string> {
    const next = await this.lines.next();
    if (next.done) throw new Error(`The process ended: ${this.stderr}`);
    return next.value;
  }

  /** The next response, passing over notifications. */
  async receive<T>(): Promise<Reply<T>> {
    for (;;) {
      const message = JSON.parse(await this.line()) as Reply<T> & { method?: string };
      if (message.method === undefined) return message;
    }
  }

  request<T>(method: string, params?: object): Promise<Reply<T>> {
    this.send({ id: ++this.lastId, method, params });
    return this.receive();
  }

  async initialize(): Promise<void> {
    const clientInfo = { name: "raw", version: "1.0.0" };
    await this.request("initialize", { protocolVersion: "2025-11-25", capabilities: {}, clientInfo });
    this.send({ method: "notifications/initialized" });
  }

  async call<T>(name: string, args: object = {}): Promise<ToolResult<T>> {
    const { result, error } = await this.request<ToolResult<T>>("tools/call", { name, arguments: args });
    if (!result) throw new Error(error?.message);
    return result;
  }

  async close(): Promise<void> {
    this.child.kill();
    await this.closed;
  }
}
