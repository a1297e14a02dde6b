/** What a server and its client learn of each other directly, they learn through the hub. */
import assert from "node:assert/strict";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type TestContext, test } from "node:test";
import { pathToFileURL } from "node:url";
import type { Client } from "@modelcontextprotocol/client";
import { root } from "../../extension/scripts/common.mjs";
import { failure, parsed, text, toolNames, value } from "../support/agents";
import { Project } from "../support/project";
import { labServer, referenceServer } from "../support/servers";
import { eventually } from "../support/waiting";

const APPS = { extensions: { "io.modelcontextprotocol/ui": { mimeTypes: ["text/html;profile=mcp-app"] } } };

function withNotebooks(t: TestContext, ...names: string[]) {
  const project = Project.for(t);
  const entry = (name: string) => ({
    command: process.execPath,
    args: [join(root, "test/servers/notebook.mjs"), name],
  });
  project.configure({ mcpServers: Object.fromEntries(names.map((name) => [name, entry(name)])) });
  return project;
}

async function read(client: Client, uri: string): Promise<string> {
  const [content] = (await client.readResource({ uri })).contents;
  assert.equal(content.uri, uri);
  return "text" in content ? content.text : "";
}

for (const stateless of [false, true]) {
  test(`instructions reach the first ${stateless ? "new" : "old"} client within its limit, and in full by search`, async (t) => {
    const project = Project.for(t);
    const long = (name: string) => `Start of ${name}. ${"Take care. ".repeat(500)}End of ${name}.`;
    const mcpServers = {
      brief: labServer({ instructions: "Wipe your feet." }),
      wordy: labServer({ instructions: long("wordy") }),
      windy: labServer({ instructions: long("windy") }),
      hidden: { ...labServer({ instructions: "Psst." }), listed: false },
    };
    project.configure({ mcpServers });
    const agent = await project.stdio({ stateless });
    const given = agent.getInstructions() ?? "";
    assert.ok(given.length <= 4096 && given.length > 3000);
    assert.match(
      given,
      /^Patchbay[^]*Wipe your feet[^]*Start of wordy[^]*Start of windy[^]*search_tools.*`hidden`, `wordy`, `windy`$/,
    );

    assert.ok((await text(agent, "search_tools", { query: "wordy" })).includes(long("wordy")));
    const instructing = async () =>
      (await value(agent, "search_tools", { query: "keep a note", limit: 4 })).instructions.map(
        ({ server }) => server,
      );
    // A new client asks for the instructions on a connection of its own, so the hub cannot know that it has them.
    assert.deepEqual(await instructing(), [...(stateless ? ["brief"] : []), "windy", "hidden"]);
    assert.deepEqual(await instructing(), []);
  });
}

test("Codex, which waits only a second, gets Patchbay's own tools while a new server is starting", async (t) => {
  const project = Project.for(t);
  const stallWhile = join(project.scratch, "stall");
  writeFileSync(stallWhile, "");
  project.configure({ mcpServers: { lab: labServer({ stallWhile }) } });
  const codex = await project.stdio({ name: "codex-mcp-client" });
  assert.ok((await toolNames(codex)).includes("find_references"));
  // Any other agent would have waited until the server had had its time, and the next would not wait.
  const next = project.stdio();
  rmSync(stallWhile);
  assert.ok((await toolNames(await next)).includes("lab__echo"));
});

