/** What an agent reads to answer three real questions: with Patchbay's tools, and with rg and sed. */
import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import type { Project } from "../support/project";
import { DJANGO } from "./corpora";
import { output } from "./measure";
import { needs, npmPeer } from "./peers";
import type { Row } from "./report";

interface Question {
  name: string;
  calls: [tool: string, args: object][];
  /** Each is one call of an agent's shell. The ranges for sed are exactly those of the definitions. */
  commands: string[];
  /** What both answers must hold. */
  facts: RegExp[];
}

const QUESTIONS: Question[] = [
  {
    name: "how a request reaches a view and becomes a 500",
    calls: [
      ["search_symbols", { scope: "django/core/handlers", kinds: ["function", "method"], limit: 100 }],
      [
        "get_symbol",
        {
          symbolIds: [
            "WSGIHandler.__call__",
            "BaseHandler.load_middleware",
            "BaseHandler.get_response",
            "BaseHandler._get_response",
            "convert_exception_to_response",
            "response_for_exception",
            "exception.py#handle_uncaught_exception",
          ],
          maxTokens: 8000,
        },
      ],
    ],
    commands: [
      String.raw`rg -n '^\s*(class|(async )?def) ' django/core/handlers`,
      "cd django/core/handlers && sed -n 120,144p wsgi.py && sed -n '26,102p;136,149p;174,226p' base.py && " +
        "sed -n '25,161p;172,185p' exception.py",
    ],
    facts: [/self\._middleware_chain = handler/, /wrapped_callback\(request/, /resolve_error_handler\(500\)/],
  },
  {
    name: "what must change for a new parameter of Options.get_field",
    calls: [["analyze_impact", { symbolId: "Options.get_field", depth: 1, limit: 1000 }]],
    commands: ["rg -nw -tpy get_field django"],
    facts: [
      /obj\.model\._meta\.get_field\(item\)/,
      /get_field = \w+\._meta\.get_field/,
      /[ (]get_field\(\w+\)/,
    ],
  },
  {
    name: "which exported functions of rxjs's internal/util are dead",
    calls: [
      [
        "search_symbols",
        { scope: "rxjs/src/internal/util", kinds: ["function"], exported: true, unused: true },
      ],
    ],
    commands: [
      String.raw`cd rxjs/src && for name in $(rg -IoNr '$2' '^export (function|const) (\w+)' internal/util | sort -u); do ` +
        'echo "$name $(rg -lw "$name" . | wc -l)"; done',
    ],
    facts: [/subscribeToArray/],
  },
];

export async function benchmarkQuestions(project: Project): Promise<Row[]> {
  needs("rg", "ripgrep");
  DJANGO.unpack(project);
  const rxjs = join(npmPeer("rxjs@7.8.2"), "src");
  cpSync(rxjs, join(project.root, "rxjs/src"), { recursive: true });
  project.write({ "rxjs/package.json": '{"name": "rxjs", "main": "src/index.ts"}' });

  const client = project.raw();
  await client.initialize();
  const rows: Row[] = [];
  for (const { name, calls, commands, facts } of QUESTIONS) {
    let read = "";
    for (const [tool, args] of calls) read += (await client.call(tool, args)).content[0]?.text ?? "";
    const grepped = commands.map((command) => output("sh", ["-c", command], { cwd: project.root })).join("");
    for (const fact of facts) for (const answer of [read, grepped]) assert.match(answer, fact);
    rows.push({
      what: `${name}, in ${calls.length} against ${commands.length} calls`,
      value: Buffer.byteLength(read),
      unit: "bytes",
      baseline: { name: "rg and sed", value: Buffer.byteLength(grepped) },
      target: 1,
    });
  }
  return rows;
}
