// Installs what is missing, builds everything into dist/, and with --package makes the VSIX.
import { copyFileSync, mkdirSync, readdirSync, renameSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { binaryName, dist, fail, root, run, vsix, which } from "./common.mjs";

const { values } = parseArgs({
  options: { package: { type: "boolean" }, profile: { type: "string", default: "release" } },
});

installPackages();
buildNative(values.profile);
copyCompiler();
await bundle();
if (values.package) await pack();

function installPackages() {
  const modified = (/** @type {string} */ path) =>
    statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (modified("node_modules/.package-lock.json") < modified("package-lock.json")) {
    run(which("npm") ?? fail("npm is not on the PATH."), ["ci", "--include=dev", "--ignore-scripts"]);
  }
}

/** @param {string} profile */
function buildNative(profile) {
  const cargo =
    which("cargo") ?? fail("Building Patchbay needs Rust. Install it with rustup, then try again.");
  run(cargo, ["build", "--workspace", "--locked", "--profile", profile]);

  const built = resolve(
    root,
    process.env.CARGO_TARGET_DIR ?? "target",
    profile === "dev" ? "debug" : profile,
  );
  const library =
    process.platform === "win32"
      ? "patchbay_addon.dll"
      : `libpatchbay_addon.${process.platform === "darwin" ? "dylib" : "so"}`;
  mkdirSync(dist, { recursive: true });
  replace(join(built, library), join(dist, "patchbay.node"));
  replace(join(built, binaryName), join(dist, binaryName));
}

/** TypeScript 7, which checks scripts, with its licence and the libraries of the language alone. */
function copyCompiler() {
  const source = join(root, `node_modules/@typescript/typescript-${process.platform}-${process.arch}`);
  const isNeeded = (/** @type {string} */ name) =>
    /^(tsc(\.exe)?|lib\.(es.*|decorators.*|d\.ts))$/.test(name);
  const files = readdirSync(join(source, "lib")).filter(isNeeded);
  mkdirSync(join(dist, "typescript"), { recursive: true });
  for (const file of ["LICENSE", "NOTICE.txt", ...files.map((name) => join("lib", name))]) {
    replace(join(source, file), join(dist, "typescript", basename(file)));
  }
}

/**
 * Writing into a program that is running fails, or crashes it; renaming over it does neither.
 * @param {string} source
 * @param {string} destination
 */
function replace(source, destination) {
  copyFileSync(source, `${destination}.new`);
  renameSync(`${destination}.new`, destination);
}

async function bundle() {
  const { build } = await import("esbuild");
  const common = { absWorkingDir: root, outdir: dist, bundle: true, sourcemap: true };
  await build({
    ...common,
    entryPoints: ["extension/src/extension.ts", "extension/src/uninstall.ts"],
    platform: "node",
    external: ["vscode"],
  });
  await build({ ...common, entryPoints: ["extension/webview/architecture.ts"], minify: true });
}

async function pack() {
  const { createVSIX } = await import("@vscode/vsce");
  await createVSIX({
    cwd: root,
    packagePath: vsix,
    target: `${process.platform}-${process.arch}`,
    dependencies: false,
    allowMissingRepository: true,
    rewriteRelativeLinks: false,
    // vsce looks for one file named LICENSE, and there are two licences.
    skipLicense: true,
  });
}
