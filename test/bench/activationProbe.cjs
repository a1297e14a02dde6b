// Stands in for an extension's entry file. It times each stretch for which that extension holds the thread:
// loading, `activate`, and every callback that descends from them until the promise of `activate` resolves.
const { createHook } = require("node:async_hooks");
const { readFileSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");

const stretches = [];
const descendants = new Set();
let began;
let running;

const hook = createHook({
  init(id) {
    if (began !== undefined) descendants.add(id);
  },
  before(id) {
    if (began === undefined && descendants.has(id)) [began, running] = [now(), id];
  },
  after(id) {
    if (id === running) end();
  },
});

/** Milliseconds, less those in which this thread was ready to run but other programs had the processors. */
function now() {
  const [, waited] = readFileSync("/proc/thread-self/schedstat", "utf8").split(" ");
  return performance.now() - Number(waited) / 1e6;
}

function end() {
  stretches.push(now() - began);
  began = running = undefined;
}

exports.activate = async (context) => {
  hook.enable();
  began = now();
  const activation = require("./measured.js").activate(context);
  end();
  await activation;
  hook.disable();
  writeFileSync(join(__dirname, "stretches.json"), JSON.stringify(stretches));
};
