import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { TestContext } from "node:test";
import { failure, text } from "./agents";
import { Project } from "./project";
import { snapshot } from "./tree";

/** An agent in a project of these files, with checks that leave the files as they were. */
export async function editing(t: TestContext, files: Record<string, string | Buffer>) {
  const project = Project.for(t, {});
  project.write(files);
  const agent = await project.stdio({ name: "editor-agent" });
  const read = (path: string) => readFileSync(join(project.root, path), "utf8");
  return {
    project,
    agent,
    read,
    /** `changes` gives, for each file that the call must change, what replaces what. Returns the answer. */
    async makes(tool: string, args: Record<string, unknown>, changes: Record<string, [string, string][]>) {
      const before = snapshot(project.root);
      const expected = Object.entries(changes).map(([path, replacements]) => {
        const replace = (text: string, [old, next]: [string, string]) => {
          assert.ok(text.includes(old), `${path} lacks ${JSON.stringify(old)}`);
          return text.replaceAll(old, () => next);
        };
        return [path, replacements.reduce(replace, read(path))];
      });
      const answer = await text(agent, tool, args);
      const after = snapshot(project.root);
      const changed = Object.keys(after).filter((path) => after[path] !== before[path]);
      const actual = changed.map((path) => [path.replaceAll("\\", "/"), read(path)]);
      await text(agent, "abort");
      assert.deepEqual(Object.fromEntries(actual), Object.fromEntries(expected));
      assert.deepEqual(snapshot(project.root), before);
      return answer;
    },
    async refuses(tool: string, args: Record<string, unknown>, why: RegExp) {
      const before = snapshot(project.root);
      const { code, message, suggestedFixes } = await failure(agent, tool, args);
      assert.match(`${code}: ${message} ${suggestedFixes.join(" ")}`, why);
      assert.deepEqual(snapshot(project.root), before);
    },
  };
}

const MARK = /«(.*?)(?:→(.*?))?»/g;

/** Checks a rename in files where «…» marks what it changes, as «before» or «before→after». */
export async function renames(
  t: TestContext,
  symbolId: string,
  newName: string,
  marked: Record<string, string>,
) {
  const entries = Object.entries(marked);
  const before = (source: string) => source.replace(MARK, "$1");
  const after = (source: string) => source.replace(MARK, (_, __, written) => written ?? newName);
  const bench = await editing(t, Object.fromEntries(entries.map(([path, source]) => [path, before(source)])));
  const changed = entries.filter(([, source]) => source.includes("«"));
  const changes = Object.fromEntries(changed.map(([path, it]) => [path, [[before(it), after(it)]]]));
  return { ...bench, answer: await bench.makes("rename_symbol", { symbolId, newName }, changes as any) };
}
