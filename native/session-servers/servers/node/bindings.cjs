// Updates the session's variables when a file changes, or says which of them may be out of date.
//
// A name from an `import` statement is imported again. Any other variable cannot be made again, so the answer
// names it. A variable counts as made from the files that its evaluation loaded, and from those behind the
// variables that the evaluation's text mentions. That finds too much rather than too little.
"use strict";
const { runInThisContext } = require("node:vm");
const { listing } = require("./files.cjs");

const IDENTIFIER = /[\p{ID_Start}$_][\p{ID_Continue}$]*/gu;

/**
 * @typedef {object} Binding
 * @property {unknown} value
 * @property {Set<string>} files
 * @property {boolean} [isOld]
 * @property {boolean} [isDeclaration] A function or class of the session's own, which looks its names up when it runs.
 * @property {Origin} [origin]
 * @typedef {object} Origin Where an `import` statement took a name from.
 * @property {string} specifier
 * @property {object | undefined} options
 * @property {string | null} name `null` for the whole module.
 */

class Bindings {
  /** @type {Map<string, Binding>} */
  #bindings = new Map();
  /** What this evaluation's `import` statements have bound. @type {Map<string, Binding>} */
  #imported = new Map();
  /** The files behind the evaluation that runs. @type {Set<string>} */
  #files = new Set();
  /** The old variables that no answer has named yet. @type {Set<string>} */
  #unreported = new Set();
  #builtIn = new Set(Object.keys(globalThis));
  #modules;
  #lexicalNames;
  #report;

  /**
   * @param {import("./modules.cjs").Modules} modules
   * @param {() => string[]} lexicalNames Those declared by `let` and `class`, which are not on `globalThis`.
   * @param {(note: string) => void} report
   */
  constructor(modules, lexicalNames, report) {
    this.#modules = modules;
    this.#lexicalNames = lexicalNames;
    this.#report = report;
  }

  /**
   * Stands for `import()`, and for an `import` statement, which has `aliases`.
   * @param {unknown} specifier @param {object} [options] @param {[string | null, string][]} [aliases]
   */
  async import(specifier, options, aliases = []) {
    this.#takeRequested();
    const exports = await this.#modules.import(specifier, options);
    const files = this.#takeRequested();
    for (const [name, alias] of aliases) {
      const origin = { specifier: String(specifier), options, name };
      this.#imported.set(alias, { value: exported(exports, origin), files, origin });
    }
    return exports;
  }

  async beforeEvaluation() {
    this.#modules.forgetChanged();
    const hasChanges = this.#markOld();
    for (const [alias, binding] of this.#bindings) {
      const { origin, isOld, value } = binding;
      if (!origin || !isOld || !hasChanges || !Object.is(read(alias), value)) continue;
      try {
        const fresh = exported(await this.#modules.import(origin.specifier, origin.options), origin);
        runInThisContext(`(__patchbayValue) => { ${alias} = __patchbayValue; }`)(fresh);
        this.#bindings.set(alias, { value: fresh, files: this.#modules.takeRequested(), origin });
      } catch (error) {
        this.#report(`${alias} was not imported again: ${String(error).split("\n")[0]}`);
      }
    }
    this.#modules.reportKept();
    this.#modules.takeRequested();
    this.#files.clear();
    this.#imported.clear();
  }

  /** Notes what `code` has assigned, and names the old variables that it may have used. @param {string} code */
  afterEvaluation(code) {
    this.#markOld();
    this.#takeRequested();
    const mentioned = this.#mentionedIn(code);
    const files = new Set([...this.#files, ...[...mentioned.values()].flatMap((it) => [...it.files])]);
    const changed = new Map();
    for (const name of [...this.#lexicalNames(), ...Object.keys(globalThis)]) {
      const value = this.#builtIn.has(name) || name === "_" ? undefined : read(name);
      const known = this.#bindings.get(name);
      // A value that is computed again may be the same, as a number is.
      const isAssigned =
        known?.isOld && new RegExp(`(?<![\\w$.])${name.replaceAll(/\W/g, ".")}\\s*=[^=>]`).test(code);
      if (!Object.is(value, known?.value) || isAssigned || this.#imported.has(name)) changed.set(name, value);
    }
    const usesOld = [...mentioned].some(([name, it]) => it.isOld && !changed.has(name));
    for (const [name, value] of changed) {
      const imported = this.#imported.get(name);
      const isDeclaration =
        typeof value === "function" && code.includes(Function.prototype.toString.call(value));
      const made = { value, files, isDeclaration, isOld: usesOld && !isDeclaration };
      this.#bindings.set(name, imported && Object.is(imported.value, value) ? imported : made);
    }
    const old = [...this.#unreported, ...mentioned.keys()].filter((name) => this.#bindings.get(name)?.isOld);
    this.#unreported.clear();
    if (old.length > 0) this.#report(`may hold old code, or what it computed: ${listing(old)}`);
  }

  /** Returns whether any file has changed. */
  #markOld() {
    const outdated = this.#modules.takeOutdated();
    for (const [name, binding] of this.#bindings) {
      if (binding.isDeclaration || binding.value === undefined) continue;
      if (![...outdated].some((path) => binding.files.has(path))) continue;
      binding.isOld = true;
      this.#unreported.add(name);
    }
    return outdated.size > 0;
  }

  #takeRequested() {
    const files = this.#modules.takeRequested();
    for (const path of files) this.#files.add(path);
    return files;
  }

  /** The variables that `code` names, itself or through the session's functions. @param {string} code */
  #mentionedIn(code) {
    /** @type {Map<string, Binding>} */
    const found = new Map();
    const names = new Set(code.match(IDENTIFIER));
    for (const name of names) {
      const binding = this.#bindings.get(name);
      if (binding) found.set(name, binding);
      if (!binding?.isDeclaration) continue;
      for (const inner of Function.prototype.toString.call(binding.value).match(IDENTIFIER) ?? [])
        names.add(inner);
    }
    return found;
  }
}

/** @param {any} exports @param {Origin} origin */
function exported(exports, { specifier, name }) {
  if (name === null) return exports;
  if (name in exports) return exports[name];
  throw new SyntaxError(`The module '${specifier}' does not provide an export named '${name}'`);
}

/** A global variable's value. It runs no getter. @param {string} name */
function read(name) {
  const property = Object.getOwnPropertyDescriptor(globalThis, name);
  if (property) return property.value;
  try {
    return runInThisContext(name);
  } catch {
    return undefined; // Its declaration threw.
  }
}

module.exports = { Bindings };
