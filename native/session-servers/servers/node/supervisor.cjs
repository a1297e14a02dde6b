// Owns the worker process: gives it one evaluation at a time, collects its output, and interrupts it.
"use strict";
const { spawn } = require("node:child_process");
const { randomUUID } = require("node:crypto");
const { constants } = require("node:os");
const { join } = require("node:path");
const { CappedText, endWorker, readLines } = require("./wire.cjs");

const LONGEST_TIMER_MS = 2 ** 31 - 1;

/**
 * @typedef {import("./results.cjs").Outcome} Outcome
 * @typedef {object} Job
 * @property {unknown} id
 * @property {string} code
 * @property {number} timeout
 * @property {NodeJS.Timeout} timer
 * @property {Set<unknown>} endedStreams The outcome and the ends of the output come in any order.
 * @property {Outcome} [outcome]
 * @property {boolean} [isCancelled]
 * @typedef {object} Listener
 * @property {(id: unknown, result: Outcome & { output: string }) => void} onResult
 * @property {(id: number, params: object) => void} onCall
 */

class Supervisor {
  #endMark = `\0${randomUUID()}\x01`;
  #output = new CappedText();
  /** @type {Job | undefined} */
  #running;
  /** @type {Job[]} */
  #waiting = [];
  #listener;
  #worker;
  /** @type {import("node:stream").Duplex} */
  #channel;

  /** @param {Listener} listener */
  constructor(listener) {
    this.#listener = listener;
    // Stopping a callback halfway leaves Node's stack of async ids uneven, which that check makes fatal.
    const args = [
      "--no-force-async-hooks-checks",
      join(__dirname, "worker.cjs"),
      JSON.stringify(this.#endMark),
    ];
    this.#worker = spawn(process.execPath, args, {
      stdio: ["ignore", "pipe", "pipe", "overlapped"],
      detached: process.platform !== "win32",
      windowsHide: true,
    });
    const [, stdout, stderr, channel] = /** @type {any[]} */ (this.#worker.stdio);
    this.#channel = channel.on("error", () => undefined);
    readLines(channel, (line) => this.#onMessage(JSON.parse(line)));
    this.#collect(stdout);
    this.#collect(stderr);
    // Its last output may still be in the pipes.
    this.#worker.on("exit", (code, signal) => setTimeout(() => this.#onExit(code, signal), 50));
  }

  /** @param {unknown} id @param {string} code @param {number} timeout */
  evaluate(id, code, timeout) {
    const timer = setTimeout(() => this.#stop(job), Math.min(timeout, LONGEST_TIMER_MS));
    /** @type {Job} */
    const job = { id, code, timeout, timer, endedStreams: new Set() };
    this.#waiting.push(job);
    this.#advance();
  }

  /** @param {unknown} id */
  cancel(id) {
    const job = [this.#running, ...this.#waiting].find((it) => it?.id === id);
    if (!job) return;
    job.isCancelled = true;
    this.#stop(job);
  }

  /** @param {object} answer The hub's response to `patchbay/call`. */
  answerCall(answer) {
    this.#send({ answer });
  }

  /** @param {number} status */
  exit(status) {
    if (this.#worker.pid) endWorker(this.#worker.pid);
    process.exit(status);
  }

  /** @param {Job} job */
  #stop(job) {
    if (job === this.#running) return this.#send({ interrupt: true });
    this.#waiting = this.#waiting.filter((it) => it !== job);
    const message = "The code was not run, because earlier code has not stopped yet.";
    const suggestedFixes = ["Try again, or stop the session and start a new one."];
    this.#finish(job, { error: { code: "TIMEOUT", message, suggestedFixes } });
  }

  #advance() {
    const job = this.#running;
    if (job?.outcome && job.endedStreams.size === 2) {
      this.#running = undefined;
      this.#finish(job, job.outcome);
    }
    if (this.#running) return;
    this.#running = this.#waiting.shift();
    if (this.#running) this.#send({ code: this.#running.code, timeout: this.#running.timeout });
  }

  /** @param {Job} job @param {Outcome} outcome */
  #finish(job, outcome) {
    clearTimeout(job.timer);
    if (!job.isCancelled) this.#listener.onResult(job.id, { ...outcome, output: this.#output.take() });
  }

  /** @param {{ id: number, call?: object, outcome?: Outcome }} message */
  #onMessage({ id, call, outcome }) {
    if (call && this.#running) this.#listener.onCall(id, call);
    else if (call)
      this.answerCall({ id, error: { message: "mcp can be called only while an evaluation runs." } });
    else if (this.#running) this.#running.outcome = outcome;
    this.#advance();
  }

  /** @param {import("node:stream").Readable} stream */
  #collect(stream) {
    let held = "";
    stream.setEncoding("utf8").on("data", (chunk) => {
      const parts = (held + String(chunk)).split(this.#endMark);
      const text = parts.join("");
      const start = text.lastIndexOf("\0");
      const cut = start >= 0 && this.#endMark.startsWith(text.slice(start)) ? start : text.length;
      this.#output.add(text.slice(0, cut));
      held = text.slice(cut);
      if (parts.length > 1) this.#running?.endedStreams.add(stream);
      this.#advance();
    });
    stream.on("end", () => this.#onStreamClosed());
  }

  /** Without both streams no evaluation could end, so code that closes one ends the session. */
  #onStreamClosed() {
    setTimeout(() => this.#worker.kill("SIGKILL"), 1000);
  }

  /** @param {number | null} code @param {NodeJS.Signals | null} signal */
  #onExit(code, signal) {
    const cause = signal ? `was ended by ${signal}` : `exited with code ${code}`;
    const report = `${this.#output.take().slice(-2000)}\nNode ${cause}.\n`.trimStart();
    process.stderr.write(report, () => this.exit(signal ? 128 + constants.signals[signal] : (code ?? 1)));
  }

  /** @param {object} message */
  #send(message) {
    this.#channel.write(`${JSON.stringify(message)}\n`);
  }
}

module.exports = { Supervisor };
