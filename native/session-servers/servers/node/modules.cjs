// `require` and `import()` as a file in the session's folder would have them, with changed files loaded afresh.
"use strict";
const Module = require("node:module");
const { isAbsolute, join } = require("node:path");
const { pathToFileURL } = require("node:url");
const { types } = require("node:util");
const { MessageChannel, receiveMessageOnPort } = require("node:worker_threads");
const { isOwn, label, listing, snapshot } = require("./files.cjs");
const hooks = require("./hooks.cjs");

class Modules {
  /** Each loaded file, as it was then. @type {Map<string, string>} */
  #loaded = new Map();
  /** For each file, the ES modules that import it. @type {Map<string, Set<string>>} */
  #importers = new Map();
  /** Changed files that Node cannot load again. @type {Set<string>} */
  #kept = new Set();
  /** The ES modules that `require` has loaded, which it does only once. @type {Set<string>} */
  #requiredEsModules = new Set();
  /** The files that evaluated code has asked for, since `takeRequested`. @type {Set<string>} */
  #requested = new Set();
  /** Every file that has been forgotten, since `takeOutdated`. @type {Set<string>} */
  #outdated = new Set();
  /** @type {import("node:worker_threads").MessagePort | undefined} */
  #port;
  #workspace;
  #filename;
  #require;
  #import;
  #report;

  /** @param {string} workspace @param {string} folder @param {(note: string) => void} report */
  constructor(workspace, folder, report) {
    this.#workspace = workspace;
    this.#report = report;
    this.#filename = join(folder, "[session].cjs");
    this.#require = Module.createRequire(this.#filename);

    const importer = /** @type {any} */ (new Module(this.#filename));
    importer._compile("module.exports = (specifier, options) => import(specifier, options);", this.#filename);
    this.#import = importer.exports;

    const prototype = /** @type {any} */ (Module.prototype);
    const { load } = prototype;
    const [loaded, esModules] = [this.#loaded, this.#requiredEsModules];
    prototype.load = function (/** @type {string} */ path) {
      loaded.set(path, snapshot(workspace, path));
      load.call(this, path);
      if (isEsModule(this)) esModules.add(path);
    };
    /** The session's global `require`. */
    this.require = Object.assign((/** @type {string} */ it) => this.#requireFresh(it), this.#require);
  }

  /** @param {unknown} specifier @param {object} [options] */
  async import(specifier, options) {
    this.#registerHooks();
    this.forgetChanged();
    const text = String(specifier);
    const before = new Set(this.#loaded.keys());
    try {
      return await this.#import(isAbsolute(text) ? pathToFileURL(text).href : text, options);
    } catch (error) {
      // Node remembers a failure too, and its cause may be a file that is yet to be written.
      this.#readImports();
      for (const path of this.#loaded.keys()) {
        if (!before.has(path) && isOwn(this.#workspace, path)) this.#port?.postMessage(path);
      }
      throw error;
    }
  }

  /** Has the next `require` or `import` load the changed files afresh, and those that use them. */
  forgetChanged() {
    this.#readImports();
    const own = [...this.#loaded].filter(([path]) => isOwn(this.#workspace, path));
    const changed = own
      .filter(([path, then]) => snapshot(this.#workspace, path) !== then)
      .map(([path]) => path);
    if (changed.length === 0) return;
    const { cache } = this.#require;
    // A module holds on to the exports of those that it has loaded.
    const outdated = new Set(changed);
    for (const path of outdated) {
      for (const [other] of own) {
        const isRequired = cache[other]?.children.some((child) => child.filename === path);
        if (isRequired || this.#importers.get(path)?.has(other)) outdated.add(other);
      }
    }
    for (const path of outdated) {
      if (this.#requiredEsModules.has(path)) this.#kept.add(path);
      this.#loaded.delete(path);
      this.#importers.delete(path);
      this.#outdated.add(path);
      this.#port?.postMessage(path);
      Reflect.deleteProperty(cache, path);
    }
    this.#report(`${this.#listing(changed)} changed, and will be loaded afresh`);
  }

  /** Says which changed files Node goes on using as they were. */
  reportKept() {
    const packages = [...this.#loaded]
      .filter(([path, then]) => !isOwn(this.#workspace, path) && snapshot(this.#workspace, path) !== then)
      .map(([path]) => path);
    if (packages.length > 0) {
      this.#report(
        `the session keeps the old code of ${this.#listing(packages)}; start a new one for the new`,
      );
    }
    if (this.#kept.size > 0) {
      this.#report(
        `\`require\` keeps the old code of ${this.#listing(this.#kept)}; \`import\` gives the new`,
      );
    }
  }

  takeRequested() {
    this.#readImports();
    return take(this.#requested);
  }

  takeOutdated() {
    return take(this.#outdated);
  }

  /** @param {string} specifier */
  #requireFresh(specifier) {
    this.forgetChanged();
    // What a required ES module imports is seen only by these hooks.
    if ("registerHooks" in Module) this.#registerHooks();
    const exports = this.#require(specifier);
    this.#requested.add(this.#require.resolve(specifier));
    return exports;
  }

  /** Not before they are needed, since the older kind costs a thread. */
  #registerHooks() {
    if (this.#port) return;
    const { port1, port2 } = new MessageChannel();
    this.#port = port1;
    const data = { port: port2, workspace: this.#workspace };
    const { register, registerHooks } = /** @type {any} */ (Module);
    if (registerHooks) {
      hooks.initialize(data);
      registerHooks({ resolve: hooks.resolveSync });
    } else if (register) {
      register(pathToFileURL(join(__dirname, "hooks.cjs")), { data, transferList: [port2] });
    } else {
      this.#report("this version of Node keeps an ES module after it has changed; 18.19 and 20.6 do not");
    }
  }

  #readImports() {
    for (let received; this.#port && (received = receiveMessageOnPort(this.#port));) {
      const { path, importer, loaded } = received.message;
      if (loaded !== undefined && !this.#loaded.has(path)) this.#loaded.set(path, loaded);
      if (importer === this.#filename) this.#requested.add(path);
      else this.#importers.set(path, (this.#importers.get(path) ?? new Set()).add(importer));
    }
  }

  /** @param {Iterable<string>} paths */
  #listing(paths) {
    return listing([...paths].map((path) => label(this.#workspace, path)));
  }
}

/** @param {Set<string>} set */
function take(set) {
  const copy = new Set(set);
  set.clear();
  return copy;
}

/** @param {NodeJS.Module} module */
function isEsModule({ exports }) {
  return types.isModuleNamespaceObject(exports);
}

module.exports = { Modules };
