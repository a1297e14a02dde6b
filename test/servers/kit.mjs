// A small MCP server of either era. Unlike an SDK, it can be told to misbehave.
import { createHmac, randomUUID } from "node:crypto";

const KEY = "io.modelcontextprotocol/";
const STATELESS = "2026-07-28";
const CAPABILITY = {
  "elicitation/create": "elicitation",
  "sampling/createMessage": "sampling",
  "roots/list": "roots",
};
const PAGE_SIZE = 5;

export const text = (text) => ({ content: [{ type: "text", text }] });
export const rpcError = (code, message, data) =>
  Object.assign(new Error(message), { rpc: { code, message, data } });

class InputRequired extends Error {
  constructor(inputRequests, requestState) {
    super();
    this.result = { resultType: "input_required", inputRequests, requestState };
  }
}

/** One client's conversation with a server that offers `tools`, `prompts` and `resources`. */
export class Connection {
  secret = randomUUID();
  running = new Map();
  asked = new Map();
  listeners = new Map();
  subscribed = new Set();
  declared = {};

  /** `push` takes the messages that belong to no request. */
  constructor(offer, { stateless = false } = {}, push) {
    Object.assign(this, { offer, stateless, push });
  }

  async receive({ id, method, params = {}, result, error }, send = this.push) {
    if (method === undefined) return this.asked.get(id)?.(result ?? { error });
    if (method === "notifications/cancelled") return this.running.get(params.requestId)?.abort();
    if (id === undefined) return;
    const abort = new AbortController();
    this.running.set(id, abort);
    try {
      const answer = await this.answer(method, params, this.context(id, params, send, abort.signal));
      if (!abort.signal.aborted)
        send({ id, result: this.stateless ? { resultType: "complete", ...answer } : answer });
    } catch (thrown) {
      if (thrown instanceof InputRequired) send({ id, result: thrown.result });
      else send({ id, error: thrown.rpc ?? { code: -32603, message: thrown.message } });
    } finally {
      this.running.delete(id);
    }
  }

  async answer(method, params, context) {
    const { tools = {}, prompts = {}, resources = {}, templates = [], read, instructions } = this.offer;
    const capabilities = this.offer.capabilities ?? {
      tools: { listChanged: true },
      prompts: { listChanged: true },
      resources: { listChanged: true, subscribe: true },
      completions: {},
      logging: {},
    };
    const page = (field, items) => {
      const start = Number(params.cursor ?? 0);
      const nextCursor = start + PAGE_SIZE < items.length ? String(start + PAGE_SIZE) : undefined;
      return { [field]: items.slice(start, start + PAGE_SIZE), nextCursor, ttlMs: 0, cacheScope: "private" };
    };
    const listed = (all, key, defaults) =>
      Object.entries(all).map(([name, it]) => ({
        [key]: name,
        name,
        description: name,
        ...defaults,
        ...it.listed,
      }));
    const run = (all) => (all[params.name].run ?? all[params.name])(params.arguments ?? {}, context);

    switch (method) {
      case this.stateless ? "server/discover" : "initialize":
        this.declared = params.capabilities;
        this.offer.onHandshake?.(this.declared);
        return this.stateless
          ? { supportedVersions: [STATELESS], capabilities, instructions }
          : {
              protocolVersion: "2025-11-25",
              capabilities,
              instructions,
              serverInfo: { name: "fixture", version: "1.0.0" },
            };
      case "tools/list":
        return page("tools", listed(tools, "name", { inputSchema: { type: "object" } }));
      case "prompts/list":
        return page("prompts", listed(prompts, "name"));
      case "resources/list":
        if (this.offer.failsToListResources) throw new Error("the disk is on fire");
        return page("resources", listed(resources, "uri"));
      case "resources/templates/list":
        return page("resourceTemplates", templates);
      case "tools/call":
        return run(tools);
      case "prompts/get":
        return run(prompts);
      case "resources/read": {
        const content = resources[params.uri] ?? read?.(params.uri);
        if (!content)
          throw rpcError(this.stateless ? -32602 : -32002, "no such resource", { uri: params.uri });
        return { contents: [{ uri: params.uri, ...content }] };
      }
      case "completion/complete":
        return { completion: { values: [`${params.argument.value}is`] } };
      case "subscriptions/listen":
        this.listeners.set(context.id, { ...params.notifications, send: context.send });
        context.send({
          method: "notifications/subscriptions/acknowledged",
          params: { _meta: { [`${KEY}subscriptionId`]: context.id }, notifications: params.notifications },
        });
        await context.cancelled;
        this.listeners.delete(context.id);
        return {};
      case "resources/subscribe":
        this.subscribed.add(params.uri);
        return {};
      case "resources/unsubscribe":
        this.subscribed.delete(params.uri);
        return {};
      case "logging/setLevel":
      case "ping":
        return {};
      default:
        throw rpcError(-32601, "Method not found");
    }
  }

  /** Announces a changed list such as "tools", or with `uri` an updated resource. */
  announce(list, uri) {
    const method = uri ? "notifications/resources/updated" : `notifications/${list}/list_changed`;
    if (!this.stateless && (!uri || this.subscribed.has(uri))) this.push({ method, params: { uri } });
    for (const [id, listener] of this.listeners) {
      const isWanted = uri ? listener.resourceSubscriptions?.includes(uri) : listener[`${list}ListChanged`];
      if (isWanted) listener.send({ method, params: { uri, _meta: { [`${KEY}subscriptionId`]: id } } });
    }
  }

  context(id, params, send, signal) {
    const meta = params._meta ?? {};
    const capabilities = (this.stateless ? meta[`${KEY}clientCapabilities`] : this.declared) ?? {};
    return {
      id,
      meta,
      send,
      capabilities,
      connection: this,
      cancelled: new Promise((resolve) => signal.addEventListener("abort", resolve)),
      progress(progress, total) {
        const { progressToken } = meta;
        if (progressToken !== undefined)
          send({ method: "notifications/progress", params: { progressToken, progress, total } });
      },
      log: (data) => {
        if (!this.stateless || meta[`${KEY}logLevel`])
          send({ method: "notifications/message", params: { level: "info", data } });
      },
      /** Puts `requests`, by key, to the client, and gives the answers by the same keys. */
      ask: async (requests) => {
        const missing = Object.values(requests).find(({ method }) => !capabilities[CAPABILITY[method]]);
        if (missing && this.stateless) {
          throw rpcError(-32021, "a capability is missing", {
            requiredCapabilities: { [CAPABILITY[missing.method]]: {} },
          });
        }
        if (this.stateless) return this.answersSoFar(requests, params);
        const put = ([key, request]) =>
          new Promise((resolve) => {
            const id = randomUUID();
            this.asked.set(id, (answer) => resolve([key, answer]));
            send({ id, ...request });
          });
        return Object.fromEntries(await Promise.all(Object.entries(requests).map(put)));
      },
    };
  }

  /** A stateless tool runs from its start in each round, with earlier answers in its signed state. */
  answersSoFar(requests, { requestState, inputResponses }) {
    const seal = (json) => `${createHmac("sha256", this.secret).update(json).digest("hex")}${json}`;
    const earlier = requestState?.slice(64) ?? "{}";
    if (requestState && seal(earlier) !== requestState) throw rpcError(-32602, "the state was changed");
    const answers = { ...JSON.parse(earlier), ...inputResponses };
    const open = Object.entries(requests).filter(([key]) => !(answers[key] instanceof Object));
    if (open.length > 0) throw new InputRequired(Object.fromEntries(open), seal(JSON.stringify(answers)));
    return answers;
  }
}
