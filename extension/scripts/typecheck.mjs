// Checks the source with TypeScript 7. ESLint needs TypeScript 6 beside it, so `tsc` alone could be either.
import { join } from "node:path";
import { root, run } from "./common.mjs";

for (const project of [".", "extension/webview"]) {
  run(process.execPath, [join(root, "node_modules/typescript-native/bin/tsc"), "--project", project]);
}
