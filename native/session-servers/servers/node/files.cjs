// Which files are the workspace's own, and how a change to a file is noticed.
"use strict";
const { readFileSync, statSync } = require("node:fs");
const { isAbsolute, relative, sep } = require("node:path");

const MAX_LISTED = 8;

/** @param {string} workspace @param {string} path */
function label(workspace, path) {
  return relative(workspace, path).replaceAll(sep, "/");
}

/** Whether the session loads it again. That could break a package or an addon. @param {string} workspace @param {string} path */
function isOwn(workspace, path) {
  const name = label(workspace, path);
  return !isAbsolute(name) && !/^\.\.\/|(^|\/)node_modules\/|\.node$/.test(name);
}

/** Differs once the file has changed. Packages have too many files to read. @param {string} workspace @param {string} path */
function snapshot(workspace, path) {
  try {
    if (isOwn(workspace, path)) return `text ${readFileSync(path, "latin1")}`;
    const { size, mtimeMs } = statSync(path);
    return `${size} bytes at ${mtimeMs}`;
  } catch {
    return "missing";
  }
}

/** @param {Iterable<string>} names */
function listing(names) {
  const sorted = [...new Set(names)].sort();
  const more = sorted.length > MAX_LISTED ? ` and ${sorted.length - MAX_LISTED} more` : "";
  return sorted.slice(0, MAX_LISTED).join(", ") + more;
}

module.exports = { isOwn, label, listing, snapshot };
