/** A command, such as a compiler or a test suite, as the judge of an edit. */
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { FULL_PATH } from "../support/programs";
import type { Project } from "../support/project";

/** Runs the command on the untouched project. The function returned gives any new errors, or else "". */
export function judgeWith(project: Project, [compiler = "", ...args]: string[]): () => string {
  const compile = () => {
    const env = { ...process.env, PATH: FULL_PATH, CGO_ENABLED: "0", PYTHONDONTWRITEBYTECODE: "1" };
    const { status, stdout, stderr } = spawnSync(compiler, args, {
      cwd: project.root,
      env,
      encoding: "utf8",
    });
    assert.ok(status === 0 || stdout || stderr, `${compiler} cannot be run`);
    return status === 0 ? [] : `${stdout}${stderr}`.split("\n").filter((line) => /^[^\s#]/.test(line));
  };
  // A newer compiler's library may fault a project as it is published.
  const known = compile();
  assert.ok(known.length <= 1, known.join("\n"));
  return () => {
    const errors = compile();
    return errors.length > known.length
      ? errors
          .filter((it) => !known.includes(it))
          .slice(0, 3)
          .join("\n    ")
      : "";
  };
}
