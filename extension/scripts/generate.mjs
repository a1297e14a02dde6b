// Derives the addon's types, the tools' types, docs/tools.md and the record of the API from the code.
// With --check it writes nothing, and fails if a file is out of date.
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { generateTypeDef } from "@napi-rs/cli";
import { compile } from "json-schema-to-typescript";
import { format, resolveConfig } from "prettier";
import { apiFacts } from "./api.mjs";
import { binary, fail, root, run } from "./common.mjs";
import { toolReference } from "./toolReference.mjs";

const NOTICE = "Generated from the Rust code by `npm run generate`. Do not edit.";
/** The tools whose results TypeScript reads. */
const TYPED_TOOLS = [
  "status",
  "search_symbols",
  "find_references",
  "get_architecture",
  "get_import_map",
  "query_ast_context",
  "expand_mentions",
  "list_runtimes",
  "diagnostics",
];

const { values } = parseArgs({
  options: { check: { type: "boolean" }, profile: { type: "string", default: "release" } },
});

const scratch = mkdtempSync(join(tmpdir(), "patchbay-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

const tools = declaredTools();
await write("extension/src/generated/addon.d.ts", `// ${NOTICE}\n\n${await addonTypes()}`);
await write("extension/src/generated/tools.d.ts", `// ${NOTICE}\n\n${await toolTypes()}`);
await write("docs/tools.md", `<!-- ${NOTICE} -->\n\n${toolReference(tools)}`);

await write("docs/config.schema.json", printed("schema"));
recordApi("test/api.txt");

/** @param {string[]} args */
function printed(...args) {
  return run(binary, args, { stdio: ["ignore", "pipe", "inherit"] });
}

/** @param {string} name */
function recordApi(name) {
  /** @type {(text: string) => unknown} */
  const parse = JSON.parse;
  /** @typedef {Parameters<typeof apiFacts>[0]} Parts */
  const manifest = /** @type {{ contributes: Parts["editor"] }} */ (
    parse(readFileSync(join(root, "package.json"), "utf8"))
  );
  const config = /** @type {Parts["config"]} */ (parse(printed("schema")));
  const facts = apiFacts({
    tools,
    config,
    help: (words) => printed(...words, "--help"),
    editor: manifest.contributes,
  });
  const lost = readFileSync(join(root, name), "utf8")
    .split(/\r?\n/)
    .filter((fact) => fact && !facts.includes(fact));
  if (lost.length > 0) fail(`This breaks the released API in ${name}. No longer true:\n${lost.join("\n")}`);
  save(name, `${facts.join("\n")}\n`);
}

function declaredTools() {
  const cwd = join(scratch, "empty");
  mkdirSync(cwd);
  const env = { ...process.env, PATCHBAY_HOME: join(scratch, "home") };
  const patchbay = (/** @type {string} */ command) =>
    run(binary, [command, "--json", "--workspace", cwd], { env, stdio: ["ignore", "pipe", "inherit"] });
  /** @type {unknown} */
  const listing = JSON.parse(patchbay("tools"));
  patchbay("stop");
  return /** @type {{ tools: import("./toolReference.mjs").Tool[] }} */ (listing).tools;
}

async function addonTypes() {
  // napi's macros write their definitions here, and a new value makes cargo run them again.
  const typeDefDir = join(scratch, "napi");
  mkdirSync(typeDefDir);
  const env = { ...process.env, NAPI_TYPE_DEF_TMP_FOLDER: typeDefDir };
  run("cargo", ["build", "--workspace", "--locked", "--profile", values.profile], { env });
  return (await generateTypeDef({ typeDefDir, cwd: root, noDtsHeader: true })).dts;
}

async function toolTypes() {
  const options = { bannerComment: "", additionalProperties: false, format: false };
  const namespaces = TYPED_TOOLS.map(async (name) => {
    const tool = tools.find((tool) => tool.name === name) ?? fail(`The binary has no tool ${name}.`);
    return `export namespace ${name} {\n${await compile(tool.outputSchema, "Result", options)}}`;
  });
  return (await Promise.all(namespaces)).join("\n\n");
}

/**
 * @param {string} name
 * @param {string} text
 */
async function write(name, text) {
  const filepath = join(root, name);
  save(name, await format(text, { ...(await resolveConfig(filepath)), filepath }));
}

/**
 * @param {string} name
 * @param {string} text
 */
function save(name, text) {
  const file = join(root, name);
  if (existsSync(file) && readFileSync(file, "utf8") === text) return;
  if (values.check) fail(`${name} is out of date. Run "npm run generate".`);
  writeFileSync(file, text);
}
