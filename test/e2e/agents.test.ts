/** register, import and uninstall, on a scratch home folder. */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, renameSync, rmdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { dist } from "../../extension/scripts/common.mjs";
import { overStdio, uses } from "../support/agents";
import { journalServer } from "../support/journal";
import { Project } from "../support/project";
import { USES_OF_TOTAL } from "../support/shop";
import { eventually, gone } from "../support/waiting";

interface ClaudeConfig {
  numStartups?: number;
  mcpServers: Record<string, { command: string; args: string[]; env: Record<string, string> } | undefined>;
}

function claude(project: Project, content: object) {
  const [file, original] = [join(project.home, ".claude.json"), JSON.stringify(content, undefined, 2)];
  writeFileSync(file, original);
  const text = () => readFileSync(file, "utf8");
  return { file, original, text, read: () => JSON.parse(text()) as ClaudeConfig };
}

test("register writes a working entry where an agent is installed, and only once", async (t) => {
  const project = Project.for(t);
  assert.match((await project.run(["register"])).stderr, /found no agent/);
  assert.match((await project.run(["register", "cursr"])).stderr, /use one of .*cursor/);

  const config = claude(project, { numStartups: 3 });
  assert.match((await project.run(["register"])).stdout, /^Claude Code: registered in [^\n]*\nRestart/);
  const entry = config.read().mcpServers.patchbay;
  assert.ok(entry);
  const agent = project.closing(await overStdio({ ...entry, cwd: project.root }, {}));
  assert.deepEqual(await uses(agent, "Cart.total"), USES_OF_TOTAL);

  const { ino } = statSync(config.file);
  await project.json("register", "Claude Code");
  assert.equal(statSync(config.file).ino, ino);
  await project.json("unregister");
  assert.equal(config.text(), config.original);
});

test("each agent's entry starts a hub that answers", async (t) => {
  const project = Project.for(t);
  await project.json("register", "copilot", "opencode", "cline", "kiro", "cursor");
  const read = (file: string) => JSON.parse(readFileSync(join(project.home, file), "utf8"));
  const { command, environment } = read(".config/opencode/opencode.json").mcp.patchbay;
  const cursor = read(".cursor/mcp.json").mcpServers.patchbay;
  for (const entry of [
    read(".copilot/mcp-config.json").mcpServers.patchbay,
    read(".cline/data/settings/cline_mcp_settings.json").mcpServers.patchbay,
    read(".kiro/settings/mcp.json").mcpServers.patchbay,
    { command: command[0], args: command.slice(1), env: environment },
    // Cursor expands the variable, and starts the server in the home folder.
    {
      ...cursor,
      args: cursor.args.map((arg: string) => arg.replace("${workspaceFolder}", project.root)),
      cwd: project.home,
    },
  ]) {
    const agent = project.closing(await overStdio({ cwd: project.root, ...entry }, {}));
    assert.deepEqual(await uses(agent, "Cart.total"), USES_OF_TOTAL);
  }
});

test("a file that does not parse fails the command, and the other agents are still served", async (t) => {
  const project = Project.for(t);
  const config = claude(project, {});
  project.write({ "../home/.codex/config.toml": "model = 'o'\n[broken\n" });
  const { code, stdout } = await project.run(["register"]);
  assert.equal(code, 1);
  assert.match(stdout, /Codex: failed: .*config\.toml was left as it is.*line 2/);
  assert.ok(config.read().mcpServers.patchbay);
});

test("when Claude Code rewrites its config while Patchbay registers, both changes survive", async (t) => {
  const project = Project.for(t);
  const config = claude(project, { numStartups: 1 });
  // This is how Claude Code writes: under a lock folder, by renaming a new file over the old.
  mkdirSync(`${config.file}.lock`);
  const seen = config.read();
  const registering = project.json("register");
  await eventually(() => assert.ok(existsSync(join(project.home, "clients/ledger.json"))));
  writeFileSync(`${config.file}.tmp`, JSON.stringify({ ...seen, numStartups: 2 }));
  renameSync(`${config.file}.tmp`, config.file);
  rmdirSync(`${config.file}.lock`);
  await registering;
  assert.equal(config.read().numStartups, 2);
  assert.ok(config.read().mcpServers.patchbay);
});

test("a moved server works through the hub, and the editor's uninstall hook hands it back", async (t) => {
  const project = Project.for(t);
  const config = claude(project, {
    mcpServers: { journal: journalServer(project), odd: { envFile: ".env" } },
  });
  assert.match((await project.run(["import", "--dry-run"])).stdout, /journal: .*node.*\n.*odd: .*envFile/);
  assert.match((await project.run(["import", "jornal"])).stderr, /no agent has a server named/);
  assert.equal(config.text(), config.original);

  await project.url();
  assert.match((await project.run(["import", "--move"])).stdout, /moved journal[^]*skipped odd/);
  assert.deepEqual(Object.keys(config.read().mcpServers), ["odd", "patchbay"]);
  assert.deepEqual(await project.json("call", "journal__read", "token=hello"), { text: "hello" });

  const { pid } = (await project.status()).owner;
  execFileSync(process.execPath, [join(dist, "uninstall.js")], { env: project.env });
  assert.equal(config.text(), config.original);
  await gone(pid);
});

test("purge deletes what is Patchbay's and nothing else", async (t) => {
  const project = Project.for(t);
  assert.match((await project.run(["uninstall", "--purge"])).stderr, /not Patchbay's alone/);

  const home = (project.env.PATCHBAY_HOME = join(project.scratch, "state"));
  project.write({ "../state/bin/other-tool": "", "../state/config.json": "{}" });
  for (const command of [["register", "zed"], ["init"], ["certificate"]]) await project.json(...command);
  const { stopped, remaining } = await project.json<{ stopped: string[]; remaining: string[] }>(
    "uninstall",
    "--purge",
  );
  assert.deepEqual([stopped, remaining], [[project.root], [join(home, "bin")]]);
  assert.ok(existsSync(join(home, "bin/other-tool")));
});
