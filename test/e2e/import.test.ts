/** A moved server works as it did in its agent, and one that would not work is never moved. */
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { binary, dist } from "../../extension/scripts/common.mjs";
import { loadAddon } from "../../extension/src/addon";
import { text, toolNames } from "../support/agents";
import { guardedLab, signIn } from "../support/authorization";
import { Project } from "../support/project";
import { Repository } from "../support/repository";
import { labServer, listen, referenceServer, startLog } from "../support/servers";
import { eventually, gone } from "../support/waiting";
import { openWindow } from "../support/window";

const CLAUDE = "../home/.claude.json";
const CODEX = "../home/.codex/config.toml";
const CURSOR = "../home/.cursor/mcp.json";
const CONFIG = "../home/config.json";
const CRASHING = { command: process.execPath, args: ["-e", "console.error('no database'); process.exit(3)"] };

function read(project: Project, file: string): string {
  return readFileSync(join(project.root, file), "utf8");
}

function writeServers(project: Project, file: string, mcpServers: object): void {
  project.write({ [file]: JSON.stringify({ mcpServers }) });
}

function namesIn(project: Project, file: string): string[] {
  return Object.keys(JSON.parse(read(project, file)).mcpServers);
}

/** JSON's strings and lists are TOML's too. */
function codexTable(name: string, fields: object): string {
  const lines = Object.entries(fields).map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`);
  return `[mcp_servers.${name}]\n${lines.join("")}`;
}

test("from the home folder, only the servers that start and list their tools are moved", async (t) => {
  const project = Project.for(t);
  const starts = startLog(project);
  const refusesToList = `require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
    const { id, method } = JSON.parse(line);
    const result = { protocolVersion: "2025-11-25", capabilities: { tools: {} }, serverInfo: { name: "x", version: "1" } };
    const answer = method === "initialize" ? { result } : { error: { code: -32603, message: "no licence" } };
    if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
  })`;
  writeServers(project, CLAUDE, {
    good: { ...labServer({ startLog: starts.file }), alwaysLoad: true },
    crashing: CRASHING,
    missing: { command: "no-such-program" },
    mute: { command: process.execPath, args: ["-e", refusesToList] },
    malformed: { command: "x", args: "one" },
  });
  const { code, stdout } = await project.run(["import", "--move"], { cwd: project.home });
  assert.equal(code, 1);
  assert.match(stdout, /moved good .*left out alwaysLoad/);
  assert.match(stdout, /crashing did not start behind Patchbay, so it stays in [^]*no database/);
  assert.match(stdout, /missing did not start .*cannot run `no-such-program`/);
  assert.match(stdout, /mute did not start .*no licence/);
  assert.match(stdout, /malformed did not start .*`args`/);
  assert.deepEqual(namesIn(project, CLAUDE), ["crashing", "missing", "mute", "malformed", "patchbay"]);
  assert.deepEqual(namesIn(project, CONFIG), ["good"]);
  // The trial leaves nothing running that could hold the server's port.
  await gone(starts.pids()[0]);
  assert.equal(await text(await project.stdio(), "good__echo", { text: "hello" }), "hello");
});

test("servers are tried side by side, and an import that is killed meanwhile loses nothing", async (t) => {
  const project = Project.for(t);
  const starts = startLog(project);
  const stallWhile = join(project.root, "stall");
  const slow = (banner: string) => labServer({ startLog: starts.file, stallWhile, banner });
  project.write({ stall: "" });
  writeServers(project, CURSOR, { one: slow("1"), two: slow("2"), three: slow("3") });
  const original = read(project, CURSOR);

  const importing = spawn(binary, ["import", "--move"], { cwd: project.root, env: project.env });
  await eventually(() => assert.ok(starts.pids().length >= 3));
  importing.kill("SIGKILL");
  await once(importing, "exit");
  assert.equal(read(project, CURSOR), original);

  rmSync(stallWhile);
  await project.json("import", "--move");
  assert.deepEqual(namesIn(project, CURSOR), ["patchbay"]);
  assert.deepEqual(namesIn(project, CONFIG), ["one", "two", "three"]);
  await project.json("import", "--undo");
  assert.deepEqual(namesIn(project, CONFIG), []);
});

test("a server that needs a login stays until the user has signed in", async (t) => {
  const project = Project.for(t);
  const guard = guardedLab();
  const { origin } = await listen(project, guard.listener);
  writeServers(project, CLAUDE, {
    docs: { type: "http", url: `${origin}/mcp`, oauth: { scopes: "read write" } },
  });
  const original = read(project, CLAUDE);
  const { code, stdout } = await project.run(["import", "--move"]);
  assert.equal(code, 0);
  assert.match(stdout, /run `patchbay login docs`, and then `patchbay import --move docs`/);
  assert.equal(read(project, CLAUDE), original);

  await signIn(project, "docs");
  assert.equal(guard.scopesAsked.at(-1), "read write");
  await project.json("import", "--move", "docs");
  assert.deepEqual([namesIn(project, CLAUDE), namesIn(project, CONFIG)], [["patchbay"], ["docs"]]);
  assert.equal(await text(await project.stdio(), "docs__echo", { text: "hello" }), "hello");
});

test("a repository's server is neither run nor moved until it is approved", async (t) => {
  const project = Project.for(t);
  const starts = startLog(project);
  const original = JSON.stringify({ team: labServer({ startLog: starts.file }) }, undefined, 2);
  // It has no `mcpServers` around its entries, and the user has a working server of the same name.
  project.write({ ".mcp.json": original });
  project.configure({ mcpServers: { team: labServer() } });
  const { stdout } = await project.run(["import", "--move", "--project"]);
  assert.match(stdout, /run `patchbay trust team`, and then `patchbay import --move --project team`/);
  assert.deepEqual([read(project, ".mcp.json"), starts.pids()], [original, []]);

  await project.json("trust", "team", "--yes");
  await project.json("import", "--move", "--project", "team");
  assert.equal(read(project, ".mcp.json"), "{}");
  await project.json("import", "--undo");
  assert.equal(read(project, ".mcp.json"), original);
});

test("a workspace's server cannot pass the trial for the user's own of that name", async (t) => {
  const project = Project.for(t);
  writeServers(project, ".patchbay.json", { db: labServer() });
  await project.json("trust", "--yes");
  writeServers(project, CURSOR, { db: CRASHING });
  const { code, stdout } = await project.run(["import", "--move"]);
  assert.equal(code, 1);
  assert.match(stdout, /another `db` takes its place/);
  assert.deepEqual(namesIn(project, CURSOR), ["db"]);
});

test("Claude Code's private servers are each imported for their own project alone", async (t) => {
  const project = Project.for(t, { "../blog/index.md": "", "../notes/index.md": "" });
  const [blog, notes] = [join(project.scratch, "blog"), join(project.scratch, "notes")];
  const projects = {
    [project.root]: { mcpServers: { db: labServer(), broken: CRASHING } },
    [blog]: { mcpServers: { db: labServer() } },
  };
  const original = JSON.stringify({ projects }, undefined, 2);
  project.write({ [CLAUDE]: original });
  await project.run(["import", "--move"]);
  assert.deepEqual(JSON.parse(read(project, CLAUDE)).projects[project.root].mcpServers, { broken: CRASHING });

  const echoesIn = async (cwd: string) =>
    (await toolNames(await project.stdio({ cwd }))).filter((name) => name.endsWith("__echo"));
  assert.deepEqual(await echoesIn(project.root), ["db__echo"]);
  assert.deepEqual(await echoesIn(blog), ["db-claude-code__echo"]);
  assert.deepEqual(await echoesIn(notes), []);
  await project.json("uninstall");
  assert.equal(read(project, CLAUDE), original);
});

test("with --project, Claude Code's private server reaches no commit", async (t) => {
  const repository = Repository.for(t, { "README.md": "" });
  if (!repository) return;
  const { project } = repository;
  const mcpServers = { mine: labServer(), keyed: { ...labServer(), env: { API_KEY: "hunter2" } } };
  const projects = { [project.root]: { mcpServers }, [project.scratch]: { mcpServers: { other: CRASHING } } };
  const original = JSON.stringify({ projects }, undefined, 2);
  project.write({ [CLAUDE]: original });
  assert.match((await project.run(["import", "--project"])).stdout, /skipped mine: .*git does not ignore/);
  assert.ok(![CONFIG, ".patchbay.json"].some((file) => existsSync(join(project.root, file))));

  project.write({ ".git/info/exclude": ".patchbay.json\n" });
  assert.match((await project.run(["import", "--project"])).stdout, /skipped keyed: .*may hold a secret/);
  await project.json("trust", "--yes");
  await project.json("import", "--move", "--project");
  assert.deepEqual(namesIn(project, ".patchbay.json"), ["mine"]);
  assert.deepEqual(JSON.parse(read(project, CLAUDE)).projects[project.root].mcpServers, {
    keyed: mcpServers.keyed,
  });
  assert.ok((await toolNames(await project.stdio())).includes("mine__echo"));
  await project.json("unregister");
  assert.equal(read(project, CLAUDE), original);
});

test("a server gets its variables as its agent gave them, set or not", async (t) => {
  const project = Project.for(t);
  const { command, args } = labServer();
  const opencode = {
    command: [command, ...args],
    environment: { GIVEN: "{env:SET}", OPTIONAL: "{env:UNSET}" },
  };
  writeServers(project, CLAUDE, {
    claude: { ...labServer({ a: 1 }), env: { GIVEN: "${SET}", OPTIONAL: "${UNSET}" } },
  });
  writeServers(project, "../home/.copilot/mcp-config.json", {
    copilot: { ...labServer({ b: 1 }), env: { GIVEN: "$SET", OPTIONAL: "${UNSET:-}" } },
  });
  project.write({ "../home/.config/opencode/opencode.json": JSON.stringify({ mcp: { opencode } }) });
  await project.json("import", "--move");
  const agent = await project.stdio({ env: { SET: "here" } });
  for (const server of ["claude", "copilot", "opencode"]) {
    assert.equal(await text(agent, `${server}__variable`, { name: "GIVEN" }), "here");
    assert.equal(await text(agent, `${server}__variable`, { name: "OPTIONAL" }), "");
  }
});

test("Codex is told to give Patchbay the variables that it gave a moved server", async (t) => {
  const project = Project.for(t);
  const original = codexTable("lab", { ...labServer(), env_vars: ["DB_URL"] });
  project.write({ [CODEX]: original });
  assert.match((await project.run(["import", "--move"])).stdout, /Codex now gives Patchbay DB_URL/);
  assert.match(read(project, CODEX), /^\[mcp_servers\.patchbay\][^]*env_vars = \["DB_URL"\]/);
  await project.json("unregister");
  assert.equal(read(project, CODEX), original);
});

test("a server that relied on its agent's roots still gets the workspace", async (t) => {
  const project = Project.for(t, { "note.txt": "milk" });
  writeServers(project, CLAUDE, { files: referenceServer("filesystem") });
  await project.json("import", "--move");
  const agent = await project.stdio();
  const path = join(project.root, "note.txt");
  await eventually(async () => assert.equal(await text(agent, "files__read_text_file", { path }), "milk"));
});

test("the editor tries servers too, in its own hub or with no folder open", async (t) => {
  for (const hasFolder of [true, false]) {
    const project = Project.for(t);
    writeServers(project, CURSOR, { good: labServer(), crashing: CRASHING });
    const { window } = await openWindow(project);
    if (hasFolder) await window.start();
    const { addon, binary: bundled } = loadAddon(dist);
    const { found } = await addon.findServers();
    const outcomes = await addon.importServers(
      found,
      true,
      bundled,
      undefined,
      hasFolder ? project.root : undefined,
    );
    assert.deepEqual(
      outcomes.map(({ server, effect }) => `${server} ${effect}`),
      ["patchbay registered", "good moved", "crashing failed"],
    );
    assert.deepEqual(
      [namesIn(project, CURSOR), namesIn(project, CONFIG)],
      [["crashing", "patchbay"], ["good"]],
    );
  }
});

test("a shell still expands what its agent left to it", { skip: process.platform === "win32" }, async (t) => {
  const project = Project.for(t);
  const inShell = (banner: string) => {
    const { command, args } = labServer({ banner });
    return {
      command: "/bin/sh",
      args: ["-c", 'D=own; SEEN="${D} ${D%n}" exec "$@"', "sh", command, ...args],
    };
  };
  writeServers(project, CLAUDE, { claude: inShell("1") });
  writeServers(project, CURSOR, { cursor: inShell("2") });
  project.write({ [CODEX]: codexTable("codex", inShell("3")) });
  await project.json("import", "--move");
  const agent = await project.stdio();
  for (const server of ["claude", "cursor", "codex"])
    assert.equal(await text(agent, `${server}__variable`, { name: "SEEN" }), "own ow");
});

test("an editor's variables, and a command that holds its arguments, work after a move", async (t) => {
  const project = Project.for(t);
  const { command, args } = labServer();
  const env = { SEEN: "${workspaceFolderBasename}${/}a${pathSeparator}b" };
  writeServers(project, CURSOR, { lab: { command: `"${command}" "${args[0]}"`, env } });
  await project.json("import", "--move");
  assert.equal(await text(await project.stdio(), "lab__variable", { name: "SEEN" }), join("shop", "a", "b"));
});

test("a login uses the OAuth client that the agent had", async (t) => {
  const project = Project.for(t);
  const guard = guardedLab();
  const signIns: URLSearchParams[] = [];
  const { origin } = await listen(project, (request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? "", "http://127.0.0.1");
    if (pathname === "/authorize") signIns.push(searchParams);
    guard.listener(request, response);
  });
  const url = `${origin}/mcp`;
  const { port: callbackPort, close } = await listen(project, () => undefined);
  close();
  writeServers(project, CLAUDE, {
    claude: { url, oauth: { clientId: "claude", callbackPort, scopes: "read" } },
  });
  writeServers(project, CURSOR, { cursor: { url, auth: { CLIENT_ID: "cursor", scopes: ["write"] } } });
  project.write({ [CODEX]: codexTable("codex", { url, scopes: ["admin"], "oauth.client_id": "codex" }) });
  await project.json("import", "--move");
  for (const server of ["claude", "cursor", "codex"]) await signIn(project, server);
  assert.deepEqual(
    signIns.map((asked) => `${asked.get("client_id")} ${asked.get("scope")}`),
    ["claude read", "cursor write", "codex admin"],
  );
  assert.equal(signIns[0].get("redirect_uri"), `http://localhost:${callbackPort}/callback`);
  assert.equal((await project.run(["import", "--move"])).stdout.match(/: moved /g)?.length, 3);
});

test("a server is handed back by the name that it has in Patchbay", async (t) => {
  const project = Project.for(t);
  project.configure({ mcpServers: { lab: labServer({ instructions: "Another server." }) } });
  writeServers(project, CURSOR, { lab: labServer() });
  await project.json("import", "--move");
  assert.equal((await project.run(["import", "--undo", "lob"])).code, 1);
  await project.json("import", "--undo", "lab-cursor");
  assert.deepEqual(JSON.parse(read(project, CURSOR)).mcpServers.lab, labServer());
});
