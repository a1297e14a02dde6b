"""Gives existing function objects new code, so that whoever holds one gets the new behaviour."""

from __future__ import annotations

import gc
from types import CodeType, FunctionType
from typing import Any, Iterator
from weakref import WeakKeyDictionary

from changes import Changes
from outline import FunctionKey, Place

# Functions whose source is gone, by what they were. They are updated again if it comes back.
_left_behind: WeakKeyDictionary[FunctionType, tuple[CodeType, FunctionKey]] = WeakKeyDictionary()


def swap_bodies(
    namespace: dict[str, Any],
    old: dict[FunctionKey, Place],
    new: dict[FunctionKey, Place],
    module_code: CodeType,
    changes: Changes,
) -> None:
    """Reaches every function whose header is unchanged, even inside a decorator or a registry."""
    keys = {place: key for key, place in old.items()}
    codes = {(code.co_firstlineno, code.co_name): code for code in nested_code(module_code)}
    for function in gc.get_referrers(namespace):
        if type(function) is not FunctionType or function.__globals__ is not namespace:
            continue
        current = function.__code__
        known = _left_behind.get(function)
        key = (
            known[1] if known and known[0] is current else keys.get((current.co_firstlineno, current.co_name))
        )
        if key is None or current.co_filename != module_code.co_filename:
            continue
        code = codes.get(new[key]) if key in new else None
        if code and code.co_freevars == current.co_freevars:
            changes.set_attribute(function, "__code__", code)
            continue
        _left_behind[function] = (current, key)
        if code and set(code.co_freevars) ^ set(current.co_freevars) != {"__class__"}:
            changes.warnings.append(f"existing closures of {key[0][1:]} keep their old code")


def nested_code(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from nested_code(constant)


def merge_function(old: object, new: object, changes: Changes) -> object:
    """Makes `old` behave as `new` and returns it, if they are versions of one function. Else `new`."""
    if type(old) is not FunctionType or type(new) is not FunctionType or old is new:
        return new
    if identity(old) != identity(new) or old.__code__.co_name == "<lambda>":
        return new
    if new.__code__.co_freevars not in ((), ("__class__",)):
        return new
    for name in ("__code__", "__defaults__", "__kwdefaults__", "__doc__", "__annotations__"):
        changes.set_attribute(old, name, getattr(new, name))
    changes.set_attribute(old, "__dict__", vars(new))
    return old


def identity(function: FunctionType) -> tuple[object, ...]:
    code = function.__code__
    return (id(function.__globals__), function.__qualname__, code.co_name, code.co_freevars)
