/** Which Python a session gets. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { failure, text, value } from "../support/agents";
import { FULL_PATH, program } from "../support/programs";
import { Project } from "../support/project";

test("a session uses the nearest project's Python", async (t) => {
  const [python, poetry] = [program(t, "python3"), program(t, "poetry", "poetry/bin")];
  if (!python || !poetry) return;
  const project = Project.for(t, {
    ".patchbay.json": "{}",
    "backend/app.py": "NAME = 'backend'",
    "services/mail/pyproject.toml": "[tool.poetry]\npackage-mode = false\n",
    "services/mail/mail/__init__.py": "",
  });
  project.env.PATH = FULL_PATH;
  project.configure({ policy: { host: "allow" } });
  const agent = await project.stdio();
  const evaluate = async (options: object, code = "import sys; sys.prefix") => {
    const { id } = await value(agent, "start_session", { kind: "python", ...options });
    return (await value(agent, "execute_code", { session: id, code })).value;
  };
  const backend = join(project.root, "backend/.venv");
  await project.run(["-m", "venv", "--without-pip", backend], { program: python });

  await t.test("the only one below the root, with its modules", async () => {
    assert.deepEqual(await evaluate({}, "import sys, app; [sys.prefix, app.NAME]"), [backend, "backend"]);
  });

  await t.test("Poetry's, outside the tree", async () => {
    const inMail = { program: poetry, cwd: join(project.root, "services/mail") };
    for (const setting of [[], ["config", "--local", "virtualenvs.path", "{cache-dir}/elsewhere"]]) {
      if (setting.length > 0) await project.run(setting, inMail);
      await project.run(["env", "use", python], inMail);
      const prefix = (await project.run(["env", "info", "--path"], inMail)).stdout.trim();
      assert.ok(prefix.startsWith(project.home), prefix);
      assert.equal(await evaluate({ cwd: "services/mail/mail" }), prefix);
    }
  });

  await t.test("with several, it says how to choose", async () => {
    assert.match(
      await text(agent, "start_session", { kind: "python" }),
      /`backend`, `services\/mail` each have/,
    );
  });

  await t.test("the one that is named", async () => {
    for (const interpreter of ["backend/.venv", "backend/.venv/bin/python"])
      assert.equal(await evaluate({ interpreter }, "import os; os.environ['VIRTUAL_ENV']"), backend);
    const cwd = join(project.root, "services");
    await project.run(["session", "start", "python", "--cwd", ".", "--interpreter", "../backend/.venv"], {
      cwd,
    });
    const answer = await project.json("session", "eval", "import os, sys; [os.getcwd(), sys.prefix]");
    assert.equal(answer.value[0], cwd);
    assert.equal(join(answer.value[1]), backend);
  });

  await t.test("a wrong choice is named", async () => {
    const refusal = async (options: object) =>
      (await failure(agent, "start_session", { kind: "python", ...options })).message;
    assert.match(await refusal({ cwd: ".." }), /outside the workspace/);
    assert.match(await refusal({ cwd: "backend/app.py" }), /not a folder/);
    assert.match(await refusal({ interpreter: "python9" }), /`python9` was not found/);
    assert.match(await refusal({ interpreter: "services" }), /is a folder/);
    assert.match(await refusal({ kind: "smalltalk", cwd: "backend" }), /takes no `cwd`/);
  });
});
