// Times scripts inside @utcp/code-mode, which is a library: no transport is counted against it.
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const [downloads, server] = process.argv.slice(2);
const load = createRequire(`${downloads}/`);
load("@utcp/mcp");
const client = await load("@utcp/code-mode").CodeModeUtcpClient.create(downloads);
const config = { mcpServers: { lab: { transport: "stdio", ...JSON.parse(server) } } };
await client.registerManual({ name: "tools", call_template_type: "mcp", config });

for await (const line of createInterface({ input: process.stdin })) {
  const [{ id, params }, start] = [JSON.parse(line), performance.now()];
  const { result: value, logs } = await client.callToolChain(params.code);
  process.stdout.write(`time ${JSON.stringify({ id, value, logs, ms: performance.now() - start })}\n`);
}
await client.close();
