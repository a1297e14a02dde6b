// A mocha reporter that selects the tests and writes events.
const { resolve } = require("node:path");
const { capped, compared, emit, identity, withoutLibraryFrames } = require("./events.cjs");
const request = require("./request.json");

function testOf(test) {
  const file = test.file ?? test.parent?.file;
  return identity(file && resolve(file), test.titlePath().filter(Boolean));
}

/** Every file has been loaded by now, since any of them may hold a hook for all tests. */
function narrow(suite, files, pattern) {
  suite.tests = suite.tests.filter((it) => files.has(testOf(it).file) && pattern.test(it.fullTitle()));
  for (const inner of suite.suites) narrow(inner, files, pattern);
}

function failureOf(error, output) {
  return {
    message: `${error.name ?? "Error"}: ${error.message ?? error}`,
    trace: withoutLibraryFrames(error.stack),
    output,
    ...(error.showDiff === false ? {} : compared(error)),
  };
}

module.exports = class {
  printed = "";

  constructor(runner) {
    if (request.files) narrow(runner.suite, new Set(request.files), new RegExp(request.pattern ?? ""));
    if (!runner.isParallelMode?.()) emit("total", { count: runner.suite.total() });
    this.notePrinted(process.stdout);
    this.notePrinted(process.stderr);
    runner.on("test", (test) => {
      this.printed = "";
      emit("started", testOf(test));
    });
    runner.on("retry", (test) => emit("stopped", testOf(test)));
    runner.on("pass", (test) => emit("passed", testOf(test)));
    runner.on("pending", (test) => emit("skipped", testOf(test)));
    runner.on("fail", (test, error) => {
      const failure = failureOf(error, this.printed);
      emit(test.type === "test" ? "failed" : "broke", { test: testOf(test), failure });
    });
    runner.on("end", () => emit("done"));
  }

  notePrinted(stream) {
    const write = stream.write;
    stream.write = (chunk, ...others) => {
      this.printed = capped(this.printed + chunk);
      return write.call(stream, chunk, ...others);
    };
  }
};