test("search_tools finds a tool by what it does, with its arguments' descriptions and defaults", async (t) => {
  const project = Project.for(t);
  const max_count = { type: "integer", default: 10, description: "How many to show" };
  const tools = {
    git_commit: { description: "Records changes to the repository" },
    git_show: { description: "Shows the contents of a commit" },
    git_log: {
      description: "Shows the commit logs",
      inputSchema: { type: "object", properties: { max_count } },
    },
    git_branch: { description: "List Git branches" },
  };
  project.configure({
    mcpServers: { git: labServer({ tools }), files: referenceServer("filesystem", project.root) },
  });
  const agent = await project.stdio();
  const found = await text(agent, "search_tools", { query: "list commits", limit: 2 });
  assert.match(found, /git_log\(args\?: \{ max_count\?: number \/\* How many to show Default: 10 \*\//);
  assert.match(await text(agent, "search_tools", { query: "make a folder", limit: 1 }), /create_directory/);
});

test("two servers with the same URIs can both be read, and a link leads to its own server", async (t) => {
  const agent = await withNotebooks(t, "work", "home").stdio();
  const listed = (await agent.listResources()).resources
    .map(({ uri }) => uri)
    .filter((uri) => uri.endsWith("today"));
  assert.deepEqual(await Promise.all(listed.map((uri) => read(agent, uri))), ["work today", "home today"]);
  assert.equal(listed[0], "notes://today");
  const templates = (await agent.listResourceTemplates()).resourceTemplates.filter(
    ({ name }) => name === "day",
  );
  assert.equal(await read(agent, templates[1].uriTemplate.replace("{date}", "1")), "home notes://day/1");

  for (const uri of ["notes://today", "notes://day/2", "draft:3"]) {
    for (const server of ["home", "work"]) {
      const [link]: any[] = (await agent.callTool({ name: `${server}__link`, arguments: { uri } })).content;
      const [embedded]: any[] = (await agent.callTool({ name: `${server}__embed`, arguments: { uri } }))
        .content;
      assert.match(await read(agent, link.uri), new RegExp(`^${server} `));
      assert.equal(embedded.resource.uri, link.uri);
    }
  }

  const updated: string[] = [];
  agent.setNotificationHandler(
    "notifications/resources/updated",
    ({ params }) => void updated.push(params.uri),
  );
  await agent.subscribeResource({ uri: listed[1] });
  await text(agent, "work__touch");
  await text(agent, "home__touch");
  await eventually(() => assert.deepEqual(updated, [listed[1]]));
});

test("a URI with a space or an escape sequence is mentioned in a form that reads it", async (t) => {
  const project = withNotebooks(t, "my notes");
  const { stdout } = await project.run(["repl"], { input: "/resources\n" });
  const mention = stdout.split("\n").find((line) => line.includes("%20")) ?? assert.fail(stdout);
  assert.equal(mention, "@my_notes:notes://to%20do%1B[2J");
  assert.match((await project.run(["expand", `see ${mention}`])).stdout, /my notes with a space/);
});

test("an app reaches its own server's tools by their bare names", async (t) => {
  const project = withNotebooks(t, "work", "home");
  const agent = await project.stdio({ capabilities: APPS });
  const { tools } = await agent.listTools();
  const meta = (name: string): any => tools.find((tool) => tool.name === name)?._meta;
  assert.deepEqual(meta("save"), { ui: { visibility: ["app"] } });
  assert.deepEqual(await parsed(agent, "home__declared"), APPS);
  assert.match((await failure(agent, "save")).message, /may mean `work__save` or `home__save`/);

  assert.equal(await text(agent, "home__open"), "home opened");
  assert.equal(await read(agent, meta("home__open").ui.resourceUri), "home page");
  assert.equal(await text(agent, "save"), "home saved");
  assert.equal(await text(agent, "abort"), "home aborted");
  assert.equal((await project.json("audit")).calls.at(-1).tool, "home__abort");

  assert.equal(await read(agent, meta("work__open").ui.resourceUri), "work page");
  assert.equal(await text(agent, "peek"), "work peeked");
  assert.equal((await failure(agent, "save")).code, "CONFLICT");

  const plain = await project.stdio();
  assert.deepEqual(await parsed(plain, "home__declared"), {});
  assert.ok((await toolNames(plain)).every((name) => name !== "save" && name !== "home__open"));
  assert.ok((await toolNames(await project.stdio({ capabilities: APPS }))).includes("home__open"));
});

test("an app's denied tool does not fall through to another server's of that name", async (t) => {
  const project = withNotebooks(t, "work", "home");
  project.write({ ".patchbay.json": JSON.stringify({ policy: { home__save: "deny" } }) });
  const agent = await project.stdio({ capabilities: APPS });
  await text(agent, "home__open");
  await assert.rejects(text(agent, "save"));
});

test("a client that shows no apps keeps Patchbay's own tools of the same names", async (t) => {
  const project = withNotebooks(t, "home");
  await project.run(["call", "home__open"]);
  assert.doesNotMatch((await project.run(["call", "abort"])).stdout, /home aborted/);
});

test("a server gets its agent's roots, and follows them, unless its entry says otherwise", async (t) => {
  const project = Project.for(t, { ".patchbay.json": "{}", "src/a.txt": "", "docs/b.txt": "" });
  const files = referenceServer("filesystem", project.scratch);
  project.configure({
    mcpServers: { files, fixed: { ...files, roots: false }, whole: { ...files, roots: true } },
  });
  let folder = join(project.root, "src");
  const agent = await project.stdio({ roots: () => [pathToFileURL(folder).href] });
  const allows = (server: string, expected: string) =>
    eventually(async () =>
      assert.equal((await text(agent, `${server}__list_allowed_directories`)).split("\n").at(-1), expected),
    );
  await allows("files", folder);
  await allows("fixed", project.scratch);
  await allows("whole", project.root);
  folder = join(project.root, "docs");
  await agent.sendRootsListChanged();
  await allows("files", folder);
});

for (const stateless of [false, true]) {
  test(`${stateless ? "a new" : "an old"} client that starts outside its project is served where its roots are`, async (t) => {
    const project = Project.for(t);
    const installation = join(project.scratch, "editor");
    mkdirSync(installation);
    const roots = () => [pathToFileURL(project.root).href];
    for (const [cwd, ...flags] of [
      [installation],
      [project.home],
      [project.home, "--workspace", "${workspaceFolder}"],
    ]) {
      const agent = await project.stdio({ stateless, roots, cwd }, ...flags);
      assert.match(await text(agent, "find_references", { symbolId: "tax" }), /^(?!\[Patchbay).*tax/);
      assert.equal((await value(agent, "getStatus")).workspace, project.root);
    }
  });
}

test("a client that never gives its roots is served where it started", async (t) => {
  const project = Project.for(t);
  const client = project.raw();
  await client.request("initialize", { protocolVersion: "2025-11-25", capabilities: { roots: {} } });
  client.send({ method: "notifications/initialized" });
  const { structuredContent } = await client.call<{ workspace: string }>("status", { format: "json" });
  assert.equal(structuredContent?.workspace, project.root);
});
