// `require` and `import()` as a file in the workspace would have them, with changed files loaded afresh.
"use strict";
const { readFileSync } = require("node:fs");
const Module = require("node:module");
const { isAbsolute, join, relative, resolve, sep } = require("node:path");
const { pathToFileURL } = require("node:url");

/** @param {string} workspace @param {(note: string) => void} report */
function workspaceModules(workspace, report) {
  const filename = join(workspace, "[session].cjs");
  const plainRequire = Module.createRequire(filename);
  const { cache } = plainRequire;
  /** The text of each file when `require` loaded it. @type {Map<string, string | undefined>} */
  const required = new Map();
  /** The same for the files that evaluated code imported. @type {Map<string, string | undefined>} */
  const imported = new Map();

  const label = (/** @type {string} */ path) => relative(workspace, path).replaceAll(sep, "/");
  const isOwn = (/** @type {string} */ path) =>
    !isAbsolute(label(path)) && !/^\.\.\/|(^|\/)node_modules\/|\.node$/.test(label(path));

  const prototype = /** @type {any} */ (Module.prototype);
  const { load } = prototype;
  prototype.load = function (/** @type {string} */ path) {
    if (isOwn(path)) required.set(path, read(path));
    return load.call(this, path);
  };

  const importer = /** @type {any} */ (new Module(filename));
  importer._compile("module.exports = (specifier, options) => import(specifier, options);", filename);

  function forgetChanged() {
    const stale = new Set([...required].filter(([path, text]) => read(path) !== text).map(([path]) => path));
    const changed = [];
    for (const path of stale) {
      if (isEsModule(cache[path])) reportKept(path);
      else if (cache[path]) changed.push(label(path));
    }
    // A module holds on to the exports of those that it required.
    for (const path of stale) {
      for (const other of required.keys()) {
        if (cache[other]?.children.some((child) => child.filename === path)) stale.add(other);
      }
    }
    for (const path of stale) {
      required.delete(path);
      Reflect.deleteProperty(cache, path);
    }
    if (changed.length > 0) report(`${changed.join(", ")} changed; require again for the new code`);
  }

  /** @param {string} path */
  function reportKept(path) {
    report(`${label(path)} changed, but Node keeps the ES module that it has; start a new session`);
  }

  /** @param {string} specifier */
  function requireFresh(specifier) {
    forgetChanged();
    return plainRequire(specifier);
  }

  /** @param {unknown} specifier @param {object} [options] @param {string[]} [names] What it must export. */
  async function importFromWorkspace(specifier, options, names = []) {
    const text = String(specifier);
    const exports = await importer.exports(isAbsolute(text) ? pathToFileURL(text).href : text, options);
    if (text.startsWith(".") || isAbsolute(text)) {
      const path = resolve(workspace, text);
      if (!imported.has(path)) imported.set(path, read(path));
      else if (imported.get(path) !== read(path)) reportKept(path);
    }
    const missing = names.find((name) => !(name in exports));
    if (missing) throw new SyntaxError(`The module '${text}' does not provide an export named '${missing}'`);
    return exports;
  }

  return { require: Object.assign(requireFresh, plainRequire), import: importFromWorkspace, forgetChanged };
}

/** @param {NodeJS.Module | undefined} module */
function isEsModule(module) {
  return module?.exports?.[Symbol.toStringTag] === "Module" && !Object.isExtensible(module.exports);
}

/** @param {string} path */
function read(path) {
  try {
    return readFileSync(path, "latin1");
  } catch {
    return undefined;
  }
}

module.exports = { workspaceModules };
