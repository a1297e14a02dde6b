/** A whole bug report and searches for text, once the index is warm, beside ripgrep. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Project } from "../support/project";
import { DJANGO } from "./corpora";
import { median, milliseconds, output, repeat, value } from "./measure";
import { needs } from "./peers";
import type { Row } from "./report";

const ROUNDS = 11;
const REPORT = `QuerySet.bulk_update() crashes with a FieldError when a batch has an F() expression on a foreign key

After upgrading, saving orders from the admin at /admin/shop/order/ fails. It only happens if \`batch_size\` is set.

Traceback (most recent call last):
  File "/srv/venv/lib/python3.12/site-packages/django/core/handlers/base.py", line 197, in _get_response
  File "/srv/venv/lib/python3.12/site-packages/django/db/models/query.py", line 925, in bulk_update
  File "/srv/venv/lib/python3.12/site-packages/django/db/models/sql/compiler.py", line 1990, in as_sql
django.core.exceptions.FieldError: Joined field references are not permitted in this query
`;
const SEARCHES = [
  { what: "A rare string", pattern: "Joined field references", flags: ["-F"] },
  { what: "A common word", pattern: "self", flags: ["-F"] },
  { what: "In any case", pattern: "csrf", ignoreCase: true, flags: ["-F", "-i"] },
  { what: "A regular expression with no literal", pattern: "[a-z]{6}_[a-z]{12}\\b", regex: true, flags: [] },
];

export async function benchmarkFinding(project: Project): Promise<Row[]> {
  DJANGO.unpack(project);
  const client = project.raw();
  await client.initialize();
  await value(client, "warm_cache", {});
  const ripgrep = (...args: string[]) =>
    output(needs("rg", "ripgrep"), ["--no-config", ...args, "."], { cwd: project.root });
  const compare = async (what: string, tool: string, args: object, peer: string[]): Promise<Row> => {
    const rounds = await repeat(ROUNDS, async () => [
      await milliseconds(() => client.call(tool, args)),
      await milliseconds(() => ripgrep(...peer)),
    ]);
    const baseline = { name: "rg", value: median(rounds.map(([, time]) => time)) };
    return { what, value: median(rounds.map(([time]) => time)), unit: "ms", baseline, target: 1 };
  };

  const rows: Row[] = [];
  const long = REPORT + readFileSync(join(project.root, "django/db/models/deletion.py"), "utf8");
  for (const [what, intent] of [
    ["A bug report", REPORT],
    ["The same, with 20 KB of pasted code", long],
  ]) {
    const { matches } = await value<any>(client, "query_ast_context", {
      intent,
      maxResults: 50,
      maxTokens: 20_000,
    });
    assert.ok(matches.some(({ symbol }: any) => symbol.name === "bulk_update"));
    rows.push(await compare(what, "query_ast_context", { intent }, ["-tpy", "-w", "bulk_update"]));
  }
  for (const { what, flags, ...args } of SEARCHES) {
    const peer = ["--hidden", "-n", ...flags, "-e", args.pattern];
    const expected = ripgrep(...peer)
      .match(/^\.\/[^:\n]+:\d+/gm)
      ?.map((it) => it.slice(2));
    const found: string[] = [];
    for (let cursor: string | undefined = "0"; cursor;) {
      const page: any = await value(client, "search_text", { ...args, limit: 10_000, cursor });
      found.push(...page.matches.map(({ location }: any) => `${location.fileId}:${location.startLine}`));
      cursor = page.nextCursor;
    }
    assert.deepEqual(found.sort(), expected?.sort());
    rows.push(await compare(`${what}: ${found.length} lines`, "search_text", args, peer));
  }
  return rows;
}
