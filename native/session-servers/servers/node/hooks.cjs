// Node's module hooks for the session. Node never loads a URL twice, so a changed file gets a new one:
// `cart.mjs`, then `cart.mjs?patchbay=1`. Older versions of Node run this on another thread, hence the port.
"use strict";
const { fileURLToPath } = require("node:url");
const { receiveMessageOnPort } = require("node:worker_threads");
const { snapshot } = require("./files.cjs");

/** @type {import("node:worker_threads").MessagePort} */
let port;
let workspace = "";
/** How often each file has been replaced. @type {Map<string, number>} */
const versions = new Map();
/** The files whose current version has been reported. @type {Set<string>} */
const reported = new Set();

/** @param {{ port: import("node:worker_threads").MessagePort, workspace: string }} data */
function initialize(data) {
  ({ port, workspace } = data);
}

/**
 * Tells the session of the import, and gives the URL of the file's current version.
 * @template {{ url: string }} Resolved
 * @param {Resolved} resolved @param {string | undefined} parentURL
 */
function track(resolved, parentURL) {
  for (let received; (received = receiveMessageOnPort(port));) {
    const outdated = String(received.message);
    versions.set(outdated, (versions.get(outdated) ?? 0) + 1);
    reported.delete(outdated);
  }
  if (!resolved.url.startsWith("file:")) return resolved;
  const url = new URL(resolved.url);
  const path = fileURLToPath(url);
  const importer = parentURL?.startsWith("file:") ? fileURLToPath(parentURL) : undefined;
  port.postMessage({ path, importer, loaded: reported.has(path) ? undefined : snapshot(workspace, path) });
  reported.add(path);
  if (!versions.has(path)) return resolved;
  url.searchParams.set("patchbay", String(versions.get(path)));
  return { ...resolved, url: url.href };
}

/** For `module.register`. @param {string} specifier @param {any} context @param {Function} next */
async function resolve(specifier, context, next) {
  return track(await next(specifier, context), context.parentURL);
}

/** For `module.registerHooks`, which sees `require` too. @param {string} specifier @param {any} context @param {Function} next */
function resolveSync(specifier, context, next) {
  const resolved = next(specifier, context);
  return [...context.conditions].includes("require") ? resolved : track(resolved, context.parentURL);
}

module.exports = { initialize, resolve, resolveSync };
