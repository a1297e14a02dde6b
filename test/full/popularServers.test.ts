/**
 * Popular servers from npm and PyPI give through Patchbay what they give directly.
 *
 * Each server is run three times from a fresh state: by the official client, behind the hub for that client's
 * calls, and behind the hub for scripts. What the first run gave is the standard for the other two.
 */
import assert from "node:assert/strict";
import { closeSync, mkdirSync, openSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { type TestContext, test } from "node:test";
import type { CallToolResult, Client } from "@modelcontextprotocol/client";
import { overStdio } from "../support/agents";
import {
  type Call,
  type Example,
  offlineEnv,
  PLAYWRIGHT_CONFIG,
  POPULAR_SERVERS,
  type PopularServer,
  serveShop,
} from "../support/popularServers";
import { program } from "../support/programs";
import type { Project } from "../support/project";
import { Repository } from "../support/repository";
import { scriptsOf } from "../support/scripts";
import { listen } from "../support/servers";
import { SHOP } from "../support/shop";
import { eventually, gone, PATIENCE_MS } from "../support/waiting";

interface Setup {
  project: Project;
  server: PopularServer;
  example: Example;
  data: string;
}

/** A workspace with the server mounted, or nothing after skipping the test. */
async function prepare(t: TestContext, server: PopularServer): Promise<Setup | undefined> {
  if (!program(t, "uvx", "servers/uv/bin")) return;
  const chromium = server.needsBrowser ? program(t, "chromium") : "";
  if (chromium === undefined) return;
  const repository = Repository.for(t, { ...SHOP, "playwright.json": PLAYWRIGHT_CONFIG });
  if (!repository) return;
  repository.commit();

  const { project } = repository;
  Object.assign(project.env, offlineEnv());
  const { origin } = await listen(project, serveShop);
  const data = join(project.root, "data");
  const example = server.example({ root: project.root, data, page: `${origin}/`, chromium });
  project.configure({ mcpServers: { [server.name]: example.entry } });
  await project.json("allow", `scripts:${server.name}`);
  return { project, server, example, data };
}

/** What one server offers, under its own names. Behind the hub, `prefix` picks out its tools and prompts. */
async function listsOf(client: Client, prefix = "") {
  const offers = client.getServerCapabilities() ?? {};
  const named = <T extends { name: string }>(items: T[]) =>
    items
      .filter(({ name }) => name.startsWith(prefix))
      .map((item) => ({ ...item, name: item.name.slice(prefix.length) }));
  // Patchbay's own resources have these two schemes.
  const isMounted = (uri: string) => !/^(patchbay|mcp):/.test(uri);
  const { resources = [] } = offers.resources ? await client.listResources() : {};
  const { resourceTemplates = [] } = offers.resources ? await client.listResourceTemplates() : {};
  return {
    tools: named((await client.listTools()).tools),
    prompts: offers.prompts ? named((await client.listPrompts()).prompts) : [],
    resources: resources.filter(({ uri }) => isMounted(uri)),
    templates: resourceTemplates.filter(({ uriTemplate }) => isMounted(uriTemplate)),
  };
}

async function promptsAndResourcesOf(client: Client, { prompts = [], resources = [] }: Example, prefix = "") {
  return Promise.all([
    ...prompts.map((prompt) => client.getPrompt({ ...prompt, name: prefix + prompt.name })),
    ...resources.map((uri) => client.readResource({ uri })),
  ]);
}

function assertSame({ varies }: Example, actual: unknown, expected: unknown): void {
  const steady = (value: unknown) =>
    varies && value ? JSON.parse(JSON.stringify(value).replace(varies, "…")) : value;
  assert.deepEqual(steady(actual), steady(expected));
}

/** Empties the server's data, so that each run starts alike. */
function startAfresh({ data }: Setup): void {
  rmSync(data, { recursive: true, force: true });
  mkdirSync(data);
}

/** Disconnects, and waits for the agent's copy of the server to end. Until then a browser keeps its profile locked. */
async function leave({ project, server }: Setup, agent: Client): Promise<void> {
  const pid = (await project.server(server.name))?.pid ?? assert.fail("the server is not running");
  await agent.close();
  await gone(pid);
}

async function runDirectly(setup: Setup) {
  const { project, example } = setup;
  startAfresh(setup);
  const env = { ...project.env, ...example.entry.env };
  const log = join(project.scratch, "server.log");
  const stderr = openSync(log, "w");
  const client = await overStdio({ ...example.entry, env, cwd: project.root, stderr }, {})
    .catch((error) => assert.fail(`${error}\n${readFileSync(log, "utf8")}`))
    .finally(() => closeSync(stderr));
  project.closing(client);

  const lists = await listsOf(client);
  const results: CallToolResult[] = [];
  for (const { tool, args, shows, fails = false } of example.calls) {
    const result = await client.callTool({ name: tool, arguments: args });
    assert.match(JSON.stringify(result), shows);
    assert.equal(result.isError ?? false, fails, JSON.stringify(result));
    results.push(result);
  }
  const promptsAndResources = await promptsAndResourcesOf(client, example);
  await client.close();
  return { lists, results, promptsAndResources };
}

type DirectRun = Awaited<ReturnType<typeof runDirectly>>;

async function compareCalls(t: TestContext, setup: Setup, direct: DirectRun): Promise<void> {
  const { project, server, example } = setup;
  const prefix = `${server.name}__`;
  startAfresh(setup);
  const agent = await project.stdio();

  // The first list waits only a few seconds for a new server, which a busy machine can exceed.
  await eventually(async () => assert.notDeepEqual((await listsOf(agent, prefix)).tools, []));
  const { tools, ...others } = await listsOf(agent, prefix);
  const { tools: directTools, ...directOthers } = direct.lists;
  // Patchbay offers no tasks, so it lists no tool that runs only as one.
  const callable = directTools.filter((tool) => tool.execution?.taskSupport !== "required");
  await t.test("lists the same tools", () => assert.deepEqual(tools, callable));
  await t.test("lists the same prompts and resources", () => assert.deepEqual(others, directOthers));

  for (const [index, { tool, args, fails }] of example.calls.entries()) {
    await t.test(`${tool} ${fails ? "fails" : "answers"} alike`, async () => {
      const result = await agent.callTool({ name: prefix + tool, arguments: args });
      assertSame(example, result, direct.results[index]);
    });
  }
  if (direct.promptsAndResources.length > 0) {
    await t.test("gives the same prompts and resources", async () =>
      assertSame(example, await promptsAndResourcesOf(agent, example, prefix), direct.promptsAndResources),
    );
  }
  await leave(setup, agent);
}

/** A script that makes `call`, and the value that it must have if the server answers with `result`. */
function scriptFor(server: string, { tool, args }: Call, result: CallToolResult) {
  const call = `await mcp[${JSON.stringify(server)}][${JSON.stringify(tool)}](${JSON.stringify(args)})`;
  const text = result.content.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n");
  if (result.isError) {
    // A script makes many calls, so an error's message starts with the tool that failed.
    const expected = `${server}__${tool}: ${text}`;
    return { code: `try { ${call}; } catch (error) { return (error as Error).message; }`, expected };
  }
  if (result.content.some(({ type }) => type !== "text")) {
    return { code: `return (${call}).content;`, expected: result.content };
  }
  const expected = result.structuredContent ?? (/^[[{]/.test(text) ? JSON.parse(text) : text);
  return { code: `return ${call};`, expected };
}

async function compareScripts(t: TestContext, setup: Setup, direct: DirectRun): Promise<void> {
  const { project, server, example } = setup;
  startAfresh(setup);
  const agent = await project.stdio();
  const scripts = scriptsOf(agent, { timeout: PATIENCE_MS });

  for (const [index, call] of example.calls.entries()) {
    if (call.breaksSchema) continue;
    const { code, expected } = scriptFor(server.name, call, direct.results[index]);
    await t.test(`${call.tool} ${call.fails ? "fails" : "answers"} alike in a script`, async () => {
      const { value, checkSkipped } = await scripts.run(code);
      assert.ok(!checkSkipped, checkSkipped);
      assertSame(example, value, expected);
    });
  }
  await leave(setup, agent);
}

for (const server of POPULAR_SERVERS) {
  test(server.name, async (t) => {
    const setup = await prepare(t, server);
    if (!setup) return;
    const direct = await runDirectly(setup);
    await compareCalls(t, setup, direct);
    await compareScripts(t, setup, direct);
  });
}
