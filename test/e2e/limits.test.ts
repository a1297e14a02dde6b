/** What the user has forbidden stays forbidden: in a pasted entry, after a move, and while a file is unreadable. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { failure, text, toolNames } from "../support/agents";
import { Project } from "../support/project";
import { scriptsOf } from "../support/scripts";
import { labServer, startLog } from "../support/servers";

const RENAME = { symbolId: "Cart.total", newName: "sum" };

test("an entry's own limits hold as any agent spells them, or the entry is refused", async (t) => {
  const project = Project.for(t);
  const starts = startLog(project);
  const unused = labServer({ startLog: starts.file });
  project.configure({
    policy: { "*": "allow", some__pid: "allow" },
    mcpServers: {
      off: { ...unused, enabled: false },
      unclear: { ...unused, toolFilter: { deny: ["pid"] } },
      some: { ...labServer(), disabledTools: ["pid", "no*s"] },
      few: { ...labServer(), includeTools: ["echo"] },
    },
  });
  const agent = await project.stdio();
  for (const server of ["some", "few"]) {
    assert.equal(await text(agent, `${server}__echo`, { text: "hello" }), "hello");
    for (const tool of ["pid", "notes"]) {
      assert.equal((await failure(agent, `${server}__${tool}`)).code, "DENIED");
      assert.ok(!(await toolNames(agent)).includes(`${server}__${tool}`));
    }
    const script = await scriptsOf(agent).fails(`return mcp.${server}.pid({})`, { typecheck: "off" });
    assert.match(JSON.stringify(script), /switched off by `disabledTools`/);
  }
  assert.match((await failure(agent, "off__pid")).message, /disabled/);
  assert.match((await project.status()).problems[0].message, /`unclear` is left out: `toolFilter`/);
  assert.deepEqual(starts.pids(), []);
});

test("a tool that an agent had denied stays denied after a move, and a denied server is not moved", async (t) => {
  const project = Project.for(t);
  const servers = { lab: labServer(), banned: labServer({ banner: "other" }) };
  project.write({
    "../home/.claude.json": JSON.stringify({ mcpServers: servers, projects: { [project.root]: {} } }),
    "../home/.claude/settings.json": JSON.stringify({
      permissions: { deny: ["mcp__lab__pid", "mcp__banned"] },
    }),
    ".claude/settings.local.json": JSON.stringify({ permissions: { deny: ["mcp__lab__events"] } }),
    "../home/.cursor/mcp.json": JSON.stringify({ mcpServers: { lab: labServer() } }),
    "../home/.cursor/cli-config.json": JSON.stringify({ permissions: { deny: ["Mcp(lab:notes)"] } }),
  });
  const { stdout } = await project.run(["import", "--move"], { cwd: project.home });
  assert.match(stdout, /moved lab .*these tools stay off/);
  assert.match(stdout, /skipped banned: .*settings\.json denies it/);
  assert.ok(JSON.parse(readFileSync(join(project.home, ".claude.json"), "utf8")).mcpServers.banned);

  const agent = await project.stdio();
  await text(agent, "lab__echo", { text: "hello" });
  for (const tool of ["pid", "events", "notes"])
    assert.equal((await failure(agent, `lab__${tool}`)).code, "DENIED");
});

const UNREADABLE = {
  "larger than 1 MiB": `{"readOnly": true}${" ".repeat(1 << 20)}`,
  "is empty": "",
  Unterminated: '{"mcpServers": {}, ',
  "not valid UTF-8": Buffer.from('{"readOnly": true} // caf\xe9', "latin1"),
};

test("a config that cannot be read keeps its last good meaning", async (t) => {
  const project = Project.for(t);
  project.configure({ readOnly: true, mcpServers: { lab: labServer() } });
  const agent = await project.stdio();
  await text(agent, "lab__pid");
  for (const [cause, content] of Object.entries(UNREADABLE)) {
    project.write({ "../home/config.json": content });
    assert.match(await text(agent, "status"), new RegExp(`${cause}.*last good version still holds`));
    assert.equal((await failure(agent, "rename_symbol", RENAME)).code, "DENIED");
    await text(agent, "lab__pid");
  }
});

test("a config that has never been read allows only reading, until it is mended", async (t) => {
  const project = Project.for(t);
  for (const [cause, content] of Object.entries(UNREADABLE)) {
    project.write({ "../home/config.json": content });
    const agent = await project.stdio();
    assert.match(await text(agent, "status"), new RegExp(`${cause}.*only read-only tools run`));
    assert.equal((await failure(agent, "rename_symbol", RENAME)).code, "DENIED");
    await agent.close();
    await project.json("stop");
  }
  const agent = await project.stdio();
  await text(agent, "find_references", { symbolId: "Cart.total" });
  project.configure({});
  await text(agent, "status");
  await text(agent, "rename_symbol", RENAME);
});
