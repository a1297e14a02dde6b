import { startGoTypes } from "../checkers/programs";
import { type Definition, definitions, type Language, nameOf, type Signature } from "../language";
import { childrenOfType, field, items, type Node } from "../syntax";

export const GO: Language = {
  sources: /\.go$/,
  // The go command passes over these too.
  leftOut: /(^|\/)(_|testdata$)/,
  startChecker: startGoTypes,
  blocks: [
    ...["source_file", "block", "statement_list", "field_declaration_list", "interface_type"],
    ...["import_spec_list", "var_spec_list", "const_declaration"],
    ...["expression_case", "type_case", "communication_case", "default_case"],
  ],
  added: { parameter: "added int", method: () => "AddedMethod()" },
  requiredMethods: (tree) => named(tree.descendantsOfType("method_elem")),
  outline: (_, tree) => {
    const topLevel = named(items(tree).flatMap(topLevelNodes)).filter((it) => !isEntryPoint(it));
    const methods = named(childrenOfType(tree, "method_declaration"));
    const members = [...methods, ...named(tree.descendantsOfType(["field_declaration", "method_elem"]))];
    return {
      topLevel,
      members,
      canBeDeleted: true,
      signatures: [...topLevel, ...members].flatMap(signatures),
      firstAbstractMembers: tree.descendantsOfType("interface_type").flatMap((it) => items(it).slice(0, 1)),
      implementations: methods,
      imports: childrenOfType(tree, "import_declaration").flatMap((declaration) => {
        const specs = declaration.descendantsOfType("import_spec");
        return specs.length > 1 ? specs : [declaration];
      }),
    };
  },
};

function named(nodes: Node[]): Definition[] {
  return definitions(nodes, (node) => field(node, "name") ?? field(specs(node)[0], "name"));
}

function specs(declaration: Node): Node[] {
  const list = childrenOfType(declaration, "var_spec_list")[0] ?? declaration;
  return childrenOfType(list, "type_spec", "type_alias", "const_spec", "var_spec");
}

/** A declaration of several names gives each of them. */
function topLevelNodes(declaration: Node): Node[] {
  if (declaration.type === "method_declaration") return [];
  return specs(declaration).length > 1 ? specs(declaration) : [declaration];
}

function isEntryPoint(definition: Definition): boolean {
  return /^(main$|init$|Test|Benchmark|Example|Fuzz)/.test(nameOf(definition));
}

function signatures(definition: Definition): Signature[] {
  const list = field(definition.nodes[0], "parameters");
  const parameters = items(list);
  // A named parameter cannot stand beside unnamed ones.
  if (!list || parameters.some((it) => !field(it, "name"))) return [];
  const firstOptional = parameters.find((it) => it.type === "variadic_parameter_declaration");
  return [{ definition, list, parameters, firstOptional }];
}
