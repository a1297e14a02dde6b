"""Which code may run which, judged from the source alone.

Code uses things by keys, and a definition is known by one or two:

    rate(), tax.rate()   "rate"         a module's function, class or variable
    self.total()         "Cart.total"   a member of the class that the code is in
    Cart()               "Cart()"       its constructor
                         ".Cart()"      any other of its special methods, such as `__add__`
    cart.total()         ".total"       any member of that name

A key with a dot in front is a guess. In a large project a few guesses in a row reach nearly everything, so they are counted.
"""

from __future__ import annotations

import ast
from collections import defaultdict, deque
from dataclasses import dataclass
from types import ModuleType
from typing import Any, Iterable, Iterator, Mapping

from outline import DEFINITIONS, FUNCTIONS, bound_names, filled_names


@dataclass
class Function:
    keys: set[str]
    uses: set[str]
    # The names whose objects it changes in place, and the globals that it assigns.
    fills: set[str]
    assigns: set[str]


class Statement:
    """What one statement of a module, or of an evaluation, defines and uses."""

    def __init__(self, node: ast.stmt, namespace: Mapping[str, object]) -> None:
        self.node = node
        self.computes = not isinstance(node, (*DEFINITIONS, ast.Import, ast.ImportFrom))
        self.binds = bound_names(node)
        self.fills = filled_names(node)
        self.uses = uses_of(node, namespace) if self.computes else set()
        self.functions = [
            summarize(it, cls, namespace) for cls, it in members_in([node]) if isinstance(it, FUNCTIONS)
        ]
        if isinstance(node, ast.ClassDef):
            for base in uses_of(ast.Tuple(node.bases, ast.Load()), namespace):
                self.functions.append(Function({f"{node.name}()"}, {f"{base}()"}, set(), set()))
        if isinstance(node, ast.ImportFrom):
            self.functions += [
                Function({it.asname}, {it.name}, set(), set()) for it in node.names if it.asname
            ]


class Reach:
    def __init__(self, statements: Iterable[Statement], through_values: bool) -> None:
        self._users: dict[str, set[str]] = defaultdict(set)
        for statement in statements:
            # A value that is computed from an old one is old too.
            for used in statement.uses if through_values else ():
                self._users[used] |= statement.binds
            for function in statement.functions:
                for used in function.uses:
                    self._users[used] |= function.keys

    def of(self, keys: Iterable[str], most_guesses: float) -> set[str]:
        """The keys by which code gets to `keys`, with no more than so many guesses on the way."""
        guesses = {key: int(key.startswith(".")) for key in keys}
        pending = deque(guesses)
        while pending:
            key = pending.popleft()
            for user in self._users.get(key, ()):
                count = guesses[key] + user.startswith(".")
                if count <= most_guesses and count < guesses.get(user, count + 1):
                    guesses[user] = count
                    pending.append(user)
        return set(guesses)


def keys_of(cls: str, name: str) -> set[str]:
    if not cls:
        return {name}
    if name in ("__init__", "__new__", "__post_init__"):
        return {f"{cls}()"}
    return {f".{cls}()"} if name.endswith("__") else {f"{cls}.{name}", f".{name}"}


def edited_keys(old: ast.Module, new: ast.Module) -> set[str]:
    """The functions, and the members of classes, whose source differs."""
    before, after = (
        {(cls, name, ast.dump(it)) for cls, it in members_in(tree.body) for name in bound_names(it)}
        for tree in (old, new)
    )
    return {key for cls, name, _ in before ^ after for key in keys_of(cls, name)}


def members_in(nodes: Iterable[ast.AST], cls: str = "") -> Iterator[tuple[str, ast.stmt]]:
    """Each function, and each assignment in a class, with the name of its class if it has one."""
    for node in nodes:
        if isinstance(node, FUNCTIONS) or (cls and isinstance(node, (ast.Assign, ast.AnnAssign))):
            yield cls, node
        elif not isinstance(node, ast.expr):
            yield from members_in(
                ast.iter_child_nodes(node), node.name if isinstance(node, ast.ClassDef) else cls
            )


def summarize(
    node: ast.FunctionDef | ast.AsyncFunctionDef, cls: str, namespace: Mapping[str, object]
) -> Function:
    # Annotations name much that never runs.
    body = ast.Module([*node.body, *map(ast.Expr, node.decorator_list)], [])
    nodes = list(ast.walk(body))
    uses = uses_among(nodes, namespace, cls)
    is_filling = any(isinstance(namespace.get(it), (dict, list, set)) for it in uses)
    assigns = {name for it in nodes if isinstance(it, ast.Global) for name in it.names}
    return Function(
        keys_of(cls, node.name), uses, filled_names(body) & uses if is_filling else set(), assigns
    )


def uses_of(node: ast.AST, namespace: Mapping[str, object]) -> set[str]:
    return uses_among(list(ast.walk(node)), namespace, "")


def uses_among(nodes: list[Any], namespace: Mapping[str, object], cls: str) -> set[str]:
    """A name that is not in `namespace` is a local variable or a built-in, unless the code imports it."""
    imported = {it.asname or it.name.partition(".")[0] for it in nodes if type(it) is ast.alias}
    uses = set()
    for node in nodes:
        if type(node) is ast.AugAssign and type(node.target) is ast.Name:
            uses.add(node.target.id)
        elif type(node) is ast.Call:
            callee = getattr(node.func, "id", None) or getattr(node.func, "attr", "")
            callee = cls if callee == "cls" else callee
            uses |= {f"{callee}()", f".{callee}()"}
        elif type(node) is ast.Name and type(node.ctx) is ast.Load:
            if node.id in namespace or node.id in imported:
                uses.add(node.id)
        elif type(node) is ast.Attribute and type(node.ctx) is ast.Load:
            root = node.value
            while type(root) is ast.Attribute:
                root = root.value
            owner = getattr(root, "id", "")
            uses.add(f".{node.attr}")
            if owner in imported or issubclass(type(namespace.get(owner)), ModuleType):
                uses.add(node.attr)
            elif cls and owner in ("self", "cls") and root is node.value:
                uses.add(f"{cls}.{node.attr}")
    return uses
