/** Programs that only `npm run test:full` needs. `.ci/install` puts them in target/programs. */
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { TestContext } from "node:test";
import { root, which } from "../../extension/scripts/common.mjs";
import { skipWithout } from "./waiting";

export const PROGRAMS = join(root, "target/programs");
export const FULL_PATH = [join(PROGRAMS, "bin"), process.env.PATH].join(delimiter);
/** The browser under test reaches nothing but loopback. */
export const BROWSER_FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

/** The program's path, or nothing after skipping the test. `folder` is where it is installed among the programs. */
export function program(t: TestContext, name: string, folder = "bin"): string | undefined {
  const installed = join(PROGRAMS, folder, name);
  const found = existsSync(installed) ? installed : folder === "bin" ? which(name) : undefined;
  if (!found) skipWithout(t, `${name}, which .ci/install provides`);
  return found;
}
