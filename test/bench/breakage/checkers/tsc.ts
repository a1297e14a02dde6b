import { spawnSync } from "node:child_process";
import { TSC } from "../../peers";
import { assertJudged, type Checker } from "./checker";

const FLAGS = ["--noEmit", "--pretty", "false", "--noUnusedLocals", "false", "--noUnusedParameters", "false"];

export function startTsc(root: string): Checker {
  return {
    errors: async () => {
      const options = { cwd: root, encoding: "utf8", maxBuffer: Infinity } as const;
      const run = spawnSync(process.execPath, [TSC, ...FLAGS, "--singleThreaded"], options);
      const errors = [...run.stdout.matchAll(/^(\S.*?)\((\d+),(\d+)\): error (TS\d+): (.*)/gm)].map(
        ([, file = "", line, column, code = "", message = ""]) => ({
          file,
          line: Number(line),
          column: Number(column),
          endLine: Number(line),
          code,
          message,
        }),
      );
      assertJudged(run, errors);
      return errors;
    },
  };
}
