/** Servers, agents and decisions, as a person meets them in the editor. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { failure, text, toolNames } from "../support/agents";
import { Project } from "../support/project";
import { referenceServer } from "../support/servers";
import { eventually, skipWithout } from "../support/waiting";
import { CodeServer, REQUIREMENTS } from "./codeServer";
import { DIALOG, EDITORS, NOTICES, personAt, SIDEBAR, STATUS_BAR } from "./person";

test("a window with other servers", async (t) => {
  const project = Project.for(t);
  const claudeConfig = '{\n  "theme": "dark"\n}\n';
  const read = (file: string) => readFileSync(join(project.home, file), "utf8");
  project.write({
    "../home/.claude.json": claudeConfig,
    "../home/.cursor/mcp.json": JSON.stringify({
      mcpServers: { thinking: referenceServer("sequential-thinking") },
    }),
  });
  project.configure({ policy: { everything__echo: "ask" } });
  const server = await CodeServer.start(project);
  if (!server) {
    skipWithout(t, REQUIREMENTS);
    return;
  }
  const page = await server.newPage();
  const { sees, clicks, answer, enter, pick, command, row, photograph } = personAt(page);
  const clipboard = () => page.evaluate(() => navigator.clipboard.readText());

  await t.test("registers with Claude Code, says so, and undoes it", async () => {
    await server.open(page);
    await sees(/added itself to Claude Code/, NOTICES);
    assert.match(read(".claude.json"), /"patchbay"/);
    await clicks("Undo", NOTICES);
    await eventually(() => assert.equal(read(".claude.json"), claudeConfig));
  });
  await page.locator(".statusbar").getByText("Patchbay").click();
  const agent = await project.stdio({ name: "terminal-agent" });

  await t.test("Add Server mounts one from its command line", async () => {
    const { command: program, args } = referenceServer("everything");
    await command("Add Server");
    await answer(/Its URL/, [program, ...args].join(" "));
    await enter();
    await answer(/Its name/, "everything");
    await enter();
    await pick("For me");
    await sees(/Added everything, with \d+ tools/, STATUS_BAR);
    assert.ok((await toolNames(agent)).includes("everything__echo"));
  });

  await t.test("asks about a call, and shows it among the recent ones", async () => {
    const refused = failure(agent, "everything__echo", { message: "first" });
    await clicks("Deny", NOTICES);
    assert.equal((await refused).code, "DENIED");
    const allowed = text(agent, "everything__echo", { message: "second" });
    await sees(/may terminal-agent call `everything__echo`.*second/s, NOTICES);
    await photograph("question");
    await clicks("Allow Once", NOTICES);
    assert.equal(await allowed, "Echo: second");
    await sees(/terminal-agent, denied/, SIDEBAR);
    await command("Show Audit Log");
    await sees("audit.jsonl", ".tab.active");
  });

  await t.test("opens all of the code that it asks about", async () => {
    const code = `// the start\n${"// padding\n".repeat(300)}console.log("the end");`;
    const refused = failure(agent, "execute_code", { session: "node", code });
    await clicks("Review", NOTICES);
    await sees(/the\sstart/, EDITORS);
    await page.keyboard.press("Control+End");
    await sees(/the\send/, EDITORS);
    await clicks("Deny", NOTICES);
    assert.equal((await refused).code, "DENIED");
  });

  await t.test("mounts a repository's server only once it is approved", async () => {
    project.write({
      ".patchbay.json": JSON.stringify({ mcpServers: { files: referenceServer("filesystem", ".") } }),
    });
    await clicks("Review", NOTICES);
    await sees(/server-filesystem/, DIALOG);
    assert.equal((await project.server("files"))?.state, "needsApproval");
    await clicks("Approve", DIALOG);
    await eventually(async () => assert.ok((await toolNames(agent)).includes("files__read_file")));
  });

  await t.test("Import Servers moves one out of an agent's config", async () => {
    await command("Import Servers");
    await sees("thinking", ".quick-input-widget");
    await enter();
    await pick("Move");
    await sees(/Moved thinking/, NOTICES);
    assert.deepEqual(Object.keys(JSON.parse(read(".cursor/mcp.json")).mcpServers), ["patchbay"]);
    await eventually(async () =>
      assert.ok((await toolNames(agent)).includes("thinking__sequentialthinking")),
    );
  });

  await t.test("Register with Agents writes the entries that are checked", async () => {
    await command("Register with Agents");
    const box = page
      .locator(".quick-input-list-entry")
      .filter({ hasText: "Claude Code" })
      .getByRole("checkbox");
    assert.equal(await box.isChecked(), false, "it was removed, and so is not ticked");
    await box.click();
    await clicks("OK", ".quick-input-widget");
    await eventually(() => assert.match(read(".claude.json"), /"patchbay"/));
  });

  await t.test("inserts a mention, and opens a resource from the sidebar", async () => {
    await command("New Untitled Text File", "File");
    await command("Insert Resource Mention");
    await pick("architecture");
    await sees("@patchbay:patchbay://architecture", ".editor-instance");

    const servers = page.getByRole("tree", { name: "Servers" });
    await servers.getByText("engine", { exact: true }).click();
    await servers.press("ArrowRight");
    await photograph("servers");
    await servers.getByText("Resources", { exact: true }).click();
    await servers.getByText("patchbay://architecture").click();
    await sees(/src\/checkout/, ".editor-instance");
  });

  await t.test("asks before it restarts a server that an agent has used", async () => {
    await command("Restart Server");
    await sees(/everything will start afresh for terminal-agent/, DIALOG);
    await clicks("Cancel", DIALOG);
  });

  await t.test("a broken server says why on its row, and a click shows its log", async () => {
    const script =
      "console.error('reading the settings'); console.error('Error: no API key'); process.exit(1)";
    project.configure({ mcpServers: { broken: { command: process.execPath, args: ["-e", script] } } });
    await eventually(async () => {
      await toolNames(agent);
      assert.equal((await project.server("broken"))?.state, "failed");
    });
    await sees("Patchbay: broken failed", STATUS_BAR);
    await page.getByRole("tree", { name: "Servers" }).press("End");
    await row(/broken.*failed.*no API key/).click();
    await sees(/reading\sthe\ssettings/, EDITORS);
    await photograph("broken");
  });

  await t.test("Take Ownership claims the default route", async () => {
    await command("Take Ownership");
    await sees(/^This workspace$/, SIDEBAR);
    assert.match(await text(await project.stdio({}, "--default-route"), "status"), /shop/);
  });

  await t.test("copies the command that trusts the certificate", async () => {
    await command("Install MCP TLS Certificate");
    await pick("Copy the Command");
    const { installCommand } = await project.json("certificate");
    await eventually(async () => assert.equal(await clipboard(), installCommand));
  });
});
