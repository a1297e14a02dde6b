/** Looking after servers and permissions from the sidebar, and what each server offers. */
import assert from "node:assert/strict";
import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { text } from "../support/agents";
import { FULL_PATH, program } from "../support/programs";
import { Project } from "../support/project";
import { referenceServer } from "../support/servers";
import { eventually, skipWithout } from "../support/waiting";
import { CodeServer, REQUIREMENTS } from "./codeServer";
import { DIALOG, EDITORS, NOTICES, personAt, STATUS_BAR } from "./person";

const TERMINAL = ".terminal-wrapper.active";

test("servers and permissions in a window", async (t) => {
  const project = Project.for(t);
  project.configure({
    mcpServers: { everything: referenceServer("everything") },
    policy: { everything__echo: "ask" },
  });
  // Terminals find no program but those that a test puts here.
  const programs = join(project.scratch, "programs");
  const server = await CodeServer.start(project, {
    settings: { "terminal.integrated.env.linux": { PATH: programs } },
  });
  if (!server) return skipWithout(t, REQUIREMENTS);
  const page = await server.newPage();
  const { sees, clicks, answer, enter, pick, command, row, expands, presses, opens, photograph } =
    personAt(page);
  await server.open(page);
  await page.locator(STATUS_BAR).getByText("Patchbay").click();
  await row("This window").waitFor();
  await photograph("empty");
  const agent = await project.stdio({ name: "terminal-agent" });
  const echo = { name: "everything__echo", arguments: { message: "hello" } };
  const view = (name: string) => page.getByRole("tree", { name });
  const toggle = (name: string) => page.getByRole("button", { name: `${name} Section` }).click();

  await t.test("Always Allow holds after the call has given up, until it is revoked", async () => {
    const patience = new AbortController();
    const call = agent.callTool(echo, { signal: patience.signal });
    await sees(/may terminal-agent call/, NOTICES);
    patience.abort();
    await assert.rejects(call);
    await eventually(async () => assert.deepEqual((await project.status()).questions, []));
    await clicks("Always Allow", NOTICES);
    await sees(/Saved\. That call no longer waits/, STATUS_BAR);
    assert.equal(await text(agent, echo.name, echo.arguments), "Echo: hello");

    await expands("Permissions");
    await row(/Call everything__echo.*terminal-agent/).hover();
    await photograph("permissions");
    await presses("Revoke", /^Call everything__echo/);
    await row("Permissions").waitFor({ state: "detached" });
    const askedAgain = agent.callTool(echo);
    await clicks("Allow Once", NOTICES);
    await askedAgain;
  });

  await t.test("an agent's row has its own servers and sessions", async () => {
    await project.json("allow", "host");
    await text(agent, "execute_code", { session: "node", code: "1" });
    await project.stdio({ name: "terminal-agent" });
    await expands(/terminal-agent.*1 server, 1 session/);
    await row(/everything.*its own copy/).waitFor();
    await view("Ownership").getByText("node-1").click();
    await sees(/^#\sterminal-agent/, EDITORS);
    assert.equal(
      await view("Ownership")
        .getByText(/1 session/)
        .count(),
      1,
      "its namesake has none",
    );
    await photograph("agents");
  });

  for (const name of ["Ownership", "Sessions", "Edits made through Patchbay", "Activity"]) await toggle(name);

  await t.test("a mistyped server is edited, disabled, stopped and removed from its row", async () => {
    await command("Add Server");
    await answer(/Its URL/, "npz -y some-server");
    await enter();
    await answer(/Its name/, "typo");
    await enter();
    await pick("For me");
    await sees(/typo was added, but does not start/, NOTICES);
    await row(/typo.*(failed|restarting)/).hover();
    await photograph("mistyped");
    await command("Clear All Notifications", "Notifications");

    await presses("Edit", "typo");
    await sees("config.json", ".tab.active");
    await presses("Disable", "typo");
    await presses("Enable", /typo.*disabled/);
    await presses("Start", /typo.*starts on first use/);
    await presses("Stop", /typo.*(failed|restarting)/);
    await row(/typo.*stopped/).click({ button: "right" });
    await page.getByRole("menuitem", { name: "Remove" }).hover();
    await enter();
    await clicks("Remove", DIALOG);
    await row("typo").waitFor({ state: "detached" });
    assert.doesNotMatch(readFileSync(join(project.home, "config.json"), "utf8"), /typo/);
    await command("Clear All Notifications", "Notifications");
  });

  await t.test("Disable asks first if the server is in use in another workspace", async () => {
    project.write({ "../other/main.py": "" });
    const other = join(project.scratch, "other");
    const elsewhere = await project.stdio({ cwd: other });
    await text(elsewhere, "everything__get-sum", { a: 1, b: 2 });
    await row(/^everythingrunning/).click({ button: "right" });
    await page.getByRole("menuitem", { name: "Disable" }).hover();
    await enter();
    await sees(`terminal-agent, its users in ${other}`, DIALOG);
    await clicks("Cancel", DIALOG);
    await elsewhere.close();
    await project.run(["stop"], { cwd: other });
  });

  await t.test(
    "a server's resources have names, its prompts open, and its capabilities are a page",
    async () => {
      const servers = view("Servers");
      await expands(/^everythingrunning/);
      await expands(/^Prompts/);
      await expands(/^Resources/);
      await servers.getByText("features.md", { exact: true }).waitFor();
      await servers.getByText("everything__simple-prompt").click();
      await sees(/simple\sprompt\swithout\sarguments/, EDITORS);
      await command("Show Server Capabilities");
      await sees(/^##\sengine/, EDITORS);
      await photograph("capabilities");
      await servers.getByText("everything", { exact: true }).click();
    },
  );

  await t.test("a repository's test command is approved in the editor", async () => {
    project.write({ ".patchbay.json": JSON.stringify({ tests: { ".": "echo ok 1" } }) });
    const runs = async () =>
      (await project.run(["call", "run_tests"], { env: { PATH: "/usr/bin:/bin" } })).stdout;
    assert.doesNotMatch(await runs(), /1 passed/);
    await command("Review the Workspace's Servers");
    await sees(/Approve the command "tests:\."/, DIALOG);
    await clicks("Approve", DIALOG);
    await eventually(async () => assert.match(await runs(), /^1 passed/));
    await project.json("trust", "--revoke");
  });

  await t.test("a newly approved server shows its tools, until the approval is revoked", async () => {
    project.write({
      ".patchbay.json": JSON.stringify({ mcpServers: { files: referenceServer("filesystem", ".") } }),
    });
    await clicks("Review", NOTICES);
    await clicks("Approve", DIALOG);
    await expands(/^files/);
    await row(/^Tools\d+$/).waitFor();
    await toggle("Ownership");
    await toggle("Servers");
    await view("Ownership").press("Home");
    await row("Agents").click();
    await expands("Permissions");
    await presses("Revoke", /files.*approved in/);
    await toggle("Servers");
    await toggle("Ownership");
    await row(/files.*needs your approval/).waitFor();
    await command("Clear All Notifications", "Notifications");
  });

  await t.test("a mention goes to the terminal if the focus was there", async () => {
    await opens("tax.py", 1);
    await command("Create New Terminal", "Terminal");
    await sees(/shop.*[$#%>]/, TERMINAL);
    await page.locator(TERMINAL).click();
    await command("Insert Resource Mention");
    await pick("architecture");
    await sees(/@patchbay:patchbay:/, TERMINAL);
    assert.equal(await page.locator(".tab.dirty").count(), 0);
    await command("Kill All Terminals", "Terminal");
  });

  await t.test(
    "Inspector says that npx is missing, and opens behind the editor's proxy once it is there",
    async (t) => {
      await command("Open MCP Inspector");
      await sees(/npx, which is not on the PATH/, NOTICES);

      const inspector = program(t, "mcp-inspector");
      if (!inspector) return;
      // It runs the copy that is installed, in place of downloading the same.
      project.write({ "../programs/npx": `#!/bin/sh\nPATH='${FULL_PATH}' exec '${inspector}'\n` });
      chmodSync(join(programs, "npx"), 0o755);
      const opened = page.context().waitForEvent("page");
      await command("Open MCP Inspector");
      const tab = await opened;
      await eventually(async () =>
        assert.match(JSON.stringify((await project.status()).clients), /inspector/i),
      );
      assert.match(tab.url(), /\/proxy\/\d+\//);
      await tab.getByText("Connected", { exact: true }).first().waitFor();
      await tab.close();
      await command("Kill All Terminals", "Terminal");
    },
  );
});
