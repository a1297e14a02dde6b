// A thread of the worker. It owns the channel to the supervisor, and so can act while the main thread is busy.
"use strict";
const { Session } = require("node:inspector");
const { Socket } = require("node:net");
const { parentPort, workerData } = require("node:worker_threads");
const { endWorker, readLines } = require("./wire.cjs");

const CHANNEL_FD = 3;
/** A main thread that has not taken up an interrupt in this time is stuck in a loop. */
const PATIENCE_MS = 250;

const mainThread = /** @type {import("node:worker_threads").MessagePort} */ (parentPort);
const channel = new Socket({ fd: CHANNEL_FD, readable: true, writable: true });
let isEvaluating = false;
let isTerminating = false;
/** @type {NodeJS.Timeout | undefined} */
let insisting;
/** @type {object | undefined} */
let outcome;

/** @param {object} message */
function send(message) {
  channel.write(`${JSON.stringify(message)}\n`);
}

/** Waits for a termination that is under way, which would otherwise hit the next evaluation. */
function deliverOutcome() {
  if (!outcome || isTerminating) return;
  clearInterval(insisting);
  send({ outcome });
  [isEvaluating, insisting, outcome] = [false, undefined, undefined];
}

function terminateRunningCode() {
  if (isTerminating) return;
  isTerminating = true;
  // Connected only for the moment, since Node waits for a debugger of another thread when it exits.
  const session = new Session();
  session.connectToMainThread();
  session.post("Runtime.terminateExecution", () => {
    session.disconnect();
    isTerminating = false;
    deliverOutcome();
  });
}

function interrupt() {
  // Shared memory, because the main thread must know of it before it reads its next message.
  Atomics.store(workerData.isInterrupted, 0, 1);
  mainThread.postMessage({ interrupt: true });
  insisting ??= setInterval(() => {
    terminateRunningCode();
    mainThread.postMessage({ interrupt: true });
  }, PATIENCE_MS);
}

readLines(channel, (line) => {
  const message = JSON.parse(line);
  if (message.interrupt) return isEvaluating ? interrupt() : undefined;
  if ("code" in message) {
    isEvaluating = true;
    Atomics.store(workerData.isInterrupted, 0, 0);
  }
  mainThread.postMessage(message);
});

mainThread.on("message", (message) => {
  if (!message.outcome) return send(message);
  if (isEvaluating) outcome ??= message.outcome;
  deliverOutcome();
});

channel.on("error", () => undefined).on("close", () => endWorker(process.pid));
