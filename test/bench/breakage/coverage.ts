/** Which lines a checker's error speaks for. Two tools may point at different lines of one statement. */
import type { CheckerError } from "./checkers/checker";
import type { Node } from "./syntax";

/** The error's own span, and the statement that it starts in, without the blocks inside that statement. */
export function coveredLines(
  tree: Node,
  blocks: string[],
  { line, column, endLine }: CheckerError,
): number[] {
  const point = { row: line - 1, column: column - 1 };
  let statement = tree.descendantForPosition(point, { ...point, column });
  const isBlock = (node: Node) => blocks.includes(node.type);
  while (!isBlock(statement) && statement.parent && !isBlock(statement.parent)) statement = statement.parent;

  const linesOf = (node: Node): number[] => {
    if (isBlock(node)) return [];
    if (node.children.length > 0) return node.children.flatMap(linesOf);
    return range(node.startPosition.row + 1, node.endPosition.row + 1);
  };
  return [...range(line, endLine), ...linesOf(statement)];
}

function range(first: number, last: number): number[] {
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
}
