// A vitest reporter that writes events. It has the hooks of vitest 3 and later, and those of earlier ones.
import { createRequire } from "node:module";
import { relative, resolve } from "node:path";

const require = createRequire(import.meta.url);
const { capped, emit, identity, withoutLibraryFrames } = require("./events.cjs");
const request = require("./request.json");

const isFile = (task) => "filepath" in task;
const fileOf = (task) => resolve((task.file ?? task).filepath);

function testOf(task) {
  const file = fileOf(task);
  if (isFile(task)) return { name: relative(process.cwd(), file).replaceAll("\\", "/"), file };
  const parts = [];
  for (let part = task; part && !isFile(part); part = part.suite) parts.unshift(part.name);
  return identity(file, parts);
}

/** Where a file does not parse. Vite gives this as data or in words, depending on its parser. */
function syntaxFrames({ loc, id, message }) {
  const told = /^At file: \/?(.+):(\d+):(\d+)$/m.exec(message ?? "");
  if (told) return [{ file: told[1], line: Number(told[2]), column: Number(told[3]) + 1 }];
  return loc ? [{ file: loc.file ?? id, line: loc.line, column: loc.column + 1 }] : [];
}

function failureOf(errors) {
  const [first = {}] = errors;
  const isCompared =
    first.showDiff !== false && (first.expected ?? "undefined") !== (first.actual ?? "undefined");
  const frames = [...syntaxFrames(first), ...(first.stacks ?? [])];
  return {
    message: errors.map((error) => `${error.name ?? "Error"}: ${error.message ?? error}`).join("\n"),
    ...(isCompared ? { expected: String(first.expected), actual: String(first.actual) } : {}),
    frames: frames.filter((it) => it.file && it.line > 0).map((it) => [it.file, it.line, it.column || 1]),
    trace: withoutLibraryFrames(first.stack),
  };
}

/** Keeps the selected files among those that vitest has found. A filter on the command line would add to them. */
function narrowed(Sequencer) {
  const wanted = new Set(request.files);
  return class extends Sequencer {
    sort(found) {
      return super.sort(found.filter((it) => wanted.has(resolve(it.moduleId ?? it[1]))));
    }
  };
}

export default class {
  reported = new Set();
  printed = new Map();

  onInit(vitest) {
    this.vitest = vitest;
    const { sequence } = vitest.config;
    if (request.files) sequence.sequencer = narrowed(sequence.sequencer);
  }

  onUserConsoleLog({ taskId, content }) {
    this.printed.set(taskId, capped((this.printed.get(taskId) ?? "") + content));
  }

  onTestModuleQueued({ task }) {
    emit("started", testOf(task));
  }

  onTestModuleEnd({ task }) {
    this.finish(task);
  }

  onTestCaseReady({ task }) {
    if (!this.reported.has(task.id)) emit("started", testOf(task));
  }

  onTestCaseResult({ task }) {
    this.finish(task);
  }

  onTestRunEnd(modules, errors) {
    this.onFinished(
      modules.map(({ task }) => task),
      errors,
    );
  }

  onTaskUpdate(updates) {
    if (this.vitest.state.getReportedEntity && parseInt(this.vitest.version) >= 3) return;
    for (const [id, result] of updates) {
      const task = this.vitest.state.idMap.get(id);
      if (!task || !result || (task.tasks && !isFile(task))) continue;
      if (result.state === "run") emit("started", testOf(task));
      else this.finish(task);
    }
  }

  onFinished(files = [], errors = []) {
    if (this.isDone) return;
    this.isDone = true;
    for (const file of files) this.finish(file);
    for (const error of errors) {
      const name = error.VITEST_TEST_NAME
        ? `Unhandled error in ${error.VITEST_TEST_NAME}`
        : "Unhandled error";
      emit("broke", { test: { name }, failure: failureOf([error.cause?.message ? error.cause : error]) });
    }
    emit("done");
  }

  finish(task) {
    for (const child of task.tasks ?? []) this.finish(child);
    if (this.reported.has(task.id)) return;
    this.reported.add(task.id);
    const test = testOf(task);
    const { state = task.mode, errors = [] } = task.result ?? {};
    const failure = () => ({ ...failureOf(errors), output: this.printed.get(task.id) });
    if (task.tasks && errors.length > 0) emit("broke", { test, failure: failure() });
    else if (task.tasks || state === "run") emit("stopped", test);
    else if (state === "fail") emit("failed", { test, failure: failure() });
    else emit(state === "pass" ? "passed" : "skipped", test);
    this.printed.delete(task.id);
  }
}
