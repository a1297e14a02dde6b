/** The large projects that speed and memory are measured on. */
import assert from "node:assert/strict";
import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { find_references } from "../../extension/src/generated/tools";
import type { Project } from "../support/project";
import type { RawClient } from "../support/rawClient";
import { output, value } from "./measure";
import { downloads, needs, ripgrep } from "./peers";

export interface Corpus {
  unpack: (project: Project) => void;
  /** As ctags and ripgrep call it. */
  language: string;
  type: string;
  rounds: number;
  /** A symbol whose calls the pattern `calls` finds, and its last word. */
  symbol: string;
  word: string;
  calls: string;
  /** The folders that symbols are sampled from. */
  parts: string[];
  /** A file, and what adds a call of `symbol` at its end. */
  edited: string;
  addedCall: (round: number) => string;
  addedDefinition: string;
  /** Fails unless the timed answers include mentions. */
  checkMentions: (project: Project, client: RawClient) => Promise<void>;
  /** Times are multiples of their baselines, and sizes are in MB. */
  targets: Record<"first" | "whole" | "query" | "save" | "peak" | "privateMemory", number>;
}

/** Every line that ripgrep finds with `args` is a mention of the symbol. */
const mentionsAre = (symbolId: string, args: string[]) => async (project: Project, client: RawClient) => {
  const { mentions } = await value<find_references.Result>(client, "find_references", {
    symbolId,
    limit: 10_000,
  });
  const found = new Set(mentions.map(({ location }) => `${location.fileId}:${location.startLine}`));
  const expected = ripgrep(project, ["-n", ...args]).match(/^[^:]+:\d+/gm) ?? [];
  assert.ok(expected.length > 0);
  for (const line of expected) assert.ok(found.has(line), `no mention at ${line}`);
};

export const DJANGO: Corpus = {
  unpack: (project) => {
    const python = needs("python3", "python3-pip");
    const wheel = join(downloads, "Django-5.2-py3-none-any.whl");
    if (!existsSync(wheel))
      output(python, ["-m", "pip", "download", "--no-deps", "--dest", downloads, "Django==5.2"]);
    output(python, ["-m", "zipfile", "--extract", wheel, project.root]);
  },
  language: "Python",
  type: "py",
  rounds: 11,
  symbol: "import_string",
  word: "import_string",
  // By its name or its one alias, leaving out the definition and one sentence in a docstring.
  calls: String.raw`^(?!def |\s+This isn't).*\b(import_string|import_dotted_path)\(`,
  parts: ["contrib", "core", "db", "forms", "http", "template", "utils", "views"].map((it) => `django/${it}`),
  edited: "django/core/handlers/base.py",
  addedCall: () => 'import_string("saved")\n',
  addedDefinition: "\ndef added(): pass\n",
  checkMentions: mentionsAre("AdminForm.non_field_errors", ["-w", "-thtml", "non_field_errors"]),
  targets: { first: 0.5, whole: 1, query: 0.03, save: 0.1, peak: 80, privateMemory: 30 },
};

export const OPENJDK: Corpus = {
  unpack: (project) => {
    const archive = join(debianPackage("openjdk-17-source"), "usr/lib/jvm/openjdk-17/lib/src.zip");
    output(needs("python3", "python3"), ["-m", "zipfile", "--extract", archive, project.root]);
  },
  language: "Java",
  type: "java",
  rounds: 3,
  symbol: "Objects.requireNonNullElse",
  word: "requireNonNullElse",
  // Leaving out the definition, and comments.
  calls: String.raw`^(?!\s*(\*|//|public static)).*\brequireNonNullElse\(`,
  parts: ["java.base/java", "java.base/sun", "java.desktop/javax", "java.xml", "java.sql", "jdk.compiler"],
  edited: "java.base/java/util/ArrayList.java",
  addedCall: (round) => `class Saved${round} { Object it = Objects.requireNonNullElse(this, this); }\n`,
  addedDefinition: "\nclass Added {}\n",
  checkMentions: mentionsAre("Thread.onSpinWait", [String.raw`^\s*\*.*\bonSpinWait\b`]),
  targets: { first: 1, whole: 2.5, query: 0.05, save: 0.25, peak: 400, privateMemory: 120 },
};

/** The folder that a Debian package's files have been unpacked into. It is downloaded on first use. */
export function debianPackage(name: string): string {
  const folder = join(downloads, name);
  const unpacked = join(folder, "files");
  if (!existsSync(unpacked)) {
    mkdirSync(folder, { recursive: true });
    output(needs("apt-get", "apt"), ["download", name], { cwd: folder });
    const archive =
      readdirSync(folder).find((file) => file.endsWith(".deb")) ?? assert.fail(`no package ${name}`);
    output(needs("dpkg-deb", "dpkg"), ["--extract", join(folder, archive), unpacked]);
  }
  return unpacked;
}
