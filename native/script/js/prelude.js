// Gives a script `mcp` and `console`, in any runtime. `send` takes a message for the worker, as JSON.
(send) => {
  const { parse, stringify } = JSON;
  const tell = (message) => send(stringify(message));
  const waiting = new Map();
  const timeouts = new Set();
  const rejections = new Map();
  let lastId = 0;
  let onProgress = () => {};

  /** JSON that keeps what JSON would drop or choke on. */
  function serialize(value) {
    const ancestors = [];
    return stringify(value, function (_, item) {
      if (typeof item === "bigint") return String(item);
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

  function show(value) {
    return typeof value === "object" && !(value instanceof Error) ? serialize(value) : String(value);
  }

  function call(server, tool, args = {}) {
    // Made now, so that its stack has the script's line.
    const error = new Error();
    return new Promise((resolve, reject) => {
      const request = `{"call":{"id":${++lastId},"server":${serialize(server)},"tool":${serialize(tool)}`;
      send(`${request},"arguments":${serialize(args) ?? "null"}}}`);
      waiting.set(lastId, (reply) =>
        reply.error ? reject(Object.assign(error, { name: "ToolError" }, reply.error)) : resolve(reply.value),
      );
    });
  }

  /** Has every name, but those by which the language asks an object what it is. */
  function anyName(get) {
    const isName = (name) => typeof name === "string" && name !== "then" && name !== "toJSON";
    return new Proxy({}, { get: (_, name) => (isName(name) ? get(name) : undefined) });
  }

  function fail(error) {
    const { name, code, message, suggestedFixes, stack } = Object(error);
    const thrown = name === "ToolError" ? { code, message, suggestedFixes } : { message: show(error) };
    send(serialize({ thrown: { ...thrown, stack: String(stack ?? "") } }));
  }

  const mcp = anyName((server) => anyName((tool) => (args) => call(server, tool, args)));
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
    async start(compile) {
      try {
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
