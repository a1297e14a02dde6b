/** Config entries for the servers that tests mount. */
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { root } from "../../extension/scripts/common.mjs";
import type { Project } from "./project";

export function labServer(options: object = {}) {
  return { command: process.execPath, args: [join(root, "test/servers/lab.mjs"), JSON.stringify(options)] };
}

/** One of the protocol's reference servers, such as `memory`. */
export function referenceServer(name: string, ...args: string[]) {
  const program = join(root, `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);
  return { command: process.execPath, args: [program, ...args] };
}

export function referenceServers(project: Project) {
  return {
    everything: referenceServer("everything"),
    filesystem: referenceServer("filesystem", project.root),
    memory: {
      ...referenceServer("memory"),
      env: { MEMORY_FILE_PATH: join(project.scratch, "memory.jsonl") },
    },
    "sequential-thinking": referenceServer("sequential-thinking"),
  };
}

/** A file in which a lab server notes each start, and the pids in it. */
export function startLog({ scratch }: Project) {
  const file = join(scratch, "starts");
  return {
    file,
    pids: () => (existsSync(file) ? readFileSync(file, "utf8").trim().split("\n").map(Number) : []),
  };
}

/** An HTTP server on loopback that closes with `project`. */
export async function listen(project: Project, handle: RequestListener, port = 0) {
  const server = createServer(handle).listen(port, "127.0.0.1");
  await once(server, "listening");
  const address = server.address() as AddressInfo;
  const close = () => {
    server.close().closeAllConnections();
  };
  return project.closing({ origin: `http://127.0.0.1:${address.port}`, port: address.port, close });
}
