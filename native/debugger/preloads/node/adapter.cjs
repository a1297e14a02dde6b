// A debug adapter inside the debugged thread.
//
// Test runners compile each file in memory, just before they run it. A debugger outside the process hears of the
// script too late for a breakpoint in its first lines. The thread's own inspector is told first.
const { Console } = require("node:console");
const path = require("node:path");
const { format } = require("node:util");
const { Breakpoints } = require("./breakpoints.cjs");
const { post, session } = require("./inspector.cjs");
const { Link } = require("./link.cjs");
const { Script, originOf, scripts } = require("./scripts.cjs");
const { evaluate, forgetValues, scopesOf, variablesOf } = require("./values.cjs");

const MAX_OUTPUT_CHARS = 4000;
const CONFIGURATION_WAIT_MS = 30_000;
const OWN_FILES = "^node:|[\\\\/]patchbay-tests-";

let link;
let isConfigured = false;
let isConnected = true;
/** The call frames, while the thread is paused. */
let frames;
/** The step that is under way: the inspector's method, and the place that it began at. */
let step;
let stopsOnFailureOnly = false;

const emit = (event, body) => link.send({ type: "event", event, body });
const breakpoints = new Breakpoints((breakpoint) => emit("breakpoint", { reason: "changed", breakpoint }));

function placeOf(callFrames) {
  const origin = originOf(callFrames[0].location);
  return origin && `${origin.file}:${origin.line}:${callFrames.length}`;
}

function resume(method) {
  if (!frames) throw new Error("the program is not paused");
  step = method && { method, from: placeOf(frames) };
  frames = undefined;
}

/** Vitest makes a console of its own, which `Console.prototype` reaches. */
function copyConsole() {
  for (const owner of [console, Console.prototype]) {
    for (const name of ["log", "info", "warn", "error", "debug"]) {
      const print = owner[name];
      owner[name] = function (...values) {
        if (isConnected)
          emit("output", { category: "stdout", output: `${format(...values)}\n`.slice(-MAX_OUTPUT_CHARS) });
        return print.apply(this, values);
      };
    }
  }
}

const commands = {
  initialize: () => ({ supportsConfigurationDoneRequest: true, supportsConditionalBreakpoints: true }),
  attach(settings) {
    post("Debugger.enable");
    post("Debugger.setBlackboxPatterns", { patterns: [OWN_FILES, "[\\\\/]node_modules[\\\\/]"] });
    if (settings.sendsOutput) copyConsole();
    emit("initialized");
  },
  setBreakpoints({ source, breakpoints: asked }) {
    breakpoints.set(source.path, asked);
    if (breakpoints.entersLibraries) post("Debugger.setBlackboxPatterns", { patterns: [OWN_FILES] });
  },
  setExceptionBreakpoints({ filters }) {
    stopsOnFailureOnly = filters.includes("failure");
    post("Debugger.setPauseOnExceptions", { state: stopsOnFailureOnly ? "all" : "uncaught" });
  },
  configurationDone() {
    isConfigured = true;
  },
  stackTrace({ startFrame = 0, levels }) {
    const stackFrames = (frames ?? []).map(({ functionName, location }, id) => {
      const origin = originOf(location);
      const source = origin && { name: path.basename(origin.file), path: origin.file };
      return { id, name: functionName || "(anonymous)", source, line: origin?.line ?? 0, column: 1 };
    });
    const end = levels ? startFrame + levels : undefined;
    return { stackFrames: stackFrames.slice(startFrame, end), totalFrames: stackFrames.length };
  },
  scopes: ({ frameId }) => ({ scopes: scopesOf(frames[frameId]) }),
  variables: ({ variablesReference }) => ({ variables: variablesOf(variablesReference) }),
  evaluate: ({ expression, frameId, timeout }) => evaluate(expression, frames?.[frameId], timeout),
  continue: () => resume(),
  next: () => resume("Debugger.stepOver"),
  stepIn: () => resume("Debugger.stepInto"),
  stepOut: () => resume("Debugger.stepOut"),
  pause() {
    if (!frames) post("Debugger.pause");
  },
  disconnect({ terminateDebuggee } = {}) {
    if (terminateDebuggee) process.kill(process.pid, "SIGKILL");
    isConnected = false;
    isConfigured = true;
    if (frames) resume();
    else post("Debugger.disable");
  },
};

function answer({ command, seq, arguments: given, isAnswered }) {
  let outcome;
  try {
    if (!Object.hasOwn(commands, command)) throw new Error(`Node's adapter has no \`${command}\``);
    outcome = { success: true, body: commands[command](given) ?? {} };
  } catch (error) {
    outcome = { success: false, message: error.message };
  }
  if (!isAnswered) link.send({ type: "response", request_seq: seq, command, ...outcome });
}

/** Whether an exception is a failed assertion, or a slip in the workspace's own code. Most others are expected. */
function isFailure({ className = "" } = {}, callFrames) {
  const isOwn = ({ location }) => originOf(location) && !scripts.get(location.scriptId).isLibrary;
  if (className.includes("Assertion")) return callFrames.some(isOwn);
  return ["TypeError", "ReferenceError", "RangeError"].includes(className) && isOwn(callFrames[0]);
}

/** The body of the `stopped` event, or nothing if the thread is to go on. */
function reasonToStop({ callFrames, reason, data, hitBreakpoints = [] }) {
  if (reason === "exception" || reason === "promiseRejection") {
    if (stopsOnFailureOnly && !isFailure(data, callFrames)) return undefined;
    return { reason: "exception", text: String(data.description ?? data.value).replace(/\n {4}at [^]*/, "") };
  }
  if (hitBreakpoints.length > 0) return { reason: "breakpoint" };
  if (!step) return { reason: "pause" };
  // V8 steps by the expression, and through code that a compiler has added.
  const place = placeOf(callFrames);
  return place && place !== step.from ? { reason: "step" } : undefined;
}

function onPause({ params }) {
  const reason = isConnected && reasonToStop(params);
  if (reason) {
    frames = params.callFrames;
    emit("stopped", { ...reason, threadId: 1, allThreadsStopped: true });
    link.serveUntil(() => !frames);
    forgetValues();
  }
  // A step out that lands in added code must not leave a second function.
  if (!reason && step?.method === "Debugger.stepOut") step.method = "Debugger.stepOver";
  post(isConnected ? (step?.method ?? "Debugger.resume") : "Debugger.disable");
}

/** Connects, and blocks until the breakpoints are set. */
function start(address) {
  session.on("Debugger.scriptParsed", ({ params }) => {
    const script = new Script(params);
    if (!script.isFile) return;
    scripts.set(script.id, script);
    breakpoints.addScript(script);
  });
  session.on("Debugger.paused", onPause);
  link = new Link(address, answer);
  link.serveUntil(() => isConfigured, CONFIGURATION_WAIT_MS);
  process.on("exit", () => isConnected && link.flush());
}

module.exports = { start };
