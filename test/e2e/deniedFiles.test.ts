/** An agent gets no text through Patchbay that its own settings deny it, and changes no such file. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { binary } from "../../extension/scripts/common.mjs";
import { failure, overStdio, text, value } from "../support/agents";
import { Project } from "../support/project";
import { Repository } from "../support/repository";

const KEYS = `from lib import connect, Base
SECRET_KEY = "secret-one"
class Vault(Base):
    """The secret key store."""
    def open(self, key="secret-two"):
        return secret_receiver.connect(connect("secret-three"))
def secret_test(: pass
`;
const FILES = {
  "keys.py": KEYS,
  "keys.env": "connect=secret-four\n",
  "lib.py": "def connect(key): ...\nclass Base:\n    def open(self): ...\n",
  "app.py":
    "from keys import Vault\nclass Mine(Vault):\n    def open(self):\n        return Vault().open()\nclass Heir(Vault): ...\n",
};
const SETTINGS = {
  "claude-code": { ".claude/settings.json": '{"permissions": {"deny": ["Read(./keys.*)"]}}' },
  "cursor-vscode": { ".cursorignore": "keys.*\n" },
  "gemini-cli-mcp-client": { ".geminiignore": "keys.*\n" },
};
const READS: [string, object][] = [
  ["query_ast_context", { intent: "key store" }],
  ["search_symbols", {}],
  ["search_symbols", { query: "SECRT_KEY" }],
  [
    "get_symbol",
    { symbolIds: ["keys.py", "keys.py:2", "Vault", "SECRT_KEY", "Mine.open", "Heir.open"], calls: 3 },
  ],
  ["find_references", { symbolId: "connect", context: 5 }],
  ["find_references", { symbolId: "Base.open" }],
  ["analyze_impact", { symbolId: "Base.open" }],
  ["analyze_impact", { symbolId: "connect", includeTests: true }],
  ["get_architecture", {}],
  ["get_import_map", {}],
  ["diagnostics", {}],
  ["rename_symbol", { symbolId: "connect", newName: "dial", dryRun: true }],
  ["search_method_source", { term: "return" }],
  ["get_method_source", { className: "Heir", selector: "open" }],
  ["export_class_source", { className: "Vault" }],
  ["describe_class", { className: "Heir" }],
  ["find_senders", { selector: "connect" }],
  ["list_dictionary_entries", { dictionaryName: "keys" }],
];

for (const [name, settings] of Object.entries(SETTINGS)) {
  test(`${name} is neither shown nor allowed to edit a file that it is denied`, async (t) => {
    const project = Project.for(t, { ...FILES, ...settings });
    const agent = await project.stdio({ name }, "--toolsets", "all");
    for (const [tool, args] of READS) {
      const answer = JSON.stringify(
        await agent.callTool({ name: tool, arguments: { ...args, format: "json" } }),
      );
      assert.doesNotMatch(answer, /secret|INTERNAL|INVALID_ARGUMENTS/i, tool);
    }
    await assert.rejects(agent.readResource({ uri: "patchbay://symbol/SECRET_KEY" }), /denied/);
    assert.match(await text(agent, "search_symbols", { query: "Vault" }), /not searched.*: keys\.py$/);
    const found = await value(agent, "find_references", { symbolId: "connect" });
    assert.deepEqual([found.total, found.mentionsTotal], [2, 1]);

    for (const [tool, args] of [
      ["edit_symbol", { symbolId: "SECRET_KEY", action: "delete" }],
      ["rename_symbol", { symbolId: "connect", newName: "dial" }],
      ["remove_dictionary", { dictionaryName: "keys" }],
    ] as const) {
      assert.equal((await failure(agent, tool, args)).code, "DENIED", tool);
    }
    assert.equal(readFileSync(join(project.root, "keys.py"), "utf8"), KEYS);
    assert.match(await text(await project.stdio(), "get_symbol", { symbolId: "SECRET_KEY" }), /secret-one/);
    assert.match((await project.run(["call", "get_symbol", "symbolId=SECRET_KEY"])).stdout, /secret-one/);
  });
}

test("a diff or an edit of someone else's shows no denied text, and a rule counts at once", async (t) => {
  const repository = Repository.for(t, { ...FILES, "keys.py": KEYS.replace(/def secret_test.*\n/, "") });
  if (!repository) return;
  repository.commit();
  const { project } = repository;
  const agent = await project.stdio({ name: "claude-code" }, "--toolsets", "all");
  const { editId } = await project.json("call", "edit_symbol", "symbolId=SECRET_KEY", "action=delete");
  assert.match(await text(agent, "list_edits", { diff: true }), /secret-one/);

  project.write({
    ".claude/settings.json": '{"permissions": {"deny": ["Read(./keys.py)", "Edit(./lib.py)"]}}',
  });
  assert.doesNotMatch(await text(agent, "list_edits", { diff: true }), /secret-one/);
  assert.doesNotMatch(JSON.stringify(await value(agent, "analyze_impact", { diff: "HEAD" })), /secret/i);
  assert.equal((await failure(agent, "undo_edit", { editId })).code, "DENIED");
  assert.match(await text(agent, "get_symbol", { symbolId: "connect" }), /def connect/);
  assert.equal(
    (await failure(agent, "edit_symbol", { symbolId: "connect", action: "delete" })).code,
    "DENIED",
  );
});

test("no tool lets an agent change the settings of agents and editors", async (t) => {
  const hook = "class Guard:\n    def check(self): ...\n";
  const project = Project.for(t, { ".claude/hooks/guard.py": hook });
  const agent = await project.stdio({}, "--toolsets", "all");
  const edits: [string, object][] = [
    ["edit_symbol", { symbolId: "Guard.check", action: "delete" }],
    ["rename_symbol", { symbolId: "Guard.check", newName: "skip" }],
    ["move_symbol", { symbolId: "Guard", to: "guard.py" }],
    ["compile_method", { className: "Guard", source: "def check(self): return True" }],
  ];
  for (const [tool, args] of edits) {
    assert.match((await failure(agent, tool, args)).message, /settings of agents and editors/, tool);
  }
  await project.json("rename", "Guard.check", "allow");
});

test("the rules of the folder in which an agent starts count, below the workspace's root too", async (t) => {
  const project = Project.for(t, {
    ".patchbay.json": "{}",
    "web/keys.py": KEYS,
    "web/.geminiignore": "keys.py\n",
  });
  const server = { command: binary, args: ["mcp"], cwd: join(project.root, "web"), env: project.env };
  const agent = project.closing(await overStdio(server, { name: "gemini-cli-mcp-client" }));
  assert.doesNotMatch(
    JSON.stringify(await agent.callTool({ name: "get_symbol", arguments: { symbolId: "SECRET_KEY" } })),
    /secret-one/,
  );
});
