/** `run_tests` against a project's own test command: the same counts, and how much longer it takes. */
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { resolve } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type { run_tests } from "../../extension/src/generated/tools";
import type { Project } from "../support/project";
import { median, milliseconds } from "./measure";
import type { Row } from "./report";

type Counts = [passed: number, failed: number, skipped: number];

const HOUR_MS = 3_600_000;

/** The counts in the summary of unittest, Django, go test -v, cargo, node --test, pytest, vitest, jest or mocha. */
function countsIn(output: string): Counts {
  const sum = (pattern: RegExp, text = output) =>
    [...text.matchAll(pattern)].reduce((total, [, count]) => total + Number(count), 0);
  const ran = sum(/^Ran (\d+) tests? in/gm);
  if (ran > 0) {
    const verdict = output.match(/^(OK|FAILED)\b.*/gm)?.at(-1) ?? "";
    const failed = sum(/(?:\(|, )(?:failures|errors)=(\d+)/g, verdict);
    const skipped = sum(/(?:skipped|expected failures)=(\d+)/g, verdict);
    return [ran - failed - skipped, failed, skipped];
  }
  const ofGo = [...output.matchAll(/^\s*--- (PASS|FAIL|SKIP): (\S+)/gm)];
  if (ofGo.length > 0) {
    const leaves = ofGo.filter(([, , name]) => !ofGo.some(([, , other]) => other.startsWith(`${name}/`)));
    const count = (word: string) => leaves.filter(([, outcome]) => outcome === word).length;
    const unbuilt = output.match(/^FAIL.*\[build failed\]$/gm)?.length ?? 0;
    return [count("PASS"), count("FAIL") + unbuilt, count("SKIP")];
  }
  const ofNode = (word: string) => sum(new RegExp(`^[ℹ#] ${word} (\\d+)$`, "gm"));
  if (ofNode("tests") > 0) return [ofNode("pass"), ofNode("fail"), ofNode("(?:skipped|todo)")];
  const summary =
    /^(test result:|\s*Tests:? +\d|\s*\d+ (passing|failing|pending)|=* ?\d+ (passed|failed)).*/gm;
  const lines = output.match(summary)?.join("\n") ?? "";
  return [
    sum(/(\d+) (?:passed|passing|xpassed)/g, lines),
    sum(/(\d+) (?:failed|failing|error)/g, lines),
    sum(/(\d+) (?:skipped|pending|ignored|todo|xfailed)/g, lines),
  ];
}

/** The two take turns at going first. Both have the variables of this process, but for the home folder. */
export async function compareTests(
  project: Project,
  folder: string,
  [program, ...args]: string[],
  { rounds, target, inspect }: { rounds: number; target?: string; inspect?: string[] },
): Promise<Row[]> {
  const cwd = resolve(folder);
  const env = { ...process.env, ...project.env, PATH: process.env.PATH ?? "" };
  const agent = await project.stdio({ cwd, env });
  await agent.callTool({ name: "get_architecture", arguments: {} }, { timeout: HOUR_MS });

  const own = () => {
    const { stdout, stderr, error } = spawnSync(program, args, {
      cwd,
      env,
      encoding: "utf8",
      maxBuffer: Infinity,
    });
    assert.ifError(error);
    return Promise.resolve(countsIn(stripVTControlCharacters(`${stdout}\n${stderr}`)));
  };
  const ours = async (inspect?: string[]): Promise<Counts> => {
    const call = { name: "run_tests", arguments: { target, inspect, timeout: HOUR_MS, format: "json" } };
    const { isError, content, structuredContent } = await agent.callTool(call, { timeout: HOUR_MS });
    assert.ok(!isError, JSON.stringify(content));
    const { passed, failed, skipped, problems, inspections = [] } = structuredContent as run_tests.Result;
    for (const { hitsTotal, note } of inspections) assert.ok(hitsTotal > 0, note ?? "");
    for (const problem of problems) console.log(problem);
    return [passed, failed, skipped];
  };

  // The cost of `inspect` is measured against the same call without it.
  const runs = inspect ? [() => ours(inspect), () => ours()] : [() => ours(), own];
  const sides = runs.map((run) => ({ run, seconds: [] as number[], counts: [] as Counts[] }));
  for (let round = 0; round < rounds; round++) {
    for (const { run, seconds, counts } of round % 2 ? sides : sides.toReversed()) {
      seconds.push((await milliseconds(async () => counts.push(await run()))) / 1000);
    }
    const told = sides.map(
      ({ seconds, counts }) => `${counts[round].join("/")} in ${seconds[round].toFixed(2)} s`,
    );
    console.log(`Passed/failed/skipped: ${told.join(", and by its own command ")}`);
  }
  const [patchbay, baseline] = sides;
  const differing = patchbay.counts.filter(
    (counts, round) => counts.join() !== baseline.counts[round].join(),
  );
  const ratios = patchbay.seconds.map((seconds, round) => seconds / baseline.seconds[round]);
  return [
    { what: "Rounds with other counts", value: differing.length, unit: "rounds", target: 0 },
    {
      what: "Median time",
      value: median(patchbay.seconds),
      unit: "s",
      baseline: {
        name: inspect ? "without inspect" : [program, ...args].join(" "),
        value: median(baseline.seconds),
      },
    },
    // The load of the machine changes less within a round than between two.
    { what: "Median of the rounds' ratios", value: median(ratios), unit: "×", target: inspect ? 2 : 1.1 },
  ];
}
