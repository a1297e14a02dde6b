/** How long activation holds the extension host's thread, in a real editor, beside an extension that does nothing. */
import assert from "node:assert/strict";
import { copyFileSync, existsSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { fail, vsix } from "../../extension/scripts/common.mjs";
import { CodeServer, REQUIREMENTS } from "../editor/codeServer";
import type { Project } from "../support/project";
import { SHOP } from "../support/shop";
import { eventually } from "../support/waiting";
import { median, repeat } from "./measure";
import type { Row } from "./report";

const ROUNDS = 7;

const EMPTY = {
  "../empty/package.json": JSON.stringify({
    name: "empty",
    publisher: "patchbay",
    version: "0.0.0",
    engines: { vscode: "^1.101.0" },
    main: "extension.js",
    extensionKind: ["workspace"],
    activationEvents: ["onStartupFinished"],
  }),
  "../empty/extension.js": 'require("vscode");\nexports.activate = () => {};\n',
};

export async function benchmarkActivation(project: Project): Promise<Row[]> {
  if (!existsSync(vsix)) fail('This benchmark needs the VSIX. Run "npm run build -- --package" first.');
  project.write({ ...SHOP, ...EMPTY });
  const server = (await CodeServer.start(project)) ?? fail(`This benchmark needs ${REQUIREMENTS}.`);
  const extensions = join(project.scratch, "extensions");
  const installed = readdirSync(extensions).find((name) => name.startsWith("patchbay."));
  assert.ok(installed);
  const readOurs = probe(join(extensions, installed, "dist/extension.js"));
  const readEmpty = probe(join(project.scratch, "empty/extension.js"));

  const extensionDevelopmentPath = `vscode-remote://${server.url.host}${join(project.scratch, "empty")}`;
  const page = await server.newPage();
  const rounds = await repeat(ROUNDS, async () => {
    await server.open(page, { extensionDevelopmentPath });
    return { ours: await readOurs(), empty: await readEmpty() };
  });

  const total = (stretches: number[]) => stretches.reduce((sum, stretch) => sum + stretch, 0);
  const [ours, empty] = [rounds.map(({ ours }) => ours), rounds.map(({ empty }) => empty)];
  const value = median(ours.map(total));
  const longest = median(ours.map((stretches) => Math.max(...stretches)));
  // Beside a baseline a target would be a ratio, so it has a row of its own.
  return [
    { what: "activation, on the extension host's thread", value, unit: "ms", target: 50 },
    {
      what: "the same",
      value,
      unit: "ms",
      baseline: { name: "an empty extension", value: median(empty.map(total)) },
    },
    { what: "its longest stretch", value: longest, unit: "ms" },
  ];
}

/** Puts the probe in the place of an extension's entry file. Gives a reader of its next measurement. */
function probe(entry: string): () => Promise<number[]> {
  renameSync(entry, join(dirname(entry), "measured.js"));
  copyFileSync(join(__dirname, "activationProbe.cjs"), entry);
  const file = join(dirname(entry), "stretches.json");
  return async () => {
    const stretches = await eventually(() => JSON.parse(readFileSync(file, "utf8")) as number[]);
    rmSync(file);
    return stretches;
  };
}
