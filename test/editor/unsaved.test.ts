/** Typing that has not been saved exists nowhere else, so no edit may land under it. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { text } from "../support/agents";
import { editing } from "../support/editing";
import { snapshot } from "../support/tree";
import { eventually, gone, skipWithout } from "../support/waiting";
import { CodeServer, REQUIREMENTS } from "./codeServer";
import { personAt, SIDEBAR, STATUS_BAR } from "./person";

const EDIT = { symbolId: "a.py#f", oldText: "1", newText: "2" };

test("a file with unsaved changes is not edited", async (t) => {
  const { project, agent, refuses } = await editing(t, { "a.py": "def f():\n    return 1\n", "b.py": "" });
  const server = await CodeServer.start(project);
  if (!server) {
    skipWithout(t, REQUIREMENTS);
    return;
  }
  const isRefused = () => refuses("edit_symbol", EDIT, /CONFLICT.*unsaved/);
  const seesTyping = () => text(agent, "get_symbol", { symbolId: "typed" });
  const owner = async () => (await project.status()).owner;
  const openAndType = async () => {
    const page = await server.newPage();
    const person = personAt(page);
    await server.open(page);
    await page.locator(STATUS_BAR).getByText("Patchbay").click();
    await person.opens("a.py", 3);
    await page.keyboard.type("typed = 1");
    await page.locator(".tab.dirty").waitFor();
    return { page, ...person };
  };
  const first = await openAndType();
  await eventually(seesTyping);

  await t.test("after Stop Server", async () => {
    await first.command("Stop Server");
    await first.sees("No server is running", SIDEBAR);
    await isRefused();
    await first.command("Start Server");
    await eventually(async () => assert.equal((await owner()).kind, "window"));
  });

  await t.test("during and after Reload Window, although another tab is in front", async () => {
    await first.opens("b.py", 1);
    // In a browser, typing outlives a reload only once the editor's timer has backed it up.
    await eventually(async () => {
      const backups = Object.keys(snapshot(join(project.scratch, "data/User/Backups")));
      assert.ok(backups.some((path) => /vscode-remote\/[^.]+$/.test(path)));
    });
    const before = (await owner()).pid;
    await first.command("Reload Window", "Developer");
    await gone(before);
    await isRefused();
    await eventually(async () => {
      assert.equal((await owner()).kind, "window");
      await seesTyping();
    });
    await isRefused();
  });

  await t.test("in a second window, once the first has reverted it", async () => {
    const second = await openAndType();
    await first.opens("a.py", 1);
    await first.command("Revert File", "File");
    await first.page.locator(".tab.dirty").waitFor({ state: "detached" });
    await isRefused();
    await second.command("Revert File", "File");
    await eventually(() => text(agent, "edit_symbol", EDIT));
  });
});
