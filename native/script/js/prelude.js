// Gives a script `mcp` and `console`, in any runtime. `send` takes a message for the worker, as JSON.
(send) => {
  const { parse, stringify } = JSON;
  const tell = (message) => send(stringify(message));
  const waiting = new Map();
  const timeouts = new Set();
  const rejections = new Map();
  const blocksOfText = new Map();
  let lastId = 0;
  let onProgress = () => {};

  /** JSON that keeps what JSON would drop or choke on. `exact` may give the text for a number or a BigInt. */
  function serialize(value, exact) {
    const ancestors = [];
    return stringify(value, function (key, item) {
      const given = this[key];
      if (typeof given === "bigint") return exact?.(given) ?? String(given);
      if (typeof item === "number") return exact?.(item) ?? item;
      if (typeof item === "string") return item.toWellFormed();
      if (typeof item !== "object" || item === null) return item;
      while (ancestors.length > 0 && ancestors.at(-1).shown !== this) ancestors.pop();
      if (ancestors.some((ancestor) => ancestor.item === item)) return "[circular]";
      let shown = item;
      if (item instanceof Map) shown = Object.fromEntries(item);
      if (item instanceof Set) shown = [...item];
      if (item instanceof Error) shown = { name: item.name, message: item.message, ...item };
      if (item instanceof Promise) shown = ["a promise that was not awaited"];
      ancestors.push({ item, shown });
      return shown;
    });
  }

  /** A BigInt goes to a tool as a number, with every digit. */
  function serializeArguments(args) {
    let mark;
    const json = serialize(args, (number) => {
      if (typeof number === "bigint") {
        mark ??= `integer${Math.random().toString(36).slice(2)}:`;
        return mark + number;
      }
      if (Number.isInteger(number) && !Number.isSafeInteger(number) && Math.abs(number) <= 2 ** 64) {
        throw new RangeError(
          `${number} is past the integers that a number holds exactly; pass a BigInt, as in 123n`,
        );
      }
      return undefined;
    });
    return mark ? json.replace(new RegExp(`"${mark}(-?\\d+)"`, "g"), "$1") : (json ?? "null");
  }

  /** The hub names the integers that parsing has rounded, and gives the content blocks if the script may read them. */
  function valueOf({ value, integers = [], content }) {
    const holder = { value };
    for (const [path, digits] of integers) {
      const keys = ["value", ...path];
      const last = keys.pop();
      keys.reduce((object, key) => object[key], holder)[last] = BigInt(digits);
      // Or `JSON.stringify` would throw on the result.
      BigInt.prototype.toJSON ??= function () {
        return String(this);
      };
    }
    if (content) addContent(holder.value, content);
    return holder.value;
  }

  /** Lets `result.content[0].text` work, as in MCP's own examples, whatever the value is. */
  function addContent(value, content) {
    if (typeof value === "string") {
      // A string can hold no property of its own.
      if (blocksOfText.size === 0) {
        const get = function () {
          return blocksOfText.get(String(this));
        };
        Object.defineProperty(String.prototype, "content", { get, configurable: true });
      }
      blocksOfText.set(value, content);
    } else if (typeof value === "object" && value !== null) {
      for (const [name, field] of [
        ["content", content],
        ["structuredContent", value],
      ]) {
        if (!(name in value))
          Object.defineProperty(value, name, { value: field, writable: true, configurable: true });
      }
    }
  }

  function show(value) {
    return typeof value === "object" && !(value instanceof Error) ? serialize(value) : String(value);
  }

  function toolNamed(server, tool) {
    const names = `"server":${serialize(server)},"tool":${serialize(tool)}`;
    return (args = {}) => {
      // Made now, so that its stack has the script's line.
      const error = new Error();
      return new Promise((resolve, reject) => {
        const json = serializeArguments(args);
        send(`{"call":{"id":${++lastId},${names},"arguments":${json}}}`);
        waiting.set(lastId, (reply) =>
          reply.error
            ? reject(Object.assign(error, { name: "ToolError" }, reply.error))
            : resolve(valueOf(reply)),
        );
      });
    };
  }

  /** Makes each name's value once, since a loop asks for the same tool again and again. */
  function remembering(make) {
    const made = new Map();
    return (name) => made.get(name) ?? made.set(name, make(name)).get(name);
  }

  /** Has every name. The language asks an object what it is by two of them, and is not given a tool then. */
  function anyName(get, isAwaited = false) {
    const member = (name) => {
      if (name !== "then" && name !== "toJSON") return typeof name === "string" ? get(name) : undefined;
      if (name === "then" && isAwaited) return undefined;
      return (first) => {
        if (typeof first === "function") return first(anyName(get, true));
        return typeof first === "string" ? {} : get(name)(first);
      };
    };
    return new Proxy({}, { get: (_, name) => member(name) });
  }

  function fail(error) {
    const { name, code, message, suggestedFixes, stack } = Object(error);
    const thrown = name === "ToolError" ? { code, message, suggestedFixes } : { message: show(error) };
    send(serialize({ thrown: { ...thrown, stack: String(stack ?? "") } }));
  }

  const mcp = anyName(remembering((server) => anyName(remembering((tool) => toolNamed(server, tool)))));
  const print = (...values) => tell({ print: `${values.map(show).join(" ")}\n`.toWellFormed() });
  const printers = ["log", "info", "warn", "error", "debug", "dir", "table"].map((name) => [name, print]);
  globalThis.mcp = mcp;
  globalThis.console = Object.assign(globalThis.console ?? {}, Object.fromEntries(printers));

  /** Counts the script's timeouts. Returns a way to wait until all that is ready has run. */
  function watchTimeouts() {
    const { setTimeout: set, clearTimeout: clear } = globalThis;
    const forget = (id) => timeouts.delete(id) && onProgress();
    globalThis.setTimeout = (callback, delay, ...args) => {
      const id = set(() => (forget(id), callback(...args)), delay);
      timeouts.add(id);
      return id;
    };
    globalThis.clearTimeout = (id) => (forget(id), clear(id));
    return () => new Promise((resolve) => set(resolve));
  }

  /** What was not awaited is still meant to happen. Once there is a value, a timeout is likelier a deadline. */
  async function finishLeftovers(value, nextTurn) {
    const isBusy = () => waiting.size > 0 || (value === undefined && timeouts.size > 0);
    for (await nextTurn(); isBusy(); await nextTurn()) {
      await new Promise((resolve) => (onProgress = resolve));
    }
    if (timeouts.size > 0) print(`[timeouts dropped when the script returned: ${timeouts.size}]`);
    for (const reason of rejections.values()) throw reason;
  }

  return {
    tell,
    fail,
    async start(compile, args) {
      try {
        globalThis.args = parse(args);
        const nextTurn = watchTimeouts();
        let value = await compile()();
        if (typeof value === "function") value = await value(mcp);
        await finishLeftovers(value, nextTurn);
        send(`{"returned":[${serialize(value) ?? ""}]}`);
      } catch (error) {
        fail(error);
      }
    },
    reply(id, json) {
      waiting.get(id)?.(parse(json));
      waiting.delete(id);
      onProgress();
    },
    noteRejection(promise, reason, isHandled) {
      if (isHandled) rejections.delete(promise);
      else rejections.set(promise, reason);
    },
  };
};
