// NODE_OPTIONS loads this into each process and thread of a run.
const { isMainThread } = require("node:worker_threads");

const DAY_MS = 86_400_000;
const TIMEOUT_OPTIONS = [
  [/[\\/]jest(-cli)?[\\/]bin[\\/]jest\.js$|[\\/]\.bin[\\/]jest$/, ["--testTimeout"]],
  [/[\\/]vitest[\\/]vitest\.mjs$|[\\/]\.bin[\\/]vitest$/, ["--testTimeout", "--hookTimeout"]],
  [/[\\/]_?mocha(\.js)?$/, ["--timeout"]],
];

/** A test that is paused for long would otherwise fail when it goes on. */
function liftTimeouts() {
  const [, options = []] = TIMEOUT_OPTIONS.find(([runner]) => runner.test(process.argv[1] ?? "")) ?? [];
  const isMissing = (option) => !process.argv.some((word) => word.startsWith(option));
  process.argv.push(...options.filter(isMissing).map((option) => `${option}=${DAY_MS}`));
}

/** From version 5 on, vitest gives its modules source maps only if an inspector seems to be open. */
function askVitestForSourceMaps() {
  const inspector = require("node:inspector");
  const { url } = inspector;
  inspector.url = () => url() ?? "ws://127.0.0.1:0";
  require("node:module").syncBuiltinESMExports();
}

if (isMainThread && process.env.PATCHBAY_DEBUGGER_WAITS) liftTimeouts();
if (process.env.VITEST) askVitestForSourceMaps();
// `node --test` only starts a process for each file, and has no inspector itself.
if (process.env.PATCHBAY_DEBUGGER && !process.execArgv.includes("--test")) {
  require("./adapter.cjs").start(process.env.PATCHBAY_DEBUGGER);
}
