/** Small changes to the text of a syntax tree, made as a person would make them. */
import type { Signature } from "./language";
import { items, type Node } from "./syntax";

/** Offsets are in the untouched text. */
export interface Span {
  start: number;
  end: number;
}

export interface Edit extends Span {
  text: string;
}

export function applyEdit(source: string, { start, end, text }: Edit): string {
  return source.slice(0, start) + text + source.slice(end);
}

export function spanOf(nodes: Node[]): Span {
  return { start: nodes[0]?.startIndex ?? 0, end: nodes.at(-1)?.endIndex ?? 0 };
}

export function rename(source: string, names: Node[]): Edit {
  const { start, end } = spanOf(names);
  const pieces = names.map((it, index) => source.slice(names[index - 1]?.endIndex ?? start, it.endIndex));
  return { start, end, text: pieces.map((piece) => `${piece}Renamed`).join("") };
}

/** Takes along the comments and attributes above the nodes, their separator, and emptied lines. */
export function remove(source: string, nodes: Node[]): Edit {
  const [first, last] = [nodes[0], nodes.at(-1)];
  if (!first || !last) throw new Error("There is nothing to remove.");
  let start = withPreamble(source, first).startIndex;
  let end = last.endIndex;
  // A block of Python cannot be empty.
  if (first.parent?.type === "block" && /:\s*$/.test(source.slice(0, first.parent.startIndex))) {
    if (items(first.parent).length === nodes.length) return { start, end, text: "pass" };
  }
  const next = last.nextSibling;
  if (next?.type === "," || (next?.type === ";" && first.type !== "enum_constant")) end = next.endIndex;
  else if (first.previousSibling?.type === ",") start = first.previousSibling.startIndex;

  const restOfLine = /^[ \t]*\r?\n/.exec(source.slice(end))?.[0];
  if (restOfLine && startsLine(source, start)) {
    return { start: lineStart(source, start), end: end + restOfLine.length, text: "" };
  }
  return { start, end, text: "" };
}

export function insertAbove(source: string, node: Node, lines: string): Edit {
  const start = withPreamble(source, node).startIndex;
  const indent = /^[ \t]*/.exec(source.slice(lineStart(source, start)))?.[0] ?? "";
  return { start, end: start, text: `${lines}\n`.replaceAll("\n", `\n${indent}`) };
}

/** After the last required parameter. */
export function addParameter({ list, firstOptional }: Signature, parameter: string): Edit {
  const at = (offset: number, text: string) => ({ start: offset, end: offset, text });
  if (firstOptional) return at(firstOptional.startIndex, `${parameter}, `);
  const last = items(list).at(-1);
  return last ? at(last.endIndex, `, ${parameter}`) : at(list.startIndex + 1, parameter);
}

/** The first of the comments and attributes that stand right above a node, or else the node. */
function withPreamble(source: string, node: Node): Node {
  const above = node.previousSibling;
  if (!above || !/comment$|^attribute_item$|^decorator$/.test(above.type)) return node;
  const hasBlankLine = /\n\s*\n\s*$/.test(source.slice(above.startIndex, node.startIndex));
  return !hasBlankLine && startsLine(source, above.startIndex) ? withPreamble(source, above) : node;
}

function lineStart(source: string, offset: number): number {
  return offset === 0 ? 0 : source.lastIndexOf("\n", offset - 1) + 1;
}

function startsLine(source: string, offset: number): boolean {
  return source.slice(lineStart(source, offset), offset).trim() === "";
}
