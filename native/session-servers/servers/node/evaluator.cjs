// Runs code in the global scope through V8's REPL mode, which has top-level await and redeclaration.
"use strict";
const { Session } = require("node:inspector");
const { promiseHooks } = require("node:v8");
const { rewrite, syntaxErrorIn } = require("./rewrite.cjs");

const RECEIVER = "__patchbayReceive";
/** Node 18 runs nothing more once code has been terminated at a breakpoint. */
const CAN_TERMINATE_AT_BREAKPOINT = parseInt(process.versions.node) >= 20;

class Evaluator {
  #session = new Session();
  #count = 0;
  /** The name of the script that has not ended yet, if there is one. */
  #unfinished = "";
  /** @type {Map<string, string>} */
  #scriptIds = new Map();
  /** If the promise of unfinished code is collected, the inspector fails, and in Node 24 aborts. */
  #promises = new Map();
  /** @type {unknown} */
  #received;

  constructor() {
    this.#session.connect();
    this.#session.on("Debugger.scriptParsed", ({ params }) => {
      if (params.url.startsWith("evaluation-")) this.#scriptIds.set(params.url, params.scriptId);
    });
    this.#session.on("Debugger.paused", ({ params }) => {
      this.#post("Debugger.resume", { terminateOnResume: Boolean(params.hitBreakpoints?.length) });
    });
    Object.defineProperty(globalThis, RECEIVER, {
      value: (/** @type {unknown} */ it) => (this.#received = it),
    });
  }

  /**
   * @param {string} code
   * @returns {Promise<{ value: unknown }>}
   */
  run(code) {
    const name = `evaluation-${++this.#count}`;
    const source = rewrite(code);
    const params = { expression: `${source}\n//# sourceURL=${name}`, replMode: true, objectGroup: name };
    this.#unfinished = name;
    return new Promise((resolve, reject) => {
      // The next promise to be made is that of the code itself.
      const stopWatching = promiseHooks.onInit((promise) => {
        this.#promises.set(name, promise);
        stopWatching();
      });
      this.#session.post("Runtime.evaluate", params, (failure, response) => {
        stopWatching();
        this.#promises.delete(name);
        if (failure) return reject(failure);
        if (this.#unfinished === name) this.#unfinished = "";
        const { result, exceptionDetails } = response;
        const value = this.#local(exceptionDetails?.exception ?? result);
        this.#post("Runtime.releaseObjectGroup", { objectGroup: name });
        if (!exceptionDetails) return resolve({ value });
        // What the inspector says of code that does not compile has no place in it.
        reject((value instanceof SyntaxError && syntaxErrorIn(source, name)) || value);
      });
    });
  }

  /** The global variables that `let` and `class` have declared. @returns {string[]} */
  lexicalNames() {
    return this.#post("Runtime.globalLexicalScopeNames")?.names ?? [];
  }

  /** Sees to it that the last code goes no further if what it awaits settles after all. */
  abandon() {
    if (!this.#unfinished || !CAN_TERMINATE_AT_BREAKPOINT) return;
    this.#post("Debugger.enable");
    const start = { scriptId: this.#scriptIds.get(this.#unfinished), lineNumber: 0, columnNumber: 0 };
    const places = this.#post("Debugger.getPossibleBreakpoints", { start, restrictToFunction: true });
    for (const location of places?.locations ?? []) this.#post("Debugger.setBreakpoint", { location });
    this.#unfinished = "";
  }

  /**
   * The value that the inspector's description stands for.
   * @param {import("node:inspector").Runtime.RemoteObject} remote
   */
  #local({ objectId, value, unserializableValue }) {
    this.#post("Runtime.callFunctionOn", {
      objectId: this.#post("Runtime.evaluate", { expression: RECEIVER }).result.objectId,
      functionDeclaration: "function (value) { this(value); }",
      arguments: [{ objectId, value, unserializableValue }],
    });
    return this.#received;
  }

  /**
   * On its own thread the inspector answers at once.
   * @param {string} method @param {object} [params] @returns {any}
   */
  #post(method, params) {
    let result;
    this.#session.post(method, params, (_, response) => (result = response));
    return result;
  }
}

module.exports = { Evaluator };
