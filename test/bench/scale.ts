/** Speed and memory on a large project, beside ctags and ripgrep. */
import assert from "node:assert/strict";
import { appendFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { find_references, search_symbols } from "../../extension/src/generated/tools";
import { lines } from "../support/agents";
import type { Project } from "../support/project";
import type { RawClient } from "../support/rawClient";
import type { Corpus } from "./corpora";
import { commitAll, median, milliseconds, processMemory, quantile, repeat, shutDown, value } from "./measure";
import { ripgrep, timeCodegraph, timeCtags } from "./peers";
import type { Row } from "./report";

const QUERIES = 1000;
const SAVES = 21;
/** How many other symbols are each the first question of a cold start. */
const FIRST_QUESTIONS = 7;

export async function benchmarkScale(
  project: Project,
  corpus: Corpus,
  withCodegraph: boolean,
): Promise<Row[]> {
  corpus.unpack(project);
  const { targets } = corpus;
  const calls =
    ripgrep(project, ["-nP", `-t${corpus.type}`, corpus.calls])
      .match(/^[^:]+:\d+/gm)
      ?.sort() ?? [];
  assert.ok(calls.length > 10);
  const findCalls = async (client: RawClient) => {
    assert.deepEqual(await callsOf(client, corpus), calls);
  };

  // Rounds alternate between the contenders, so that a busy moment weighs on all of them.
  const rounds = await repeat(corpus.rounds, async () => ({
    ctags: await timeCtags(project, corpus.language, corpus.word),
    rg: await milliseconds(() => ripgrep(project, [`-t${corpus.type}`, "-nw", corpus.word])),
    cold: (await start(cold(project), findCalls)).time,
    whole: (await start(cold(project), (client) => value(client, "ast_index_status", { wait: true }))).time,
    warm: await start(project, findCalls),
  }));
  const typical = (pick: (round: (typeof rounds)[number]) => number) => median(rounds.map(pick));
  const ctags = { name: "ctags -R", value: typical((it) => it.ctags) };
  const rg = { name: "rg -w", value: typical((it) => it.rg) };

  const ids = await sampleSymbols(project, corpus);
  const firstAnswers = await timeFirstAnswers(project, ids);
  const client = cold(project).raw();
  await client.initialize();
  await value(client, "warm_cache", {});
  const queries = await repeat(QUERIES, (round) => timeReferences(client, ids[round]));
  await corpus.checkMentions(project, client);
  const saves = await timeSaves(project, corpus, client, calls.length);
  const peak = (await processMemory(project, client, "VmHWM")).all;
  const rest = ids.slice(QUERIES);
  const unused = await timeBeside(project, client, rest, "search_symbols", { unused: true });
  const peakWithUnused = (await processMemory(project, client, "VmHWM")).all;
  await shutDown(project, client);

  const changed = await changeEveryFile(project, corpus);
  const diff = await timeBeside(project, changed, rest, "analyze_impact", { diff: "HEAD" });
  const peakWithDiff = (await processMemory(project, changed, "VmHWM")).all;
  await shutDown(project, changed);

  const time = (what: string, value: number, baseline?: Row["baseline"], target?: number): Row => ({
    what,
    value,
    unit: "ms",
    baseline,
    target,
  });
  const size = (what: string, value: number, target: number): Row => ({ what, value, unit: "MB", target });
  const first = "cold, to the first right find_references";
  const coldTime = typical((it) => it.cold);
  const codegraph = withCodegraph && { name: "codegraph", value: await timeCodegraph(project, corpus.word) };
  return [
    time(first, coldTime, ctags, targets.first),
    ...(codegraph ? [time(first, coldTime, codegraph, 1 / 25)] : []),
    time(`the same for ${FIRST_QUESTIONS} other symbols, median`, median(firstAnswers), ctags, targets.first),
    time("  the slowest", Math.max(...firstAnswers), ctags),
    time(
      "cold, to the whole index",
      typical((it) => it.whole),
      ctags,
      targets.whole,
    ),
    time(
      "warm start, to the first answer",
      typical((it) => it.warm.time),
      rg,
      1,
    ),
    time("find_references, median", median(queries), rg, targets.query),
    time("  p99", quantile(queries, 0.99), rg),
    time("a saved file, to the updated answer", median(saves), rg, targets.save),
    time("another agent's unused", unused.long),
    time("  find_references beside it, median", median(unused.quick), rg, 1),
    time("  p99", quantile(unused.quick, 0.99), rg),
    time("another agent's diff of every file", diff.long),
    time("  find_references beside it, median", median(diff.quick), rg, 1),
    time("  p99", quantile(diff.quick, 0.99), rg),
    size("peak memory, all processes", peak, targets.peak),
    size("  after unused too", peakWithUnused, targets.peak),
    size("  with the diff of every file", peakWithDiff, targets.peak),
    size(
      "private memory after a warm start",
      typical((it) => it.warm.privateMemory),
      targets.privateMemory,
    ),
  ];
}

function cold(project: Project): Project {
  rmSync(join(project.home, "cache"), { recursive: true, force: true });
  return project;
}

async function callsOf(client: RawClient, corpus: Corpus): Promise<string[]> {
  const args = { symbolId: corpus.symbol, kinds: ["call"], limit: 10_000 };
  return lines(await value<find_references.Result>(client, "find_references", args));
}

/** From spawning `patchbay mcp`, with no hub running, to the end of `ask`. Leaves the store written. */
async function start(project: Project, ask: (client: RawClient) => Promise<unknown>) {
  const started = performance.now();
  const client = project.raw();
  await client.initialize();
  await ask(client);
  const time = performance.now() - started;
  const privateMemory = (await processMemory(project, client, "RssAnon")).all;
  await value(client, "warm_cache", {});
  await shutDown(project, client);
  return { time, privateMemory };
}

/** Classes, functions and methods spread evenly over each of the project's larger parts, in a fixed shuffle. */
async function sampleSymbols(project: Project, corpus: Corpus): Promise<string[]> {
  const client = project.raw();
  const ids = [];
  for (const scope of corpus.parts) {
    const args = { scope, kinds: ["class", "function", "method"], limit: 10_000 };
    const { symbols } = await value<search_symbols.Result>(client, "search_symbols", args);
    ids.push(...symbols.map(({ stableId }) => stableId));
  }
  await shutDown(project, client);
  // The end of an id is a hash of the symbol's name.
  return ids.toSorted((a, b) => a.slice(-5).localeCompare(b.slice(-5)));
}

/** Each first answer must be the one that the whole index gives. */
function timeFirstAnswers(project: Project, ids: string[]): Promise<number[]> {
  return repeat(FIRST_QUESTIONS, async (round) => {
    const ask = (client: RawClient) => value(client, "find_references", { symbolId: ids[round] });
    let early: unknown;
    const { time } = await start(cold(project), async (client) => (early = await ask(client)));
    await start(project, async (client) => {
      assert.deepEqual(early, await ask(client));
    });
    return time;
  });
}

/** Each symbol is asked for once, as an agent would ask, so no answer comes from having given it before. */
function timeReferences(client: RawClient, symbolId: string | undefined): Promise<number> {
  return milliseconds(async () => {
    const { isError, content } = await client.call("find_references", { symbolId });
    assert.ok(!isError, content[0]?.text);
  });
}

async function timeSaves(
  project: Project,
  corpus: Corpus,
  client: RawClient,
  before: number,
): Promise<number[]> {
  const path = join(project.root, corpus.edited);
  const original = readFileSync(path);
  const times = await repeat(SAVES, (round) =>
    milliseconds(async () => {
      appendFileSync(path, corpus.addedCall(round));
      // A stale answer is a fault, so the first one has to be right.
      assert.equal((await callsOf(client, corpus)).length, before + round + 1);
    }),
  );
  writeFileSync(path, original);
  return times;
}

/** Times a long call of another agent, and the quick calls that `client` makes while it runs. */
async function timeBeside(project: Project, client: RawClient, ids: string[], tool: string, args: object) {
  const other = project.raw();
  await other.initialize();
  const long = milliseconds(() => value(other, tool, args));
  const pause = () => new Promise<undefined>((resolve) => setTimeout(resolve, 20, undefined));
  const quick = [];
  while (quick.length < ids.length && (await Promise.race([long, pause()])) === undefined) {
    quick.push(await timeReferences(client, ids[quick.length]));
  }
  assert.ok(quick.length > 0);
  const times = { long: await long, quick };
  await other.close();
  return times;
}

/** Returns the client of a hub that has indexed the changed files. */
async function changeEveryFile(project: Project, corpus: Corpus): Promise<RawClient> {
  commitAll(project);
  for (const path of ripgrep(project, ["--files", `-t${corpus.type}`])
    .trim()
    .split("\n")) {
    appendFileSync(join(project.root, path), corpus.addedDefinition);
  }
  const client = project.raw();
  await client.initialize();
  await value(client, "warm_cache", {});
  return client;
}
