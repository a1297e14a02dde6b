// The scripts that the thread has loaded, and the source that each was made from.
const { readFileSync, realpathSync } = require("node:fs");
const { SourceMap } = require("node:module");
const path = require("node:path");
const { fileURLToPath } = require("node:url");

const realPaths = new Map();

/** `name` is a URL or a path, and may be relative to `folder`. */
function fileNamed(name, folder) {
  const file = path.resolve(
    folder,
    name.startsWith("file:") ? fileURLToPath(name) : name.replace(/\?.*/, ""),
  );
  if (!realPaths.has(file)) {
    try {
      realPaths.set(file, realpathSync(file));
    } catch {
      realPaths.set(file, file);
    }
  }
  return realPaths.get(file);
}

class Script {
  #described;
  #map;

  /** Takes the parameters of `Debugger.scriptParsed`. */
  constructor(described) {
    this.#described = described;
    this.id = described.scriptId;
    this.isLibrary = /[\\/]node_modules[\\/]/.test(described.url);
    this.isFile = described.url.startsWith("file:") || path.isAbsolute(described.url);
  }

  get file() {
    return fileNamed(this.#described.url, ".");
  }

  /** Null if it has none that can be read. */
  get map() {
    if (this.#map === undefined) {
      try {
        this.#map = this.#described.sourceMapURL ? this.#readMap(this.#described.sourceMapURL) : null;
      } catch {
        // Packages often name a map that they do not ship.
        this.#map = null;
      }
    }
    return this.#map;
  }

  #readMap(url) {
    const isInline = url.startsWith("data:");
    const place = isInline ? this.file : fileNamed(url, path.dirname(this.file));
    const text = isInline ? Buffer.from(url.slice(url.indexOf(",") + 1), "base64") : readFileSync(place);
    const payload = JSON.parse(text.toString());
    const folder = fileNamed(payload.sourceRoot ?? "", path.dirname(place));
    // A runner that transforms one file in memory may name that from its own root.
    const isOwnName = (name) => isInline && path.basename(name) === path.basename(this.file);
    const sources = payload.sources.map((name) =>
      payload.sources.length === 1 && isOwnName(name) ? this.file : fileNamed(name, folder),
    );
    return { sources, entries: new SourceMap({ ...payload, sources }) };
  }

  isMadeFrom(file) {
    return this.map ? this.map.sources.includes(file) : this.file === file;
  }

  /** The file, line and column, from 1, of a place in the script. Undefined for code that a compiler has added. */
  origin({ lineNumber, columnNumber }) {
    if (!this.isFile) return undefined;
    if (!this.map) return { file: this.file, line: lineNumber + 1, column: columnNumber + 1 };
    const entry = this.map.entries.findEntry(lineNumber, columnNumber);
    // Vite puts the getters of a module's exports after a mapping to the file's very start.
    if (entry.originalLine === 0 && entry.originalColumn === 0 && columnNumber > entry.generatedColumn)
      return undefined;
    if (entry.generatedLine !== lineNumber || !entry.originalSource) return undefined;
    return { file: entry.originalSource, line: entry.originalLine + 1, column: entry.originalColumn + 1 };
  }
}

/** By id. */
const scripts = new Map();
const originOf = (location) => scripts.get(location.scriptId)?.origin(location);

module.exports = { Script, originOf, scripts };
