// Puts the breakpoints of source files into the scripts that were made from them.
const { readFileSync } = require("node:fs");
const { post } = require("./inspector.cjs");
const { scripts } = require("./scripts.cjs");

/** V8 gives no more places to stop at in one answer. */
const PLACES_AT_ONCE = 1000;
const ON_FAULT = "patchbay.onFaultyCondition";

/** For each line of `file` that has code, the places of the script at which V8 can stop. */
function placesByLine(script, file) {
  const places = new Map();
  let start = { scriptId: script.id, lineNumber: 0, columnNumber: 0 };
  for (;;) {
    const { locations } = post("Debugger.getPossibleBreakpoints", { start });
    for (const location of locations) {
      const origin = script.origin(location);
      if (origin?.file !== file) continue;
      if (!places.has(origin.line)) places.set(origin.line, []);
      places.get(origin.line).push({ location, column: origin.column });
    }
    if (locations.length < PLACES_AT_ONCE) return places;
    start = { ...locations.at(-1), columnNumber: locations.at(-1).columnNumber + 1 };
  }
}

/** Whether a script with no source map has this line where the file has it. Node blanks out a line's types. */
function keepsLine(script, file, line) {
  const { scriptSource } = post("Debugger.getScriptSource", { scriptId: script.id });
  const [running, written] = [scriptSource, readFileSync(file, "utf8")].map((text) =>
    (text.split("\n")[line - 1] ?? "").trimEnd(),
  );
  return running.includes(written.trim()) || [...running].every((it, at) => it === " " || it === written[at]);
}

/** V8 takes a condition that throws for a false one, and says nothing. */
function guard(condition, breakpoint) {
  const report = `process[Symbol.for("${ON_FAULT}")](${JSON.stringify(breakpoint)}, String(error))`;
  return `try { eval(${JSON.stringify(condition)}) } catch (error) { ${report}; false }`;
}

class Breakpoints {
  /** By file: what was asked for, and V8's ids for that. */
  #files = new Map();
  #report;
  entersLibraries = false;

  /** `report` gets each breakpoint as the protocol describes it, once a script has taken it. */
  constructor(report) {
    this.#report = report;
    const told = new Set();
    process[Symbol.for(ON_FAULT)] = ({ askedLine, source: { path } }, error) => {
      const isNew = told.size < told.add(`${path}:${askedLine}`).size;
      if (isNew)
        report({ askedLine, source: { path }, verified: false, message: `its condition threw ${error}` });
    };
  }

  set(file, asked) {
    for (const breakpointId of this.#files.get(file)?.ids ?? [])
      post("Debugger.removeBreakpoint", { breakpointId });
    this.#files.set(file, { asked, ids: [] });
    this.entersLibraries ||= file.includes("node_modules");
    for (const script of scripts.values()) this.#bind(script, file);
  }

  addScript(script) {
    for (const file of this.#files.keys()) this.#bind(script, file);
  }

  #bind(script, file) {
    const { asked, ids } = this.#files.get(file);
    const mayHoldIt = script.isFile && (this.entersLibraries || !script.isLibrary);
    if (asked.length === 0 || !mayHoldIt || !script.isMadeFrom(file)) return;
    try {
      this.#place(script, file, asked, ids);
    } catch {
      // The script has been collected, or its file deleted.
    }
  }

  #place(script, file, asked, ids) {
    const places = placesByLine(script, file);
    const lines = [...places.keys()].sort((a, b) => a - b);
    const taken = new Set();
    for (const { line: askedLine, column = 0, condition } of asked) {
      const line = lines.find((it) => it >= askedLine);
      let message;
      if (!script.map && !keepsLine(script, file, askedLine)) {
        message = "the running code differs from the file, and has no source map";
      } else if (line === undefined) {
        message = "no code follows that line";
      } else if (!taken.has(line)) {
        taken.add(line);
        const { location } = places.get(line).find((it) => it.column >= column) ?? places.get(line)[0];
        const guarded = condition && guard(condition, { askedLine, source: { path: file } });
        ids.push(post("Debugger.setBreakpoint", { location, condition: guarded }).breakpointId);
      }
      this.#report({ verified: !message, message, line, askedLine, source: { path: file } });
    }
  }
}

module.exports = { Breakpoints };
