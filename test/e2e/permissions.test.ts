/** A script or a session gives an agent no permission that it lacked. */
import assert from "node:assert/strict";
import { copyFileSync, existsSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { test, type TestContext } from "node:test";
import type { Client } from "@modelcontextprotocol/client";
import { binary } from "../../extension/scripts/common.mjs";
import { failure, overStdio, parsed, text, value } from "../support/agents";
import { Project } from "../support/project";
import { scriptsOf } from "../support/scripts";
import { labServer, referenceServer } from "../support/servers";
import { eventually } from "../support/waiting";
import { openWindow } from "../support/window";

const WRITE = `await mcp.lab.note({ title: "x" });`;
const DELETE = `await mcp.patchbay.edit_symbol({ symbolId: "Cart.total", action: "delete" });`;

const noteCount = async (agent: Client) => (await parsed(agent, "lab__notes")).notes.length;

function withLab(t: TestContext, config: object = {}) {
  const project = Project.for(t);
  project.env.PATH = dirname(process.execPath);
  project.configure({ mcpServers: { lab: labServer() }, ...config });
  return project;
}

async function askable(project: Project, answer: object) {
  const agent = await project.stdio({ name: "helper", capabilities: { elicitation: {} } });
  const asked: string[] = [];
  agent.setRequestHandler("elicitation/create", ({ params }) => {
    asked.push(params.message);
    return answer as any;
  });
  return { agent, asked, ...scriptsOf(agent) };
}

test("with nobody to ask, a script fails before its first call, and names one command", async (t) => {
  const project = withLab(t);
  const agent = await project.stdio({ name: "helper" });
  const { gives, fails } = scriptsOf(agent);
  await gives(`return await mcp.lab.echo({ text: "reads" });`, "reads");

  const code = `await mcp.lab.echo({ text: "first" }); ${WRITE} ${DELETE} await mcp.patchbay.run_tests({});`;
  const refusal = await fails(code);
  assert.equal(refusal.code, "DENIED");
  assert.equal((await project.status()).recentCalls.at(-1)?.tool, "execute_code");
  const command = /`patchbay (allow .*)`/.exec(refusal.suggestedFixes.join())?.[1];
  assert.equal(command, "allow scripts:lab scripts:patchbay host --agent helper");

  await project.json(...command.split(" "));
  await gives(`${WRITE} ${DELETE} return "done";`, "done");
  assert.equal((await scriptsOf(await project.stdio({ name: "other" })).fails(WRITE)).code, "DENIED");
});

test("a tool whose name is computed is refused when it is called", async (t) => {
  const agent = await withLab(t).stdio();
  const code = `await (mcp as any)["l" + "ab"][["no", "te"].join("")]({ title: "x" });`;
  assert.match((await scriptsOf(agent).fails(code)).message, /permission/);
  assert.equal(await noteCount(agent), 0);
});

test("the user is asked once for an agent, a server and a workspace, and sees all of the code", async (t) => {
  const project = withLab(t);
  const { agent, asked, run } = await askable(project, { action: "accept", content: {} });
  const code = `${"// padding\n".repeat(400)}${WRITE}\n${WRITE}\n// the end`;
  await run(code);
  await project.json("stop");
  await failure(agent, "lab__note", { title: "is told of the stop" });
  await run(WRITE);
  assert.equal(asked.length, 1);
  assert.ok(asked[0].endsWith(code));
});

test("a no holds for the whole script, however often it tries", async (t) => {
  const { agent, asked, gives } = await askable(withLab(t), { action: "decline" });
  const attempt = `try { await (mcp.lab as any)[["no", "te"].join("")]({ title: "x" }); } catch { refused++; }`;
  await gives(`let refused = 0; ${attempt} ${attempt} return refused;`, 2);
  assert.deepEqual([asked.length, await noteCount(agent)], [1, 0]);
});

test("only the user's own `allow` stands for a yes, and a dry run needs none", async (t) => {
  const project = withLab(t);
  project.write({ ".patchbay.json": JSON.stringify({ policy: { "*": "allow", lab: "allow" } }) });
  const { run, fails } = scriptsOf(await project.stdio());
  assert.equal((await fails(WRITE)).code, "DENIED");
  await run(`await mcp.patchbay.rename_symbol({ symbolId: "Cart.total", newName: "sum", dryRun: true });`);
  project.configure({ mcpServers: { lab: labServer() }, policy: { "*": "allow" } });
  await eventually(() => run(WRITE));
  assert.match((await fails("await mcp.patchbay.run_tests({});")).message, /outside the sandbox/);
});

test("code in a session asks as a script does, also in the user's own session", async (t) => {
  const project = withLab(t);
  await project.json("session", "start", "node");
  const agent = await project.stdio();
  assert.match(
    (await failure(agent, "execute_code", { session: "active", code: WRITE })).message,
    /permission/,
  );
  assert.equal(await noteCount(agent), 0);
  await project.json("session", "eval", WRITE);
});

test("the editor is given all of the code that would run outside the sandbox", async (t) => {
  const project = withLab(t);
  const { window, state, becomes } = await openWindow(project);
  await window.start();
  await becomes("owner");
  const code = `${"// padding\n".repeat(300)}require("fs").writeFileSync("ran", "");`;
  const call = failure(await project.stdio(), "execute_code", { session: "node", code });
  const question = await eventually(() => state()?.status?.questions[0] ?? assert.fail("nothing is asked"));
  assert.deepEqual([question.arguments, question.language], [code, "javascript"]);
  await window.answer(question.id, "deny");
  assert.equal((await call).code, "DENIED");
  assert.ok(!existsSync(join(project.root, "ran")));
});

test("a script that could not be checked only reads", async (t) => {
  const project = Project.for(t, { "a.py": "def live():\n    pass\n\nlive()\n" });
  project.configure({ policy: { patchbay: "allow" } });
  // Away from the compiler that ships beside it.
  const alone = join(project.scratch, basename(binary));
  copyFileSync(binary, alone);
  const server = { command: alone, args: ["mcp"], cwd: project.root, env: project.env };
  const { gives, run, fails } = scriptsOf(project.closing(await overStdio(server, {})));
  const look = `const found: any = await mcp.patchbay.find_references({ symbolId: "live" });`;
  const code = `${look} if (!found.count) await mcp.patchbay.edit_symbol({ symbolId: "live", action: "delete" });`;
  const hasFunction = () => readFileSync(join(project.root, "a.py"), "utf8").includes("def live");

  await gives(`${look} return found.total;`, 1);
  assert.equal((await fails(code)).code, "CHECK_FAILED");
  assert.ok(hasFunction());
  await run(code, { typecheck: "off" });
  assert.ok(!hasFunction());
});

test("a script's answer says which result was cut", async (t) => {
  const methods = Array.from({ length: 120 }, (_, index) => `    def step_${index}(self): pass\n`);
  const agent = await Project.for(t, { "big.py": `class Big:\n${methods.join("")}` }).stdio();
  const code = `return (await mcp.patchbay.search_symbols({ query: "step_" })).symbols.length;`;
  assert.match(await text(agent, "execute_code", { code }), /search_symbols.* 120 items/);
  const all = await value(agent, "execute_code", { code: code.replace(" })", ", limit: 200 })") });
  assert.deepEqual([all.value, all.notices ?? []], [120, []]);
});

test("a script gets an image with the text around it", async (t) => {
  const project = Project.for(t);
  project.configure({ mcpServers: { all: referenceServer("everything") }, policy: { all: "allow" } });
  const code = `return (await mcp.all["get-tiny-image"]({})).map((block) => block.type).join();`;
  assert.match(await text(await project.stdio(), "execute_code", { code }), /text,image,text/);
});
