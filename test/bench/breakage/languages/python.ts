import { startPyright } from "../checkers/pyright";
import { type Definition, definitions, type Language, nameOf, type Signature } from "../language";
import { childrenOfType, field, items, type Node } from "../syntax";

export const PYTHON: Language = {
  sources: /\.py$/,
  startChecker: startPyright,
  blocks: ["module", "block"],
  added: {
    parameter: "added: int",
    field: "added_field: int",
    // Modules spell the decorator in different ways, so it is copied from the neighbour.
    method: (neighbour) =>
      `${/@[\w.]*abstractmethod/.exec(neighbour.text)?.[0]}\ndef added_method(self) -> None: ...`,
  },
  requiredMethods: (tree) => named(tree.descendantsOfType("decorated_definition").filter(isAbstract)),
  outline: (file, tree) => {
    const classes = tree.descendantsOfType("class_definition");
    const topLevel = named(items(tree));
    const members = named(classes.flatMap(body));
    const isPackage = file.endsWith("__init__.py");
    const imports = tree
      .descendantsOfType(["import_statement", "import_from_statement"])
      .flatMap(importedNames);
    const isOrdinary = (it: Definition) => !nameOf(it).startsWith("__");
    return {
      topLevel: topLevel.filter(isOrdinary),
      members: members.filter(isOrdinary),
      reexports: isPackage ? imports : [],
      canBeDeleted: !isPackage,
      signatures: [...topLevel, ...members].flatMap(signatures),
      firstFields: classes
        .filter((it) => it.parent && hasDecorator(it.parent, /dataclass/))
        .flatMap((it) => body(it).find((statement) => field(declared(statement), "type")) ?? []),
      firstAbstractMembers: classes.flatMap((it) => body(it).find(isAbstract) ?? []),
      implementations: members.filter((it) => !it.nodes.some(isAbstract)),
      imports: isPackage ? [] : imports,
    };
  },
};

function body(type: Node): Node[] {
  return items(field(type, "body"));
}

/** The function or class under its decorators, or the assignment in a statement. */
function declared(statement: Node): Node {
  return field(statement, "definition") ?? childrenOfType(statement, "assignment")[0] ?? statement;
}

function named(statements: Node[]): Definition[] {
  const name = (statement: Node) => {
    const node = declared(statement);
    if (node.type === "assignment") return field(node, "left");
    return node.type.endsWith("_definition") ? field(node, "name") : undefined;
  };
  return definitions(statements, name, { joinOverloads: true });
}

function hasDecorator(statement: Node, pattern: RegExp): boolean {
  return childrenOfType(statement, "decorator").some((it) => pattern.test(it.text));
}

function isAbstract(statement: Node): boolean {
  return hasDecorator(statement, /abstractmethod/);
}

function importedNames(statement: Node): Node[] {
  const names = items(statement).filter((it) => it.id !== field(statement, "module_name")?.id);
  return names.length > 1 ? names : [statement];
}

function signatures(definition: Definition): Signature[] {
  return definition.nodes.map(declared).flatMap((node) => {
    const list = field(node, "parameters");
    if (!list) return [];
    const all = items(list).filter((it) => !/^(self|cls)\b/.test(it.text));
    const parameters = all.filter((it) => !it.type.endsWith("_separator"));
    const firstOptional = all.find((it) => it.type.includes("default") || it.text.startsWith("*"));
    const variables = node.descendantsOfType("identifier").filter(isVariable);
    const keywords = parameters
      .filter((it) => !it.text.startsWith("*"))
      .map((parameter) => variables.filter((it) => it.text === /^\w+/.exec(parameter.text)?.[0]));
    return [{ definition, list, parameters, firstOptional, keywords }];
  });
}

/** False for the `name` of `value.name`, `call(name=1)` and `def name`. */
function isVariable({ id, parent }: Node): boolean {
  if (parent?.type === "attribute") return field(parent, "attribute")?.id !== id;
  const hasOwnName = parent?.type === "keyword_argument" || parent?.type === "function_definition";
  return !hasOwnName || field(parent, "name")?.id !== id;
}
