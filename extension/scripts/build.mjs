// Installs what is missing, builds everything into dist/, and with --package makes the VSIX.
// With --target, such as linux-arm64, it builds for any machine of that platform, not only for this one.
import {
  copyFileSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { dist, fail, root, run, vsix, which } from "./common.mjs";
import { notices } from "./notices.mjs";
import { artifacts, portable, thisMachine } from "./targets.mjs";

const { values } = parseArgs({
  options: {
    package: { type: "boolean" },
    profile: { type: "string", default: "release" },
    target: { type: "string" },
  },
});
const target = values.target === undefined ? thisMachine : portable(values.target);
const cargo = which("cargo") ?? fail("Building Patchbay needs Rust. Install it with rustup, then try again.");
const cargoFolder = resolve(root, process.env.CARGO_TARGET_DIR ?? "target");

installPackages();
buildNative(values.profile);
copyCompiler();
await bundle();
if (values.package) await pack();

function installPackages() {
  const modified = (/** @type {string} */ path) =>
    statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (modified("node_modules/.package-lock.json") < modified("package-lock.json")) npm("ci", "--include=dev");
}

/** @param {...string} args */
function npm(...args) {
  const quietly = ["--ignore-scripts", "--no-audit", "--no-fund"];
  run(which("npm") ?? fail("npm is not on the PATH."), [...args, ...quietly]);
}

/** @param {string} profile */
function buildNative(profile) {
  const env = { ...process.env, ...target.env };
  run(cargo, [...target.command, "--workspace", "--locked", "--profile", profile], { env });

  const built = join(cargoFolder, target.folder, profile === "dev" ? "debug" : profile);
  const { binary, addon } = artifacts(target);
  mkdirSync(dist, { recursive: true });
  replace(join(built, addon), join(dist, "patchbay.node"));
  replace(join(built, binary), join(dist, binary));
}

/** TypeScript 7, which checks scripts, with its licence and the libraries of the language alone. */
function copyCompiler() {
  const source = compilerPackage();
  const isNeeded = (/** @type {string} */ name) =>
    /^(tsc(\.exe)?|lib\.(es.*|decorators.*|d\.ts))$/.test(name);
  const files = readdirSync(join(source, "lib")).filter(isNeeded);
  mkdirSync(join(dist, "typescript"), { recursive: true });
  for (const file of ["LICENSE", "NOTICE.txt", ...files.map((name) => join("lib", name))]) {
    replace(join(source, file), join(dist, "typescript", basename(file)));
  }
}

/** npm installs only this machine's compiler, and another's only by force. */
function compilerPackage() {
  const name = `@typescript/typescript-${target.name}`;
  if (target.name === thisMachine.name) return join(root, "node_modules", name);
  const prefix = join(cargoFolder, "typescript");
  /** @type {unknown} */
  const manifest = JSON.parse(
    readFileSync(join(root, "node_modules/typescript-native/package.json"), "utf8"),
  );
  const { version } = /** @type {{ version: string }} */ (manifest);
  npm("install", `${name}@${version}`, "--prefix", prefix, "--no-save", "--force", "--loglevel=error");
  return join(prefix, "node_modules", name);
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
  writeFileSync(join(dist, "NOTICES.txt"), notices(cargo));
  const { createVSIX } = await import("@vscode/vsce");
  await createVSIX({
    cwd: root,
    packagePath: vsix,
    target: target.name,
    dependencies: false,
    allowMissingRepository: true,
    // The repository's own README is for someone who builds it.
    readmePath: "extension/README.md",
    // vsce looks for one file named LICENSE, and there are two licences.
    skipLicense: true,
  });
}
