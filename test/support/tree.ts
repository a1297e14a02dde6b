import { createHash } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";

/** Every file's hash and mode, and every folder, outside `.git`. */
export function snapshot(root: string): Record<string, string> {
  const paths = readdirSync(root, { recursive: true, encoding: "utf8" }).filter((it) => !/^\.git\b/.test(it));
  const describe = (path: string) => {
    const stat = statSync(join(root, path));
    const content = stat.isFile() ? readFileSync(join(root, path)) : "";
    return [path, `${stat.mode.toString(8)} ${createHash("sha256").update(content).digest("hex")}`];
  };
  return Object.fromEntries(paths.map(describe));
}
