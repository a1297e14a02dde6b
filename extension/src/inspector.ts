/** How to start MCP Inspector so that it opens already connected. */
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

/** Pinned, since the link that connects it is particular to a version. */
export const INSPECTOR_PACKAGE = "@modelcontextprotocol/inspector@2.12.0";

export interface Inspection {
  env: Record<string, string>;
  /** Where it listens. */
  origin: string;
  /** What follows the origin in the link that connects. */
  query: string;
}

/** `catalog` is where Inspector notes the server, apart from the user's own list. */
export async function planInspection(url: string, certificate: string, catalog: string): Promise<Inspection> {
  const [port, token] = [await freePort(), randomBytes(16).toString("hex")];
  const serverUrl = url.replace(/^http:/, "https:");
  return {
    env: {
      CLIENT_PORT: String(port),
      HOST: "127.0.0.1",
      MCP_AUTO_OPEN_ENABLED: "false",
      MCP_CATALOG_PATH: catalog,
      MCP_INSPECTOR_API_TOKEN: token,
      NODE_EXTRA_CA_CERTS: certificate,
    },
    origin: `http://127.0.0.1:${port}/`,
    query: new URLSearchParams({ MCP_INSPECTOR_API_TOKEN: token, autoConnect: token, serverUrl }).toString(),
  };
}

/** Resolves true once Inspector listens, or false once nobody waits for it. */
export async function whenListening({ origin }: Inspection, isWanted: () => boolean): Promise<boolean> {
  while (isWanted()) {
    const socket = connect(Number(new URL(origin).port), "127.0.0.1");
    const isListening = await once(socket, "connect").then(Boolean, () => false);
    socket.destroy();
    if (isListening) return true;
    await sleep(250);
  }
  return false;
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  server.close();
  await once(server, "close");
  return port;
}
