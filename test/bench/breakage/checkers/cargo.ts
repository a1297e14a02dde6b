import { spawnSync } from "node:child_process";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { assertJudged, type Checker, type CheckerError } from "./checker";

const MODULE_FILE_NOT_FOUND = "E0583";

export function startCargo(root: string, scratch: string): Checker {
  return {
    errors: async () => {
      const errors = cargoCheck(root, scratch);
      // When a module's file is missing, rustc is silent about the module's users. An empty file shows them.
      const missing = errors.find(({ code }) => code === MODULE_FILE_NOT_FOUND);
      const file = /create file "(.*?)"/.exec(missing?.message ?? "")?.[1];
      if (!file || existsSync(join(root, file))) return errors;
      writeFileSync(join(root, file), "");
      const ofUsers = cargoCheck(root, scratch);
      rmSync(join(root, file));
      return [...errors, ...ofUsers];
    },
  };
}

function cargoCheck(root: string, scratch: string): CheckerError[] {
  const env = { ...process.env, CARGO_TARGET_DIR: join(scratch, "cargo"), RUSTFLAGS: "--cap-lints=allow" };
  const args = ["check", "--tests", "--all-features", "--keep-going", "--message-format=json"];
  const run = spawnSync("cargo", args, { cwd: root, env, encoding: "utf8", maxBuffer: Infinity });
  const errors = run.stdout
    .split("\n")
    .flatMap((line) => (line.startsWith("{") ? (JSON.parse(line).message ?? []) : []))
    .filter(({ level }) => level === "error")
    .flatMap(({ spans, code, message, children }) =>
      spans
        .filter((span: any) => span.is_primary)
        .flatMap(withMacroCalls)
        .filter((span: any) => !isAbsolute(span.file_name))
        .map((span: any) => ({
          file: span.file_name,
          line: span.line_start,
          column: span.column_start,
          endLine: span.line_end,
          code: code?.code ?? "",
          message: [message, ...children.slice(0, 1).map((it: any) => it.message)].join("; "),
        })),
    );
  assertJudged(run, errors);
  return errors;
}

/** An error inside a macro is also one of the line that calls the macro. */
function withMacroCalls(span: any): any[] {
  return span.expansion ? [span, ...withMacroCalls(span.expansion.span)] : [span];
}
