// Runs a script in Node, Deno or Bun. The worker's first line brings the prelude, the script, and
// the mark that tells messages from whatever else is printed.
import { Buffer } from "node:buffer";
import { writeSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import process from "node:process";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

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
    // The script passes for a module in the workspace's root.
    const [dirname, filename] = [process.cwd(), join(process.cwd(), "script.ts")];
    Object.assign(globalThis, { Buffer, process, require: createRequire(filename) });
    Object.assign(globalThis, { __dirname: dirname, __filename: filename });
    globalThis.__meta = { dirname, filename, url: pathToFileURL(filename).href, main: true };
    process.on("uncaughtException", script.fail);
    process.on("unhandledRejection", (reason, promise) => script.noteRejection(promise, reason, false));
    process.on("rejectionHandled", (promise) => script.noteRejection(promise, undefined, true));
    process.on("exit", (status) => status === 0 && script.tell({ returned: [] }));
    return script.start(() => evaluate(message.javascript), message.args);
  });
