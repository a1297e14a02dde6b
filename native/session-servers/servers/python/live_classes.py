"""Makes an existing class like a newly built version of it, so that its identity and objects live on."""

from __future__ import annotations

import ast
import gc
from abc import ABCMeta
from dataclasses import MISSING as NO_DEFAULT
from enum import EnumMeta
from types import CellType, GetSetDescriptorType, MemberDescriptorType
from typing import Any

from changes import MISSING, Changes
from live_functions import merge_function
from outline import Difference, bound_names, class_statements

# What Python keeps for each class itself.
OWN_MEMBERS = {"__dict__", "__weakref__", "_abc_impl", "__abstractmethods__"}

# Includes deleted members, so that one which comes back is the same object.
_enum_members: dict[tuple[type, str], Any] = {}


def merge_class(
    old: type, new: type, before: ast.ClassDef, after: ast.ClassDef, changed: set[str], changes: Changes
) -> type:
    """Returns the class to use from now on: `old`, unless Python cannot reshape it."""
    if not adopt_layout(old, new, changes):
        move_objects(old, new, changes)
        return new
    difference = Difference(before.body, after.body)
    rerun = {name for it in after.body if difference.must_run(it, changed) for name in bound_names(it)}
    # The value of an unchanged assignment is state, such as a counter or a cache.
    assignments = [it for it in after.body if isinstance(it, (ast.Assign, ast.AnnAssign))]
    state = {mangled(name, old) for it in assignments for name in bound_names(it) - rerun}
    nested_before = {it.name: it for it in class_statements(before.body)}
    nested_after = {it.name: it for it in class_statements(after.body)}

    members = dict(vars(new))
    if isinstance(new, EnumMeta):
        state -= {*new.__members__}
        members.update(merge_enum_members(old, new, changes))
    for name, value in members.items():
        current = vars(old).get(name, MISSING)
        if name in OWN_MEMBERS or (name in state and current is not MISSING):
            continue
        if isinstance(value, MemberDescriptorType):
            value = current if isinstance(current, (MemberDescriptorType, AddedSlot)) else AddedSlot(name)
        elif name in nested_before and name in nested_after and are_versions(current, value):
            value = merge_class(current, value, nested_before[name], nested_after[name], changed, changes)
        changes.set_member(old, name, merge_function(current, value, changes))

    deleted = {mangled(name, old) for name in difference.deleted_names}
    for name, value in list(vars(old).items()):
        # Other names were put there by running code. Special ones come from decorators like `dataclass`.
        is_obsolete = name in deleted or name in rerun or (name.startswith("__") and name.endswith("__"))
        is_storage = isinstance(value, (MemberDescriptorType, GetSetDescriptorType, AddedSlot))
        if is_obsolete and name not in members and name not in OWN_MEMBERS and not is_storage:
            changes.set_member(old, name, MISSING)
    redirect_references(new, old)
    update_abstract_methods(old, changes)
    return old


def are_versions(old: object, new: object) -> bool:
    if not isinstance(old, type) or not isinstance(new, type) or old is new:
        return False
    return (old.__module__, old.__qualname__) == (new.__module__, new.__qualname__)


def mangled(name: str, cls: type) -> str:
    is_private = name.startswith("__") and not name.endswith("__")
    return f"_{cls.__name__.lstrip('_')}{name}" if is_private else name


def adopt_layout(old: type, new: type, changes: Changes) -> bool:
    if type(old) is not type(new) or bool(old.__dictoffset__) != bool(new.__dictoffset__):
        return False
    if issubclass(old, tuple) and getattr(old, "_fields", None) != getattr(new, "_fields", None):
        return False
    try:
        if old.__bases__ != new.__bases__:
            changes.set_attribute(old, "__bases__", new.__bases__)
    except TypeError:
        return False
    return True


def move_objects(old: type, new: type, changes: Changes) -> None:
    moves: list[tuple[object, str, object]] = [
        (it, "__class__", new) for it in gc.get_referrers(old) if type(it) is old
    ]
    for subclass in type.__subclasses__(old):
        moves.append((subclass, "__bases__", tuple(new if it is old else it for it in subclass.__bases__)))
    for target, name, value in moves:
        try:
            changes.set_attribute(target, name, value)
        except TypeError:
            changes.warnings.append(f"existing {old.__name__} objects keep the old class")
    if issubclass(old, tuple):  # The collector does not track every tuple.
        changes.warnings.append(f"existing {old.__name__} objects keep the old class")


def redirect_references(discarded: type, kept: type) -> None:
    """Building a class hands it to `super()` cells, and perhaps to registries."""
    for holder in gc.get_referrers(discarded):
        if type(holder) is CellType:
            holder.cell_contents = kept
        elif isinstance(holder, dict):
            for key in [key for key, value in holder.items() if value is discarded]:
                holder[key] = kept
        elif type(holder) is list:
            is_listed = any(it is kept for it in holder)
            holder[:] = [
                kept if it is discarded else it for it in holder if not (is_listed and it is discarded)
            ]


def merge_enum_members(old: type, new: Any, changes: Changes) -> dict[str, object]:
    """Keeps each member that exists, and returns the entries of the class that refer to members."""
    _enum_members.update({(old, name): it for name, it in vars(old)["_member_map_"].items()})
    kept: dict[int, object] = {}
    for name, member in new.__members__.items():
        if id(member) in kept:
            continue  # An alias.
        current = _enum_members.get((old, name))
        # The value of a member that is itself an int or a str cannot change.
        is_fixed = new._member_type_ is not object
        if current is None or current._name_ != name or (is_fixed and current._value_ != member._value_):
            current = member
        changes.remember(vars(current))
        vars(current).update(vars(member), __objclass__=old)
        changes.set_attribute(current, "__class__", old)
        kept[id(member)] = current
    entries: dict[str, object] = {name: kept[id(it)] for name, it in vars(new).items() if id(it) in kept}
    for table in ("_member_map_", "_value2member_map_"):
        entries[table] = {key: kept[id(it)] for key, it in vars(new)[table].items() if id(it) in kept}
    return entries


def update_abstract_methods(cls: type, changes: Changes) -> None:
    if not isinstance(cls, ABCMeta):
        return
    inherited = {name for base in cls.__bases__ for name in getattr(base, "__abstractmethods__", ())}
    candidates = {**{name: getattr(cls, name, None) for name in inherited}, **vars(cls)}
    abstract = (name for name, it in candidates.items() if getattr(it, "__isabstractmethod__", False))
    changes.set_attribute(cls, "__abstractmethods__", frozenset(abstract))
    for subclass in type.__subclasses__(cls):
        update_abstract_methods(subclass, changes)


class AddedSlot:
    """Stands in for a slot that existing objects have no room for. It keeps its objects alive."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._values: dict[int, tuple[object, object]] = {}

    def __get__(self, instance: object, owner: type | None = None) -> object:
        if instance is None:
            return self
        if id(instance) in self._values:
            return self._values[id(instance)][1]
        field = getattr(owner, "__dataclass_fields__", {}).get(self._name)
        if field is None or field.default is NO_DEFAULT:
            raise AttributeError(f"{type(instance).__name__!r} object has no attribute {self._name!r}")
        return field.default

    def __set__(self, instance: object, value: object) -> None:
        self._values[id(instance)] = (instance, value)

    def __delete__(self, instance: object) -> None:
        if self._values.pop(id(instance), None) is None:
            raise AttributeError(self._name)
