"""Finds the values that old code has computed, after a reload has replaced that code.

    def rate(): return 1             # edited
    def price(): return 10 * rate()  # reaches the edit
    PRICES = [price()]               # an old value, since only changed statements are run again

Reach goes by names alone, so `a.rate()` reaches every `rate`. It finds too much rather than too little, and the
note says "may". A `functools` cache can be emptied, and is. Anything else is only named.
"""

from __future__ import annotations

import ast
import gc
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, lru_cache
from types import ModuleType
from typing import Any, Iterable, Iterator, Sequence

from changes import MISSING
from old_modules import listing
from outline import DEFINITIONS, FUNCTIONS, bound_names, class_statements, filled_names

# What `lru_cache` and `cache` make.
CACHE: Any = type(lru_cache()(print))


@dataclass
class OldValue:
    holder: dict[str, Any]
    name: str
    value: object
    label: str

    def is_held(self) -> bool:
        return self.holder.get(self.name, MISSING) is self.value and not is_empty(self.value)


class OldValues:
    def __init__(self) -> None:
        self._values: list[OldValue] = []
        # Those that no answer has named yet.
        self._unreported: list[OldValue] = []
        # For each name, the names of the functions that use it.
        self._users: dict[str, set[str]] = {}

    def after_reload(
        self,
        edited: set[str],
        rerun: list[ast.stmt],
        sources: Sequence[tuple[ModuleType, Sequence[ast.stmt]]],
    ) -> list[str]:
        """`rerun` has the statements that the reload has run. Returns the functions whose cache it empties."""
        self._users = defaultdict(set)
        for _, statements in sources:
            for name, function in functions_in(statements):
                for used in used_names(function):
                    self._users[used].add(name)
        reached = self._reaching(edited)
        found: dict[str, OldValue] = {}
        # An old value makes old whatever was computed from it, so this goes on until nothing is added.
        while True:
            for module, statements in sources:
                for value in computed_by(reached, module, statements, set(rerun)):
                    found[value.label] = value
            names = {it.name for it in found.values()}
            if names <= reached:
                break
            reached = self._reaching(reached | names)
        cleared, properties = self._caches(reached, {module.__name__ for module, _ in sources})
        values = [it for it in (*found.values(), *properties) if it.is_held()]
        self._values = [*(it for it in self._values if it.is_held() and it.label not in found), *values]
        self._unreported = values
        return cleared

    def notes_for(self, code: ast.Module) -> list[str]:
        """Names each old value once, and again whenever code reaches it."""
        self._values = [it for it in self._values if it.is_held()]
        used: set[str] = set()
        assigned: set[str] = set()
        for statement in code.body:
            used |= used_names(statement) - assigned
            assigned |= bound_names(statement)
        names = {name for name in {it.name for it in self._values} if self._reaching({name}) & used}
        labels = [it.label for it in self._values if it.name in names] + [it.label for it in self._unreported]
        self._unreported = []
        return [f"may hold what old code computed: {listing(labels)}"] if labels else []

    def forget_assigned(self, namespace: dict[str, Any], code: ast.Module) -> None:
        """A value that is computed again may be the very same object, as a small number is."""
        old = {it.name for it in self._values}
        for statement in code.body:
            fresh = set() if used_names(statement) & old else bound_names(statement)
            old -= fresh
            self._values = [it for it in self._values if it.holder is not namespace or it.name not in fresh]

    def _reaching(self, names: set[str]) -> set[str]:
        reached, pending = set(names), list(names)
        while pending:
            users = self._users.get(pending.pop(), set()) - reached
            reached |= users
            pending += users
        return reached

    def _caches(self, reached: set[str], modules: set[str]) -> tuple[list[str], list[OldValue]]:
        """Empties the `functools` caches, and finds the objects that have a cached property."""
        cleared: list[str] = []
        properties: list[OldValue] = []
        holders: list[Any] = [
            it for it in gc.get_objects() if type(it) is CACHE or type(it) is cached_property
        ]
        for holder in holders:
            function = holder.__wrapped__ if type(holder) is CACHE else holder.func
            if getattr(function, "__module__", None) not in modules:
                continue
            if getattr(function, "__name__", None) not in reached:
                continue
            if type(holder) is cached_property:
                properties += cached_by(holder)
            elif holder.cache_info().currsize:
                holder.cache_clear()
                cleared.append(function.__qualname__)
        return cleared, properties


