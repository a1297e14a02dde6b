import { createRequire } from "node:module";
import { join } from "node:path";
import type * as bindings from "./generated/addon";

export type Addon = typeof bindings;

export interface Native {
  addon: Addon;
  /** The `patchbay` program. */
  binary: string;
}

/** Loads the addon and names the binary that ships beside it. Nothing in a workspace can choose either. */
export function loadAddon(folder: string): Native {
  const path = join(folder, "patchbay.node");
  try {
    return {
      addon: createRequire(path)(path) as Addon,
      binary: join(folder, process.platform === "win32" ? "patchbay.exe" : "patchbay"),
    };
  } catch (cause) {
    const reason = (cause as Error).message.split("\n")[0] ?? "";
    throw new Error(
      `Patchbay cannot load its native module: ${reason}. Install the package that was built for ` +
        `${process.platform}-${process.arch}, or build one on this machine with "npm run package".`,
      { cause },
    );
  }
}
