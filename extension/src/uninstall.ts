/** The editor runs this, in plain Node, once the extension has been uninstalled. */
import { spawnSync } from "node:child_process";
import { join } from "node:path";

spawnSync(join(__dirname, process.platform === "win32" ? "patchbay.exe" : "patchbay"), ["uninstall"], {
  stdio: "inherit",
  windowsHide: true,
});
