// `await mcp.server.tool({...})` for evaluated code.
"use strict";

/** A tool call that failed. */
class McpError extends Error {
  code = "SCRIPT_ERROR";
  /** @type {string[]} */
  suggestedFixes = [];
}
McpError.prototype.name = "McpError";

/**
 * An object that has every name, except those by which `await` and JSON probe an object.
 * @param {(name: string) => unknown} member
 */
function everyName(member) {
  return new Proxy(Object.create(null), {
    get: (_, name) =>
      typeof name === "symbol" || name === "then" || name === "toJSON" ? undefined : member(name),
  });
}

/** @param {(message: object) => void} send */
function createMcp(send) {
  /** @type {Map<number, (result: any) => void>} */
  const pending = new Map();
  let lastId = 0;

  /** @param {string} server @param {string} tool @param {unknown} args */
  async function call(server, tool, args = {}) {
    if (typeof args !== "object" || args === null || Array.isArray(args)) {
      throw new TypeError(`mcp.${server}.${tool} takes one object of arguments`);
    }
    // Made now, while the stack still shows the caller.
    const failure = new McpError();
    const id = ++lastId;
    send({ id, call: { server, tool, arguments: JSON.parse(JSON.stringify(args)) } });
    const { value, error } = await new Promise((resolve) => pending.set(id, resolve));
    if (!error) return value;
    failure.stack = failure.stack?.replace(/^.*/, () => `McpError: ${error.message}`);
    failure.message = error.message;
    failure.suggestedFixes = error.suggestedFixes ?? [];
    if (typeof error.code === "string") failure.code = error.code;
    throw failure;
  }

  /** @param {{ id: number, result?: object, error?: object }} response */
  function settleCall({ id, result, error }) {
    pending.get(id)?.(result ?? { error });
    pending.delete(id);
  }

  const mcp = everyName((server) =>
    everyName((tool) => (/** @type {unknown} */ args) => call(server, tool, args)),
  );
  return { mcp, settleCall };
}

module.exports = { McpError, createMcp };
