"""Finds the values that old code has computed, after a reload has replaced that code.

    def rate(): return 1             # edited
    def price(): return 10 * rate()  # reaches the edit
    PRICES = [price()]               # an old value, since only changed statements are run again

A `functools` cache can be emptied, and is. Anything else is only named. The session's own variables are few, so
any doubt is enough to name one. A module's values are named if they are near the edit, and otherwise counted.
"""

from __future__ import annotations

import ast
import gc
import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from types import FunctionType, MethodType, ModuleType
from typing import Any, Iterator, Mapping, Sequence

from changes import MISSING
from old_modules import listing
from outline import bound_names
from reach import Reach, Statement, keys_of, uses_of

# What `lru_cache` and `cache` make.
CACHE: Any = type(lru_cache()(print))
NEAR_GUESSES = 1


@dataclass
class OldValue:
    holder: dict[str, Any]
    name: str
    value: object
    label: str
    # Code that uses any of these may be given the value.
    keys: set[str]

    def is_held(self) -> bool:
        return self.holder.get(self.name, MISSING) is self.value and not is_empty(self.value)


class OldValues:
    def __init__(self) -> None:
        self._values: list[OldValue] = []
        # Those that no answer has named yet.
        self._unreported: list[OldValue] = []
        self._statements: dict[ast.stmt, Statement] = {}

    def after_reload(
        self, edited: set[str], rerun: set[ast.stmt], sources: Mapping[ModuleType, Sequence[ast.stmt]]
    ) -> list[str]:
        """`rerun` has the statements that the reload has run. Returns notes on what is not named later."""
        known = self._statements
        self._statements = {
            it: known.get(it) or Statement(it, vars(module))
            for module, nodes in sources.items()
            for it in nodes
        }
        reach = Reach(self._statements.values(), through_values=True)
        near, far = reach.of(edited, NEAR_GUESSES), reach.of(edited, math.inf)

        found: list[OldValue] = []
        distant = 0
        for module, nodes in sources.items():
            statements = [self._statements[it] for it in nodes]
            names = doubtful = computed_by(far, vars(module), statements, rerun)
            prefix = ""
            if module.__name__ != "__main__":
                names = computed_by(near, vars(module), statements, rerun)
                prefix = f"{module.__name__}."
            distant += len(doubtful - names)
            found += [OldValue(vars(module), it, vars(module)[it], prefix + it, {it}) for it in names]

        emptied = []
        for cache, label, keys in caches_of({module.__name__ for module in sources}):
            if keys & near and type(cache) is CACHE:
                cache.cache_clear()
                emptied.append(label)
            elif keys & near:
                found += cached_by(cache, keys)
            elif keys & far and type(cache) is CACHE:
                distant += 1

        # Every object with one cached property has the same keys.
        calls = Reach(self._statements.values(), through_values=False)
        users = {keys: calls.of(keys, NEAR_GUESSES) for keys in {frozenset(it.keys) for it in found}}
        for value in found:
            value.keys = users[frozenset(value.keys)]
        self._unreported = found
        labels = {it.label for it in found}
        self._values = [it for it in self._values if it.label not in labels] + found
        notes = [f"emptied the cache of {listing(emptied)}"] if emptied else []
        if distant:
            notes.append(f"in modules far from the edit, {distant} values or caches may be old too")
        return notes

    def notes_for(self, code: ast.Module, namespace: dict[str, Any]) -> list[str]:
        """Names each old value once, and again whenever `code` reaches it."""
        self._values = [it for it in self._values if it.is_held()]
        named, self._unreported = self._unreported, []
        for statement in code.body if self._values else ():
            uses, binds = uses_of(statement, namespace), bound_names(statement)
            used = [it for it in self._values if it.keys & uses]
            named += used
            # A variable that is computed again may be the very same object, as a small number is.
            if not used:
                self._values = [
                    it for it in self._values if it.holder is not namespace or it.name not in binds
                ]
        return [f"may hold what old code computed: {listing(it.label for it in named)}"] if named else []


def computed_by(
    reached: set[str], namespace: dict[str, Any], statements: Sequence[Statement], rerun: set[ast.stmt]
) -> set[str]:
    """The variables of one namespace that were last assigned or filled by code which uses `reached`."""
    assigned: set[str] = set()
    filled: set[str] = set()
    for statement in statements:
        if statement.uses & reached and statement.node not in rerun:
            assigned |= statement.binds
            filled |= statement.fills
        elif not statement.uses & statement.binds:
            assigned -= statement.binds
    # A cache that is made by hand: a global that a function fills or assigns.
    for function in (it for statement in statements for it in statement.functions):
        if function.keys & reached:
            assigned |= function.assigns
            filled |= function.fills
    names = assigned | {it for it in filled if is_collection(namespace.get(it))}
    return {it for it in names if is_data(namespace.get(it))}


def caches_of(modules: set[str]) -> Iterator[tuple[Any, str, set[str]]]:
    """Each `functools` cache that is in use and each cached property, with its function's name and keys."""
    caches: list[Any] = [it for it in gc.get_objects() if type(it) is CACHE or type(it) is cached_property]
    for cache in caches:
        function = cache.__wrapped__ if type(cache) is CACHE else cache.func
        if getattr(function, "__module__", None) not in modules:
            continue
        if type(cache) is CACHE and not cache.cache_info().currsize:
            continue
        label = getattr(function, "__qualname__", "")
        # A nested function counts as the one around it.
        owner, _, name = label.partition(".<locals>")[0].rpartition(".")
        yield cache, label, keys_of(owner.rpartition(".")[2], name)


def cached_by(descriptor: cached_property[Any], keys: set[str]) -> Iterator[OldValue]:
    name = str(descriptor.attrname)
    objects = gc.get_objects()
    classes = [it for it in objects if issubclass(type(it), type) and vars(it).get(name) is descriptor]
    for cls in classes:
        classes += type.__subclasses__(cls)
    identities = set(map(id, classes))
    for instance in objects:
        if id(type(instance)) in identities and name in getattr(instance, "__dict__", {}):
            label = f"{type(instance).__name__}.{name} of existing objects"
            yield OldValue(vars(instance), name, vars(instance)[name], label, keys)


def is_data(value: object) -> bool:
    """Functions, classes and modules have been given the new code."""
    return not issubclass(type(value), (type, ModuleType, FunctionType, MethodType, CACHE)) and not is_empty(
        value
    )


def is_collection(value: object) -> bool:
    return issubclass(type(value), (dict, list, set))


def is_empty(value: object) -> bool:
    return value is None or (is_collection(value) and not value)
