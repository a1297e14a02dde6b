/** Asks what each of a repository's last commits broke. Few commits break a build, so findings are suspect. */
import { resolve } from "node:path";
import type { Project } from "../support/project";
import { describeFinding, findingsSince } from "./findings";
import { output } from "./measure";
import type { Row } from "./report";

const SOURCES = ["ts", "tsx", "js", "jsx", "mjs", "cjs", "py", "go", "rs", "java"].map((it) => `*.${it}`);

export async function replayCommits(project: Project, repository: string, count: number): Promise<Row[]> {
  project.env.PATH = process.env.PATH ?? "";
  const git = (...args: string[]) => output("git", args, { cwd: project.root, env: project.env }).trim();
  git("clone", "--shared", resolve(repository), ".");
  const filters = ["--first-parent", "--no-merges", "--min-parents=1", `--max-count=${count}`];
  const commits = git("rev-list", ...filters, "--reverse", "HEAD", "--", ...SOURCES).match(/\w+/g) ?? [];

  const client = project.raw();
  await client.initialize();
  let withFinding = 0;
  for (const commit of commits) {
    git("checkout", "--force", "--detach", commit);
    const findings = await findingsSince(client, git("rev-parse", "HEAD^"));
    if (findings.length === 0) continue;
    withFinding++;
    console.log(git("log", "--max-count=1", "--format=%h %s"));
    for (const finding of findings) console.log(`    ${describeFinding(finding)}`);
  }
  const what = `Of ${commits.length} commits, with a finding`;
  return [{ what, value: withFinding, unit: "", target: commits.length / 100 }];
}