def cached_by(descriptor: cached_property[Any]) -> Iterator[OldValue]:
    name = str(descriptor.attrname)
    classes = [
        it for it in gc.get_objects() if issubclass(type(it), type) and vars(it).get(name) is descriptor
    ]
    for cls in classes:
        classes += type.__subclasses__(cls)
    for instance in gc.get_referrers(*classes):
        if any(type(instance) is it for it in classes) and name in getattr(instance, "__dict__", {}):
            label = f"{type(instance).__name__}.{name} of existing objects"
            yield OldValue(vars(instance), name, vars(instance)[name], label)


def computed_by(
    reached: set[str], module: ModuleType, statements: Sequence[ast.stmt], rerun: set[ast.stmt]
) -> Iterator[OldValue]:
    namespace = vars(module)
    names: set[str] = set()
    for statement in statements:
        if isinstance(statement, (*DEFINITIONS, ast.Import, ast.ImportFrom)):
            continue
        if statement in rerun:
            names -= bound_names(statement)
        elif used_names(statement) & reached:
            names |= bound_names(statement) | {
                it for it in filled_names(statement) if is_collection(namespace.get(it))
            }
        elif not used_names(statement) & bound_names(statement):
            names -= bound_names(statement)
    # A cache that is made by hand: a global that a function fills or assigns.
    for name, function in functions_in(statements):
        if name in reached:
            filled = {it for statement in function.body for it in filled_names(statement)}
            names |= {it for it in filled if is_collection(namespace.get(it))}
            names |= {it for node in ast.walk(function) if isinstance(node, ast.Global) for it in node.names}
    prefix = "" if module.__name__ == "__main__" else f"{module.__name__}."
    for name in names & namespace.keys():
        # Functions, classes and modules have been given the new code.
        if not callable(namespace[name]) and not isinstance(namespace[name], ModuleType):
            yield OldValue(namespace, name, namespace[name], prefix + name)


def functions_in(
    nodes: Iterable[ast.AST], cls: str = ""
) -> Iterator[tuple[str, ast.FunctionDef | ast.AsyncFunctionDef]]:
    """Each function with the name that its callers write, which for `__init__` and its like is its class's."""
    for node in nodes:
        if isinstance(node, FUNCTIONS):
            yield (cls if cls and node.name.endswith("__") else node.name), node
            yield from functions_in(node.body)
        elif not isinstance(node, ast.expr):
            yield from functions_in(
                ast.iter_child_nodes(node), node.name if isinstance(node, ast.ClassDef) else cls
            )


def edited_names(old: ast.Module, new: ast.Module) -> set[str]:
    """The functions and the members of classes whose source differs."""
    return {name for name, _ in definitions_in(old) ^ definitions_in(new)}


def definitions_in(tree: ast.Module) -> set[tuple[str, str]]:
    found = {(name, ast.dump(function)) for name, function in functions_in(tree.body)}
    for cls in class_statements(tree.body):
        assignments = [it for it in cls.body if isinstance(it, (ast.Assign, ast.AnnAssign))]
        found |= {(name, ast.dump(it)) for it in assignments for name in bound_names(it)}
    return found


def used_names(node: ast.AST) -> set[str]:
    names = set()
    for it in ast.walk(node):
        if isinstance(it, (ast.Name, ast.Attribute)) and isinstance(it.ctx, ast.Load):
            names.add(it.id if isinstance(it, ast.Name) else it.attr)
        elif isinstance(it, ast.AugAssign) and isinstance(it.target, ast.Name):
            names.add(it.target.id)
    return names


def is_collection(value: object) -> bool:
    return issubclass(type(value), (dict, list, set))


def is_empty(value: object) -> bool:
    return value is None or (is_collection(value) and not value)
