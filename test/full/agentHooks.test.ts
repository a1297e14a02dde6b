/** Each real agent breaks a function with its own edit tool, and its model is told in the next request. */
import assert from "node:assert/strict";
import { appendFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { CLAUDE_CODE, CODEX, converse, COPILOT_CLI, GEMINI_CLI, OPENCODE } from "../support/agentClis";
import type { ToolCall } from "../support/modelApis/api";
import { FULL_PATH, program } from "../support/programs";
import type { Project } from "../support/project";
import { RawClient } from "../support/rawClient";
import { Repository } from "../support/repository";

const FILES = {
  "tax.py": "def tax(amount):\n    return amount / 10\n",
  "rates.py": "RATE = 1\n",
  "bill.py": "from rates import RATE\nfrom tax import tax\n\n\ndef bill():\n    return tax(RATE)\n",
};
const OLD = "def tax(amount):";
const NEW = "def tax(amount, country):";
/** It fails after it has done the harm. */
const COMMAND = "rm rates.py && false";

const script = (tool: string, input: unknown): ToolCall => ({
  name: "exec",
  input: `text(await tools.${tool}(${JSON.stringify(input)}));`,
});

/** The last two calls are an edit and a shell command. */
const AGENTS = [
  {
    agent: CLAUDE_CODE,
    flags: ["--allowedTools", "Read,Edit,Bash"],
    calls: (file: string) => [
      { name: "Read", input: { file_path: file } },
      { name: "Edit", input: { file_path: file, old_string: OLD, new_string: NEW } },
      { name: "Bash", input: { command: COMMAND } },
    ],
  },
  {
    agent: CODEX,
    flags: ["--sandbox", "workspace-write"],
    calls: () => [
      script("apply_patch", `*** Begin Patch\n*** Update File: tax.py\n@@\n-${OLD}\n+${NEW}\n*** End Patch`),
      script("exec_command", { cmd: COMMAND }),
    ],
  },
  {
    agent: GEMINI_CLI,
    flags: ["--yolo"],
    calls: (file: string) => [
      {
        name: "replace",
        input: { file_path: file, instruction: "Add it", old_string: OLD, new_string: NEW },
      },
      { name: "run_shell_command", input: { command: COMMAND } },
    ],
  },
  {
    agent: COPILOT_CLI,
    flags: ["--allow-all-tools"],
    calls: (file: string) => [
      { name: "edit", input: { path: file, old_str: OLD, new_str: NEW } },
      { name: "bash", input: { command: COMMAND, description: "Remove it" } },
    ],
  },
  {
    agent: OPENCODE,
    flags: [],
    calls: (file: string) => [
      { name: "read", input: { filePath: file } },
      { name: "edit", input: { filePath: file, oldString: OLD, newString: NEW } },
      { name: "bash", input: { command: COMMAND, description: "Remove it" } },
    ],
  },
];

/** Does what the user does in Codex's `/hooks`. */
async function trustHooks(project: Project, codex: string): Promise<void> {
  const env = { ...project.env, PATH: FULL_PATH };
  const server = new RawClient(codex, ["app-server", "--config", "features.plugins=false"], {
    cwd: project.root,
    env,
  });
  await server.request("initialize", { clientInfo: { name: "test", version: "1" } });
  const { result } = await server.request("hooks/list", { cwds: [project.root] });
  await server.close();
  for (const { key, currentHash } of result.data[0].hooks) {
    const entry = `\n[hooks.state.${JSON.stringify(key)}]\ntrusted_hash = "${currentHash}"\n`;
    appendFileSync(join(project.home, ".codex/config.toml"), entry);
  }
}

for (const { agent, flags, calls } of AGENTS) {
  test(`${agent.title} is told, once, what its edit and its shell command broke`, async (t) => {
    const installed = program(t, agent.program);
    const repository = installed && Repository.for(t, FILES);
    if (!installed || !repository) return;
    const { project } = repository;
    repository.commit();
    await project.json("register", "--hooks", agent.id);
    if (agent === CODEX) await trustHooks(project, installed);

    const { requests } = await converse(project, agent, calls(join(project.root, "tax.py")), flags);

    const [before, afterEdit, afterCommand] = requests.slice(-3).map((request) => JSON.stringify(request));
    const count = (text: string, finding: RegExp) => text.match(finding)?.length ?? 0;
    const call = /bill\.py:6 `tax` needs an argument for `country`/g;
    const module = /bill\.py:1 there is no module `rates`/g;
    assert.deepEqual([count(before, call), count(afterEdit, call), count(afterCommand, call)], [0, 1, 1]);
    assert.ok(!existsSync(join(project.root, "rates.py")));
    assert.deepEqual([count(afterEdit, module), count(afterCommand, module)], [0, 1]);
  });
}
