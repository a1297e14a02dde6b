/** Code mode beside @utcp/code-mode, and what one script saves a model from reading. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { FULL_PATH } from "../support/programs";
import type { Project } from "../support/project";
import { RawClient } from "../support/rawClient";
import { labServer, referenceServers } from "../support/servers";
import { DJANGO } from "./corpora";
import { median, milliseconds, repeat, value } from "./measure";
import { downloads, npmPeer } from "./peers";
import type { Row } from "./report";

interface Case {
  what: string;
  rounds: number;
  target: number;
  typecheck?: string;
  /** `tool` gives the call of a tool, as each side writes it. */
  script: (round: number, tool: (name: string) => string, wait: string) => string;
  expected: (round: number) => unknown;
}

const trivial = {
  rounds: 200,
  script: (round: number) => `return ${round} + 1;`,
  expected: (round: number) => round + 1,
};
const CASES: Case[] = [
  { what: "a trivial script, checked", target: 1.5, ...trivial },
  { what: "the same without the check", target: 0.35, typecheck: "off", ...trivial },
  {
    what: "100 calls in turn, checked",
    rounds: 20,
    target: 0.8,
    script: (round, tool, wait) =>
      `let last; for (let i = 0; i < 100; i++) last = ${wait}${tool("echo")}({ text: "r${round}-" + i }); return last;`,
    expected: (round) => `r${round}-99`,
  },
  {
    what: "ten 50 ms calls at once, checked",
    rounds: 7,
    target: 0.15,
    script: (round, tool) =>
      `return (await Promise.all(Array.from({ length: 10 }, () => ${tool("pause")}({ ms: 50 })))).length + ${round};`,
    expected: (round) => 10 + round,
  },
];

export async function benchmarkScripts(project: Project): Promise<Row[]> {
  // The reference servers make the declarations as large as a user's.
  project.configure({ mcpServers: { lab: labServer(), ...referenceServers(project) } });
  ["@utcp/code-mode@1.2.12", "@utcp/mcp@1.1.3"].forEach(npmPeer);
  // It needs Node 24, which .ci/install provides.
  const args = [join(__dirname, "utcp.mjs"), downloads, JSON.stringify(labServer())];
  const peer = project.closing(new RawClient("node", args, { env: { ...project.env, PATH: FULL_PATH } }));
  const timePeer = async (code: string, expected: unknown) => {
    peer.send({ id: 1, params: { code } });
    let line = "";
    while (!line.startsWith("time ")) line = await peer.line();
    const { value, ms } = JSON.parse(line.slice(5));
    assert.deepEqual(value, expected, line);
    return ms as number;
  };
  const client = project.raw();
  await client.initialize();

  const rows: Row[] = [];
  for (const { what, rounds, target, typecheck, script, expected } of CASES) {
    const pairs = await repeat(rounds + 3, async (round) => {
      const code = script(round, (name) => `mcp.lab.${name}`, "await ");
      const own = await milliseconds(async () =>
        assert.deepEqual(
          (await value<any>(client, "execute_code", { code, typecheck })).value,
          expected(round),
        ),
      );
      return {
        own,
        peer: await timePeer(
          script(round, (name) => `tools.lab_${name}`, ""),
          expected(round),
        ),
      };
    });
    const typical = (side: "own" | "peer") => median(pairs.slice(3).map((pair) => pair[side]));
    rows.push({
      what,
      value: typical("own"),
      unit: "ms",
      baseline: { name: "@utcp/code-mode", value: typical("peer") },
      target,
    });
  }
  DJANGO.unpack(project);
  return [...rows, await bytesForOneTask(client)];
}

const TASK = { scope: "django/utils/html.py", kinds: ["function"] };

/** Which five functions of a module are used most? The script is also read, with the types that it needs. */
async function bytesForOneTask(client: RawClient): Promise<Row> {
  const read = async (tool: string, args: object) => {
    const { isError, content } = await client.call(tool, args);
    assert.ok(!isError, content[0]?.text);
    return JSON.stringify(args).length + Buffer.byteLength(content[0]?.text ?? "");
  };
  const code = `const { symbols } = await mcp.patchbay.search_symbols(${JSON.stringify(TASK)});
const uses = await Promise.all(symbols.map((it) => mcp.patchbay.find_references({ symbolId: it.stableId })));
return uses.sort((a, b) => b.total - a.total).slice(0, 5).map((it) => [it.symbol.name, it.total]);`;
  let byScript = await read("execute_code", { code });
  for (const query of ["search_symbols", "find_references"])
    byScript += await read("search_tools", { query, limit: 1 });

  const { symbols } = await value<any>(client, "search_symbols", TASK);
  let byCalls = await read("search_symbols", TASK);
  for (const { stableId } of symbols) byCalls += await read("find_references", { symbolId: stableId });
  const baseline = { name: `${symbols.length + 1} calls`, value: byCalls };
  return {
    what: "the five most used functions of django.utils.html",
    value: byScript,
    unit: "bytes",
    baseline,
  };
}
