// A session that knows nothing of Patchbay: `evaluate` adds a number to a tally, and gives plain text.
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

let tally = 0;
const tools = {
  evaluate: ({ code }) => (code === "die" ? process.exit(3) : String((tally += Number(code)))),
  abort: () => `the tally is ${(tally = 0)}`,
};

const { server } = new McpServer({ name: "tally", version: "1" }, { capabilities: { tools: {} } });
server.setRequestHandler(ListToolsRequestSchema, () => ({
  tools: Object.keys(tools).map((name) => ({ name, inputSchema: { type: "object" } })),
}));
server.setRequestHandler(CallToolRequestSchema, ({ params }) => ({
  content: [{ type: "text", text: tools[params.name](params.arguments) }],
}));
await server.connect(new StdioServerTransport());
