/** The protocol's official suite, with the hub as the server and as the client. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { root } from "../../extension/scripts/common.mjs";
import { FULL_PATH, program } from "../support/programs";
import { Project } from "../support/project";

const REVISIONS = { "2025-11-25": { server: 30, client: 18 }, "2026-07-28": { server: 37, client: 32 } };

for (const [revision, scored] of Object.entries(REVISIONS)) {
  for (const leg of ["server", "client"] as const) {
    test(`as a ${leg} of ${revision}, the hub passes all ${scored[leg]} scored scenarios`, async (t) => {
      const suite = program(t, "conformance");
      if (!suite) return;
      const project = Project.for(t);
      project.env.PATH = FULL_PATH;
      const args = [
        join(root, "test/servers/conformance.mjs"),
        ...(revision === "2026-07-28" ? ["--stateless"] : []),
      ];
      project.configure({ mcpServers: { fixture: { command: process.execPath, args, prefix: false } } });
      const subject =
        leg === "server"
          ? ["--url", await project.url()]
          : ["--command", `node ${join(__dirname, "conformanceClient.mjs")}`, "--timeout", "120000"];
      const { code, stdout } = await project.run([leg, ...subject, "--requirements", revision], {
        program: suite,
      });
      const summary = stdout.slice(stdout.lastIndexOf("SUMMARY"));
      assert.equal(code, 0, summary);
      const [all = "", unscored = ""] = summary.split("Not scored");
      const passed = (part: string) => part.split("✓").length - 1;
      assert.equal(passed(all) - passed(unscored), scored[leg], summary);
    });
  }
}
