// A jest reporter that writes events.
const { relative } = require("node:path");
const { stripVTControlCharacters } = require("node:util");
const { compared, emit, identity, withoutLibraryFrames } = require("./events.cjs");

const nameOf = (file) => relative(process.cwd(), file).replaceAll("\\", "/");
const testOf = (file, result) => identity(file, [...result.ancestorTitles, result.title]);

/** @param {string} trace */
function messageOf(trace) {
  return stripVTControlCharacters(trace).split(/\n\s+at /)[0];
}

function report(file, result) {
  const test = testOf(file, result);
  if (result.status !== "failed") return emit(result.status === "passed" ? "passed" : "skipped", test);
  const trace = result.failureMessages.join("\n");
  const details = result.failureDetails?.[0];
  const failure = {
    message: result.failureMessages.map(messageOf).join("\n"),
    trace: withoutLibraryFrames(trace),
    declared: result.location ? [file, result.location.line, result.location.column ?? 1] : undefined,
    // When `.not` fails, `expected` is what the value must not be.
    ...(details?.matcherResult?.pass ? {} : compared(details?.matcherResult ?? details)),
  };
  emit("failed", { test, failure });
}

module.exports = class {
  /** For each file, how often each name has been reported. Skipped tests come only with the whole file. */
  reported = new Map();

  onTestFileStart({ path }) {
    this.reported.set(path, new Map());
    emit("started", { name: nameOf(path) });
  }

  onTestCaseStart({ path }, started) {
    if (started.mode !== "skip" && started.mode !== "todo") emit("started", testOf(path, started));
  }

  onTestCaseResult({ path }, result) {
    // It may be tried again. The file's result has the last word.
    if (result.status === "failed") return emit("stopped", { name: testOf(path, result).name });
    const counts = this.reported.get(path);
    counts?.set(result.fullName, (counts.get(result.fullName) ?? 0) + 1);
    report(path, result);
  }

  onTestFileResult({ path }, { testResults, testExecError, failureMessage, console: logs }) {
    const counts = this.reported.get(path) ?? new Map();
    for (const result of testResults) {
      const count = counts.get(result.fullName) ?? 0;
      if (count > 0) counts.set(result.fullName, count - 1);
      else report(path, result);
    }
    if (testExecError) {
      const trace = stripVTControlCharacters(failureMessage ?? testExecError.stack ?? "");
      const syntax = /SyntaxError: (.+?\.\w+): .*\((\d+):(\d+)\)/.exec(trace);
      const failure = {
        message: syntax?.[0] ?? messageOf(testExecError.message || testExecError.stack || trace),
        frames: syntax ? [[syntax[1], Number(syntax[2]), Number(syntax[3]) + 1]] : [],
        trace,
      };
      emit("broke", { test: { name: nameOf(path), file: path }, failure });
    }
    if (logs) emit("printed", { file: path, text: logs.map(({ message }) => message).join("\n") });
    emit("stopped", { name: nameOf(path) });
  }

  onRunComplete() {
    emit("done");
  }
};
