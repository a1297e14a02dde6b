// `await mcp.server.tool({...})` for evaluated code.
"use strict";
const { randomUUID } = require("node:crypto");

/** A tool call that failed. */
class McpError extends Error {
  code = "SCRIPT_ERROR";
  /** @type {string[]} */
  suggestedFixes = [];
}
McpError.prototype.name = "McpError";

/**
 * An object that has every name. `await` and JSON probe an object by two of them, and are not given a tool then.
 * @param {(name: string) => any} member
 */
function everyName(member, isAwaited = false) {
  /** @param {string} name */
  const probed = (name) => (/** @type {unknown} */ first) => {
    if (typeof first === "function") return first(everyName(member, true));
    return typeof first === "string" ? {} : member(name)(first);
  };
  return new Proxy(Object.create(null), {
    get(_, name) {
      if (typeof name === "symbol" || (name === "then" && isAwaited)) return undefined;
      return name === "then" || name === "toJSON" ? probed(name) : member(name);
    },
  });
}

/**
 * As JSON text, which passes the threads and the supervisor untouched. A BigInt is a number there, with every digit.
 * @param {object} args
 */
function serialize(args) {
  const mark = `${randomUUID()}:`;
  const json = JSON.stringify(args, (_, item) => {
    if (Number.isInteger(item) && !Number.isSafeInteger(item) && Math.abs(item) <= 2 ** 64) {
      throw new RangeError(
        `${item} is past the integers that a number holds exactly; pass a BigInt, as in 123n`,
      );
    }
    return typeof item === "bigint" ? mark + item : item;
  });
  return json.replace(new RegExp(`"${mark}(-?\\d+)"`, "g"), "$1");
}

/**
 * Puts back, as BigInts, the integers that parsing has rounded.
 * @param {unknown} value
 * @param {[(string | number)[], string][]} integers The keys that lead to each, and its digits.
 */
function withIntegers(value, integers) {
  /** @type {any} */
  const holder = { value };
  for (const [path, digits] of integers) {
    const keys = ["value", ...path];
    const last = keys.pop() ?? "";
    keys.reduce((object, key) => object[key], holder)[last] = BigInt(digits);
  }
  return holder.value;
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
    send({ id, call: { server, tool, argumentsJson: serialize(args) } });
    const { value, integers, error } = await new Promise((resolve) => pending.set(id, resolve));
    if (!error) return withIntegers(value, integers ?? []);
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
