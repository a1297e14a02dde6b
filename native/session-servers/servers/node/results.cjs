// Turns values and errors into the JSON of a result.
"use strict";
const { inspect, types } = require("node:util");
const { McpError } = require("./mcp.cjs");
const { capped } = require("./wire.cjs");

const DEEPEST_NESTING = 50;
const LONGEST_JSON = 1_000_000;

/** @type {[RegExp, string][]} */
const FIXES = [
  [/import statement outside a module/, 'Put the import at the top level, or write `await import("name")`.'],
  [/Unexpected token 'export'/, "Leave out `export`. What the code declares stays in the session."],
  [/Illegal return statement/, "Leave out `return`. The value is that of the last expression."],
  [/has already been declared/, "Assign to the name without declaring it, or choose another name."],
];

/**
 * @typedef {object} Outcome
 * @property {unknown} [value]
 * @property {{ code: string, message: string, traceback?: string, suggestedFixes?: string[] }} [error]
 */

/** @param {unknown} value @returns {Outcome} */
function describeValue(value) {
  if (value === undefined) return {};
  if (isPlain(value, DEEPEST_NESTING)) {
    const text = JSON.stringify(value);
    if (text.length <= LONGEST_JSON) return { value: JSON.parse(text) };
  }
  return { value: capped(typeof value === "string" ? value : inspect(value, { depth: 4 })) };
}

/** @param {unknown} value @param {number} depth @returns {boolean} */
function isPlain(value, depth) {
  if (value === null || typeof value === "string" || typeof value === "boolean") return true;
  if (typeof value === "number") return Number.isFinite(value);
  if (typeof value !== "object" || depth === 0 || types.isProxy(value)) return false;
  const prototype = Object.getPrototypeOf(value);
  if (Array.isArray(value))
    return prototype === Array.prototype && value.every((it) => isPlain(it, depth - 1));
  if (prototype !== null && prototype !== Object.prototype) return false;
  return Object.values(value).every((it) => it === undefined || isPlain(it, depth - 1));
}

/** @param {unknown} error @returns {Outcome} */
function describeError(error) {
  if (!types.isNativeError(error) && !(error instanceof Error)) {
    return { error: { code: "SCRIPT_ERROR", message: `Uncaught ${trace(error)}` } };
  }
  const traceback = trace(error);
  if (error instanceof McpError) {
    const { code, message, suggestedFixes } = error;
    return { error: { code, message, traceback, suggestedFixes } };
  }
  const message = capped(`${error.name}: ${error.message}`);
  const fix = error instanceof SyntaxError && FIXES.find(([pattern]) => pattern.test(message));
  return { error: { code: "SCRIPT_ERROR", message, traceback, ...(fix && { suggestedFixes: [fix[1]] }) } };
}

/**
 * The error as Node prints it, without the frames of the session and of Node's internals.
 * @param {unknown} error
 */
function trace(error) {
  const isHidden = (/** @type {string} */ line) =>
    /^\s+at /.test(line) &&
    (line.includes(__dirname) || /[( ]node:(internal|inspector|vm|events)|\[session\]\.cjs/.test(line));
  const text = error instanceof McpError ? String(error.stack) : inspect(error);
  // The brace that opens an error's properties is at the end of its last frame.
  const lines = text
    .split("\n")
    .map((line) => (!isHidden(line) ? `\n${line}` : line.endsWith(" {") ? " {" : ""));
  // A last frame like this is the evaluator's own.
  return capped(
    lines
      .join("")
      .slice(1)
      .replace(/\n +at new Promise \(<anonymous>\)(?=( \{)?$| \{\n)/, ""),
  );
}

/** @param {number} timeout @returns {Outcome} */
function timedOut(timeout) {
  const message = `The code was interrupted after ${timeout} ms. The session keeps its state.`;
  return {
    error: { code: "TIMEOUT", message, suggestedFixes: ["Give a longer timeout, or do less in one call."] },
  };
}

module.exports = { describeError, describeValue, timedOut, trace };
