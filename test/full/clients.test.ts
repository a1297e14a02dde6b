/** Real agents and SDKs, on the configs that Patchbay writes. None needs an account, or calls a model. */
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { join } from "node:path";
import { type TestContext, test } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { chromium } from "playwright-core";
import { binary } from "../../extension/scripts/common.mjs";
import { planInspection, whenListening } from "../../extension/src/inspector";
import { BROWSER_FLAGS, FULL_PATH, program } from "../support/programs";
import { Project } from "../support/project";
import { RawClient } from "../support/rawClient";
import { referenceServers } from "../support/servers";
import { eventually } from "../support/waiting";

const FOUND = /checkout\.ts/;

function prepare(t: TestContext): Project {
  const project = Project.for(t);
  Object.assign(project.env, { PATH: FULL_PATH, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" });
  project.configure({ mcpServers: { memory: referenceServers(project).memory } });
  return project;
}

test("the first TypeScript SDK", async (t) => {
  const project = prepare(t);
  const client = project.closing(new Client({ name: "old", version: "1.0.0" }));
  await client.connect(
    new StdioClientTransport({ command: binary, args: ["mcp"], cwd: project.root, env: project.env }),
  );
  await client.listTools();
  assert.match(
    JSON.stringify(await client.callTool({ name: "find_references", arguments: { symbolId: "Cart.total" } })),
    FOUND,
  );
  assert.deepEqual((await client.callTool({ name: "memory__read_graph" })).structuredContent, {
    entities: [],
    relations: [],
  });
});

for (const [environment, revision] of Object.entries({
  python: "2026-07-28",
  "python-legacy": "2025-11-25",
})) {
  test(`the Python SDK of ${revision}`, async (t) => {
    const python = program(t, "python", `${environment}/bin`);
    if (!python) return;
    const { stdout, stderr } = await prepare(t).run([join(__dirname, "sdk_client.py"), binary], {
      program: python,
    });
    assert.ok(stdout.startsWith(revision) && FOUND.test(stdout), stdout + stderr);
  });
}

test("Inspector, over TLS with Patchbay's certificate", async (t) => {
  const inspector = program(t, "mcp-inspector");
  if (!inspector) return;
  const project = prepare(t);
  project.env.NODE_EXTRA_CA_CERTS = (await project.json("certificate")).file;
  const { url } = await project.json("url", "--tls");
  const inspect = (...args: string[]) =>
    project.run(["--cli", url, "--transport", "http", "--method", ...args], { program: inspector });
  const listing = await inspect("tools/list", "--strict");
  assert.equal(listing.code, 0, listing.stderr);
  assert.match(
    (await inspect("tools/call", "--tool-name", "find_references", "--tool-arg", "symbolId=Cart.total"))
      .stdout,
    FOUND,
  );
});

test("Inspector's page opens already connected", async (t) => {
  const [inspector, browserPath] = [program(t, "mcp-inspector"), program(t, "chromium")];
  if (!inspector || !browserPath) return;
  const project = Project.for(t);
  const plan = await planInspection(
    await project.url(),
    (await project.json("certificate")).file,
    join(project.scratch, "catalog.json"),
  );
  const child = spawn(inspector, [], {
    env: { ...project.env, PATH: FULL_PATH, ...plan.env },
    detached: true,
    stdio: "ignore",
  });
  project.closing({ close: () => child.pid && process.kill(-child.pid, "SIGKILL") });
  assert.ok(await whenListening(plan, () => child.exitCode === null));
  const browser = project.closing(
    await chromium.launch({ executablePath: browserPath, args: BROWSER_FLAGS }),
  );
  await (await browser.newPage()).goto(`${plan.origin}?${plan.query}`);
  await eventually(async () => assert.match(JSON.stringify((await project.status()).clients), /inspector/i));
});

test("Claude Code", async (t) => {
  const claude = program(t, "claude");
  if (!claude) return;
  const project = prepare(t);
  project.write({
    "../home/.claude.json": JSON.stringify({
      projects: { [project.root]: { hasTrustDialogAccepted: true } },
    }),
  });
  await project.json("register", "claude-code");
  assert.match((await project.run(["mcp", "list"], { program: claude })).stdout, /patchbay: .* Connected/);
  assert.equal((await project.status()).workspace, project.root);
});

test("Gemini CLI", async (t) => {
  const gemini = program(t, "gemini");
  if (!gemini) return;
  const project = prepare(t);
  project.write({
    "../home/.gemini/trustedFolders.json": JSON.stringify({ [project.root]: "TRUST_FOLDER" }),
    "../home/.gemini/settings.json":
      '{\n  // Stay offline.\n  "privacy": { "usageStatisticsEnabled": false }\n}',
  });
  await project.json("register", "gemini");
  const { stdout, stderr } = await project.run(["mcp", "list"], { program: gemini });
  assert.match(stdout + stderr, /patchbay: .* Connected/);
  assert.equal((await project.status()).workspace, project.root);
});

test("Codex, which makes a real call", async (t) => {
  const codex = program(t, "codex");
  if (!codex) return;
  const project = prepare(t);
  project.write({ "../home/.codex/config.toml": "# Stay offline.\n[analytics]\nenabled = false\n" });
  await project.json("register", "codex");
  const server = project.closing(
    new RawClient(codex, ["app-server"], { cwd: project.root, env: project.env }),
  );
  await server.request("initialize", { clientInfo: { name: "test", version: "1.0.0" } });
  const { result } = await server.request<any>("thread/start", { cwd: project.root });
  const call = {
    threadId: result.thread.id,
    server: "patchbay",
    tool: "find_references",
    arguments: { symbolId: "Cart.total" },
  };
  assert.match(JSON.stringify(await server.request("mcpServer/tool/call", call)), FOUND);
});
