/** What is newly broken shows as problems, and hooks are offered once. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Repository } from "../support/repository";
import { eventually, skipWithout } from "../support/waiting";
import { CodeServer, REQUIREMENTS } from "./codeServer";
import { NOTICES, personAt } from "./person";

const PANEL = ".part.panel";

test("findings and hooks in a window", async (t) => {
  const repository = Repository.for(t, {
    "tax.py": "def tax(n):\n    return n\n",
    "bill.py": "from tax import tax\n\ntax(1)\n",
  });
  if (!repository) return;
  const { project } = repository;
  repository.commit();
  await project.json("register", "claude-code");
  const server = await CodeServer.start(project);
  if (!server) {
    skipWithout(t, REQUIREMENTS);
    return;
  }
  const page = await server.newPage();
  const { sees, clicks, command, photograph } = personAt(page);
  await server.open(page);

  await t.test("the offer adds the hooks", async () => {
    await sees(/can tell Claude Code what each edit breaks/, NOTICES);
    await clicks("Add Hooks", NOTICES);
    await eventually(() =>
      assert.match(readFileSync(join(project.home, ".claude/settings.json"), "utf8"), /hook claude-code/),
    );
  });

  await t.test("a change on disk shows as a problem with its cause, until it is committed", async () => {
    await command("Focus Problems (Errors, Warnings, Infos)", "View");
    project.write({ "tax.py": "def tax(n, rate):\n    return n\n" });
    await sees("`tax` needs an argument for `rate`", PANEL);
    await sees(/def tax\(n, rate\)/, PANEL);
    await photograph("findings");
    repository.commit();
    await sees(/No problems have been detected/, PANEL);
  });
});
