// The thread that holds the socket to Patchbay, and frames the Debug Adapter Protocol.
const { Session } = require("node:inspector");
const { connect } = require("node:net");
const { workerData } = require("node:worker_threads");

const { address, interrupt, port, passed, taken } = workerData;
const [gatewayPort, token] = address.split(":");
/** The debugged thread may be blocked in a system call, and these must not wait for it. */
const ANSWERED_HERE = {
  setBreakpoints: { breakpoints: [] },
  pause: {},
  threads: { threads: [{ id: 1, name: "main" }] },
};
const INTERRUPT_AFTER_MS = 100;
/** With so much unwritten, output is dropped. */
const MAX_BACKLOG_BYTES = 1 << 20;

const socket = connect({ host: "127.0.0.1", port: Number(gatewayPort), noDelay: true });

function write(message) {
  // The trip through UTF-8 replaces a lone surrogate, which Rust refuses in JSON.
  const body = Buffer.from(
    JSON.stringify(message, (_, it) => (typeof it === "string" ? Buffer.from(it).toString() : it)),
  );
  socket.write(Buffer.concat([Buffer.from(`Content-Length: ${body.length}\r\n\r\n`), body]));
}

function pass(message) {
  port.postMessage(message);
  const count = Atomics.add(passed, 0, 1) + 1;
  Atomics.notify(passed, 0);
  setTimeout(() => {
    if (!interrupt || Atomics.load(taken, 0) >= count) return;
    const session = new Session();
    session.connectToMainThread();
    session.post(
      "Runtime.evaluate",
      { expression: message.command === "pause" ? `${interrupt}; debugger` : interrupt },
      () => session.disconnect(),
    );
  }, INTERRUPT_AFTER_MS);
}

function hear(request) {
  const { command, seq } = request;
  const body = ANSWERED_HERE[command];
  if (body) write({ type: "response", request_seq: seq, command, success: true, body });
  if (command !== "threads") pass({ ...request, isAnswered: body !== undefined });
}

let unread = Buffer.alloc(0);
socket.on("data", (bytes) => {
  unread = Buffer.concat([unread, bytes]);
  for (;;) {
    const header = /^Content-Length: (\d+)\r\n\r\n/.exec(unread.toString("latin1", 0, 40));
    const end = header && header[0].length + Number(header[1]);
    if (!header || unread.length < end) break;
    hear(JSON.parse(unread.toString("utf8", header[0].length, end)));
    unread = unread.subarray(end);
  }
});
// `close` follows.
socket.on("error", () => undefined);
socket.on("close", () => {
  pass({ command: "disconnect", isAnswered: true });
  port.close();
});

port.on("message", (message) => {
  if (message.type === "flush") socket.write("", () => pass({}));
  else if (message.event !== "output" || socket.writableLength < MAX_BACKLOG_BYTES) write(message);
});
write({ token, language: "node" });
