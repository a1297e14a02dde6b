"""Values as text. A local is described without running the project's code: `repr` of a query set would run its query."""

from __future__ import annotations

import collections
import enum
import itertools
import types
from collections.abc import Iterable
from typing import Any

MAX_CHARACTERS = 400
MAX_ITEMS = 12
#: The `repr` of their types only shows what is there.
PLAIN_MODULES = {
    "builtins",
    "datetime",
    "decimal",
    "fractions",
    "ipaddress",
    "numpy",
    "pathlib",
    "re",
    "uuid",
}
BRACKETS = (
    (list, "[{}]"),
    (tuple, "({})"),
    (set, "set([{}])"),
    (frozenset, "frozenset([{}])"),
    (collections.deque, "deque([{}])"),
)


def joined(texts: Iterable[str], count: int) -> str:
    shown = list(itertools.islice(texts, MAX_ITEMS))
    return ", ".join(shown + ([f"… {count} in all"] if count > len(shown) else []))


def attributes_of(value: object) -> dict[str, object]:
    """Without `__getattr__` or a property, either of which may do work."""
    try:
        found = dict(object.__getattribute__(value, "__dict__"))
    except AttributeError:
        found = {}
    for owner in type(value).__mro__:
        for name, member in vars(owner).items():
            if isinstance(member, types.MemberDescriptorType):
                try:
                    found[name] = member.__get__(value)
                except AttributeError:
                    continue
    public = {name: member for name, member in found.items() if not str(name).startswith("_")}
    return public or found


def describe(value: Any, depth: int) -> str:
    # `isinstance` would ask a lazy object for its `__class__`, and so wake it.
    kind = type(value)
    if issubclass(kind, (str, bytes)):
        return repr(value[:MAX_CHARACTERS])
    if issubclass(kind, dict):
        mapping: Any = collections.OrderedDict if issubclass(kind, collections.OrderedDict) else dict
        pairs = (f"{describe(key, 0)}: {describe(item, depth - 1)}" for key, item in mapping.items(value))
        return "{" + joined(pairs if depth else (), dict.__len__(value)) + "}"
    for base, brackets in BRACKETS:
        if issubclass(kind, base):
            items = (describe(item, depth - 1) for item in base.__iter__(value))
            return brackets.format(joined(items if depth else (), base.__len__(value)))
    if issubclass(kind, (enum.Enum, type, BaseException)):
        return repr(value)
    if kind is types.MethodType:
        return f"<method {value.__qualname__}>"
    if str(kind.__module__).split(".")[0] in PLAIN_MODULES:
        return repr(value)
    attributes = attributes_of(value)
    # Such as a test case, whose attributes are the runner's.
    if any(owner.__module__ == "unittest.case" for owner in kind.__mro__):
        attributes = {name: member for name, member in attributes.items() if not name.startswith("_")}
    if depth == 0 or not attributes:
        return f"<{kind.__name__}>"
    members = (f"{name}={describe(member, depth - 1)}" for name, member in attributes.items())
    return f"{kind.__name__}({joined(members, len(attributes))})"


def described(value: object) -> str:
    """As deep as fits."""
    try:
        for depth in (3, 2, 1):
            text = describe(value, depth)
            if len(text) <= MAX_CHARACTERS:
                break
        return text[:MAX_CHARACTERS]
    except Exception as error:  # noqa: BLE001 - the test must go on
        return f"<{type(value).__name__}, which raised {type(error).__name__}>"


def evaluated(code: str, scope: dict[str, Any]) -> str:
    try:
        value = eval(code, scope)
        has_own_repr = any("__repr__" in vars(owner) for owner in type(value).__mro__[:-1])
        return repr(value)[:MAX_CHARACTERS] if has_own_repr else described(value)
    except Exception as error:  # noqa: BLE001 - the test must go on
        return f"<{type(error).__name__}: {error}>"[:MAX_CHARACTERS]
