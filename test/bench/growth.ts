/** Whether ten times the input costs about ten times as much, in each way that a workspace can be large. */
import { Project } from "../support/project";
import { commitAll, megabytes, milliseconds, repeat, shutDown, value } from "./measure";
import type { Row } from "./report";
import { type Shape, SHAPES } from "./shapes";

const ROUNDS = 3;
const TARGET = 15;

export async function benchmarkGrowth(): Promise<Row[]> {
  const rows: Row[] = [];
  for (const shape of SHAPES) {
    const small = await measure(shape, shape.size);
    const large = await measure(shape, 10 * shape.size);
    const row = (what: string, key: keyof typeof small, unit: string): Row => ({
      what,
      value: large[key],
      unit,
      baseline: { name: `at ${shape.size}`, value: small[key] },
      target: TARGET,
    });
    rows.push(row(shape.what, "time", "ms"), row("  its peak memory", "memory", "MB"));
  }
  return rows;
}

/** The first call of an engine that has its index, so that nothing has been worked out before. */
async function measure(shape: Shape, size: number) {
  const project = new Project(shape.files(size));
  try {
    if (shape.changes) {
      commitAll(project);
      project.write(shape.changes(size));
    }
    const rounds = await repeat(ROUNDS, async () => {
      const client = project.raw();
      await client.initialize();
      await value(client, "warm_cache", {});
      let answer: unknown;
      const time = await milliseconds(
        async () => (answer = await value(client, shape.tool, shape.args(size))),
      );
      shape.check(answer, size);
      const { owner, servers } = await project.status();
      const memory = megabytes(owner.pid, "VmHWM") + megabytes(servers[0]?.pid, "VmHWM");
      await shutDown(project, client);
      return { time, memory };
    });
    const least = (key: "time" | "memory") => Math.min(...rounds.map((round) => round[key]));
    return { time: least("time"), memory: least("memory") };
  } finally {
    await project.dispose();
  }
}
