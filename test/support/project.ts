import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { TestContext } from "node:test";
import type { Client } from "@modelcontextprotocol/client";
import { binary } from "../../extension/scripts/common.mjs";
import type { status } from "../../extension/src/generated/tools";
import { type AgentOptions, overHttp, overStdio } from "./agents";
import { RawClient } from "./rawClient";
import { SHOP } from "./shop";

export interface Exit {
  code: number;
  stdout: string;
  stderr: string;
}

/** A scratch workspace with a home folder of its own, on which the real binary runs. */
export class Project {
  readonly scratch = realpathSync.native(mkdtempSync(join(tmpdir(), "pb-")));
  readonly root = join(this.scratch, "shop");
  readonly home = join(this.scratch, "home");
  /** No toolchain is on this PATH. */
  readonly env: Record<string, string> = {
    HOME: this.home,
    USERPROFILE: this.home,
    APPDATA: this.home,
    PATCHBAY_HOME: this.home,
    PATH: this.home,
  };
  private readonly cleanups: (() => unknown)[] = [];

  constructor(files: Record<string, string> = SHOP) {
    mkdirSync(this.home);
    mkdirSync(this.root);
    this.write(files);
  }

  static for(t: TestContext, files?: Record<string, string>): Project {
    const project = new Project(files);
    t.after(() => project.dispose());
    return project;
  }

  write(files: Record<string, string | Buffer>): void {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(join(this.root, name)), { recursive: true });
      writeFileSync(join(this.root, name), content);
    }
  }

  /** Writes the user's config. */
  configure(config: object): void {
    this.write({ "../home/config.json": JSON.stringify(config) });
  }

  /** Runs the binary, or another program, to its end. */
  run(args: string[], { input = "", cwd = this.root, program = binary, env = {} } = {}): Promise<Exit> {
    return new Promise((resolve) => {
      const child = execFile(
        program,
        args,
        { cwd, env: { ...this.env, ...env }, maxBuffer: Infinity },
        (_, stdout, stderr) => {
          resolve({ code: child.exitCode ?? -1, stdout, stderr });
        },
      );
      child.stdin?.on("error", () => undefined).end(input);
    });
  }

  async json<T = any>(...args: string[]): Promise<T> {
    const { code, stdout, stderr } = await this.run(["--json", ...args]);
    if (code !== 0) throw new Error(`patchbay ${args.join(" ")} failed: ${stdout}${stderr}`);
    return JSON.parse(stdout) as T;
  }

  status(): Promise<status.Result> {
    return this.json("status");
  }

  async server(name: string): Promise<status.ServerStatus | undefined> {
    return (await this.status()).servers.find((server) => server.name === name);
  }

  async url(): Promise<string> {
    return (await this.json<{ url: string }>("url")).url;
  }

  async stdio(options: AgentOptions = {}, ...flags: string[]): Promise<Client> {
    const server = {
      command: binary,
      args: ["mcp", ...flags],
      cwd: options.cwd ?? this.root,
      env: { ...this.env, ...options.env },
    };
    return this.closing(await overStdio(server, options));
  }

  async http(options: AgentOptions = {}): Promise<Client> {
    return this.closing(await overHttp(await this.url(), options));
  }

  raw(...args: string[]): RawClient {
    return this.closing(
      new RawClient(binary, args.length > 0 ? args : ["mcp"], { cwd: this.root, env: this.env }),
    );
  }

  /** Has `resource` closed before the project is removed. */
  closing<T extends { close(): unknown }>(resource: T): T {
    this.cleanups.unshift(() => resource.close());
    return resource;
  }

  async dispose(): Promise<void> {
    for (const cleanup of this.cleanups) await cleanup();
    // This stops the hub of every workspace, and touches only the scratch home folder.
    await this.run(["uninstall"]);
    rmSync(this.scratch, { recursive: true, force: true, maxRetries: 5 });
  }
}
