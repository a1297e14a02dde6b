/** The history of seeded functions, beside `git log -L`. It prints each commit that only git lists. */
import { resolve } from "node:path";
import type { Project } from "../support/project";
import { seeded } from "../support/random";
import { milliseconds, output, value } from "./measure";
import type { Row } from "./report";

const COUNT = 100;

export async function benchmarkHistory(project: Project, repository: string): Promise<Row[]> {
  project.env.PATH = process.env.PATH ?? "";
  const git = (...args: string[]) => output("git", args, { cwd: project.root, env: project.env });
  git("clone", "--shared", resolve(repository), ".");
  const client = project.raw();
  await client.initialize();
  const { symbols } = await value<any>(client, "search_symbols", {
    kinds: ["function", "method"],
    limit: 10_000,
  });
  const random = seeded(Number(process.env.SEED ?? 1));

  const times = { own: 0, git: 0 };
  const counts = { git: 0, merges: 0, earlier: 0, others: 0, onlyOwn: 0 };
  for (let drawn = 0; drawn < COUNT; drawn++) {
    const [{ stableId, qualifiedName, location }] = symbols.splice(Math.floor(random() * symbols.length), 1);
    let history: any[] = [];
    let printed = "";
    times.own += await milliseconds(async () => {
      history = (
        await value<any>(client, "get_symbol", { symbolId: stableId, history: 1000, maxTokens: 100_000 })
      ).symbol.history;
    });
    const range = `-L${location.startLine},${location.endLine}:${location.fileId}`;
    times.git += await milliseconds(() => (printed = git("log", "--no-patch", "--format=%H %P", range)));

    const listed = printed.match(/^\w{40}.*/gm)?.map((line) => line.trim().split(" ")) ?? [];
    const own = new Set(history.map(({ commit }) => commit));
    counts.git += listed.length;
    counts.onlyOwn += own.size - listed.filter(([commit]) => own.has(commit)).length;
    const added = history.find(({ change }) => change === "added")?.commit;
    const before = new Set(added ? git("rev-list", added).split("\n") : []);
    for (const [commit, ...parents] of listed.filter(([commit]) => !own.has(commit))) {
      const kind = parents.length > 1 ? "merges" : before.has(commit) ? "earlier" : "others";
      counts[kind]++;
      console.log(
        `${kind} ${location.fileId}#${qualifiedName} ${commit.slice(0, 10)}, added in ${added?.slice(0, 10)}`,
      );
    }
  }
  const count = (what: string, value: number): Row => ({ what, value, unit: "" });
  return [
    {
      what: `${COUNT} functions, each`,
      value: times.own / COUNT,
      unit: "ms",
      baseline: { name: "git log -L", value: times.git / COUNT },
      target: 1,
    },
    count("Commits that git lists", counts.git),
    count("Only git: merges", counts.merges),
    count("Only git: from before the function was added", counts.earlier),
    count("Only git: others", counts.others),
    count("Only Patchbay", counts.onlyOwn),
  ];
}
