/** Code intelligence and ownership, as a person meets them in the editor. */
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { uses } from "../support/agents";
import { Project } from "../support/project";
import { USES_OF_TOTAL } from "../support/shop";
import { eventually, skipWithout } from "../support/waiting";
import { CodeServer, REQUIREMENTS } from "./codeServer";
import { GLANCE_MS, NOTICES, personAt, SIDEBAR } from "./person";

test("a window", async (t) => {
  const project = Project.for(t);
  const server = await CodeServer.start(project);
  if (!server) {
    skipWithout(t, REQUIREMENTS);
    return;
  }
  const early = await project.stdio({ name: "terminal-agent" });
  const page = await server.newPage();
  const { sees, answer, pick, command, photograph } = personAt(page);

  await t.test("takes over from a headless hub, and shows its agents", async () => {
    await server.open(page);
    await page.locator(".statusbar").getByText("Patchbay: 1 agent").click();
    const late = await project.http({ name: "http-agent", stateless: true });
    assert.deepEqual(await uses(early, "Cart.total"), USES_OF_TOTAL);
    assert.deepEqual(await uses(late, "Cart.total"), USES_OF_TOTAL);
    for (const text of ["This window", "terminal-agent", "http-agent", "Start Session", "find_references"]) {
      await sees(text, ".part.sidebar");
    }
  });

  await t.test("runs a tool with the arguments typed", async () => {
    await command("List Available Tools");
    await answer("Patchbay tools", "find_references");
    await pick("find_references");
    await answer("find_references: symbolId", "Cart.total");
    await page.keyboard.press("Enter");
    await pick("Run");
    await sees(/checkout\.ts/, ".editor-instance");
    await photograph("sidebar");
  });

  await t.test("jumps to the answer of a question", async () => {
    await command("Query AST Context");
    await answer("Query AST Context", "add up the price of the basket");
    await page.keyboard.press("Enter");
    await pick("Cart.total");
    await sees("cart.ts", ".tab.active");
    await sees("Ln 5, Col 3", ".statusbar");
  });

  await t.test("warms and prunes the cache", async () => {
    for (const [title, tool] of [
      ["Warm Cache", "warm_cache"],
      ["Prune Cache", "prune_cache"],
    ] as const) {
      const log = project.raw("mcp", "--verbose");
      await command(title);
      await eventually(() => assert.match(log.stderr, new RegExp(`operator: tools/call ${tool} answered`)));
    }
  });

  await t.test("shows the hub's log", async () => {
    await command("Show Log");
    await sees(/engine\sis\srunning/, ".part.panel");
  });

  await t.test("puts patchbay on the PATH of its terminals, after the user's programs", async () => {
    await command("Create New Terminal", "Terminal");
    await sees(/shop.*[$#%>]/, ".terminal-wrapper.active");
    await page.keyboard.type('patchbay references Cart.total > ../found; echo "$PATH" > ../path\n');
    const read = (file: string) => readFileSync(join(project.scratch, file), "utf8").trim();
    await eventually(() => assert.equal(read("path").split(":").at(-1), join(project.home, "bin")));
    assert.match(read("found"), /checkout\.ts/);
    assert.deepEqual(readdirSync(join(project.home, "bin")), ["patchbay"]);
    await command("Kill All Terminals", "Terminal");
  });

  await t.test("opens the walkthrough, with the steps ticked that an agent has done", async () => {
    await command("Get Started");
    await sees("Get your agent's first answer", ".part.editor");
    for (const step of ["connect", "ask"])
      await page.locator(`[data-done-step-id$="#start#${step}"].complete`).waitFor();
    await photograph("walkthrough");
  });

  await t.test("has a page that speaks to whoever has just installed it", async () => {
    // The list redraws as the editor learns more of each extension, and a click can be lost.
    await eventually(async () => {
      await command("Show Installed Extensions", "Extensions");
      const item = page.locator(".extension-list-item").getByText("Patchbay", { exact: true });
      await item.first().click({ timeout: GLANCE_MS });
      await page.locator(".tab.active").getByText("Extension: Patchbay").waitFor({ timeout: GLANCE_MS });
    });
    const readme = page.frameLocator("iframe.webview").last().frameLocator("#active-frame");
    await readme.getByRole("heading", { name: "Your first five minutes" }).waitFor();
    await photograph("page");
    await command("Close All Editors", "View");
    await page.locator(".statusbar").getByText("Patchbay").click();
  });

  await t.test("reloads without disconnecting an agent", async () => {
    const before = (await project.status()).owner.pid;
    await page.reload();
    await eventually(async () => {
      const { kind, pid } = (await project.status()).owner;
      assert.ok(kind === "window" && pid !== before);
    });
    assert.deepEqual(await uses(early, "Cart.total"), USES_OF_TOTAL);
  });

  await t.test("serves each root of a multi-root window, which shows who has the default route", async () => {
    await command("Take Ownership");
    const folders = [{ path: "north" }, { path: "south" }];
    project.write({
      "../north/a.py": "",
      "../south/b.py": "",
      "../both.code-workspace": JSON.stringify({ folders }),
    });
    const second = await server.newPage();
    await server.openFolders(second, join(project.scratch, "both.code-workspace"), "north");
    await second.locator(".statusbar").getByText("Patchbay").click();
    await personAt(second).sees(`Owned by ${project.root}`, ".part.sidebar");
    for (const { path } of folders) {
      const status = () => project.json("status", "--workspace", join(project.scratch, path));
      await eventually(async () => assert.equal((await status()).owner.kind, "window"));
    }
  });
});

test("a window in Restricted Mode offers no sessions until the workspace is trusted", async (t) => {
  const project = Project.for(t);
  const server = await CodeServer.start(project, { asksForTrust: true });
  if (!server) {
    skipWithout(t, REQUIREMENTS);
    return;
  }
  const page = await server.newPage();
  const { sees, clicks, command, row, photograph } = personAt(page);
  await server.open(page);
  await page.locator(".statusbar").getByText("Patchbay").click();
  await sees(/they wait until you/, SIDEBAR);
  await command("Review the Workspace's Servers");
  await sees(/cannot be approved in Restricted Mode/, NOTICES);
  await photograph("untrusted");
  await clicks("Manage Trust", NOTICES);
  await clicks("Trust", ".workspace-trust-editor");
  await sees("Start Session", SIDEBAR);
  await row("Restricted Mode").waitFor({ state: "detached" });
});
