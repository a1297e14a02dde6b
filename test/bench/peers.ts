/** The programs that Patchbay is compared with. Each is timed, and its answer is checked. */
import assert from "node:assert/strict";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fail, root, which } from "../../extension/scripts/common.mjs";
import type { Project } from "../support/project";
import { milliseconds, output } from "./measure";

const CODEGRAPH = "@colbymchenry/codegraph@1.6.1";

/** TypeScript 7, as a script for Node. */
export const TSC = join(root, "node_modules/typescript-native/bin/tsc");

/** Where what is downloaded is kept between runs. */
export const downloads = join(root, "target/bench");

/** The folder of a package, given as `name@version`, which is installed on first use. */
export function npmPeer(wanted: string): string {
  const folder = join(downloads, "node_modules", wanted.slice(0, wanted.lastIndexOf("@")));
  if (!existsSync(folder)) output("npm", ["install", "--prefix", downloads, "--ignore-scripts", wanted]);
  return folder;
}

export function needs(program: string, debianPackage: string): string {
  return (
    which(program) ?? fail(`The benchmarks need ${program}. On Debian: apt-get install ${debianPackage}`)
  );
}

export async function timeCtags(project: Project, languages: string, name: string): Promise<number> {
  const [ctags, tags] = [needs("ctags", "universal-ctags"), join(project.scratch, "tags")];
  const time = await milliseconds(() =>
    output(ctags, ["-R", `--languages=${languages}`, "-f", tags], { cwd: project.root }),
  );
  assert.ok(ripgrep(project, ["-c", `^${name}\t`, tags]));
  return time;
}

export function ripgrep(project: Project, args: string[]): string {
  return output(needs("rg", "ripgrep"), ["--no-config", ...args], { cwd: project.root });
}

/** Its index, then its first answer. */
export async function timeCodegraph(project: Project, name: string): Promise<number> {
  const program = join(npmPeer(CODEGRAPH), "../../.bin/codegraph");
  const offline = {
    DO_NOT_TRACK: "1",
    CODEGRAPH_TELEMETRY: "0",
    CODEGRAPH_NO_UPDATE_CHECK: "1",
    CODEGRAPH_NO_DOWNLOAD: "1",
  };
  const options = { cwd: project.root, env: { ...project.env, PATH: process.env.PATH, ...offline } };
  const time = await milliseconds(() => {
    output(program, ["init"], options);
    assert.match(output(program, ["callers", name], options), /\.py/);
  });
  rmSync(join(project.root, ".codegraph"), { recursive: true });
  return time;
}
