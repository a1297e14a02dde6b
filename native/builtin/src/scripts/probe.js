// Finds out what a runtime can do, by trying.
const load = (name) => import(name).catch(() => undefined);
const [files, children] = [await load("node:fs"), await load("node:child_process")];
const { Deno, Bun, process, fetch } = globalThis;
export default {
  version: Deno?.version.deno ?? Bun?.version ?? process?.versions.node,
  capabilities: {
    tools: (await mcp.patchbay.status()) === "heard",
    timers: await new Promise((resolve) => setTimeout(resolve, 0, true)),
    files: files?.existsSync(".") === true,
    network: typeof fetch === "function",
    environment: process?.env !== undefined,
    processes: typeof children?.spawn === "function",
  },
};
