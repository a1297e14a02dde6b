// What the supervisor and the worker both need: lines, the cap on text, and the way to end.
"use strict";
const { spawnSync } = require("node:child_process");

const TEXT_LIMIT = 50_000;

/**
 * Unlike `readline`, this does not split at U+2028, which JSON leaves as it is.
 * @param {import("node:stream").Readable} stream
 * @param {(line: string) => void} onLine
 */
function readLines(stream, onLine) {
  let partial = "";
  stream.setEncoding("utf8").on("data", (chunk) => {
    const lines = String(chunk).split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? "";
    for (const line of lines) onLine(line);
  });
}

/** Keeps the head and the tail of text of any length. */
class CappedText {
  #text = "";
  #length = 0;

  /** @param {string} text */
  add(text) {
    this.#length += text.length;
    this.#text += text;
    if (this.#text.length > TEXT_LIMIT) {
      this.#text = this.#text.slice(0, TEXT_LIMIT / 2) + this.#text.slice(-TEXT_LIMIT / 2);
    }
    return this;
  }

  take() {
    const [text, length] = [this.#text, this.#length];
    [this.#text, this.#length] = ["", 0];
    if (length <= TEXT_LIMIT) return text;
    const kept = TEXT_LIMIT / 2 - 50;
    return `${text.slice(0, kept)}\n[... ${length - 2 * kept} characters left out ...]\n${text.slice(-kept)}`;
  }
}

/** @param {string} text */
function capped(text) {
  return new CappedText().add(text).take();
}

/**
 * Ends the worker and what its code has started. On POSIX the worker leads a process group.
 * @param {number} pid
 */
function endWorker(pid) {
  try {
    if (process.platform === "win32") spawnSync("taskkill", ["/T", "/F", "/PID", String(pid)]);
    else process.kill(-pid, "SIGKILL");
  } catch {
    // They have ended already.
  }
}

module.exports = { CappedText, capped, endWorker, readLines };
