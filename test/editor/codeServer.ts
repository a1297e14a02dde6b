/** code-server with the VSIX installed, and a browser to look at it. */
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Browser, chromium, type Page } from "playwright-core";
import { root, vsix, which } from "../../extension/scripts/common.mjs";
import { BROWSER_FLAGS } from "../support/programs";
import type { Project } from "../support/project";
import { RawClient } from "../support/rawClient";
import { eventually, PATIENCE_MS } from "../support/waiting";
import { GLANCE_MS, SIDEBAR } from "./person";
import { writeSettings } from "./settings";

export const REQUIREMENTS = "Chromium and code-server, which .ci/install provides";

const prefix = [process.env.CODE_SERVER, join(root, "target/code-server")].find((it) => it && existsSync(it));
const browserPath = which("chromium", "chromium-browser", "google-chrome");

export class CodeServer {
  private constructor(
    private readonly project: Project,
    private readonly browser: Browser,
    readonly url: URL,
  ) {}

  /** Starts one that closes with `project`, or returns nothing if the programs are missing. */
  static async start(
    project: Project,
    { variables = {} as Record<string, string>, asksForTrust = false, settings = {} } = {},
  ): Promise<CodeServer | undefined> {
    if (!prefix || !browserPath) return undefined;
    const data = join(project.scratch, "data");
    writeSettings(data, settings);
    // The package's own wrapper splits arguments, and takes any Node on the PATH.
    const node = join(prefix, "bin/node");
    const args = [
      join(prefix, "share/code-server/out/node/entry.js"),
      ...["--config", join(data, "config.yaml"), "--user-data-dir", data],
      ...["--extensions-dir", join(project.scratch, "extensions")],
    ];
    const env = { ...project.env, PATH: process.env.PATH, EXTENSIONS_GALLERY: "{}", ...variables };
    execFileSync(node, [...args, "--install-extension", vsix], { env });

    const flags = [
      ...["--auth", "none", "--bind-addr", "127.0.0.1:0", "--disable-telemetry"],
      ...(asksForTrust ? [] : ["--disable-workspace-trust"]),
      ...["--disable-update-check", "--disable-getting-started-override", "--ignore-last-opened"],
    ];
    const server = new RawClient(node, [...args, ...flags], { env, detached: true });
    project.closing({
      close() {
        // Extension hosts wait hours for a browser to come back, so the whole group is ended.
        if (server.child.pid) process.kill(-server.child.pid, "SIGKILL");
      },
    });
    let url: string | undefined;
    while (!url) url = /listening on (http\S+)/.exec(await server.line())?.[1];

    const browser = await chromium.launch({
      executablePath: browserPath,
      args: BROWSER_FLAGS,
    });
    return new CodeServer(project, project.closing(browser), new URL(url));
  }

  async newPage(): Promise<Page> {
    const permissions = ["clipboard-read", "clipboard-write"];
    const page = await this.browser.newPage({
      viewport: { width: 1280, height: 860 },
      colorScheme: "dark",
      permissions,
    });
    page.setDefaultTimeout(PATIENCE_MS);
    return page;
  }

  /** Opens a `.code-workspace` file in `page`. `folder` is the name of one of its folders. */
  async openFolders(page: Page, file: string, folder: string): Promise<void> {
    // code-server sometimes fails to read the file as it starts, and then opens no folder.
    await eventually(async () => {
      await page.goto(`${this.url.href}?workspace=${file}`);
      const explorer = page.locator(SIDEBAR);
      const named = explorer.getByText(folder, { exact: true });
      await named.or(explorer.getByText("You have not yet added a folder")).first().waitFor();
      await named.first().waitFor({ timeout: GLANCE_MS });
    });
  }

  /** Opens the project in `page`. The payload holds the editor's development options. */
  async open(page: Page, payload: Record<string, string> = {}): Promise<void> {
    const options = JSON.stringify(Object.entries({ ...payload, skipWelcome: "true" }));
    await page.goto(
      `${this.url.href}?${new URLSearchParams({ folder: this.project.root, payload: options }).toString()}`,
    );
  }
}
