/** The manual's examples run as they are written. The script in code-mode.md is run by `e2e/scripts.test.ts`. */
import assert from "node:assert/strict";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { test, type TestContext } from "node:test";
import { dist, root } from "../../extension/scripts/common.mjs";
import { FULL_PATH, program } from "../support/programs";
import { Project } from "../support/project";
import { SHOP } from "../support/shop";

const PAGES = [
  "README.md",
  "CHANGELOG.md",
  ...readdirSync(join(root, "docs"))
    .filter((it) => it.endsWith(".md"))
    .map((it) => `docs/${it}`),
];
const read = (page: string) => readFileSync(join(root, page), "utf8");
const blocks = (page: string, language: string) =>
  [...read(page).matchAll(new RegExp(`^\`\`\`(?:${language})\n([^]*?)^\`\`\``, "gm"))].map(
    (match) => match[1] ?? "",
  );
/** These build Patchbay, or reach a registry or a server on the internet. */
const NOT_RUN = /^(npm|cargo) |npx|example\.com|patchbay login/;

function shellIn(t: TestContext) {
  const project = Project.for(t);
  project.env.PATH = [dist, FULL_PATH].join(delimiter);
  mkdirSync(join(project.home, ".cursor"));
  const servers = {
    mcpServers: { lab: { command: process.execPath, args: [join(root, "test/servers/lab.mjs")] } },
  };
  writeFileSync(join(project.home, ".cursor/mcp.json"), JSON.stringify(servers));
  const run = async (line: string, expectedCode = 0) => {
    const { code, stdout, stderr } = await project.run(["-c", line], { program: "/bin/sh" });
    assert.equal(code, expectedCode, `${line}\n${stdout}${stderr}`);
    return stdout;
  };
  return { project, run };
}

for (const page of PAGES.filter((page) => blocks(page, "sh").length > 0)) {
  test(`the commands in ${page} succeed`, async (t) => {
    if (!program(t, "python3")) return;
    const { project, run } = shellIn(t);
    const said = [];
    for (const line of blocks(page, "sh").join("").trim().split("\n")) {
      if (!NOT_RUN.test(line)) said.push(await run(line));
    }
    if (page !== "docs/sessions.md") return;
    assert.match(said.join(""), /^120\b[^]*=> 150\b/m);
    assert.equal(readFileSync(join(project.root, "tools/tax.py"), "utf8"), SHOP["tools/tax.py"]);
  });
}

test("a command that is shown with its output gives that output", async (t) => {
  if (!program(t, "git")) return;
  const { project, run } = shellIn(t);
  // So that `patchbay check` has something to find.
  await run("git init && git add . && git -c user.name=test -c user.email=test@example.com commit -m Start");
  project.write({ "tools/tax.py": SHOP["tools/tax.py"].replace("tax(amount)", "tax(amount, country)") });
  for (const block of PAGES.flatMap((page) => blocks(page, "console"))) {
    const [command = "", ...lines] = block.trim().split("\n");
    const output = await run(command.slice(2), command.endsWith(" check") ? 1 : 0);
    for (const part of lines.join("\n").split("…")) assert.ok(output.includes(part), output);
  }
});

test("each config is one that Patchbay takes", async (t) => {
  const { project } = shellIn(t);
  await project.json("init");
  const configs = PAGES.flatMap((page) => blocks(page, "jsonc?")).filter((it) => it.includes('"policy"'));
  assert.ok(configs.length >= 2);
  for (const config of configs) {
    project.write({ ".patchbay.json": config });
    assert.deepEqual((await project.status()).problems, []);
  }
});

test("each link leads to a file, and to a heading in it", () => {
  const anchor = (heading: string) =>
    heading
      .replace(/^#+ /, "")
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-");
  for (const page of PAGES) {
    for (const [link, path, heading] of read(page)
      .replace(/`[^`\n]*`/g, "")
      .matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)) {
      const target = path ? join(dirname(page), path) : page;
      assert.ok(existsSync(join(root, target)), `${page}: ${link}`);
      if (heading)
        assert.ok(
          read(target)
            .match(/^#+ .*/gm)
            ?.map(anchor)
            .includes(heading),
          `${page}: ${link}`,
        );
    }
  }
});
