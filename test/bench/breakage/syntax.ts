/** Syntax trees from tree-sitter, so that no change and no score depends on Patchbay's parser. */
import { createRequire } from "node:module";
import { extname, join } from "node:path";
import { npmPeer } from "../peers";

const TREE_SITTER = "@vscode/tree-sitter-wasm@0.3.1";
const GRAMMARS: Record<string, string> = {
  ".ts": "typescript",
  ".tsx": "tsx",
  ".py": "python",
  ".go": "go",
  ".rs": "rust",
  ".java": "java",
};

/** The part of tree-sitter's node that is used here. Rows and columns count from 0. */
export interface Node {
  id: number;
  type: string;
  text: string;
  startIndex: number;
  endIndex: number;
  startPosition: Point;
  endPosition: Point;
  parent: Node | null;
  children: Node[];
  namedChildren: Node[];
  previousSibling: Node | null;
  nextSibling: Node | null;
  previousNamedSibling: Node | null;
  childForFieldName(name: string): Node | null;
  descendantsOfType(types: string | string[]): Node[];
  descendantForPosition(start: Point, end: Point): Node;
}

interface Point {
  row: number;
  column: number;
}

export type Parse = (file: string, text: string) => Node;

export async function loadParser(): Promise<Parse> {
  const folder = npmPeer(TREE_SITTER);
  const { Parser, Language } = createRequire(__filename)(folder);
  await Parser.init();
  const parsers = new Map<string, any>();
  for (const [extension, name] of Object.entries(GRAMMARS)) {
    const grammar = await Language.load(join(folder, `wasm/tree-sitter-${name}.wasm`));
    parsers.set(extension, new Parser().setLanguage(grammar));
  }
  return (file, text) => parsers.get(extname(file)).parse(text).rootNode;
}

export function field(node: Node | null | undefined, name: string): Node | undefined {
  return node?.childForFieldName(name) ?? undefined;
}

export function childrenOfType(node: Node | null | undefined, ...types: string[]): Node[] {
  return node?.children.filter((child) => types.includes(child.type)) ?? [];
}

export function hasChild(node: Node | null | undefined, type: string): boolean {
  return childrenOfType(node, type).length > 0;
}

/** The items of a list or a body, without its comments. */
export function items(node: Node | null | undefined): Node[] {
  return node?.namedChildren.filter((child) => !child.type.endsWith("comment")) ?? [];
}
