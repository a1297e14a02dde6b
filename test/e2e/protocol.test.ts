import assert from "node:assert/strict";
import { describe, test } from "node:test";
import type { find_references } from "../../extension/src/generated/tools";
import { failure, STATELESS, uses, value } from "../support/agents";
import { Project } from "../support/project";
import { USES_OF_TOTAL } from "../support/shop";
import { eventually } from "../support/waiting";

for (const transport of ["stdio", "http"] as const) {
  for (const stateless of [false, true]) {
    describe(`an agent on ${transport}, ${stateless ? "stateless" : "with a handshake"}`, () => {
      test("finds references, and is shown as connected", async (t) => {
        const project = Project.for(t);
        const agent = await project[transport]({ name: "scout", stateless });
        assert.match(agent.getInstructions() ?? "", /find_references/);
        assert.deepEqual(await uses(agent, "Cart.total"), USES_OF_TOTAL);
        assert.deepEqual(await uses(agent, "tax"), ["tools/tax.py:6"]);

        const text = await agent.callTool({ name: "findReferences", arguments: { symbolId: "Cart.total" } });
        assert.equal(text.structuredContent, undefined);
        assert.match(JSON.stringify(text.content), /cart\.total\(\) === 0/);

        await eventually(async () => {
          const shown = (await project.status()).clients.map((it) => [it.name, it.transport, it.protocol]);
          assert.deepEqual(shown, [["scout", transport, stateless ? STATELESS : "2025-11-25"]]);
        });
      });

      test("is told what is wrong with a call", async (t) => {
        const agent = await Project.for(t)[transport]({ stateless });
        await assert.rejects(agent.callTool({ name: "find_refrences" }), /did you mean `find_references`/);
        for (const [args, expected] of [
          [{}, /`symbolId`.*required/],
          [{ symbolID: "x" }, /`symbolID`.*Did you mean `symbolId`/],
          [{ symbolId: "x", limit: "many" }, /`limit`.*integer/],
        ] as const) {
          const { code, message, suggestedFixes } = await failure(agent, "find_references", args);
          assert.equal(code, "INVALID_ARGUMENTS");
          assert.match([message, ...suggestedFixes].join(" "), expected);
        }
        assert.deepEqual(await uses(agent, "Cart.total", { scope: null }), USES_OF_TOTAL);
      });

      test("reads the engine's resources", async (t) => {
        const agent = await Project.for(t)[transport]({ stateless });
        assert.ok(
          (await agent.listResources()).resources.some(({ uri }) => uri === "patchbay://architecture"),
        );
        const { resourceTemplates } = await agent.listResourceTemplates();
        assert.ok(
          resourceTemplates.some(({ uriTemplate }) => uriTemplate === "patchbay://symbol/{symbolId}"),
        );
        const read = async (uri: string) => JSON.stringify((await agent.readResource({ uri })).contents);
        assert.match(await read("patchbay://architecture"), /checkout/);
        assert.match(await read("patchbay://symbol/Cart.total"), /prices\.reduce/);
        await assert.rejects(read("patchbay://nothing"), /unknown resource/);
      });

      test("gets its own answer to each of 200 calls at once", async (t) => {
        const names = Array.from({ length: 200 }, (_, index) => `f${index}`);
        const source = names.map((name) => `function ${name}() {} ${name}();`).join("\n");
        const agent = await Project.for(t, { "many.ts": source })[transport]({ stateless });
        assert.deepEqual(
          await Promise.all(names.map((name) => uses(agent, name))),
          names.map((_, index) => [`many.ts:${index + 1}`]),
        );
      });

      test("gets a result of 8 MB whole", async (t) => {
        const folder = ["a", "b"].map((letter) => letter.repeat(150)).join("/");
        const files = { [`${folder}/calls.ts`]: `function f() {}\n${"f();\n".repeat(10_000)}` };
        const agent = await Project.for(t, files)[transport]({ stateless });
        const args = { symbolId: "f", limit: 10_000 };
        const result = await agent.callTool({
          name: "find_references",
          arguments: { ...args, format: "json" },
        });
        assert.ok(JSON.stringify(result).length > 8e6);
        assert.equal(
          (await value<find_references.Result>(agent, "find_references", args)).references.length,
          10_000,
        );
      });
    });
  }
}

