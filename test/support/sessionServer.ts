/** A session server on its own, with the official client standing where the hub would. */
import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { TestContext } from "node:test";
import type { Client } from "@modelcontextprotocol/client";
import { root } from "../../extension/scripts/common.mjs";
import { overStdio } from "./agents";
import { program } from "./programs";
import { RawClient } from "./rawClient";
import { PATIENCE_MS } from "./waiting";

export type Kind = "python" | "node";

export interface Evaluation {
  value?: any;
  output: string;
  error?: { code: string; message: string; traceback?: string; suggestedFixes?: string[] };
}

const MAIN = { python: "python/main.py", node: "node/main.cjs" };

export class SessionServer {
  readonly scratch = realpathSync.native(mkdtempSync(join(tmpdir(), "pb-")));
  readonly workspace = join(this.scratch, "shop");
  client!: Client;
  private launch!: { command: string; args: string[]; cwd: string; env: Record<string, string> };

  /** Nothing if the test was skipped. TEST_PYTHON and TEST_NODE choose another version of the interpreter. */
  static async start(
    t: TestContext,
    kind: Kind,
    files = {},
    env = {},
    interpreter?: string,
  ): Promise<SessionServer | undefined> {
    const command =
      interpreter ??
      (kind === "node"
        ? (process.env.TEST_NODE ?? process.execPath)
        : (process.env.TEST_PYTHON ?? program(t, "python", "python/bin")));
    if (!command) return undefined;
    const server = new SessionServer();
    mkdirSync(server.workspace);
    server.write(files);
    server.launch = {
      command,
      args: [join(root, "native/session-servers/servers", MAIN[kind])],
      cwd: server.workspace,
      env: { HOME: server.scratch, USERPROFILE: server.scratch, ...env },
    };
    server.client = await overStdio(server.launch, {});
    // Stands for the hub's servers: `fail` fails, and any other tool tells how it was called.
    server.client.fallbackRequestHandler = async ({ params }) =>
      params?.tool === "fail"
        ? { error: { code: "SYMBOL_NOT_FOUND", message: "No Crat.", suggestedFixes: ["Cart"] } }
        : { value: params };
    t.after(async () => {
      await server.client.close();
      rmSync(server.scratch, { recursive: true, force: true, maxRetries: 5 });
    });
    return server;
  }

  /** A second server in the same workspace. */
  raw(t: TestContext): RawClient {
    const client = new RawClient(this.launch.command, this.launch.args, this.launch);
    t.after(() => client.close());
    return client;
  }

  write(files: Record<string, string>): void {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(join(this.workspace, name)), { recursive: true });
      writeFileSync(join(this.workspace, name), content);
    }
  }

  async evaluate(code: string, timeout = PATIENCE_MS, signal?: AbortSignal): Promise<Evaluation> {
    const result = await this.client.callTool({ name: "evaluate", arguments: { code, timeout } }, { signal });
    const evaluation = result.structuredContent as Evaluation;
    assert.equal(result.isError, evaluation.error !== undefined);
    return evaluation;
  }

  async value(code: string): Promise<any> {
    const { value, error, output } = await this.evaluate(code);
    assert.equal(error, undefined, `${output}${error?.traceback}`);
    return value;
  }

  async gives(code: string, expected: unknown): Promise<void> {
    const { value, error, output } = await this.evaluate(code);
    assert.deepEqual(
      { value, error },
      { value: expected, error: undefined },
      JSON.stringify({ code, value, error, output }),
    );
  }

  async fails(code: string, message: RegExp): Promise<NonNullable<Evaluation["error"]>> {
    const { error } = await this.evaluate(code);
    assert.ok(error, `${code} succeeded`);
    assert.match(error.message, message);
    return error;
  }
}
