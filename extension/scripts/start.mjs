// Builds Patchbay and runs it on a folder: in the editor if there is one, else headless.
import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import { binary, fail, root, run, vsix, which } from "./common.mjs";

// npm moves to the repository, and leaves the user's folder in INIT_CWD.
const folder = process.argv[2] ? resolve(process.env.INIT_CWD ?? ".", process.argv[2]) : root;
if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) fail(`${folder} is not a folder.`);

run(process.execPath, [join(root, "extension/scripts/build.mjs"), "--package"]);

const editor = which("code", "code-insiders", "codium", "cursor", "windsurf");
const hasScreen =
  process.platform !== "linux" ||
  ["DISPLAY", "WAYLAND_DISPLAY", "VSCODE_IPC_HOOK_CLI"].some((it) => process.env[it]);

if (editor && hasScreen) {
  run(editor, ["--install-extension", vsix, "--force"]);
  run(editor, [folder]);
} else {
  console.log("\nNo editor was found, so Patchbay runs headless.\n\n$ patchbay architecture");
  run(binary, ["architecture"], { cwd: folder });
}
console.log("\n$ patchbay init");
run(binary, ["init"], { cwd: folder });
