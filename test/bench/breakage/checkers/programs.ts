/**
 * The two checkers that are programs in this folder. Each stays running, since it is slow to start. For each
 * line on its stdin it checks the current folder, and prints one line for each error and then an empty line.
 * An error is its file, line, column, code and message, with tabs between them.
 */
import { join } from "node:path";
import { FULL_PATH } from "../../../support/programs";
import { RawClient } from "../../../support/rawClient";
import { output } from "../../measure";
import type { Checker, CheckerError } from "./checker";

const env = { ...process.env, PATH: FULL_PATH, CGO_ENABLED: "0" };

export function startGoTypes(root: string, scratch: string): Checker {
  const program = join(scratch, "gotypes");
  output("go", ["build", "-o", program, "gotypes.go"], { cwd: __dirname, env });
  return start(program, [], root);
}

export function startJavac(root: string, scratch: string): Checker {
  const program = join(__dirname, "Javac.java");
  return start("java", ["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", program, scratch], root);
}

function start(program: string, args: string[], root: string): Checker {
  const client = new RawClient(program, args, { cwd: root, env });
  return {
    errors: async () => {
      client.send("check");
      const errors: CheckerError[] = [];
      for (let text = await client.line(); text !== ""; text = await client.line()) {
        const [file = "", line, column, code = "", message = ""] = text.split("\t");
        errors.push({
          file,
          line: Number(line),
          column: Number(column),
          endLine: Number(line),
          code,
          message,
        });
      }
      return errors;
    },
    close: () => client.close(),
  };
}
