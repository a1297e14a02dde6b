/** Each real agent, on the entry that `patchbay register` writes, gets its model's calls answered by Patchbay. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { binary } from "../../extension/scripts/common.mjs";
import { AGENT_CLIS, converse } from "../support/agentClis";
import { FULL_PATH, program } from "../support/programs";
import { Project } from "../support/project";
import { referenceServer } from "../support/servers";

for (const agent of AGENT_CLIS) {
  test(`${agent.title} calls one of Patchbay's tools, and one of a mounted server`, async (t) => {
    if (!program(t, agent.program)) return;
    const project = Project.for(t);
    const { command, args } = referenceServer("filesystem", project.root);
    await project.json("add", "files", "--", command, ...args);
    await project.json("register", agent.id);
    // The agent has to start the hub, as it does on any other day.
    await project.run(["stop"]);

    const { requests } = await converse(project, agent, [
      agent.patchbayCall("find_references", { symbolId: "Cart.total" }),
      agent.patchbayCall("files__read_text_file", { path: join(project.root, "tools/tax.py") }),
    ]);

    const [references] = agent.api.toolResults(requests[1]);
    assert.match(references, /2 references.*src\/checkout\/checkout\.ts.*4 in checkout.*8 in isFree/s);
    assert.doesNotMatch(references, /report\.ts/, "that file uses another method called `total`");
    const [, file] = agent.api.toolResults(requests[2]);
    assert.match(file, /return amount \+ tax\(amount\)/);
  });
}

test("in Codex's sandbox, which forbids sockets, the command line reads and says why it cannot write", async (t) => {
  const codex = program(t, "codex");
  if (!codex) return;
  const project = Project.for(t);
  await project.json("search", "Cart");
  const inSandbox = (...args: string[]) =>
    project.run(["sandbox", "--", binary, ...args], { program: codex, env: { PATH: FULL_PATH } });

  const read = await inSandbox("references", "Cart.total");
  assert.match(read.stdout, /2 references/, read.stderr);
  const write = await inSandbox("rename", "Cart.total", "sum");
  assert.notEqual(write.code, 0);
  assert.match(write.stderr, /sandbox/);
});
