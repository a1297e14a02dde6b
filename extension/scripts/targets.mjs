// The platforms that have a package, and how Cargo builds for each.
import { fail, which } from "./common.mjs";

/** By VS Code's names, which are also Node's and TypeScript's. */
const RUST_TARGETS = new Map([
  ["linux-x64", "x86_64-unknown-linux-gnu"],
  ["linux-arm64", "aarch64-unknown-linux-gnu"],
  ["darwin-x64", "x86_64-apple-darwin"],
  ["darwin-arm64", "aarch64-apple-darwin"],
  ["win32-x64", "x86_64-pc-windows-msvc"],
  ["win32-arm64", "aarch64-pc-windows-msvc"],
]);

/** The oldest that VS Code itself runs on. */
const OLDEST_GLIBC = "2.28";

/**
 * @typedef {object} Target
 * @property {string} name Such as `linux-x64`.
 * @property {string[]} command Cargo's subcommand, with the flags that choose the target.
 * @property {string} folder Where in Cargo's target folder the profiles are.
 * @property {NodeJS.ProcessEnv} [env]
 */

/**
 * Needs no more tools, and shares its build with the tests, but may not run on an older system.
 * @type {Target}
 */
export const thisMachine = { name: `${process.platform}-${process.arch}`, command: ["build"], folder: "." };

/**
 * A build that runs wherever VS Code for that platform does.
 * @param {string} name
 * @returns {Target}
 */
export function portable(name) {
  const triple =
    RUST_TARGETS.get(name) ??
    fail(`There is no target "${name}". Use one of ${[...RUST_TARGETS.keys()].join(", ")}.`);
  const system = systemOf(name);
  if (system === "linux") {
    if (!which("cargo-zigbuild")) fail(`Building for ${name} needs Zig. Run "pip install cargo-zigbuild".`);
    return { name, command: ["zigbuild", "--target", `${triple}.${OLDEST_GLIBC}`], folder: triple };
  }
  if (system !== process.platform) {
    fail(
      `Build for ${name} on ${system === "win32" ? "Windows" : "macOS"}, since it needs that system's SDK.`,
    );
  }
  const env =
    system === "win32"
      ? // Windows does not come with Visual C++'s runtime.
        { RUSTFLAGS: `${process.env.RUSTFLAGS ?? ""} -Ctarget-feature=+crt-static` }
      : { MACOSX_DEPLOYMENT_TARGET: "11.0" };
  return { name, command: ["build", "--target", triple], folder: triple, env };
}

/**
 * What Cargo calls the binary and the addon.
 * @param {Target} target
 */
export function artifacts({ name }) {
  const system = systemOf(name);
  return system === "win32"
    ? { binary: "patchbay.exe", addon: "patchbay_addon.dll" }
    : { binary: "patchbay", addon: `libpatchbay_addon.${system === "darwin" ? "dylib" : "so"}` };
}

/** @param {string} name */
function systemOf(name) {
  return name.split("-")[0];
}
