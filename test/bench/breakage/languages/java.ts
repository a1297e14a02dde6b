import { startJavac } from "../checkers/programs";
import { type Definition, definitions, type Language, type Signature } from "../language";
import { childrenOfType, field, items, type Node } from "../syntax";

const TYPES = ["class_declaration", "interface_declaration", "enum_declaration", "record_declaration"];
const MEMBERS = ["method_declaration", "field_declaration", "constant_declaration", "enum_constant"];

export const JAVA: Language = {
  sources: /\.java$/,
  startChecker: startJavac,
  blocks: [
    ...["program", "block", "constructor_body", "switch_block", "switch_block_statement_group"],
    ...["class_body", "interface_body", "enum_body", "enum_body_declarations", "module_body"],
  ],
  added: { parameter: "int added", method: () => "abstract void addedMethod();" },
  outline: (file, tree) => {
    const types = childrenOfType(tree, ...TYPES);
    const methods = tree.descendantsOfType("method_declaration");
    const abstractTypes = tree
      .descendantsOfType(TYPES)
      .filter((it) => it.type === "interface_declaration" || modifier(it, "abstract"));
    return {
      topLevel: named(types).map(withConstructors),
      members: named(tree.descendantsOfType(MEMBERS)),
      exportKeywords: types.flatMap((it) => modifier(it, "public") ?? []),
      canBeDeleted: !file.endsWith("-info.java"),
      signatures: named([...methods, ...tree.descendantsOfType("constructor_declaration")]).flatMap(
        signatures,
      ),
      firstAbstractMembers: abstractTypes.flatMap((it) => items(field(it, "body")).slice(0, 1)),
      implementations: named(methods.filter((it) => field(it, "body"))),
      imports: childrenOfType(tree, "import_declaration"),
    };
  },
  // Not all code says `@Override`, and what says it may implement an interface of the standard library.
  requiredMethods: (tree) =>
    named(
      tree
        .descendantsOfType("method_declaration")
        .filter((it) => !field(it, "body") || modifier(it, "@Override")),
    ),
};

function named(nodes: Node[]): Definition[] {
  return definitions(nodes, (node) => field(field(node, "declarator") ?? node, "name"));
}

function modifier(declaration: Node, text: string): Node | undefined {
  return childrenOfType(declaration, "modifiers")[0]?.children.find((it) => it.text === text);
}

/** A constructor that kept the old name would be a syntax error. */
function withConstructors({ nodes, names }: Definition): Definition {
  const body = field(nodes[0], "body");
  const members = childrenOfType(body, "enum_body_declarations")[0] ?? body;
  const constructors = childrenOfType(members, "constructor_declaration", "compact_constructor_declaration");
  return { nodes, names: [...names, ...constructors.flatMap((it) => field(it, "name") ?? [])] };
}

function signatures(definition: Definition): Signature[] {
  const list = field(definition.nodes[0], "parameters");
  const parameters = items(list);
  const firstOptional = parameters.find((it) => it.type === "spread_parameter");
  return list ? [{ definition, list, parameters, firstOptional }] : [];
}