test("the default listing is small and flat, and other toolsets are a flag or a setting away", async (t) => {
  const project = Project.for(t);
  const names = async (...flags: string[]) =>
    (await (await project.stdio({}, ...flags)).listTools()).tools.map(({ name }) => name);
  const agent = await project.stdio();
  const listing = JSON.stringify(await agent.listTools());
  assert.ok(listing.length < 14_000, `${listing.length} bytes`);
  assert.doesNotMatch(listing, /outputSchema|\$ref|\$defs|patchbay\/toolset|cache_stats/);
  await value(agent, "cache_stats");

  assert.ok((await names("--toolsets", "all")).includes("cache_stats"));
  project.write({ ".patchbay.json": Buffer.from('\uFEFF{ "toolsets": ["admin",], // mine\r\n}', "utf16le") });
  assert.ok((await names()).includes("cache_stats"));
  assert.ok(!(await names()).includes("find_references"));
});

test("a request over the message limit is TOO_LARGE, and the connection lives", async (t) => {
  const agent = await Project.for(t).stdio();
  assert.equal((await failure(agent, "search_symbols", { query: "x".repeat(33 << 20) })).code, "TOO_LARGE");
  assert.deepEqual(await uses(agent, "Cart.total"), USES_OF_TOTAL);
});

test("malformed lines are answered, and the connection lives", async (t) => {
  const client = Project.for(t).raw();
  await client.initialize();
  for (const [line, code] of [
    ['{"id": 1, "method": ', -32700],
    [Buffer.from([0xff, 0xfe, 0x00]), -32700],
    ["[]", -32600],
    ['{"id": 1, "method": "tools/call"}', -32602],
    ['{"id": 1, "method": "no/such"}', -32601],
    [`{"id": 1, "method": "no/such", "params": {"a": ${"[".repeat(1e5)}${"]".repeat(1e5)}}}`, -32601],
  ] as const) {
    client.send(line);
    assert.equal((await client.receive()).error?.code, code);
  }
  assert.match((await client.call("find_references", { symbolId: "tax" })).content[0]?.text ?? "", /tax\.py/);
});

test("one bare line on a pipe is answered", async (t) => {
  const project = Project.for(t);
  for (const [method, expected] of [
    ["initialize", /"protocolVersion":"2025-11-25"/],
    ["tools/list", /"name":"find_references"/],
  ] as const) {
    const { code, stdout } = await project.run(["mcp"], {
      input: JSON.stringify({ jsonrpc: "2.0", id: 1, method }),
    });
    assert.equal(code, 0);
    assert.match(JSON.stringify(JSON.parse(stdout)), expected);
  }
});

test("each revision is agreed to, and an unknown one is told the choices", async (t) => {
  const client = Project.for(t).raw();
  for (const protocolVersion of ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"]) {
    const { result } = await client.request<{ protocolVersion: string }>("initialize", { protocolVersion });
    assert.equal(result?.protocolVersion, protocolVersion);
  }
  const _meta = { "io.modelcontextprotocol/protocolVersion": "2099-01-01" };
  const { error } = await client.request("tools/list", { _meta });
  assert.equal(error?.code, -32022);
  assert.match(JSON.stringify(error), new RegExp(STATELESS));
});

test("--verbose logs calls, times and the cache to stderr", async (t) => {
  const client = Project.for(t).raw("mcp", "--verbose");
  await client.initialize();
  await client.call("find_references", { symbolId: "tax" });
  await eventually(() => {
    assert.match(client.stderr, /raw: tools\/call find_references answered in [\d.]+ ms/);
    assert.match(client.stderr, /engine: .*miss/);
  });
});
