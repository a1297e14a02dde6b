// Runs a script in Node, Deno or Bun. The worker's first line brings the prelude, the script, and
// the mark that tells messages from whatever else is printed.
import { Buffer } from "node:buffer";
import { writeSync } from "node:fs";
import { createRequire } from "node:module";
import process from "node:process";
import { createInterface } from "node:readline";

const evaluate = eval;

/** Writes at once, so that a script that never yields is still heard. */
function write(text) {
  for (let rest = Buffer.from(text); rest.length > 0;) {
    try {
      rest = rest.subarray(writeSync(1, rest));
    } catch (error) {
      if (error.code !== "EAGAIN") throw error;
    }
  }
}

let script;
createInterface({ input: process.stdin })
  .on("close", () => process.exit(1))
  .on("line", (line) => {
    const message = JSON.parse(line);
    if (script) return script.reply(message.id, message.reply);
    script = evaluate(message.prelude)((json) => write(`${message.mark}${json}\n`));
    Object.assign(globalThis, { Buffer, process, require: createRequire(`${process.cwd()}/`) });
    process.on("uncaughtException", script.fail).on("unhandledRejection", () => {});
    return script.start(() => evaluate(message.javascript));
  });
