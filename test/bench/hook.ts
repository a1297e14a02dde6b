/** How long an agent waits after an edit to hear what it broke: from a process's start to its end. */
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { binary } from "../../extension/scripts/common.mjs";
import type { Project } from "../support/project";
import type { RawClient } from "../support/rawClient";
import { installDashboard } from "./application";
import { DJANGO } from "./corpora";
import { commitAll, median, repeat, shutDown, value } from "./measure";
import { needs, npmPeer } from "./peers";
import type { Row } from "./report";

const ROUNDS = 11;

interface Edit {
  file: string;
  oldText: string;
  /** It differs in each round, so that no answer can come from a cache. */
  newText: (round: number) => string;
}

const DJANGO_EDITS: (Edit & { what: string; name: string; breaks: boolean })[] = [
  {
    what: "A new parameter of a function with several callers",
    name: "module_has_submodule",
    breaks: true,
    file: "django/utils/module_loading.py",
    oldText: "def module_has_submodule(package, module_name):",
    newText: (round) => `def module_has_submodule(package, module_name, added${round}):`,
  },
  {
    what: "An edit of its body only",
    name: "module_has_submodule",
    breaks: false,
    file: "django/utils/module_loading.py",
    oldText: "package_name = package.__name__",
    newText: (round) => `package_name = package.__name__ or "${round}"`,
  },
  {
    what: "A new parameter of `Options.get_field`, whose many callers have no known receiver",
    name: "get_field",
    breaks: false,
    file: "django/db/models/options.py",
    oldText: "def get_field(self, field_name):",
    newText: (round) => `def get_field(self, field_name, added${round}):`,
  },
];

const DASHBOARD_EDIT: Edit = {
  file: "src/hooks/api/products.tsx",
  oldText: "export const useProducts =",
  newText: (round) => `export const useProducts${round} =`,
};

export async function benchmarkHook(project: Project): Promise<Row[]> {
  DJANGO.unpack(project);
  commitAll(project);
  await warmHub(project);
  const hook = (event: object) =>
    timed(
      project,
      binary,
      ["hook", "claude-code"],
      JSON.stringify({ session_id: "bench", cwd: project.root, ...event }),
    );
  hook({ hook_event_name: "SessionStart" });

  const rows: Row[] = [];
  for (const { what, name, breaks, ...edit } of DJANGO_EDITS) {
    const toolInput = { file_path: join(project.root, edit.file) };
    const afterEdit = () =>
      hook({ hook_event_name: "PostToolUse", tool_name: "Edit", tool_input: toolInput });
    const rounds = await repeat(ROUNDS, async (round) => {
      const own = withEdit(project, edit, round, afterEdit);
      if (breaks) assert.match(JSON.parse(own.stdout).hookSpecificOutput.additionalContext, new RegExp(name));
      else assert.equal(own.stdout, "");
      // The session is told of the undoing too, so that each round starts from the same files.
      assert.equal(afterEdit().stdout, "");
      const peer = timed(project, needs("rg", "ripgrep"), ["--no-config", "-tpy", "-w", name, "."]);
      assert.equal(peer.status, 0);
      return { own, peer };
    });
    const baseline = { name: "rg -w", value: median(rounds.map(({ peer }) => peer.time)) };
    rows.push({ what, value: median(rounds.map(({ own }) => own.time)), unit: "ms", baseline, target: 1 });
  }
  return rows;
}

export async function benchmarkCheck(project: Project): Promise<Row[]> {
  installDashboard(project);
  project.write({ ".gitignore": "node_modules\n" });
  commitAll(project);
  const check = (round: number) => {
    const run = withEdit(project, DASHBOARD_EDIT, round, () => timed(project, binary, ["check"]));
    assert.equal(run.status, 1);
    assert.match(run.stdout, /useProducts/);
    return run.time;
  };

  const client = await warmHub(project);
  const warm = await repeat(ROUNDS, async (round) => check(round));
  await shutDown(project, client);
  const cold = await repeat(3, async (round) => {
    rmSync(join(project.home, "cache"), { recursive: true, force: true });
    const time = check(round);
    await project.run(["stop"]);
    return time;
  });

  const tsc = [join(npmPeer("typescript@5.9.3"), "bin/tsc"), "--noEmit"];
  const peer = withEdit(project, DASHBOARD_EDIT, 0, () => timed(project, process.execPath, tsc));
  assert.match(peer.stdout, /has no exported member.*'useProducts'/);
  const baseline = { name: "tsc 5.9", value: peer.time };
  return [
    {
      what: "`patchbay check` after a breaking edit",
      value: median(warm),
      unit: "ms",
      baseline,
      target: 0.05,
    },
    { what: "The same, with no hub and no index", value: median(cold), unit: "ms", baseline },
  ];
}

/** Connects an agent, and waits for the whole index. */
async function warmHub(project: Project): Promise<RawClient> {
  const client = project.raw();
  await client.initialize();
  await value(client, "search_symbols", { limit: 1 });
  return client;
}

/** Makes the edit, runs `work`, and takes the edit back. */
function withEdit<T>(project: Project, { file, oldText, newText }: Edit, round: number, work: () => T): T {
  const source = readFileSync(join(project.root, file), "utf8");
  assert.ok(source.includes(oldText), `${file} lacks ${oldText}`);
  project.write({ [file]: source.replace(oldText, newText(round)) });
  const result = work();
  project.write({ [file]: source });
  return result;
}

function timed(project: Project, program: string, args: string[], input = "") {
  const options = {
    cwd: project.root,
    env: project.env,
    input,
    encoding: "utf8",
    maxBuffer: Infinity,
  } as const;
  const start = performance.now();
  const { status, stdout, stderr } = spawnSync(program, args, options);
  const time = performance.now() - start;
  assert.ok(status === 0 || stdout, `${program} failed: ${stderr}`);
  return { status, stdout, time };
}
