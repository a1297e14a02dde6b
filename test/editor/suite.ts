/** Runs inside a real extension host, against the installed VSIX. */
import assert from "node:assert/strict";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as vscode from "vscode";
import type { Api } from "../../extension/src/extension";
import { overHttp, overStdio, uses, value } from "../support/agents";
import { recordingModel } from "./model";
import { USES_OF_TOTAL } from "../support/shop";
import { eventually } from "../support/waiting";

/** Each test's name, with its error if it failed. */
export type Results = { name: string; error?: string }[];

export async function run(): Promise<void> {
  const extension = vscode.extensions.getExtension<Api>("patchbay.patchbay");
  const root = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath;
  const { PATCHBAY_HOME, PATCHBAY_TEST_RESULTS } = process.env;
  assert.ok(extension && root && PATCHBAY_HOME && PATCHBAY_TEST_RESULTS);
  const { views } = (await extension.activate()).sidebar;
  const command = (name: string, ...args: string[]) =>
    vscode.commands.executeCommand(`patchbay.${name}`, ...args);
  const row = (label: string) => views.ownership.rows().find((row) => row.label === label);
  const reaches = (state: string) => eventually(() => assert.equal(row("State")?.description, state));
  const shown = () => vscode.window.activeTextEditor?.document.getText() ?? "";
  const open = (file: string) => vscode.window.showTextDocument(vscode.Uri.file(join(root, file)));

  await reaches("Running");
  const binary = join(extension.extensionPath, "dist/patchbay");
  const agent = await overStdio({ command: binary, args: ["mcp"], cwd: root, env: { PATCHBAY_HOME } }, {});

  const tests: Record<string, () => Promise<void>> = {
    async "agents on stdio and HTTP get the same references, and the sidebar shows both"() {
      await command("copyUrl");
      const remote = await overHttp(await vscode.env.clipboard.readText(), { name: "remote" });
      assert.deepEqual(await uses(agent, "Cart.total"), USES_OF_TOTAL);
      assert.deepEqual(await uses(remote, "Cart.total"), USES_OF_TOTAL);
      await eventually(() =>
        assert.deepEqual(
          row("Agents")?.children?.map(({ label }) => label),
          ["test", "remote"],
        ),
      );
      assert.equal(row("Index")?.description, "4 files");
      assert.match(
        JSON.stringify(views.servers.rows()),
        /"running".*find_references.*patchbay:\/\/architecture/,
      );
      await remote.close();
    },

    async "stop, start and restart keep a stdio agent connected"() {
      await command("stop");
      await reaches("Stopped");
      assert.deepEqual(views.servers.rows(), []);
      for (const name of ["start", "restart"]) {
        await command(name);
        assert.deepEqual(await uses(agent, "Cart.total"), USES_OF_TOTAL);
        await eventually(() => assert.match(row("Owner")?.description ?? "", /^This window/));
      }
    },

    async "Doctor and Show Server Capabilities open reports"() {
      await command("doctor");
      assert.match(shown(), /served by an editor window[^]*Patchbay is working/);
      await command("showCapabilities");
      assert.match(shown(), /^## engine: running[^]*\n {2}• find_references {2}Every use of a symbol/);
    },

    async "an unsaved edit is seen, until it is reverted"() {
      const editor = await open("tools/tax.py");
      await editor.edit((edit) => edit.insert(new vscode.Position(6, 0), "tax(1)\n"));
      await eventually(async () =>
        assert.deepEqual(await uses(agent, "tax"), ["tools/tax.py:6", "tools/tax.py:7"]),
      );
      await vscode.commands.executeCommand("workbench.action.files.revert");
      await eventually(async () => assert.deepEqual(await uses(agent, "tax"), ["tools/tax.py:6"]));
    },

    async "a type error from the editor's TypeScript server reaches diagnostics"() {
      const editor = await open("src/report/report.ts");
      await editor.edit((edit) =>
        edit.insert(new vscode.Position(7, 0), 'export const wrong: number = "text";\n'),
      );
      await eventually(async () => {
        assert.match(
          JSON.stringify(await value(agent, "diagnostics")),
          /src\/report\/report\.ts.*not assignable/,
        );
      });
      await vscode.commands.executeCommand("workbench.action.files.revert");
    },

    async "a reference that only the editor knows is merged in on request"() {
      const extra = new vscode.Location(
        vscode.Uri.file(join(root, "tools/tax.py")),
        new vscode.Position(4, 10),
      );
      const provider = vscode.languages.registerReferenceProvider("python", {
        provideReferences: () => [extra],
      });
      assert.deepEqual(await uses(agent, "tax"), ["tools/tax.py:6"]);
      await eventually(async () => {
        assert.deepEqual(await uses(agent, "tax", { merge: "union" }), ["tools/tax.py:5", "tools/tax.py:6"]);
      });
      provider.dispose();
    },

    async "a new script has completion and errors for mcp, and runs"() {
      await command("newScript");
      const editor = vscode.window.activeTextEditor;
      assert.ok(editor);
      const { document } = editor;
      assert.equal(vscode.window.tabGroups.activeTabGroup.activeTab?.label, "script-1.ts");
      const afterServer = document.positionAt(document.getText().indexOf("search_symbols"));
      await eventually(async () => {
        const list = await vscode.commands.executeCommand<vscode.CompletionList>(
          "vscode.executeCompletionItemProvider",
          document.uri,
          afterServer,
        );
        assert.match(JSON.stringify(list.items.map(({ label }) => label)), /find_references/);
      });
      await command("runScript");
      await eventually(() =>
        assert.match(
          vscode.window.visibleTextEditors.at(-1)?.document.getText() ?? "",
          /"Cart".*1 search_symbols/s,
        ),
      );
      await editor.edit((edit) => edit.insert(afterServer, "x"));
      const problems = () => vscode.languages.getDiagnostics(document.uri).map(({ message }) => message);
      await eventually(() => assert.match(problems()[0] ?? "", /xsearch_symbols.*Did you mean/));
      await vscode.window.showTextDocument(document, editor.viewColumn);
      await vscode.commands.executeCommand("workbench.action.revertAndCloseActiveEditor");
    },

    async ".patchbay.json has completion and errors from the schema"() {
      const file = join(root, ".patchbay.json");
      writeFileSync(file, '// The team\'s\n{ "readOnly": "yes",  }\n');
      const { document } = await open(".patchbay.json");
      await eventually(async () => {
        const list = await vscode.commands.executeCommand<vscode.CompletionList>(
          "vscode.executeCompletionItemProvider",
          document.uri,
          new vscode.Position(1, 21),
        );
        assert.match(JSON.stringify(list.items.map(({ label }) => label)), /mcpServers/);
      });
      await eventually(() => {
        const problems = vscode.languages.getDiagnostics(document.uri).map(({ message }) => message);
        assert.deepEqual(problems, ['Incorrect type. Expected "boolean".']);
      });
      await vscode.commands.executeCommand("workbench.action.closeActiveEditor");
      rmSync(file);
    },

    async "the editor's own agent reaches Patchbay's tools"() {
      const tool = await eventually(async () => {
        await vscode.commands.executeCommand("workbench.mcp.startServer", "*", { waitForLiveTools: true });
        const found = vscode.lm.tools.find(({ name }) => name.endsWith("find_references"));
        assert.ok(found);
        return found;
      });
      const options = { input: { symbolId: "Cart.total" }, toolInvocationToken: undefined };
      assert.match(JSON.stringify(await vscode.lm.invokeTool(tool.name, options)), /checkout\.ts/);
    },

    async "@patchbay hands the model a question with its attachments, and its mentions expanded"() {
      const model = recordingModel();
      const modelSelector = { vendor: "recorder" };
      await vscode.lm.selectChatModels(modelSelector);
      const query = "@patchbay explain @patchbay:patchbay://symbol/Cart.total";
      await vscode.commands.executeCommand("workbench.action.chat.open", {
        query,
        mode: "ask",
        attachFiles: [vscode.Uri.file(join(root, "tools/tax.py"))],
        modelSelector,
        blockOnResponse: true,
      });
      await eventually(() => assert.match(model.heard(), /<mcp-resource server=.*prices\.reduce/s));
      assert.match(model.heard(), /<attachment name="tools\/tax\.py">\ndef tax/);
      model.dispose();
    },
  };

  const results: Results = [];
  for (const [name, test] of Object.entries(tests)) {
    try {
      await test();
      results.push({ name });
    } catch (error) {
      results.push({ name, error: (error as Error).stack });
    }
  }
  await agent.close();
  // A crash of the extension host reports success, so the runner trusts only this file.
  writeFileSync(PATCHBAY_TEST_RESULTS, JSON.stringify(results));
}
