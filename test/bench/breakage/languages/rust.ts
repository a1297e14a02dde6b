import { startCargo } from "../checkers/cargo";
import { type Definition, definitions, type Language, nameOf, type Signature } from "../language";
import { childrenOfType, field, hasChild, items, type Node } from "../syntax";

export const RUST: Language = {
  sources: /^src\/.*\.rs$/,
  // These are crates of their own, and cargo does not compile them once the library is broken.
  leftOut: /^(target|tests|benches|examples)$/,
  startChecker: startCargo,
  blocks: [
    ...["source_file", "block", "match_block"],
    ...["declaration_list", "field_declaration_list", "enum_variant_list"],
  ],
  added: {
    parameter: "added: usize",
    field: "pub added_field: usize,",
    method: () => "fn added_method(&self);",
  },
  outline: (file, tree) => {
    const impls = tree.descendantsOfType("impl_item");
    const structs = tree.descendantsOfType("struct_item");
    const traits = tree.descendantsOfType("trait_item");
    const topLevel = named(items(tree).filter((it) => it.type !== "mod_item")).filter(
      (it) => nameOf(it) !== "main",
    );
    const inherent = impls.filter((it) => !field(it, "trait"));
    const members = named(
      [...inherent, ...structs, ...traits, ...tree.descendantsOfType("enum_item")].flatMap(body),
    );
    const uses = tree.descendantsOfType("use_declaration");
    const isPublic = (node: Node) => hasChild(node, "visibility_modifier");
    return {
      topLevel,
      members,
      exportKeywords: [...topLevel, ...members].flatMap(({ nodes }) =>
        childrenOfType(nodes[0], "visibility_modifier"),
      ),
      reexports: uses.filter(isPublic).flatMap(importedNames),
      canBeDeleted: !/^src\/(lib|main)\.rs$/.test(file),
      signatures: [...topLevel, ...members].flatMap(signatures),
      firstFields: structs.flatMap((it) => body(it).find(({ type }) => type === "field_declaration") ?? []),
      firstAbstractMembers: traits.flatMap((it) => body(it).slice(0, 1)),
      implementations: named(
        impls
          .filter((it) => field(it, "trait"))
          .flatMap((it) => childrenOfType(field(it, "body"), "function_item")),
      ),
      imports: uses.filter((it) => !isPublic(it)).flatMap(importedNames),
    };
  },
};

function body(item: Node): Node[] {
  return items(field(item, "body")).filter((it) => it.type !== "attribute_item");
}

function named(nodes: Node[]): Definition[] {
  // The fields of a tuple struct are bare types, whose `name` is not their own.
  const own = nodes.filter((it) => it.parent?.type !== "ordered_field_declaration_list");
  return definitions(own, (node) => field(node, "name"));
}

function importedNames(declaration: Node): Node[] {
  const names = items(declaration.descendantsOfType("use_list")[0]);
  return names.length > 1 ? names : [declaration];
}

function signatures(definition: Definition): Signature[] {
  const list = field(definition.nodes[0], "parameters");
  return list ? [{ definition, list, parameters: childrenOfType(list, "parameter") }] : [];
}
