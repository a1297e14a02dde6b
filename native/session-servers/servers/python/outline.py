"""Compares two versions of a module's source. Nothing here runs code or touches live objects."""

from __future__ import annotations

import ast
from collections import Counter
from importlib.util import resolve_name
from typing import Iterator, NamedTuple, Sequence, Tuple

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)

# A function's qualified name, its header, and how many with both the same come before it.
FunctionKey = Tuple[str, str, int]
# The first line and the name, which is how a code object says where it is from.
Place = Tuple[int, str]


class Import(NamedTuple):
    module: str
    name: str
    alias: str


def shape(node: object) -> str:
    """What running a statement depends on: all but its position and the bodies of its functions."""
    if isinstance(node, list):
        return f"[{','.join(map(shape, node))}]"
    if not isinstance(node, ast.AST):
        return repr(node)
    fields = dict(ast.iter_fields(node))
    if isinstance(node, FUNCTIONS):
        # A method that starts or stops using `super()` needs a different closure.
        names = {it.id for it in ast.walk(node) if isinstance(it, ast.Name)}
        fields["body"] = [ast.get_docstring(node), bool(names & {"super", "__class__"})]
    return f"{type(node).__name__}{shape(list(fields.values()))}"


def bound_names(node: ast.AST) -> set[str]:
    """The names that a statement defines in its scope. The variables of loops do not count."""
    if isinstance(node, DEFINITIONS):
        return {node.name}
    if isinstance(node, ast.alias):
        return {node.asname or node.name.partition(".")[0]} - {"*"}
    if isinstance(node, ast.Name):
        return {node.id} if isinstance(node.ctx, ast.Store) else set()
    if isinstance(node, (ast.comprehension, ast.withitem, ast.Lambda)):
        return set()
    children = node.body if isinstance(node, ast.For) else ast.iter_child_nodes(node)
    return {name for child in children for name in bound_names(child)}


def read_names(node: ast.AST) -> set[str]:
    """The names that a statement reads as it runs, which leaves out the bodies of its functions."""
    if isinstance(node, ast.Name):
        return {node.id} if isinstance(node.ctx, ast.Load) else set()
    children = [*ast.iter_child_nodes(node)]
    if isinstance(node, (*FUNCTIONS, ast.Lambda)):
        children = [node.args, *getattr(node, "decorator_list", [])]
    return {name for child in children for name in read_names(child)}


def filled_names(node: ast.AST) -> set[str]:
    """The names whose objects a statement changes in place, as `items.append(1)` and `table[key] = 1` do."""
    if isinstance(node, (*DEFINITIONS, ast.Lambda)):
        return set()
    target: ast.AST | None = None
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        target = node.value.func if isinstance(node.value.func, ast.Attribute) else None
    elif isinstance(node, ast.Subscript) and not isinstance(node.ctx, ast.Load):
        target = node
    root = target
    while isinstance(root, (ast.Attribute, ast.Subscript)):
        root = root.value
    own = {root.id} if isinstance(root, ast.Name) else set()
    return own.union(*map(filled_names, ast.iter_child_nodes(node)))


def collection_names(statements: Sequence[ast.stmt]) -> set[str]:
    """The names that start as a literal list, dict or set, which can be made again at no cost."""
    assignments = [it for it in statements if isinstance(it, (ast.Assign, ast.AnnAssign))]
    literals = [it for it in assignments if isinstance(it.value, (ast.List, ast.Dict, ast.Set))]
    return {name for it in literals for name in bound_names(it)}


class Difference:
    """Which statements of a module or of a class body have to run again."""

    def __init__(self, old: Sequence[ast.stmt], new: Sequence[ast.stmt]) -> None:
        self.added = unmatched(new, old)
        self.removed = unmatched(old, new)
        self.touched_names = {name for it in (*self.added, *self.removed) for name in bound_names(it)}
        # What a removed statement put in a collection goes only if that is filled again from the start.
        self.touched_names |= {name for it in self.removed for name in filled_names(it)} & collection_names(
            new
        )
        self.touched_names |= redefined_from(self.touched_names, new)
        self.refilled_names = self.touched_names & collection_names(new)
        self.deleted_names = self.touched_names - {name for it in new for name in bound_names(it)}

    def must_run(self, statement: ast.stmt, changed_values: set[str]) -> bool:
        # Statements that define the same name go together, like a property's getter and setter.
        return (
            statement in self.added
            or bool(bound_names(statement) & self.touched_names)
            or bool(filled_names(statement) & self.refilled_names)
            or bool(read_names(statement) & changed_values)
        )


def redefined_from(touched: set[str], statements: Sequence[ast.stmt]) -> set[str]:
    """Names built up in steps from a touched value. `total += RATE` must start again from `total = 0`."""
    values: set[str] = set()
    defined: set[str] = set()
    result: set[str] = set()
    for statement in statements:
        names = bound_names(statement)
        if not isinstance(statement, DEFINITIONS):
            if read_names(statement) & values:
                values |= names
                result |= names & defined
            values |= names & touched
        defined |= names
    return result


def unmatched(statements: Sequence[ast.stmt], others: Sequence[ast.stmt]) -> list[ast.stmt]:
    available = Counter(map(shape, others))
    result = []
    for statement in statements:
        key = shape(statement)
        available[key] -= 1
        if available[key] < 0:
            result.append(statement)
    return result


def class_statements(statements: Sequence[ast.AST]) -> Iterator[ast.ClassDef]:
    """The classes of one scope, including those under `if` and `try`."""
    for node in statements:
        if isinstance(node, ast.ClassDef):
            yield node
        elif not isinstance(node, (*FUNCTIONS, ast.expr)):
            yield from class_statements([*ast.iter_child_nodes(node)])


def function_places(tree: ast.Module) -> dict[FunctionKey, Place]:
    places: dict[FunctionKey, Place] = {}
    seen: Counter[tuple[str, str]] = Counter()

    def visit(node: ast.AST, path: str) -> None:
        if isinstance(node, DEFINITIONS):
            path = f"{path}.{node.name}"
        if isinstance(node, FUNCTIONS):
            header = shape([node.args, node.decorator_list, isinstance(node, ast.AsyncFunctionDef)])
            first_line = node.decorator_list[0].lineno if node.decorator_list else node.lineno
            places[path, header, seen[path, header]] = (first_line, node.name)
            seen[path, header] += 1
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.expr):
                visit(child, path)

    visit(tree, "")
    return places


def imports(node: ast.AST, package: str | None) -> Iterator[Import]:
    """The imports of a module's own scope. `import m` has an empty name."""
    if isinstance(node, ast.Import):
        yield from (Import(it.name, "", "") for it in node.names)
    elif isinstance(node, ast.ImportFrom):
        try:
            module = resolve_name("." * node.level + (node.module or ""), package)
        except (ImportError, ValueError):
            return
        yield from (Import(module, it.name, it.asname or it.name) for it in node.names)
    elif not isinstance(node, (*DEFINITIONS, ast.expr)):
        for child in ast.iter_child_nodes(node):
            yield from imports(child, package)
