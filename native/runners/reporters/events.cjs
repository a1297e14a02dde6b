// What the JavaScript reporters share: the writing of events.
const { openSync, writeSync } = require("node:fs");
const { join } = require("node:path");
const { inspect, stripVTControlCharacters } = require("node:util");

const TEXT_LIMIT = 20_000;
const events = openSync(join(__dirname, "events"), "a");

/** @param {string} text */
function capped(text) {
  const half = TEXT_LIMIT / 2;
  return text.length <= TEXT_LIMIT ? text : `${text.slice(0, half)} […] ${text.slice(-half)}`;
}

/** @param {string} event @param {object} [fields] */
function emit(event, fields) {
  // The trip through UTF-8 replaces a lone surrogate, which Rust refuses in JSON.
  const tidy = (_, value) =>
    typeof value === "string" ? Buffer.from(capped(stripVTControlCharacters(value))).toString() : value;
  writeSync(events, `${JSON.stringify({ event, ...fields }, tidy)}\n`);
}

/** @param {string} file @param {string[]} parts The titles, outermost first. */
function identity(file, parts) {
  return { name: parts.join(" > "), file, parts };
}

/** @param {{ expected?: unknown, actual?: unknown }} [values] */
function compared(values) {
  if (values?.expected === undefined && values?.actual === undefined) return {};
  const shown = (value) => inspect(value, { depth: 6, breakLength: 100 });
  return { expected: shown(values.expected), actual: shown(values.actual) };
}

/** @param {string | undefined} trace */
function withoutLibraryFrames(trace) {
  return trace?.replace(/\n\s+at .*(node_modules|node:internal|<anonymous>\)$).*/gm, "");
}

module.exports = { capped, compared, emit, identity, withoutLibraryFrames };
