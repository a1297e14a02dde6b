/** Runs `suite.ts` in code-server where that is set up, and otherwise in desktop VS Code. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  downloadAndUnzipVSCode,
  resolveCliPathFromVSCodeExecutablePath,
  runTests,
} from "@vscode/test-electron";
import { build } from "esbuild";
import { run, vsix } from "../../extension/scripts/common.mjs";
import { Project } from "../support/project";
import { PATIENCE_MS, skipWithout } from "../support/waiting";
import { CodeServer, REQUIREMENTS } from "./codeServer";
import { personAt } from "./person";
import { writeSettings } from "./settings";
import type { Results } from "./suite";

const harness = join(__dirname, "harness");

test("the packaged extension in a real editor", async (t) => {
  const project = Project.for(t);
  const suite = join(project.scratch, "suite.js");
  const variables = {
    PATCHBAY_TEST_RESULTS: join(project.scratch, "results.json"),
    TEST_PATIENCE_MS: String(PATIENCE_MS),
  };
  const entryPoints = [join(__dirname, "suite.ts")];
  await build({ entryPoints, outfile: suite, bundle: true, platform: "node", external: ["vscode"] });

  const server = await CodeServer.start(project, { variables });
  if (server) {
    await runInBrowser(server, suite);
  } else {
    const desktop = process.env.VSCODE_EXECUTABLE ?? (await downloadAndUnzipVSCode().catch(() => undefined));
    if (!desktop) {
      skipWithout(t, `a download of VS Code, or ${REQUIREMENTS}`);
      return;
    }
    await runOnDesktop(desktop, project, suite, variables);
  }

  const results = JSON.parse(readFileSync(variables.PATCHBAY_TEST_RESULTS, "utf8")) as Results;
  assert.notEqual(results.length, 0);
  for (const { name, error } of results) await t.test(name, () => assert.ifError(error));
});

async function runInBrowser(server: CodeServer, suite: string): Promise<void> {
  const page = await server.newPage();
  const remote = (path: string) => `vscode-remote://${server.url.host}${path}`;
  await page.exposeFunction("codeAutomationLog", (type: string, args: unknown[]) => {
    if (type === "error") console.error(...args);
  });
  await new Promise((resolve, reject) => {
    const payload = { extensionDevelopmentPath: remote(harness), extensionTestsPath: remote(suite) };
    page
      .exposeFunction("codeAutomationExit", resolve)
      .then(() => server.open(page, payload))
      .catch(reject);
  });
  await personAt(page).photograph("suite");
}

async function runOnDesktop(
  executable: string,
  project: Project,
  suite: string,
  variables: object,
): Promise<void> {
  const data = join(project.scratch, "data");
  writeSettings(data);
  const profile = [`--user-data-dir=${data}`, `--extensions-dir=${join(project.scratch, "extensions")}`];
  run(resolveCliPathFromVSCodeExecutablePath(executable), [...profile, "--install-extension", vsix]);
  await runTests({
    vscodeExecutablePath: executable,
    extensionDevelopmentPath: harness,
    extensionTestsPath: suite,
    extensionTestsEnv: { ...project.env, PATH: process.env.PATH, ...variables },
    launchArgs: [project.root, ...profile],
  });
}
