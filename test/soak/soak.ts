/** Many agents call a server while it and the hub are killed at random. Linux only: it reads /proc. */
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { megabytes } from "../bench/measure";
import { journalServer, readJournal } from "../support/journal";
import type { Project } from "../support/project";
import { seeded } from "../support/random";
import type { Reply, ToolResult } from "../support/rawClient";
import { gone } from "../support/waiting";

export interface Plan {
  clients: number;
  calls: number;
  /** The mean number of calls between two kills. */
  killEvery: number;
  seed: number;
}

const CALLS_IN_FLIGHT = 3;
/** A call with no reply after this long has been lost. */
const PATIENCE_MS = 120_000;
/** What an allocator may keep without its being a leak. */
const SLACK = { megabytes: 4, descriptors: 4 };

/** One `patchbay mcp`. Every agent counts its ids from 1, so a reply that strays finds a taker. */
class Agent {
  private readonly client;
  private readonly waiting = new Map<unknown, (reply: Reply<ToolResult>) => void>();
  private lastId = 0;

  constructor(project: Project, strays: string[]) {
    this.client = project.raw();
    void (async () => {
      for (;;) {
        const reply = await this.client.receive<ToolResult>();
        const waiter = this.waiting.get(reply.id);
        if (this.waiting.delete(reply.id)) waiter?.(reply);
        else strays.push(JSON.stringify(reply));
      }
    })().catch(() => undefined);
  }

  get pid(): number {
    return this.client.child.pid ?? 0;
  }

  call(name: string, token: string): Promise<Reply<ToolResult>> {
    const id = ++this.lastId;
    this.client.send({ id, method: "tools/call", params: { name, arguments: { token } } });
    return new Promise((resolve, reject) => {
      const timer = setTimeout(
        () => reject(new Error(`${token} got no reply: ${this.client.stderr}`)),
        PATIENCE_MS,
      );
      this.waiting.set(id, (reply) => {
        clearTimeout(timer);
        resolve(reply);
      });
    });
  }

  close(): Promise<void> {
    return this.client.close();
  }
}

export async function soak(project: Project, plan: Plan) {
  project.configure({ mcpServers: { journal: journalServer(project) } });
  const random = seeded(plan.seed);
  const [strays, acknowledged, processes] = [[] as string[], [] as string[], new Set<number>()];
  const agents = Array.from({ length: plan.clients }, () => new Agent(project, strays));
  const counts = { answered: 0, unavailable: 0, hubsKilled: 0, serversKilled: 0 };
  let sent = 0;

  const call = async (agent: Agent) => {
    const [token, isWrite] = [`call ${++sent}`, random() < 0.5];
    const reply = await agent.call(isWrite ? "journal__write" : "journal__read", token);
    if (reply.result && !reply.result.isError) {
      assert.equal(reply.result.content[0]?.text, token, "a reply went to the wrong call");
      counts.answered++;
      if (isWrite) acknowledged.push(token);
    } else {
      assert.match(JSON.stringify(reply), /SERVER_UNAVAILABLE/);
      counts.unavailable++;
    }
  };
  const look = async () => {
    await project.url();
    const { owner, servers } = await project.status();
    for (const pid of [owner.pid, ...servers.map(({ pid }) => pid)]) if (pid) processes.add(pid);
    return { hub: owner.pid, servers: servers.flatMap(({ pid }) => pid ?? []) };
  };
  /** Makes a share of the calls, in rounds that each have a kill at some point within them. */
  const run = async (share: number, killsHub: boolean) => {
    for (const end = Math.min(sent + share * plan.calls, plan.calls); sent < end;) {
      const { hub, servers } = await look();
      const isHub = killsHub && (counts.hubsKilled === 0 || random() < 0.4);
      const victim = isHub ? hub : (servers.at(random() < 0.8 ? -1 : 0) ?? 0);
      const last = Math.min(end, sent + plan.killEvery);
      const killAt = sent + Math.floor(random() * (last - sent));
      const work = async (agent: Agent) => {
        while (sent < last) {
          if (sent === killAt && victim) {
            process.kill(victim, "SIGKILL");
            counts[isHub ? "hubsKilled" : "serversKilled"]++;
          }
          await call(agent);
        }
      };
      await Promise.all(
        agents.flatMap((agent) => Array.from({ length: CALLS_IN_FLIGHT }, () => work(agent))),
      );
      await settle();
    }
  };
  /** Leaves every agent connected and the server running, so that one sample is like another. */
  const settle = () => Promise.all(agents.map((agent) => agent.call("journal__read", "settle")));
  const largestProxy = () =>
    agents.map(({ pid }) => usage(pid)).reduce((a, b) => (a.megabytes > b.megabytes ? a : b));

  await settle();
  await run(0.1, true);
  const proxyBefore = largestProxy();
  await run(0.4, true);
  // A leak in the hub can show only while one hub lives.
  await run(0.1, false);
  const { hub } = await look();
  const hubBefore = usage(hub);
  await run(1, false);
  const usages = { hub: [hubBefore, usage(hub)], proxy: [proxyBefore, largestProxy()] } as const;

  await look();
  await Promise.all(agents.map((agent) => agent.close()));
  await project.run(["stop"]);
  const { started, written } = readJournal(project);
  const distinct = new Set(written);
  assert.deepEqual(strays, [], "a request got a second reply");
  assert.equal(distinct.size, written.length, "a write ran twice");
  assert.ok(
    acknowledged.every((token) => distinct.has(token)),
    "a write was acknowledged but never ran",
  );
  assert.ok(counts.answered > 0.8 * plan.calls, `too few calls were answered: ${JSON.stringify(counts)}`);
  await Promise.all([...processes, ...started].map(gone));
  for (const [name, [before, after]] of Object.entries(usages)) {
    for (const what of ["megabytes", "descriptors"] as const) {
      assert.ok(
        after[what] <= before[what] + SLACK[what],
        `the ${name}'s ${what} grew from ${before[what]} to ${after[what]}`,
      );
    }
  }
  return { ...counts, writes: written.length, ...usages };
}

function usage(pid: number) {
  return { megabytes: megabytes(pid, "RssAnon"), descriptors: readdirSync(`/proc/${pid}/fd`).length };
}
