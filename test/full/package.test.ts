/** The VSIX that was built last: what it holds, and that its programs run with nothing else. */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join, sep } from "node:path";
import { test } from "node:test";
import { binaryName, vsix } from "../../extension/scripts/common.mjs";
import { overStdio, uses } from "../support/agents";
import { program } from "../support/programs";
import { Project } from "../support/project";
import { USES_OF_TOTAL } from "../support/shop";

const MAX_BYTES = 40_000_000;
const PROGRAMS = [`dist/${binaryName}`, `dist/typescript/${binaryName.replace("patchbay", "tsc")}`];
const REQUIRED = [
  ...PROGRAMS,
  ...["dist/patchbay.node", "dist/extension.js", "dist/architecture.js", "dist/uninstall.js"],
  ...[
    "LICENSE-APACHE",
    "LICENSE-MIT",
    "dist/NOTICES.txt",
    "dist/typescript/LICENSE",
    "dist/typescript/NOTICE.txt",
  ],
  ...["package.json", "readme.md", "docs/config.schema.json"],
];
const ALLOWED = [
  /^dist\/typescript\/lib\.((es|decorators).*\.)?d\.ts$/,
  /^media\/.*\.(css|json|md|png|svg)$/,
  /^changelog\.md$/,
];

test("the VSIX is at most 40 MB", () => {
  const { size } = statSync(vsix);
  assert.ok(size <= MAX_BYTES, `it has ${size} bytes`);
});

test("the unpacked VSIX", async (t) => {
  const unzip = program(t, "unzip");
  if (!unzip) return;
  const project = Project.for(t);
  execFileSync(unzip, ["-q", vsix, "-d", project.scratch]);
  const folder = join(project.scratch, "extension");
  const read = (file: string) => readFileSync(join(folder, file), "utf8");
  const files = readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((file) => statSync(join(folder, file)).isFile())
    .map((file) => file.replaceAll(sep, "/"));
  const missing = (wanted: string[]) => wanted.filter((file) => !files.includes(file));

  await t.test("holds what it needs, and nothing else", () => {
    assert.deepEqual(missing(REQUIRED), []);
    const isExpected = (file: string) => REQUIRED.includes(file) || ALLOWED.some((it) => it.test(file));
    assert.deepEqual(
      files.filter((file) => !isExpected(file)),
      [],
    );
  });

  await t.test(
    "holds every file that the manifest names, and a page for someone who has installed it",
    () => {
      const found = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map(([, file]) => file);
      const named = found(read("package.json"), /"(?:\.\/)?((?:dist|docs|media)\/[^"*]+)"/g);
      assert.ok(named.length > 0);
      assert.deepEqual(missing(named), []);
      // The editor shows no picture and follows no link that is relative.
      assert.doesNotMatch(read("readme.md"), /\]\(|npm start/);
      const titles = JSON.parse(read("package.json")).contributes.commands.map((it: any) => it.title);
      const commands = found(read("readme.md"), /\*\*Patchbay: (.*?)\*\*/g);
      assert.ok(commands.length > 0);
      for (const title of commands) assert.ok(titles.includes(title), title);
    },
  );

  await t.test("names its platform", () => {
    const [, platform] = /TargetPlatform="(.*?)"/.exec(read("../extension.vsixmanifest")) ?? [];
    assert.equal(platform, `${process.platform}-${process.arch}`);
  });

  await t.test("marks its programs as executable", { skip: process.platform === "win32" }, () => {
    for (const file of PROGRAMS) assert.equal(statSync(join(folder, file)).mode & 0o111, 0o111, file);
  });

  await t.test("has a binary that serves an agent, and checks scripts", async () => {
    const command = join(folder, "dist", binaryName);
    const server = { command, args: ["mcp"], cwd: project.root, env: project.env };
    assert.deepEqual(await uses(project.closing(await overStdio(server, {})), "Cart.total"), USES_OF_TOTAL);
    const run = (input: string) => project.run(["run", "-"], { input, program: command });
    assert.match((await run("6 * 7")).stdout, /^42\n/);
    assert.match((await run("mcp.nobody")).stderr, /CHECK_FAILED/);
  });

  // In a process of its own, since Windows cannot delete a library that is loaded.
  await t.test("has an addon that loads", async () => {
    const args = [
      "--print",
      "typeof require(process.argv[1]).openWindow",
      join(folder, "dist/patchbay.node"),
    ];
    const { stdout, stderr } = await project.run(args, { program: process.execPath });
    assert.equal(stdout, "function\n", stderr);
  });
});
