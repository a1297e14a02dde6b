// Finds the test runner among the processes that a test script starts, and gives it the reporter and
// the selection. NODE_OPTIONS loads this into each of them, so the script itself runs as it is written.
//
// The selection only ever narrows what the script would run. A file that the script leaves out may
// need another script's database.
const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const { isMainThread } = require("node:worker_threads");
const { emit } = require("./events.cjs");
const request = require("./request.json");

const OPTION = /--require "[^"]*\/patchbay-tests-[^"]*\/hook\.cjs"/.exec(process.env.NODE_OPTIONS)?.[0] ?? "";
const SHIMS = path.join(__dirname, "bin");
/** What `node --test` runs when it is given no file. */
const NODE_DEFAULTS = /(^|\/)(test\/.*|test(-[^/]*)?\.\w+|[^/]*[._-]test\.\w+)$/;

const beside = (name) => path.join(__dirname, name);
const has = (words, option) => words.some((word) => option.test(word));
const pathWithoutShims = () => (process.env.PATH ?? "").split(path.delimiter).filter((it) => it !== SHIMS);

/** A script may set NODE_OPTIONS anew. Then a `node` at the front of the PATH adds this file again. */
function stayInReach() {
  if (process.platform === "win32") return;
  const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  if (!fs.existsSync(SHIMS)) {
    const command = `NODE_OPTIONS="$NODE_OPTIONS "${quoted(OPTION)} exec ${quoted(process.execPath)} "$@"`;
    fs.mkdirSync(SHIMS);
    fs.writeFileSync(path.join(SHIMS, "node"), `#!/bin/sh\n${command}\n`, { mode: 0o755 });
    process.env.PATH = [SHIMS, ...pathWithoutShims()].join(path.delimiter);
  }
}

/** From here on the processes are the tests' own, and a runner that one of them starts is left alone. */
function takeCharge(runner) {
  process.env.PATH = pathWithoutShims().join(path.delimiter);
  process.env.NODE_OPTIONS = (process.env.NODE_OPTIONS ?? "").replaceAll(OPTION, "").trim();
  if (!process.env.NODE_OPTIONS) delete process.env.NODE_OPTIONS;
  emit("chose", { runner, words: [] });
}

/** The results are filtered afterwards too, so a script's own pattern can stand. */
function namePattern(words, option) {
  const hasOwn = has(words, /^(-t|--testNamePattern|--test-name-pattern)(=|$)/);
  return request.pattern && !hasOwn ? [`${option}=${request.pattern}`] : [];
}

function steerJest(words, main) {
  takeCharge("jest");
  const added = [`--reporters=${beside("jest.cjs")}`, "--passWithNoTests", "--forceExit"];
  added.push("--testLocationInResults", "--watchman=false", ...namePattern(words, "--testNamePattern"));
  if (!has(words, /^--verbose/)) added.push("--verbose=false");
  let kept = words.filter((word) => !/^--watch(All)?(=|$)/.test(word));
  if (request.files) {
    process.env.PATCHBAY_JEST_VERSION = require(path.join(main, "../../package.json")).version;
    // A few tests cannot meet the whole suite's thresholds.
    kept = kept.filter((word) => !/^--(coverage|collectCoverage)(=|$)/.test(word));
    added.push(`--filter=${beside("jest-filter.cjs")}`, "--coverage=false");
  }
  process.argv.splice(2, Infinity, ...kept, ...added, ...request.arguments);
}

function steerVitest(words) {
  if (["bench", "init", "list"].includes(words[0])) return;
  takeCharge("vitest");
  const added = [`--reporter=${beside("vitest.mjs")}`, ...namePattern(words, "--testNamePattern")];
  if (!has(words, /^--passWithNoTests/)) added.push("--passWithNoTests");
  if (!has(words, /^--(no-)?cache/)) added.push("--no-cache");
  let kept = words.filter((word) => !/^(-w|--watch|--no-watch|--ui|--run)(=|$)/.test(word));
  if (["run", "watch", "dev"].includes(kept[0])) kept.shift();
  if (request.files) {
    kept = kept.filter((word) => !/^--coverage(\.enabled)?(=|$)/.test(word));
    added.push("--coverage.enabled=false");
  }
  process.argv.splice(2, Infinity, "run", ...kept, ...added, ...request.arguments);
}

function steerMocha(words) {
  takeCharge("mocha");
  // The script's reporter is replaced, since mocha takes only one.
  const isReporter = (word) => /^(-R|--reporter)$/.test(word);
  const kept = words.filter(
    (word, at) =>
      !isReporter(word) && !isReporter(words[at - 1]) && !/^(-w|--watch|--reporter=.*)$/.test(word),
  );
  const added = [`--reporter=${beside("mocha.cjs")}`, "--exit", "--no-watch"];
  // The reporter selects the tests, and so they must be in its process.
  if (request.files) added.push("--no-parallel");
  process.argv.splice(2, Infinity, ...kept, ...added, ...request.arguments);
}

/** Whether `node --test PLACES` would run the file. A place is a file, a folder or a glob. */
function isRunByNode(file, places) {
  const relative = path.relative(".", file).replaceAll(path.sep, "/");
  if (places.length === 0) return !relative.startsWith("../") && NODE_DEFAULTS.test(relative);
  return places.some((place) => {
    const inside = path.relative(place, file).replaceAll(path.sep, "/");
    if (inside === "") return true;
    if (!inside.startsWith("../")) return NODE_DEFAULTS.test(`${path.basename(place)}/${inside}`);
    return fs.globSync !== undefined && path.matchesGlob(relative, path.normalize(place));
  });
}

/** Node has read its options by now, so the tests run in a second process. */
function runNodeTests(places) {
  takeCharge("node:test");
  if (request.files) {
    const files = request.files.filter((file) => !request.isScripted || isRunByNode(file, places));
    if (files.length === 0) {
      emit("done");
      process.exit(0);
    }
    // From Node 21 on, a file's name is read as a glob.
    const literal = (name) => (fs.globSync ? name.replace(/[[*?{(]/g, "[$&]") : name);
    places = files.map((file) => `./${literal(path.relative(".", file).replaceAll(path.sep, "/"))}`);
  }
  const dropped = request.files ? /^--(test|watch|experimental-test-coverage)$/ : /^--(test|watch)$/;
  const options = process.execArgv.filter((word) => !dropped.test(word));
  // Node pairs reporters with destinations by their order, and wants one for each once there are two.
  const all = [...options, ...(process.env.NODE_OPTIONS ?? "").split(" ")];
  if (has(all, /^--test-reporter(=|$)/) && !has(all, /^--test-reporter-destination/)) {
    options.push("--test-reporter-destination=stdout");
  }
  options.push(`--test-reporter=${pathToFileURL(beside("node.mjs"))}`, "--test-reporter-destination=stdout");
  options.push(...namePattern(options, "--test-name-pattern"), ...request.arguments);
  const { status } = spawnSync(process.execPath, [...options, "--test", ...places], { stdio: "inherit" });
  process.exit(status ?? 1);
}

function mainFile() {
  try {
    return require.resolve(process.argv[1]);
  } catch {
    // The code came from an argument or from stdin.
    return "";
  }
}

function steer() {
  if (process.execArgv.includes("--test")) return runNodeTests(process.argv.slice(1));
  const main = mainFile();
  const words = process.argv.slice(2);
  if (/[\\/]jest(-cli)?[\\/]bin[\\/]jest\.js$/.test(main)) steerJest(words, main);
  else if (/[\\/]vitest[\\/]vitest\.mjs$/.test(main)) steerVitest(words);
  else if (/[\\/]mocha[\\/]bin[\\/]_?mocha(\.js)?$/.test(main)) steerMocha(words);
  else if (request.nodeTests.includes(main) && words.length === 0) runNodeTests([main]);
  else stayInReach();
}

// NODE_TEST_CONTEXT marks a file that a script's own call of node:test's `run` has started.
if (isMainThread && !process.env.NODE_TEST_CONTEXT) steer();
