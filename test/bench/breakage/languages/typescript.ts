import { startTsc } from "../checkers/tsc";
import { type Definition, definitions, type Language, nameOf, type Signature } from "../language";
import { childrenOfType, field, hasChild, items, type Node } from "../syntax";

const CLASSES = ["class_declaration", "abstract_class_declaration"];

export const TYPESCRIPT: Language = {
  sources: /\.tsx?$/,
  startChecker: startTsc,
  blocks: [
    ...["program", "statement_block", "switch_body", "switch_case", "switch_default"],
    ...["class_body", "interface_body", "enum_body"],
  ],
  added: { parameter: "added: number", field: "addedField: number;", method: () => "addedMethod(): void;" },
  outline: (_, tree) => {
    const statements = items(tree).filter((it) => it.type !== "import_statement");
    const exported = childrenOfType(tree, "export_statement");
    const classes = tree.descendantsOfType(CLASSES);
    const interfaces = tree.descendantsOfType("interface_declaration");
    const topLevel = definitions(statements, topLevelName, { joinOverloads: true });
    const members = membersOf([...classes, ...interfaces, ...tree.descendantsOfType("enum_declaration")]);
    const firstMembers = (types: Node[]) => types.flatMap((it) => items(field(it, "body")).slice(0, 1));
    const imports = childrenOfType(tree, "import_statement");
    return {
      topLevel,
      members: members.filter((it) => nameOf(it) !== "constructor"),
      // One overload cannot be withdrawn alone.
      exportKeywords: topLevel.flatMap(({ nodes }) =>
        nodes.length === 1 && !hasChild(nodes[0], "default") ? childrenOfType(nodes[0], "export") : [],
      ),
      reexports: exported.filter((it) => field(it, "source") ?? hasChild(it, "export_clause")),
      canBeDeleted: true,
      signatures: [...topLevel, ...members].flatMap(signatures),
      firstFields: firstMembers(interfaces),
      firstAbstractMembers: firstMembers(interfaces.filter(hasMethod)),
      implementations: membersOf(classes.filter((it) => hasChild(it, "class_heritage"))).filter(
        (it) => it.nodes.at(-1)?.type === "method_definition" && nameOf(it) !== "constructor",
      ),
      imports: imports.flatMap((statement) => {
        const names = statement.descendantsOfType("import_specifier");
        return names.length > 1 ? names : [statement];
      }),
    };
  },
};

/** The declaration without its `export`, and for a variable without its `const`. */
function declared(statement: Node): Node {
  const declaration = field(statement, "declaration") ?? statement;
  return childrenOfType(declaration, "variable_declarator")[0] ?? declaration;
}

function topLevelName(statement: Node): Node | undefined {
  return field(declared(statement), "name");
}

function membersOf(types: Node[]): Definition[] {
  const nodes = types.flatMap((it) => items(field(it, "body")));
  const name = (node: Node) => (node.type === "property_identifier" ? node : field(node, "name"));
  return definitions(nodes, name, { joinOverloads: true });
}

function hasMethod(type: Node): boolean {
  return hasChild(field(type, "body"), "method_signature");
}

function signatures(definition: Definition): Signature[] {
  return definition.nodes.flatMap((node) => {
    const list = field(declared(node), "parameters") ?? field(field(declared(node), "value"), "parameters");
    if (!list) return [];
    const parameters = items(list).filter((it) => field(it, "pattern")?.type !== "this");
    const firstOptional = parameters.find(
      (it) => it.type === "optional_parameter" || field(it, "value") || hasChild(it, "rest_pattern"),
    );
    return [{ definition, list, parameters, firstOptional }];
  });
}
