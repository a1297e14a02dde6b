/** Two folders with the same name on disk, one of them behind a symbolic link, and a second window on them. */
import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { text } from "../support/agents";
import { Repository } from "../support/repository";
import { eventually, skipWithout } from "../support/waiting";
import { CodeServer, REQUIREMENTS } from "./codeServer";
import { EDITORS, NOTICES, personAt, SIDEBAR, STATUS_BAR } from "./person";

const PICKER = ".quick-input-widget";

test("a window with the folders Billing and Shipping", async (t) => {
  const repository = Repository.for(t, { "tax.js": "function levy(amount) {\n  return amount * 0.1;\n}\n" });
  if (!repository) return;
  const { project } = repository;
  const commit = (subject: string, source: string) => {
    project.write({ "tax.js": source });
    repository.git(["commit", "--quiet", "--all", "--message", subject]);
  };
  repository.commit();
  commit("Raise the rate", "function levy(amount) {\n  return amount * 0.2;\n}\n");
  commit("Call it a sales tax", "function salesTax(amount) {\n  return amount * 0.2;\n}\nprocess.cwd();\n");
  const folders = [
    { name: "Billing", path: "link" },
    { name: "Shipping", path: "shipping/shop" },
  ];
  project.write({
    "../shipping/shop/ship.js": "process.cwd();\n",
    "../both.code-workspace": JSON.stringify({ folders }),
  });
  symlinkSync(project.root, join(project.scratch, "link"));

  const server = await CodeServer.start(project);
  if (!server) return skipWithout(t, REQUIREMENTS);
  const page = await server.newPage();
  const { sees, clicks, answer, enter, pick, command, opens, photograph } = personAt(page);
  await server.openFolders(page, join(project.scratch, "both.code-workspace"), "Billing");
  await page.locator(STATUS_BAR).getByText("Patchbay").click();
  await sees("This window", SIDEBAR);
  const agent = await project.stdio({ name: "terminal-agent" });

  await t.test("an answer opens in the user's own tab, with their unsaved lines counted", async () => {
    await opens("tax.js", 1);
    await page.keyboard.type("\n\n");
    await command("Query AST Context");
    await pick("Billing");
    await answer("Query AST Context", "sales tax");
    await enter();
    await pick("salesTax");
    await sees(/^Ln 3, Col 10/, STATUS_BAR);
    assert.equal(await page.locator(".tab").count(), 1);
    await command("Revert File", "File");
    await page.locator(".tab.dirty").waitFor({ state: "detached" });
  });

  await t.test("a symbol's history lists its commits, and shows one from before it was renamed", async () => {
    await opens("tax.js", 2);
    await command("Show Symbol History");
    await sees("History of salesTax", PICKER);
    await sees("renamed from levy", PICKER);
    await photograph("history");
    await pick("Raise the rate");
    await sees(/salesTax in \w+: Raise the rate/, ".tab.active");
    for (const rate of [/^\s+return\samount\s\*\s0\.1/, /^\s+return\samount\s\*\s0\.2/])
      await page.locator(".monaco-diff-editor .view-line").filter({ hasText: rate }).first().waitFor();
    await photograph("history-change");

    await opens("tax.js", 4);
    await command("Show Symbol History");
    await sees(/No symbol was found there/, NOTICES);
    await opens("ship.js", 1);
    await command("Show Symbol History");
    await sees(/not in a git repository/, NOTICES);
    await photograph("history-failed");
    await command("Clear All Notifications", "Notifications");
  });

  await t.test("a selection is evaluated in its own folder, whose name is on the tab", async () => {
    await opens("ship.js", 1);
    await page.keyboard.press("Control+A");
    await command("Evaluate in Session");
    await pick("node");
    await sees("Shipping: node-1 transcript", ".tab");
    await sees(/shipping\/shop/, EDITORS);
    await sees("Shipping: node-1", STATUS_BAR);
    await sees("Owned by Shipping", SIDEBAR);
  });

  await t.test("a question names its folder, and a guest window can answer it", async () => {
    const second = await server.newPage();
    const owner = async () => (await project.status()).owner.pid;
    const before = await owner();
    await server.open(second);
    await second.locator(STATUS_BAR).getByText("Patchbay").waitFor();
    await eventually(async () => assert.notEqual(await owner(), before));
    await sees("Served by another window", SIDEBAR);

    const call = text(agent, "execute_code", { session: "node", code: "6 * 7" });
    await personAt(second).sees(/Patchbay: may terminal-agent run code/, NOTICES);
    await sees(/in Billing, may terminal-agent run code/, NOTICES);
    await photograph("folders");
    await clicks("Allow Once", NOTICES);
    assert.match(await call, /42/);
  });
});
