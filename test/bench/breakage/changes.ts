/** Every change that could be made to a project, found without asking what uses anything. */
import { addParameter, type Edit, insertAbove, remove, rename, type Span, spanOf } from "./edits";
import { type Definition, type Language, nameOf } from "./language";
import { childrenOfType, type Node, type Parse } from "./syntax";

/** The draw is spread evenly over these kinds, and within a kind over its variants. */
const KINDS = {
  "top-level name": ["definition deleted", "definition renamed"],
  member: ["member deleted", "member renamed"],
  export: ["export keyword removed", "re-export removed"],
  file: ["file deleted"],
  signature: ["parameter added", "parameter removed", "keyword renamed"],
  field: ["required field added"],
  interface: ["required method added", "implementation removed"],
  import: ["import removed"],
  syntax: ["closing bracket removed", "comma removed"],
} as const;

export type Kind = keyof typeof KINDS;
type Variant = (typeof KINDS)[Kind][number];

export interface Change {
  kind: Kind;
  variant: Variant;
  file: string;
  /** The name or the text that is changed, for the report. */
  subject: string;
  /** Without one, the file is deleted. */
  edit?: Edit;
  /** The changed definition. Errors inside it do not make the change a breaking one. */
  ownText?: Span;
}

/** `sources` has the text of each file, by its path. */
export function possibleChanges(language: Language, parse: Parse, sources: Map<string, string>): Change[] {
  const files = [...sources].map(([file, source]) => ({ file, source, tree: parse(file, source) }));
  const required = new Set(files.flatMap(({ tree }) => language.requiredMethods?.(tree) ?? []).map(nameOf));
  const isRequired = (method: Definition) => !language.requiredMethods || required.has(nameOf(method));
  return files.flatMap(({ file, source, tree }) => changesInFile(language, file, source, tree, isRequired));
}

function changesInFile(
  { outline, added }: Language,
  file: string,
  source: string,
  tree: Node,
  isRequired: (method: Definition) => boolean,
): Change[] {
  const places = outline(file, tree);
  const changes: Change[] = [];
  const add = (variant: Variant, subject: string, edit?: Edit, ownText?: Span) =>
    changes.push({ kind: kindOf(variant), variant, file, subject, edit, ownText });
  const change = (variant: Variant, definition: Definition, edit: Edit) =>
    add(variant, nameOf(definition), edit, spanOf(definition.nodes));
  const cut = (node: Node) => ({ ...spanOf([node]), text: "" });

  for (const it of places.topLevel) {
    change("definition deleted", it, remove(source, it.nodes));
    change("definition renamed", it, rename(source, it.names));
  }
  for (const it of places.members) {
    change("member deleted", it, remove(source, it.nodes));
    change("member renamed", it, rename(source, it.names));
  }
  for (const it of places.exportKeywords ?? []) {
    const edit = { start: it.startIndex, end: it.endIndex + 1, text: "" };
    add("export keyword removed", firstLine(source.slice(it.startIndex)), edit);
  }
  for (const it of places.reexports ?? []) add("re-export removed", firstLine(it.text), remove(source, [it]));
  if (places.canBeDeleted) add("file deleted", "");
  for (const signature of places.signatures) {
    const { definition, parameters, keywords = [] } = signature;
    change("parameter added", definition, addParameter(signature, added.parameter));
    for (const it of parameters) change("parameter removed", definition, remove(source, [it]));
    for (const it of keywords) change("keyword renamed", definition, rename(source, it));
  }
  for (const it of places.firstFields ?? []) {
    add("required field added", ownerOf(it), insertAbove(source, it, added.field ?? ""));
  }
  for (const it of places.firstAbstractMembers) {
    add("required method added", ownerOf(it), insertAbove(source, it, added.method(it)));
  }
  for (const it of places.implementations.filter(isRequired)) {
    change("implementation removed", it, remove(source, it.nodes));
  }
  for (const it of places.imports) add("import removed", firstLine(it.text), remove(source, [it]));
  for (const it of tree.descendantsOfType([")", "]", "}"])) add("closing bracket removed", it.text, cut(it));
  for (const list of tree.descendantsOfType(["arguments", "argument_list"])) {
    for (const it of childrenOfType(list, ",")) add("comma removed", "", cut(it));
  }
  return changes;
}

function kindOf(variant: Variant): Kind {
  const kinds = Object.keys(KINDS) as Kind[];
  return kinds.find((kind) => KINDS[kind].some((it) => it === variant)) as Kind;
}

function ownerOf(member: Node): string {
  return firstLine(member.parent?.parent?.text ?? "");
}

function firstLine(text: string): string {
  return /^.{0,80}/.exec(text)?.[0] ?? "";
}
