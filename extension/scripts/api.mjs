// Patchbay's public interface as one fact a line. A release may add lines, and never lose one.

/** @typedef {import("json-schema-to-typescript").JSONSchema} Schema */

/**
 * @param {string} name
 * @param {Schema | boolean} schema
 * @param {{ root: Schema, isInput: boolean, open?: string[] }} context `open` holds the references being followed.
 * @returns {string[]}
 */
function schemaFacts(name, schema, context) {
  const { root, isInput, open = [] } = context;
  if (typeof schema === "boolean") return [];
  if (schema.$ref) {
    const { $defs, definitions } = /** @type {Record<string, Record<string, Schema> | undefined>} */ (root);
    const target = ($defs ?? definitions)?.[schema.$ref.split("/").at(-1) ?? ""];
    const isNew = target && !open.includes(schema.$ref);
    return isNew ? schemaFacts(name, target, { ...context, open: [...open, schema.$ref] }) : [];
  }
  const required = Array.isArray(schema.required) ? schema.required : [];
  const values = schema.enum ?? ("const" in schema ? [/** @type {unknown} */ (schema.const)] : []);
  const types = [schema.type ?? []]
    .flat()
    .filter((type) => type !== "null" && !(type === "object" && schema.properties) && type !== "array");
  const item = schema.items ?? schema.additionalProperties;
  return [
    ...types.map((type) => `${name}: ${type}`),
    ...values.map((value) => `${name} = ${JSON.stringify(value)}`),
    // A caller relies on what it need not send, and on what it always gets.
    ...(isInput && schema.properties ? [`${name} needs ${required.toSorted().join(", ") || "nothing"}`] : []),

    ...Object.entries(schema.properties ?? {}).flatMap(([key, it]) =>
      schemaFacts(`${name}.${key}${isInput || required.includes(key) ? "" : "?"}`, it, context),
    ),
    ...[...(schema.anyOf ?? []), ...(schema.oneOf ?? [])].flatMap((it) => schemaFacts(name, it, context)),
    ...(typeof item === "object" && !Array.isArray(item) ? schemaFacts(`${name}[]`, item, context) : []),
  ];
}

/**
 * @param {(words: string[]) => string} help
 * @param {string[]} words
 * @returns {string[]}
 */
function commandFacts(help, words = []) {
  const text = help(words);
  const name = ["patchbay", ...words].join(" ");
  const section = (/** @type {string} */ title) =>
    new RegExp(`^${title}:\n((?: .*\n?|\n(?= ))*)`, "m").exec(text)?.[1] ?? "";
  const flags = section(words.length > 0 ? "Options" : "Global options").matchAll(
    /^ {2,6}(?:(-\w), )?(--[\w-]+)/gm,
  );
  const commands = [...section("Commands").matchAll(/^ {2}([\w-]+)/gm)].map(([, command = ""]) => command);
  return [
    name,
    ...[...section("Arguments").matchAll(/^ {2}([<[]\S+)/gm)].map(
      ([, word = ""], at) => `${name} $${at + 1} ${word}`,
    ),
    ...[...flags].flatMap(([, ...spellings]) => spellings.filter(Boolean).map((flag) => `${name} ${flag}`)),
    ...commands.filter((it) => it !== "help").flatMap((it) => commandFacts(help, [...words, it])),
  ];
}

/**
 * @param {object} parts
 * @param {import("./toolReference.mjs").Tool[]} parts.tools
 * @param {Schema} parts.config
 * @param {(words: string[]) => string} parts.help
 * @param {{ commands: { command: string }[], configuration: { properties: Record<string, Schema> } }} parts.editor
 */
export function apiFacts({ tools, config, help, editor }) {
  const of = (/** @type {string} */ name, /** @type {Schema} */ root, isInput = true) =>
    schemaFacts(name, root, { root, isInput });
  const facts = [
    ...tools.flatMap(({ name, inputSchema, outputSchema, annotations, _meta }) => [
      `tool ${name} in ${_meta["patchbay/toolset"]}${annotations.readOnlyHint ? ", read-only" : ""}`,
      ...of(`tool ${name} takes`, inputSchema),
      ...of(`tool ${name} gives`, outputSchema, false),
    ]),
    ...of("config", config),
    ...commandFacts(help),
    ...editor.commands.map(({ command }) => `editor command ${command}`),
    ...Object.entries(editor.configuration.properties).flatMap(([name, schema]) => [
      ...of(`editor setting ${name}`, schema),
      `editor setting ${name} defaults to ${JSON.stringify(schema.default)}`,
    ]),
  ];
  return [...new Set(facts)].sort();
}
