// Shared by the scripts. It imports no package, since it runs before any is installed.
import { spawnSync } from "node:child_process";
import { accessSync, constants } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const dist = join(root, "dist");
export const vsix = join(dist, "extension.vsix");
export const binaryName = process.platform === "win32" ? "patchbay.exe" : "patchbay";
export const binary = join(dist, binaryName);

/**
 * Runs a program in the repository, and ends this process if it fails.
 * @param {string} program
 * @param {string[]} args
 * @param {import("node:child_process").SpawnSyncOptions} [options]
 * @returns {string} What it printed, if `options` captures that.
 */
export function run(program, args, options) {
  // Windows runs a batch file only through its shell, which splits whatever is not quoted.
  const shell = /\.(cmd|bat)$/i.test(program);
  const quote = (/** @type {string} */ word) => (shell ? `"${word}"` : word);
  const settings = { cwd: root, stdio: /** @type {const} */ ("inherit"), shell, ...options };
  const { error, status, stdout } = spawnSync(quote(program), args.map(quote), settings);
  if (error) fail(`Cannot run ${program}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
  return String(stdout);
}

/**
 * @param {string} message
 * @returns {never}
 */
export function fail(message) {
  console.error(message);
  process.exit(1);
}

/**
 * The first of these programs that is on the PATH.
 * @param {...string} names
 */
export function which(...names) {
  const folders = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  const endings = process.platform === "win32" ? [".exe", ".cmd"] : [""];
  const files = names.flatMap((name) => endings.map((ending) => name + ending));
  return files.flatMap((file) => folders.map((folder) => join(folder, file))).find(isExecutable);
}

/** @param {string} path */
function isExecutable(path) {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
