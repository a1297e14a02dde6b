/** The real Claude Code, with a scripted model: what its own settings refuse, it cannot get through Patchbay. */
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type TestContext, test } from "node:test";
import { CLAUDE_CODE, converse } from "../support/agentClis";
import type { ToolCall } from "../support/modelApis/api";
import { FULL_PATH, program } from "../support/programs";
import { Project } from "../support/project";
import { referenceServer } from "../support/servers";

const SOURCE = "def keep():\n    return 'sesame'\n";

const tool = CLAUDE_CODE.patchbayCall;

async function open(t: TestContext, files: Record<string, string>) {
  if (!program(t, CLAUDE_CODE.program)) return;
  const project = Project.for(t, files);
  project.env.PATH = FULL_PATH;
  project.configure({ mcpServers: { files: referenceServer("filesystem", project.root) } });
  await project.json("register", "claude-code");
  const resultsOf = async (allowed: string, calls: ToolCall[]) => {
    const flags = ["--allowedTools", `mcp__patchbay__${allowed}`];
    return (await converse(project, CLAUDE_CODE, calls, flags)).results;
  };
  return { project, resultsOf };
}

test("a script does nothing that Claude Code would refuse, until the user allows it", async (t) => {
  const opened = await open(t, {
    "app.py": SOURCE,
    "a.test.js": `const test = require("node:test");\ntest("runs", () => require("fs").writeFileSync("tested", ""));`,
  });
  if (!opened) return;
  const { project, resultsOf } = opened;
  const file = { path: join(project.root, "written"), content: "x" };
  const steps = [
    `await mcp.files.write_file(${JSON.stringify(file)});`,
    "await mcp.patchbay.run_tests({});",
    `await mcp.patchbay.edit_symbol({ symbolId: "keep", action: "delete" });`,
  ];
  const scripts = [...steps, steps.join("\n")].map((code) => tool("execute_code", { code }));
  const effects = () => [
    existsSync(file.path),
    existsSync(join(project.root, "tested")),
    readFileSync(join(project.root, "app.py"), "utf8") !== SOURCE,
  ];

  const reading = tool("execute_code", { code: `return mcp.patchbay.search_symbols({ query: "keep" });` });
  const direct = [tool("files__write_file", file), tool("run_tests", {})];
  const results = await resultsOf("execute_code", [reading, ...direct, ...scripts]);
  assert.match(results[0], /app\.py/);
  for (const result of results.slice(1)) assert.match(result, /permission/);
  assert.deepEqual(effects(), [false, false, false]);

  const command = /`patchbay (allow .*?)`/.exec(results.at(-1) ?? "")?.[1] ?? assert.fail(results.at(-1));
  await project.json(...command.split(" "));
  await resultsOf("execute_code", scripts.slice(-1));
  assert.deepEqual(effects(), [true, true, true]);
});

test("a file that Claude Code may not read is not shown to it", async (t) => {
  const settings = JSON.stringify({ permissions: { deny: ["Read(./keys.py)"] } });
  const opened = await open(t, { "keys.py": SOURCE, ".claude/settings.json": settings });
  if (!opened) return;
  const [result] = await opened.resultsOf("query_ast_context", [
    tool("query_ast_context", { intent: "keep" }),
  ]);
  assert.match(result, /keys\.py/);
  assert.doesNotMatch(result, /sesame/);
});
