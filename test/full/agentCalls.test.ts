/** Each real agent, on the entry that `patchbay register` writes, gets its model's calls answered by Patchbay. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { AGENT_CLIS, converse } from "../support/agentClis";
import { program } from "../support/programs";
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
