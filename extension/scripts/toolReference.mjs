// Renders the registry's declarations as docs/tools.md.

/**
 * @typedef {import("json-schema-to-typescript").JSONSchema} Schema
 * @typedef {object} Tool
 * @property {string} name
 * @property {string} description
 * @property {Schema} inputSchema
 * @property {Schema} outputSchema
 * @property {{ readOnlyHint?: boolean }} annotations
 * @property {{ "patchbay/toolset": string, "patchbay/aliases"?: string[] }} _meta
 */

const INTRODUCTION = `# Tools

- A result is compact text. With \`format: "json"\`, which every tool takes, it is the value shown under "Gives",
  as \`structuredContent\`. \`patchbay tools --json\` prints the full schemas.
- Lines and columns start at 1, and columns count characters. A \`fileId\` is a path from the workspace's root.
- A failure is a result with \`isError\`, holding \`code\`, \`message\` and \`suggestedFixes\`.
- A tool also answers to its name in camelCase.
- \`tools/list\` shows the \`core\` toolset unless [configured](configuration.md) otherwise. A tool that
  is not listed can still be called.`;

/** @param {Tool[]} tools */
export function toolReference(tools) {
  const toolsetOf = (/** @type {Tool} */ tool) => tool._meta["patchbay/toolset"];
  const sections = [...new Set(tools.map(toolsetOf))].flatMap((toolset) => [
    `## Toolset \`${toolset}\``,
    ...tools.filter((tool) => toolsetOf(tool) === toolset).map(section),
  ]);
  return [INTRODUCTION, ...sections].join("\n\n");
}

/** @param {Tool} tool */
function section({ name, description, inputSchema, outputSchema, annotations, _meta }) {
  const row = (/** @type {[string, Schema]} */ [argument, schema]) => {
    const fallback = schema.default === undefined ? "" : `Default: \`${JSON.stringify(schema.default)}\`.`;
    const cells = [
      `\`${field(inputSchema, argument)}\``,
      type(schema),
      `${schema.description ?? ""} ${fallback}`,
    ];
    return `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  };
  const rows = Object.entries(inputSchema.properties ?? {}).filter(([argument]) => argument !== "format");
  const table = rows.length > 0 ? ["| Argument | Type | |", "|-|-|-|", ...rows.map(row)].join("\n") : "";
  const fields = Object.keys(outputSchema.properties ?? {}).map((name) => `\`${field(outputSchema, name)}\``);
  const gives = `${annotations.readOnlyHint ? "Read-only. " : ""}Gives ${fields.join(", ")}.`;
  const aliases = (_meta["patchbay/aliases"] ?? []).map((alias) => ` Also answers to \`${alias}\`.`).join("");
  return [`### \`${name}\``, description + aliases, table, gives].join("\n\n");
}

/**
 * @param {Schema} object
 * @param {string} name
 */
function field({ required }, name) {
  return Array.isArray(required) && required.includes(name) ? name : `${name}?`;
}

/**
 * @param {Schema} schema
 * @returns {string}
 */
function type({ type: name, enum: values, anyOf, items }) {
  if (values) return values.map((value) => `\`${JSON.stringify(value)}\``).join(", ");
  if (anyOf) return anyOf.map(type).join(" or ");
  return items && !Array.isArray(items) ? `list of ${type(items)}` : String(name);
}
