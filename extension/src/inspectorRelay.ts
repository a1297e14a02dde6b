/**
 * Inspector's page expects to be at the root of its host, and asks for `/assets/…` and `/api/…`. A proxy such as
 * code-server's serves it under a path instead, like `/proxy/6274/`, where those requests miss it and the page stays
 * blank. This relay stands between the two, and makes the page ask below its own path.
 */
import { once } from "node:events";
import { createServer, type IncomingMessage, request, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { pipeline } from "node:stream";
import { text } from "node:stream/consumers";

const SCRIPT_NAME = "stay-below-path.js";
const SCRIPT = `{
  const base = new URL(".", document.currentScript.src);
  const plainFetch = fetch;
  globalThis.fetch = (target, options) => {
    const url = new URL(target instanceof Request ? target.url : target, location.href);
    if (url.origin !== base.origin || url.pathname.startsWith(base.pathname)) return plainFetch(target, options);
    const moved = new URL("." + url.pathname + url.search, base);
    return plainFetch(target instanceof Request ? new Request(moved, target) : moved, options);
  };
}`;

export interface Relay {
  origin: string;
  close(): void;
}

export async function startRelay(inspectorOrigin: string): Promise<Relay> {
  const server = createServer((asked, answer) => relay(inspectorOrigin, asked, answer)).listen(
    0,
    "127.0.0.1",
  );
  await once(server, "listening");
  return {
    origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
    close: () => server.close().closeAllConnections(),
  };
}

function relay(inspectorOrigin: string, asked: IncomingMessage, answer: ServerResponse): void {
  if (asked.url === `/${SCRIPT_NAME}`) {
    answer.writeHead(200, { "content-type": "text/javascript" }).end(SCRIPT);
    return;
  }
  // The other headers go on as they are, so that Inspector's own checks of the token and the origin hold.
  const headers = { ...asked.headers, "accept-encoding": "identity" };
  const onward = request(inspectorOrigin, { method: asked.method, path: asked.url, headers }, (reply) => {
    passBack(reply, answer).catch(() => answer.destroy());
  });
  onward.on("error", () => answer.destroy());
  answer.on("close", () => onward.destroy());
  asked.pipe(onward);
}

async function passBack(reply: IncomingMessage, answer: ServerResponse): Promise<void> {
  const { statusCode = 502, headers } = reply;
  if (!/^text\/html|javascript/.test(headers["content-type"] ?? "")) {
    // A proxy that compressed a stream of events would hold them back.
    answer.writeHead(statusCode, { ...headers, "cache-control": "no-store, no-transform" }).flushHeaders();
    pipeline(reply, answer, () => undefined);
    return;
  }
  let body = (await text(reply)).replace(/(["`])\/assets\//g, "$1./assets/");
  if (headers["content-type"]?.startsWith("text/html")) {
    body = body.replace("<head>", `<head><script src="./${SCRIPT_NAME}"></script>`);
  }
  delete headers["content-length"];
  answer.writeHead(statusCode, headers).end(body);
}
