/** The official TypeScript MCP client, standing where an agent would. */
import assert from "node:assert/strict";
import {
  Client,
  type ClientOptions,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { StdioClientTransport, type StdioServerParameters } from "@modelcontextprotocol/client/stdio";
import type { find_references } from "../../extension/src/generated/tools";

export const STATELESS = "2026-07-28";

export interface AgentOptions {
  name?: string;
  /** Speak the revision that has no handshake. */
  stateless?: boolean;
  /** Variables of an agent on stdio, on top of the project's. */
  env?: Record<string, string>;
  capabilities?: ClientOptions["capabilities"];
  /** Gives the URIs of its roots. */
  roots?: () => string[];
  /** Where an agent on stdio starts the proxy, if not in the project. */
  cwd?: string;
}

export interface Failure {
  code: string;
  message: string;
  suggestedFixes: string[];
}

export function overStdio(server: StdioServerParameters, options: AgentOptions): Promise<Client> {
  return connect(new StdioClientTransport({ ...server, maxBufferSize: 64 << 20 }), options);
}

export function overHttp(url: string, options: AgentOptions): Promise<Client> {
  return connect(new StreamableHTTPClientTransport(new URL(url)), options);
}

export async function connect(
  transport: Transport,
  { name = "test", stateless, capabilities, roots }: AgentOptions,
): Promise<Client> {
  const mode = stateless ? { pin: STATELESS } : "legacy";
  const client = new Client({ name, version: "1.0.0" }, { capabilities, versionNegotiation: { mode } });
  if (roots) {
    client.registerCapabilities({ roots: { listChanged: true } });
    client.setRequestHandler("roots/list", () => ({ roots: roots().map((uri) => ({ uri })) }));
  }
  await client.connect(transport);
  return client;
}

/** A tool's typed result. */
export async function value<T = any>(client: Client, name: string, args: object = {}): Promise<T> {
  const result = await client.callTool({ name, arguments: { ...args, format: "json" } });
  assert.ok(!result.isError, JSON.stringify(result.content));
  return result.structuredContent as T;
}

/** The text of a call that succeeds. */
export async function text(
  client: Client,
  name: string,
  args: Record<string, unknown> = {},
): Promise<string> {
  const { isError, content } = await client.callTool({ name, arguments: args });
  assert.ok(!isError, JSON.stringify(content));
  return content.map((block) => (block.type === "text" ? block.text : "")).join("");
}

/** The JSON in the text of another server's tool. */
export async function parsed(client: Client, name: string, args: Record<string, unknown> = {}): Promise<any> {
  return JSON.parse(await text(client, name, args));
}

export async function toolNames(client: Client): Promise<string[]> {
  return (await client.listTools()).tools.map(({ name }) => name);
}

export async function failure(
  client: Client,
  name: string,
  args: Record<string, unknown> = {},
): Promise<Failure> {
  const result = await client.callTool({ name, arguments: args });
  assert.equal(result.isError, true, JSON.stringify(result.content));
  return result.structuredContent as Failure;
}

/** The uses of a symbol, each as `file:line`. */
export async function uses(client: Client, symbolId: string, args: object = {}): Promise<string[]> {
  return lines(await value(client, "find_references", { symbolId, ...args }));
}

export function lines({ references }: find_references.Result): string[] {
  return references.map(({ location }) => `${location.fileId}:${location.startLine}`).sort();
}
