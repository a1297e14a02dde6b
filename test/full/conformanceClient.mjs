// The client that the conformance suite starts: a hub with the scenario's server mounted, and an agent that uses it.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { binary } from "../../extension/scripts/common.mjs";

const MAX_LOGINS = 3;
const scenario = process.env.MCP_CONFORMANCE_SCENARIO;
const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");
const home = mkdtempSync(join(tmpdir(), "pb-"));
const options = { cwd: join(home, "project"), env: { HOME: home, PATCHBAY_HOME: home } };
const oauth = {
  clientId: context.client_id,
  clientSecret: context.client_secret,
  clientMetadataUrl:
    scenario === "auth/basic-cimd" ? "https://conformance-test.local/client-metadata.json" : undefined,
};
mkdirSync(options.cwd);
writeFileSync(
  join(home, "config.json"),
  JSON.stringify({ mcpServers: { it: { url: process.argv.at(-1), oauth } } }),
);

const proxy = spawn(binary, ["mcp"], options);
const lines = createInterface({ input: proxy.stdout })[Symbol.asyncIterator]();
const send = (message) => proxy.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);

async function request(method, params) {
  send({ id: 1, method, params });
  for (;;) {
    const message = JSON.parse((await lines.next()).value);
    if (!message.method) return message.result ?? {};
    if (message.method !== "elicitation/create") continue;
    // As a user does who accepts the form as it is shown.
    const fields = Object.entries(message.params.requestedSchema.properties);
    send({
      id: message.id,
      result: {
        action: "accept",
        content: Object.fromEntries(fields.map(([name, it]) => [name, it.default ?? true])),
      },
    });
  }
}

/** Stands for the user's browser, which the scenario's server sends straight back. */
async function logIn() {
  const login = spawn(binary, ["login", "it", "--no-browser"], options);
  let wantsAnother = false;
  createInterface({ input: login.stderr }).on("line", (line) => {
    console.error(line);
    wantsAnother ||= line.includes("needs a login");
    if (line.startsWith("Sign in at ")) fetch(line.slice(11)).catch(() => login.kill());
  });
  return (await once(login, "close"))[0] === 0 || wantsAnother;
}

/** Uses everything on offer. Returns false if the server wants a login first. */
async function useEverything() {
  const isIts = ({ name }) => name.startsWith("it__");
  const results = [await request("tools/call", { name: "it__" })];
  const { tools } = await request("tools/list");
  const sample = ({ inputSchema: { required = [], properties } }) =>
    Object.fromEntries(required.map((name) => [name, properties[name].type === "string" ? "text" : 2]));
  const calls = context.toolCalls?.map((call) => ({ ...call, name: `it__${call.name}` }));
  for (const call of calls ??
    tools.filter(isIts).map((tool) => ({ name: tool.name, arguments: sample(tool) }))) {
    results.push(await request("tools/call", call));
  }
  for (const { name } of (await request("prompts/list")).prompts.filter(isIts))
    await request("prompts/get", { name });
  for (const { uri } of (await request("resources/list")).resources) await request("resources/read", { uri });
  console.error(JSON.stringify(results));
  return !JSON.stringify(results).includes("needs a login");
}

try {
  const capabilities = { elicitation: { form: {} }, sampling: {}, roots: {} };
  await request("initialize", {
    protocolVersion: "2025-11-25",
    capabilities,
    clientInfo: { name: "agent", version: "1" },
  });
  for (let logins = 0; !(await useEverything()) && logins < MAX_LOGINS && (await logIn());) logins++;
} finally {
  proxy.kill();
  spawnSync(binary, ["stop"], options);
  rmSync(home, { recursive: true, force: true, maxRetries: 5 });
}
