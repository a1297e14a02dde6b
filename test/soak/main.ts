/** npm run soak [-- --clients N] [--calls N] [--kill-every N] [--seed N] */
import { parseArgs } from "node:util";
import { fail } from "../../extension/scripts/common.mjs";
import { Project } from "../support/project";
import { soak } from "./soak";

async function main(): Promise<void> {
  if (process.platform !== "linux") fail("The soak reads memory from /proc, and so runs on Linux only.");
  const option = (value: number) => ({ type: "string", default: String(value) }) as const;
  const { values } = parseArgs({
    options: {
      clients: option(20),
      calls: option(100_000),
      "kill-every": option(1000),
      seed: option(Date.now()),
    },
  });
  const whole = (name: keyof typeof values) =>
    /^[1-9]\d*$/.test(values[name]) ? Number(values[name]) : fail(`--${name} takes a whole number above 0.`);
  const plan = {
    clients: whole("clients"),
    calls: whole("calls"),
    killEvery: whole("kill-every"),
    seed: whole("seed"),
  };
  console.log(plan);
  const project = new Project();
  try {
    console.log(await soak(project, plan));
  } finally {
    await project.dispose();
  }
}

void main();
