// The process in which code runs.
"use strict";
const { writeSync } = require("node:fs");
const { join } = require("node:path");
const { Worker } = require("node:worker_threads");
const { Bindings } = require("./bindings.cjs");
const { Evaluator } = require("./evaluator.cjs");
const { createMcp } = require("./mcp.cjs");
const { Modules } = require("./modules.cjs");
const { describeError, describeValue, timedOut, trace } = require("./results.cjs");
const { IMPORT_FUNCTION } = require("./rewrite.cjs");

const endMark = JSON.parse(process.argv[2] ?? "");
process.argv.length = 1;
process.execArgv.length = 0;

const isInterrupted = new Int32Array(new SharedArrayBuffer(4));
const relay = new Worker(join(__dirname, "relay.cjs"), { workerData: { isInterrupted }, execArgv: [] });
const { mcp, settleCall } = createMcp((message) => relay.postMessage(message));
const report = (/** @type {string} */ note) => write(1, `[${note}]\n`);
const modules = new Modules(process.env.PATCHBAY_SESSION_WORKSPACE ?? process.cwd(), process.cwd(), report);
const evaluator = new Evaluator();
Object.assign(globalThis, { mcp, require: modules.require });
const bindings = new Bindings(modules, () => evaluator.lexicalNames(), report);
/** @type {{ code: string, timeout: number } | undefined} */
let current;

/** @param {number} fd @param {string | Uint8Array} data */
function write(fd, data) {
  let rest = Buffer.from(data);
  while (rest.length > 0) {
    try {
      rest = rest.subarray(writeSync(fd, rest));
    } catch (error) {
      if (/** @type {NodeJS.ErrnoException} */ (error).code !== "EAGAIN") throw error;
    }
  }
}

/**
 * Both streams go to one pipe, which keeps their order. They hold no state that an interrupt could break.
 * @param {any} chunk @param {any} [encoding] @param {any} [callback]
 */
function writeOutput(chunk, encoding, callback = encoding) {
  write(
    1,
    typeof chunk === "string" && typeof encoding === "string"
      ? Buffer.from(chunk, /** @type {any} */ (encoding))
      : chunk,
  );
  if (typeof callback === "function") process.nextTick(callback);
  return true;
}

/** @param {{ code: string, timeout: number }} order */
async function evaluate(order) {
  current = order;
  let outcome;
  try {
    await bindings.beforeEvaluation();
    if (current !== order) return;
    const { value: completion } = await evaluator.run(order.code);
    const value = await completion;
    if (current !== order) return;
    if (value !== undefined) Object.assign(globalThis, { _: value });
    outcome = describeValue(value);
  } catch (error) {
    outcome = describeError(error);
  }
  if (current !== order) return;
  if (outcome.error && Atomics.load(isInterrupted, 0)) return interrupt();
  bindings.afterEvaluation(order.code);
  // Node reports unhandled rejections first, so they are part of this output.
  setImmediate(() => current === order && finish(outcome));
}

function interrupt() {
  if (!current || !Atomics.load(isInterrupted, 0)) return;
  evaluator.abandon();
  bindings.afterEvaluation(current.code);
  finish(timedOut(current.timeout));
}

/** @param {import("./results.cjs").Outcome} outcome */
function finish(outcome) {
  write(1, endMark);
  write(2, endMark);
  relay.postMessage({ outcome });
  current = undefined;
}

process.stdout.write = process.stderr.write = writeOutput;
for (const event of ["uncaughtException", "unhandledRejection"]) {
  process.on(event, (error) => write(1, `Uncaught ${trace(error)}\n`));
}
Object.defineProperty(globalThis, IMPORT_FUNCTION, { value: bindings.import.bind(bindings) });

relay.on("exit", () => process.exit(1));
relay.on("message", (message) => {
  if (message.answer) settleCall(message.answer);
  else if (message.interrupt) interrupt();
  else void evaluate(message);
});
