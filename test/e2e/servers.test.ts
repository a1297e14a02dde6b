/** Other servers behind the hub: starting, sharing, failing and changing. */
import assert from "node:assert/strict";
import { rmSync, statSync, writeFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { binary } from "../../extension/scripts/common.mjs";
import { failure, parsed, text, toolNames } from "../support/agents";
import { Project } from "../support/project";
import { labServer, referenceServers, startLog } from "../support/servers";
import { eventually, gone } from "../support/waiting";

test("the reference servers mount", async (t) => {
  const project = Project.for(t);
  project.configure({ mcpServers: referenceServers(project) });
  const [first, second] = [await project.stdio(), await project.http({ stateless: true })];
  const entities = [{ name: "Cart", entityType: "class", observations: [] }];
  await text(first, "memory__create_entities", { entities });
  assert.deepEqual((await parsed(second, "memory__read_graph")).entities, entities);
  assert.match(await text(second, "everything__get-sum", { a: 2, b: 3 }), /\b5\b/);
  assert.match(
    await text(first, "filesystem__read_text_file", { path: join(project.root, "tools/tax.py") }),
    /def gross/,
  );
  const thought = { thought: "Hm.", nextThoughtNeeded: false, thoughtNumber: 1, totalThoughts: 1 };
  assert.equal(
    (await parsed(second, "sequential-thinking__sequentialthinking", thought)).thoughtHistoryLength,
    1,
  );
  assert.ok((await first.listPrompts()).prompts.some(({ name }) => name.startsWith("everything__")));
  assert.deepEqual(
    (await project.status()).servers.map(({ state }) => state),
    Array(5).fill("running"),
  );
  assert.match(
    await text(first, "search_tools", { query: "directory tree", limit: 1 }),
    /mcp\.filesystem\.directory_tree\(args: \{ path: string/,
  );
});

test("a server starts on first use, and a slow one is listed from memory", async (t) => {
  const project = Project.for(t);
  const [starts, stallWhile] = [startLog(project), join(project.scratch, "stall")];
  project.configure({ mcpServers: { lab: labServer({ startLog: starts.file, stallWhile }) } });
  await project.json("references", "tax");
  assert.deepEqual(starts.pids(), []);
  const agent = await project.stdio();
  assert.ok((await toolNames(agent)).includes("lab__echo"));

  await project.run(["stop"]);
  writeFileSync(stallWhile, "");
  assert.ok((await toolNames(await project.stdio())).includes("lab__echo"));
  assert.equal(starts.pids().length, 1);
  const echoed = text(agent, "lab__echo", { text: "late" });
  await eventually(() => assert.equal(starts.pids().length, 2));
  rmSync(stallWhile);
  assert.equal(await echoed, "late");
});

test("servers that are stuck, broken or missing hold up no other, and each says why", async (t) => {
  const project = Project.for(t);
  const mcpServers = {
    stuck: labServer({ stallWhile: project.root }),
    broken: { command: process.execPath, args: ["-e", "throw new Error('no licence key')"] },
    missing: { command: "no-such-program" },
    unset: { ...labServer(), env: { KEY: "${NO_SUCH_VARIABLE}" } },
    itself: {
      command: process.execPath,
      args: ["-e", `child_process.spawn(${JSON.stringify(binary)}, ["mcp"], { stdio: "inherit" })`],
    },
    direct: { command: binary, args: ["mcp"] },
    lab: labServer({ banner: "Welcome to the lab!", failsToListResources: true }),
  };
  project.configure({ mcpServers });
  const agent = await project.stdio();
  assert.ok((await toolNames(agent)).includes("lab__echo"));
  assert.ok((await agent.listResources()).resources.every(({ uri }) => !uri.startsWith("lab:")));
  const reasons = {
    broken: /no licence key/,
    missing: /it is in none of/,
    unset: /NO_SUCH_VARIABLE/,
    itself: /never mounts itself/,
  };
  for (const [name, reason] of Object.entries(reasons)) {
    const { code, message } = await failure(agent, `${name}__anything`);
    assert.equal(code, "SERVER_UNAVAILABLE");
    assert.ok(message.includes(`\`${name}\` is down`) && reason.test(message), message);
  }
  assert.match((await project.run(["doctor"])).stdout, /`direct` is left out: this is Patchbay/);
});

for (const onDiscover of ["exit", "ignore"]) {
  test(`an old server that would ${onDiscover} on discovery is remembered as old`, async (t) => {
    const project = Project.for(t);
    const starts = startLog(project);
    project.configure({ mcpServers: { lab: labServer({ onDiscover, startLog: starts.file }) } });
    const agent = await project.stdio();
    assert.equal(await text(agent, "lab__echo", { text: "a" }), "a");
    const before = starts.pids().length;
    await project.run(["stop"]);
    assert.match(await text(agent, "lab__echo", { text: "b" }), /^b/);
    assert.equal(starts.pids().length, before + 1);
  });
}

test("a crash fails the call under it, and the server comes back", async (t) => {
  const project = Project.for(t);
  project.configure({ mcpServers: { lab: { ...labServer(), timeout: 1000 } } });
  const agent = await project.stdio();
  await eventually(() => text(agent, "lab__pid"));
  assert.match((await failure(agent, "lab__crash")).message, /`lab` ended.*outcome is unknown/);
  assert.equal(await eventually(() => text(agent, "lab__echo", { text: "back" })), "back");
  assert.equal((await failure(agent, "lab__hold", { tag: 1 })).code, "TIMEOUT");
});

test("a saved config applies at once, and a server that leaves takes its whole tree", async (t) => {
  const project = Project.for(t);
  const agent = await project.stdio();
  let announcements = 0;
  agent.setNotificationHandler("notifications/tools/list_changed", () => void announcements++);
  await toolNames(agent);
  for (const leaving of [{ lab: { ...labServer(), disabled: true } }, {}]) {
    announcements = 0;
    project.configure({ mcpServers: { lab: labServer() } });
    await eventually(() => assert.ok(announcements > 0));
    const user = await project.stdio();
    const pids = [await parsed(user, "lab__pid"), await parsed(user, "lab__descendant")];
    project.configure({ mcpServers: leaving });
    await Promise.all(pids.map(({ pid }) => gone(pid)));
    assert.ok(!(await toolNames(agent)).includes("lab__echo"));
  }
});

test("a server's descendants end with a hub that is killed", async (t) => {
  const project = Project.for(t);
  project.configure({ mcpServers: { lab: labServer() } });
  const { pid } = await parsed(await project.stdio(), "lab__descendant");
  process.kill((await project.status()).owner.pid, "SIGKILL");
  await gone(pid);
});

test("a server that is not shared has a copy for each agent, which ends with it", async (t) => {
  const project = Project.for(t);
  project.configure({ mcpServers: { lab: { ...labServer(), shared: false } } });
  const [first, second] = [await project.stdio(), await project.stdio()];
  await text(first, "lab__note", { title: "mine" });
  assert.deepEqual(await parsed(second, "lab__notes"), { notes: [] });
  const { pid } = await parsed(first, "lab__pid");
  await first.close();
  await gone(pid);
  assert.deepEqual(await parsed(second, "lab__note", { title: "yours" }), { count: 1 });
});

test("long names are shortened, bad schemas are mended, and unlisted tools are found", async (t) => {
  const project = Project.for(t);
  const long = "list_every_pull_request_review_comment_with_its_";
  const tools = {
    [`${long}author`]: {},
    [`${long}replies`]: {},
    untyped: { inputSchema: { properties: { tags: { type: "array" } } } },
    status: {},
  };
  const mcpServers = {
    "a-forge-with-a-long-name": labServer({ tools }),
    bare: { ...labServer({ tools }), prefix: false },
    quiet: { ...labServer(), listed: false },
  };
  project.configure({ mcpServers });
  const agent = await project.stdio();
  const names = await eventually(async () => {
    const names = await toolNames(agent);
    assert.ok(names.includes("echo") && names.includes("a-forge-with-a-long-name__echo"));
    return names;
  });
  assert.ok(
    names.every((name) => name.length <= 48 && !name.startsWith("quiet")) && names.includes("bare__status"),
  );
  const shortened = names.filter((name) => name.startsWith("a-forge") && name.includes("list_every"));
  assert.deepEqual(await Promise.all(shortened.map((name) => text(agent, name))), [
    `${long}author`,
    `${long}replies`,
  ]);
  assert.equal(await text(agent, "untyped"), "untyped");
  assert.match((await project.run(["doctor"])).stdout, /`untyped` is mended/);
  assert.match(await text(agent, "search_tools", { query: "quiet echo", limit: 1 }), /quiet.*echo\(/);
  assert.equal(await text(agent, "quiet__echo", { text: "psst" }), "psst");
});

test("a config reads the same however it was saved, and a bad entry is named by its line", async (t) => {
  const project = Project.for(t);
  const config = `{\r\n  // Mine.\r\n  "servers": {\r\n    "bad": { "args": 7 },\r\n    "lab": ${JSON.stringify({ ...labServer(), env: { PLACE: "${NOWHERE:-café}" } })},\r\n  },\r\n}`;
  for (const encoding of ["utf8", "utf16le"] as const) {
    project.write({ "../home/config.json": Buffer.from(`\uFEFF${config}`, encoding) });
    assert.equal((await project.run(["call", "lab__variable", "name=PLACE"])).stdout, "café\n");
    assert.match(
      (await project.run(["status"])).stdout,
      /config\.json, line 4: the server `bad` is left out/,
    );
    await project.run(["stop"]);
  }
});

test("add tries a server, and remove takes it out again", async (t) => {
  const project = Project.for(t);
  const { command, args } = labServer();
  assert.match((await project.run(["add", "lab", "--", command, ...args])).stdout, /It runs, with \d+ tools/);
  assert.match(
    (await project.run(["add", "typo", "--", "no-such-program"])).stderr,
    /cannot run `no-such-program`/,
  );
  await project.json("add", "ours", "--project", "--", command, ...args);
  assert.match((await project.run(["remove", "ours"])).stderr, /add --project/);
  const pid = (await project.server("lab"))?.pid ?? NaN;
  await project.json("remove", "lab");
  await gone(pid);
  assert.equal((await project.server("ours"))?.state, "running");
});

test("a server that answers in Latin-1 is heard, and its arguments see its own variables", async (t) => {
  const project = Project.for(t);
  project.configure({
    mcpServers: { lab: { ...labServer({ encoding: "${ENCODING}" }), env: { ENCODING: "latin1" } } },
  });
  assert.equal(await text(await project.stdio(), "lab__echo", { text: "café" }), "caf\uFFFD");
});

test("a person can restart one server, and see its tools and what it has printed", async (t) => {
  const project = Project.for(t);
  const broken = { command: process.execPath, args: ["-e", "throw new Error('no licence key')"] };
  project.configure({ mcpServers: { lab: labServer({ complaint: "low on coffee" }), broken } });
  assert.match((await project.run(["logs", "lab"])).stdout, /has not run/);
  const names = (await project.json("tools", "lab")).tools.map(({ name }) => name as string);
  assert.ok(names.includes("lab__echo") && names.every((name) => name.startsWith("lab__")));
  assert.match((await project.run(["tools", "broken"])).stderr, /no licence key/);

  const agent = await project.stdio();
  const { pid } = await parsed(agent, "lab__pid");
  assert.match((await project.run(["restart", "lab"])).stdout, /Restarted lab. It runs, with \d+ tools/);
  assert.throws(() => process.kill(pid, 0));
  assert.match(await text(agent, "lab__echo", { text: "again" }), /^again.*has lost/);

  await agent.close();
  await project.run(["stop"]);
  assert.match((await project.run(["logs", "lab"])).stdout, /stderr: low on .*\n.*patchbay: is running/);
  assert.doesNotMatch((await project.run(["logs", "lab"])).stdout, /licence/);
  assert.match((await project.run(["logs"])).stdout, /serving /);
  for (const command of ["restart", "logs", "tools"]) {
    const { code, stderr } = await project.run([command, "lob"]);
    assert.ok(code === 1 && stderr.includes("`lob`"), stderr);
  }
});

test("logs rotate while the hub runs", async (t) => {
  const project = Project.for(t);
  const flood = `for (let i = 0; i < 7000; i++) fs.writeSync(2, "la ".repeat(600) + i + "\\n")`;
  project.write({ "flood.js": `const fs = require("fs"); ${flood}` });
  project.configure({ mcpServers: { loud: { command: process.execPath, args: ["flood.js"] } } });
  await project.run(["call", "loud__anything"]);
  for (const words of [["logs"], ["logs", "loud"]]) {
    const { file, lines } = await project.json(...words);
    assert.match(lines.join(), /la 6999/);
    assert.ok(statSync(file).size < 5 << 20);
  }
});

test("an entry may hold a whole command line, and VS Code's variables", async (t) => {
  const project = Project.for(t);
  const { command, args } = labServer();
  const env = { PLACE: "${workspaceFolderBasename}${/}a${pathSeparator}$${HOME}" };
  project.configure({ mcpServers: { lab: { command: `"${command}" "${args[0]}"`, env } } });
  assert.equal(
    await text(await project.stdio(), "lab__variable", { name: "PLACE" }),
    join("shop", "a", "${HOME}"),
  );
});

test("an entry that is Patchbay behind a wrapper starts no chain of copies", async (t) => {
  const project = Project.for(t);
  const log = join(project.scratch, "starts");
  const wrapper = `fs.appendFileSync(${JSON.stringify(log)}, "."); child_process.spawn(${JSON.stringify(binary)}, ["mcp"], { stdio: "inherit" })`;
  project.configure({ mcpServers: { itself: { command: process.execPath, args: ["-e", wrapper] } } });
  const agent = await project.stdio();
  assert.match((await failure(agent, "itself__anything")).message, /never mounts itself/);
  assert.ok(readFileSync(log, "utf8").length <= 6);
});

test("a tool that its entry switches off is shown so, and a misspelt one is pointed out", async (t) => {
  const project = Project.for(t);
  project.configure({ mcpServers: { lab: { ...labServer(), disabledTools: ["echo", "pdi"] } } });
  const { stdout } = await project.run(["tools", "lab"]);
  assert.deepEqual(stdout.match(/^\S+(?= +denied)/gm), ["lab__echo"]);
  assert.match(
    (await project.run(["call", "lab__echo", "text=a"])).stderr,
    /switched off by `disabledTools`/,
  );
  const doctor = await project.run(["doctor"]);
  assert.deepEqual(doctor.stdout.match(/`\w+`(?= in `disabledTools`)/g), ["`pdi`"]);
  assert.match((await project.run(["restart", "patchbay"])).stderr, /patchbay stop/);
});
