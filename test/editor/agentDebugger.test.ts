/** A person in the editor and an agent on stdio, in the agent's debugger. */
import assert from "node:assert/strict";
import { dirname } from "node:path";
import { test } from "node:test";
import { value } from "../support/agents";
import { Project } from "../support/project";
import { eventually, skipWithout } from "../support/waiting";
import { CodeServer, REQUIREMENTS } from "./codeServer";
import { DIALOG, GLANCE_MS, NOTICES, personAt, SIDEBAR, STATUS_BAR } from "./person";

const COUNT = "let count = 1;\ncount += 10;\ncount += 100;\ncount += 1000;\nconsole.log(count);\n";

test("the user sees an agent's debugger, steps in it, and stops it", async (t) => {
  const project = Project.for(t, { "count.js": COUNT });
  project.configure({ policy: { host: "allow" } });
  const server = await CodeServer.start(project);
  if (!server) return skipWithout(t, REQUIREMENTS);
  const page = await server.newPage();
  const { sees, opens, photograph } = personAt(page);
  await server.open(page);
  await page.locator(STATUS_BAR).getByText("Patchbay").click();
  await sees("This window", SIDEBAR);
  await opens("count.js", 5);
  await page.keyboard.press("F9");
  await page.locator(".codicon-debug-breakpoint").waitFor();

  const agent = await project.stdio({ name: "terminal-agent", env: { PATH: dirname(process.execPath) } });
  const debug = (action: string, args = {}) => value(agent, "debug", { action, ...args });
  const variables = page.locator(`${SIDEBAR} .debug-variables`);
  // A view that is opened after the stop has its scope folded.
  const showsCount = (count: number) =>
    eventually(async () => {
      const folded = variables.locator('.monaco-list-row[aria-level="1"][aria-expanded="false"]');
      if (await folded.count()) await folded.first().click({ timeout: GLANCE_MS });
      await variables.getByLabel(`count, value ${count}`, { exact: true }).waitFor({ timeout: GLANCE_MS });
    });
  await debug("start", { target: "count.js", breakpoints: ["count.js:2"] });
  await page.locator(".debug-top-stack-frame-line").first().waitFor();
  // The editor opens this view by itself only if it had joined before the program stopped.
  await eventually(async () => {
    await page.keyboard.press("Control+Shift+D");
    await page.locator(`${SIDEBAR} .debug-variables`).first().waitFor({ timeout: GLANCE_MS });
  });
  await showsCount(1);
  await photograph("agents-debugger");
  await debug("next");
  await showsCount(11);

  await page.keyboard.press("F10");
  await showsCount(111);
  assert.equal((await debug("continue")).stack[0].line, 4, "it is first told where the user has led it");
  assert.equal((await debug("continue")).stack[0].line, 5, "the user's breakpoint holds");
  await showsCount(1111);
  await page.keyboard.press("Shift+F5");
  await page.locator(".debug-toolbar").waitFor({ state: "hidden" });
  assert.equal((await debug("continue")).reason, "the user stopped it");

  await debug("start", { target: "count.js", breakpoints: ["count.js:2"] });
  await showsCount(1);
  await debug("stop");
  await page.locator(".debug-toolbar").waitFor({ state: "hidden" });
  assert.deepEqual(
    await page
      .locator(`${NOTICES}, ${DIALOG}`)
      .getByText(/debug|connection/i)
      .allTextContents(),
    [],
  );
});
