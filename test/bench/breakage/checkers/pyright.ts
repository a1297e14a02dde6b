/** Pyright as a language server, which checks a change several times as fast as its command does. */
import { spawn } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { npmPeer } from "../../peers";
import type { Checker, CheckerError } from "./checker";

const SEVERITY_ERROR = 1;
const CONFIG = {
  typeCheckingMode: "standard",
  // A line that is broken is broken whatever its comment says.
  enableTypeIgnoreComments: false,
  // Inferring types from installed packages is slow, and they differ from machine to machine.
  useLibraryCodeForTypes: false,
  // A stale name in `__all__` makes `import *` fail.
  reportUnsupportedDunderAll: "error",
};

export function startPyright(root: string): Checker {
  writeFileSync(join(root, "pyrightconfig.json"), JSON.stringify(CONFIG));
  const pythonFiles = () =>
    readdirSync(root, { recursive: true, encoding: "utf8" }).filter((it) => it.endsWith(".py"));
  const fileCount = pythonFiles().length;
  const server = new Server(root);
  return {
    errors: async () => {
      const files = pythonFiles();
      if (files.length === fileCount) return server.check(files);
      // A server hears of a deleted file only after a delay, so a new one is asked.
      const fresh = new Server(root);
      return fresh.check(files).finally(() => fresh.close());
    },
    close: () => server.close(),
  };
}

class Server {
  private readonly child;
  private readonly started: Promise<unknown>;
  private readonly waiting = new Map<number, (reply: any) => void>();
  private readonly sentTexts = new Map<string, string>();
  private unread = Buffer.alloc(0);
  private counter = 0;

  constructor(private readonly root: string) {
    const program = join(npmPeer("pyright@1.1.414"), "langserver.index.js");
    this.child = spawn(process.execPath, [program, "--stdio"], { stdio: ["pipe", "pipe", "inherit"] });
    this.child.stdout.on("data", (chunk: Buffer) => this.receive(chunk));
    this.started = this.request("initialize", {
      processId: process.pid,
      workspaceFolders: [{ uri: this.uri(""), name: "project" }],
      capabilities: { textDocument: { diagnostic: { dynamicRegistration: true } } },
    }).then(() => this.send({ method: "initialized", params: {} }));
  }

  async check(files: string[]): Promise<CheckerError[]> {
    await this.started;
    for (const file of files) this.sendText(file);
    const errors: CheckerError[] = [];
    for (const file of files) {
      const report = await this.request("textDocument/diagnostic", { textDocument: { uri: this.uri(file) } });
      for (const { severity, range, code = "", message } of report.items) {
        if (severity !== SEVERITY_ERROR) continue;
        const { start, end } = range;
        errors.push({
          file,
          line: start.line + 1,
          column: start.character + 1,
          endLine: end.line + 1,
          code,
          message,
        });
      }
    }
    return errors;
  }

  close(): void {
    this.child.kill();
  }

  private sendText(file: string): void {
    const text = readFileSync(join(this.root, file), "utf8");
    const textDocument = { uri: this.uri(file), version: ++this.counter };
    if (!this.sentTexts.has(file)) {
      const params = { textDocument: { ...textDocument, languageId: "python", text } };
      this.send({ method: "textDocument/didOpen", params });
    } else if (this.sentTexts.get(file) !== text) {
      this.send({ method: "textDocument/didChange", params: { textDocument, contentChanges: [{ text }] } });
    }
    this.sentTexts.set(file, text);
  }

  private uri(file: string): string {
    return pathToFileURL(join(this.root, file)).href;
  }

  private request(method: string, params: object): Promise<any> {
    const id = ++this.counter;
    this.send({ id, method, params });
    return new Promise((resolve, reject) => {
      this.waiting.set(id, ({ result, error }) =>
        error ? reject(new Error(error.message)) : resolve(result),
      );
    });
  }

  private send(message: object): void {
    const body = JSON.stringify({ jsonrpc: "2.0", ...message });
    this.child.stdin.write(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
  }

  private receive(chunk: Buffer): void {
    this.unread = Buffer.concat([this.unread, chunk]);
    for (;;) {
      const header = /^Content-Length: (\d+)\r\n\r\n/.exec(this.unread.toString("latin1", 0, 40));
      if (!header) return;
      const end = header[0].length + Number(header[1]);
      if (this.unread.length < end) return;
      const message = JSON.parse(this.unread.toString("utf8", header[0].length, end));
      this.unread = this.unread.subarray(end);
      if (message.method === undefined) this.waiting.get(message.id)?.(message);
      else if (message.id !== undefined) this.send({ id: message.id, result: null });
    }
  }
}
