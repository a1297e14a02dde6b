/** What the benchmark needs to know of a language: where it can be broken, and who judges that. */
import type { Checker } from "./checkers/checker";
import type { Node } from "./syntax";

export interface Language {
  /** Matches the paths of its source files. */
  sources: RegExp;
  /** Matches the paths that its checker does not read. They are left out of the workspace. */
  leftOut?: RegExp;
  startChecker: (root: string, scratch: string) => Checker;
  /** The types of node whose children are each a statement or a declaration. */
  blocks: string[];
  outline: (file: string, tree: Node) => Outline;
  /** Where a type need not say what it implements, a method counts as an implementation by these names. */
  requiredMethods?: (tree: Node) => Definition[];
  /** The source text of what a change adds. */
  added: { parameter: string; field?: string; method: (neighbour: Node) => string };
}

/** The places in one file that can be changed. */
export interface Outline {
  topLevel: Definition[];
  members: Definition[];
  /** Keywords such as `export` and `pub`. */
  exportKeywords?: Node[];
  reexports?: Node[];
  /** False for a file such as a crate's root. */
  canBeDeleted: boolean;
  signatures: Signature[];
  /** The first field of each type whose values must give every field. */
  firstFields?: Node[];
  /** The first member of each interface, trait or abstract class. */
  firstAbstractMembers: Node[];
  /** The methods that may be there because an interface asks for them. */
  implementations: Definition[];
  /** Import statements, and single names in those that have several. */
  imports: Node[];
}

export interface Definition {
  /** Several neighbours, if it has overloads. */
  nodes: Node[];
  /** Each place where the definition spells its own name. */
  names: Node[];
}

export interface Signature {
  definition: Definition;
  list: Node;
  /** Without `self` or `this`. */
  parameters: Node[];
  firstOptional?: Node;
  /** For each parameter that callers can name, the identifiers that mean it inside the function. */
  keywords?: Node[][];
}

/** Nodes with no name are passed over. With `joinOverloads`, neighbours of one name make one definition. */
export function definitions(
  nodes: Node[],
  nameOf: (node: Node) => Node | undefined,
  { joinOverloads = false } = {},
): Definition[] {
  const found: Definition[] = [];
  for (const node of nodes) {
    const name = nameOf(node);
    if (!name || !/^[a-z_]\w*$/i.test(name.text) || name.text === "_") continue;
    const last = found.at(-1);
    if (
      joinOverloads &&
      last?.names[0]?.text === name.text &&
      last.nodes[0]?.parent?.id === node.parent?.id
    ) {
      last.nodes.push(node);
      last.names.push(name);
    } else {
      found.push({ nodes: [node], names: [name] });
    }
  }
  return found;
}

export function nameOf(definition: Definition): string {
  return definition.names[0]?.text ?? "";
}
