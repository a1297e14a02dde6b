/** What the hub adds to a call, beside a direct connection and other proxies, all in front of one server. */
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { Agent, request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import type { Project } from "../support/project";
import { RawClient } from "../support/rawClient";
import { listen, referenceServer } from "../support/servers";
import { eventually } from "../support/waiting";
import { median, megabytes, milliseconds, output, processMemory, repeat } from "./measure";
import { downloads, npmPeer } from "./peers";
import type { Row } from "./report";

const [ROUNDS, CALLS] = [10, 200];
const server = referenceServer("everything");

type Echo = (message: string) => Promise<unknown>;

export async function benchmarkProxies(project: Project): Promise<Row[]> {
  project.configure({ mcpServers: { everything: server } });
  const options = {
    cwd: project.root,
    env: { ...project.env, PATH: process.env.PATH, FASTMCP_CHECK_FOR_UPDATES: "off" },
  };
  const start = (program: string, args: string[]) => project.closing(new RawClient(program, args, options));
  const proxy = project.raw();
  await proxy.initialize();
  await proxy.call("find_references", { symbolId: "nothing" });
  const idle = await processMemory(project, proxy, "VmHWM");

  const onPort = async (launch: (port: string) => unknown) => {
    const { port, origin, close } = await listen(project, () => undefined);
    close();
    launch(String(port));
    return overHttp(`${origin}/mcp`);
  };
  // supergateway has no option to keep to loopback.
  const loopback = `data:text/javascript,import net from "node:net"; const { listen } = net.Server.prototype; net.Server.prototype.listen = function (port, ...rest) { return listen.call(this, port, "127.0.0.1", rest.at(-1)); };`;
  const supergateway = [
    "--import",
    loopback,
    join(npmPeer("supergateway@4.0.0"), "dist/index.js"),
    "--stdio",
    [server.command, ...server.args].join(" "),
  ];
  const fastmcp = `from fastmcp.server import create_proxy\ncreate_proxy(${JSON.stringify({ mcpServers: { server } })}).run(show_banner=False)`;
  const routes: Record<string, Echo> = {
    direct: await overStdio(start(server.command, server.args), "echo"),
    patchbay: await overStdio(proxy, "everything__echo"),
    // The least that two processes on the way can cost.
    relays: await overStdio(
      start("sh", ["-c", 'cat | cat | "$@" | cat | cat', "sh", server.command, ...server.args]),
      "echo",
    ),
    supergateway: await onPort((port) =>
      start(process.execPath, [
        ...supergateway,
        "--outputTransport",
        "streamableHttp",
        "--stateful",
        "--logLevel",
        "none",
        "--port",
        port,
      ]),
    ),
    "mcp-proxy": await onPort((port) =>
      start(pythonPeer("mcp-proxy==0.13.*"), [
        "-m",
        "mcp_proxy",
        "--log-level",
        "ERROR",
        "--port",
        port,
        server.command,
        ...server.args,
      ]),
    ),
    fastmcp: await overStdio(start(pythonPeer("fastmcp==4.2.*"), ["-c", fastmcp]), "echo"),
  };

  // Taking turns spreads any noise over all of them. The first round only warms up.
  const samples = new Map(Object.keys(routes).map((name) => [name, [] as number[]]));
  for (let round = 0; round <= ROUNDS; round++) {
    for (const [name, echo] of Object.entries(routes)) {
      const times = await repeat(CALLS, (call) =>
        milliseconds(async () =>
          assert.match(JSON.stringify(await echo(`m${call}`)), new RegExp(`Echo: m${call}`)),
        ),
      );
      if (round > 0) samples.get(name)?.push(...times);
    }
  }
  const direct = median(samples.get("direct") ?? []);
  const added = (name: string) => ({ name, value: median(samples.get(name) ?? []) - direct });
  const { value } = added("patchbay");
  return [
    {
      what: "a call through `patchbay mcp`, median",
      value: value + direct,
      unit: "ms",
      baseline: { name: "direct", value: direct },
    },
    {
      what: "added to a call",
      value,
      unit: "ms",
      baseline: { ...added("relays"), name: "two `cat` each way" },
    },
    ...["supergateway", "mcp-proxy", "fastmcp"].map((name) => ({
      what: "added to a call",
      value,
      unit: "ms",
      baseline: added(name),
      target: name === "supergateway" ? 0.15 : 0.25,
    })),
    {
      what: "`patchbay mcp`, private memory",
      value: megabytes(proxy.child.pid, "RssAnon"),
      unit: "MB",
      target: 3,
    },
    { what: "an idle hub, peak memory", value: idle.hub, unit: "MB", target: 25 },
  ];
}

/** The interpreter of an environment that holds `requirement` alone. */
function pythonPeer(requirement: string): string {
  const environment = join(downloads, requirement.split("=")[0] ?? "");
  if (!existsSync(environment)) {
    output("python3", ["-m", "venv", environment]);
    output(join(environment, "bin/pip"), ["install", "--no-compile", requirement]);
  }
  return join(environment, "bin/python");
}

async function overStdio(client: RawClient, tool: string): Promise<Echo> {
  await client.initialize();
  return (message) => client.call(tool, { message });
}

async function overHttp(url: string): Promise<Echo> {
  const agent = new Agent({ keepAlive: true, noDelay: true });
  const headers: Record<string, string> = {
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
  };
  let id = 0;
  const post = (message: object) =>
    new Promise((resolve, reject) => {
      const sent = request(url, { method: "POST", agent, headers }, (response) => {
        headers["mcp-session-id"] ??= String(response.headers["mcp-session-id"]);
        resolve(text(response));
      });
      sent.on("error", reject).end(JSON.stringify({ jsonrpc: "2.0", ...message }));
    });
  const params = {
    protocolVersion: "2025-11-25",
    capabilities: {},
    clientInfo: { name: "bench", version: "1" },
  };
  await eventually(() => post({ id, method: "initialize", params }));
  await post({ method: "notifications/initialized" });
  return (message) =>
    post({ id: ++id, method: "tools/call", params: { name: "echo", arguments: { message } } });
}
