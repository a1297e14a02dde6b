"""Brings one live module from one version of its source to the next, running as little as it can.

First every existing function gets its new body, which runs nothing. Then a top-level statement runs again if it
has changed, or if it reads a name whose value has just changed:

    RATE = 0.3                # edited, so it runs
    LIMIT = RATE * 100        # reads RATE, so it runs
    connection = connect()    # does not run, and keeps its state
    def tax(price): ...       # only its body was edited, so the same function object gets the new code

A function or class that is defined again is merged into the old object where Python allows it, so that those who
hold the old one get the new behaviour.
"""

from __future__ import annotations
import __future__

import ast
import copy
from abc import ABCMeta
from types import CodeType
from typing import Any

from changes import MISSING, Changes
from live_classes import are_versions, mangled, merge_class, update_abstract_methods
from live_functions import merge_function, swap_bodies
from outline import FUNCTIONS, Difference, bound_names, class_statements, function_places, read_names, shape

# Python gives these their meaning while it builds a class.
BUILT_IN_MEMBERS = {"__slots__", "__eq__", "__hash__", "__new__", "__init_subclass__", "__class_getitem__"}
PLAIN_DECORATORS = {"property", "setter", "deleter", "staticmethod", "classmethod", "cached_property"}
METACLASS_NAME = "__patchbay_metaclass__"


class Retired:
    """Definitions that were deleted from a module. One that comes back is the same object as before."""

    def __init__(self) -> None:
        self.values: dict[str, object] = {}
        self.classes: dict[str, ast.ClassDef] = {}


class ModuleUpdate:
    def __init__(self, namespace: dict[str, Any], code: CodeType, retired: Retired, changes: Changes) -> None:
        self.namespace = namespace
        self.code = code
        self.retired = retired
        self.changes = changes
        # Names that now stand for another object, so that what was computed from them is out of date.
        self.changed: set[str] = set()
        self.statements_run: list[ast.stmt] = []

    def apply(self, old: ast.Module, new: ast.Module) -> None:
        for mapping in (self.namespace, self.retired.values, self.retired.classes):
            self.changes.remember(mapping)
        swap_bodies(self.namespace, function_places(old), function_places(new), self.code, self.changes)
        self.retired.classes.update({it.name: it for it in class_statements(old.body)})
        difference = Difference(old.body, new.body)
        for name in difference.deleted_names & self.namespace.keys():
            self.retired.values[name] = self.namespace.pop(name)
        for statement in new.body:
            if difference.must_run(statement, self.changed) and not is_text(statement):
                self.run(statement)
                self.statements_run.append(statement)
        self.namespace["__doc__"] = ast.get_docstring(new, clean=False)

    def run(self, statement: ast.stmt) -> None:
        previous = {
            name: self.namespace.get(name, self.retired.values.pop(name, MISSING))
            for name in bound_names(statement)
        }
        if isinstance(statement, ast.ClassDef) and self.edit_class(previous[statement.name], statement):
            self.namespace[statement.name] = previous[statement.name]
            return
        self.execute(statement, self.namespace)
        classes = {it.name: it for it in class_statements([statement])}
        for name in previous.keys() & self.namespace.keys():
            old, new = previous[name], self.namespace[name]
            if name in classes and name in self.retired.classes and are_versions(old, new):
                before = self.retired.classes[name]
                new = merge_class(old, new, before, classes[name], self.changed, self.changes)
            self.namespace[name] = merge_function(old, new, self.changes)
            if old is not MISSING and not is_same(old, self.namespace[name]):
                self.changed.add(name)

    def execute(self, statement: ast.stmt, scope: dict[str, Any]) -> None:
        flags = self.code.co_flags & __future__.annotations.compiler_flag
        code = compile(ast.Module([statement], []), self.code.co_filename, "exec", flags, dont_inherit=True)
        exec(code, self.namespace, scope)  # noqa: S102

    def edit_class(self, cls: object, after: ast.ClassDef) -> bool:
        """Runs only the changed members, if that is enough. Decorators and metaclasses then do not run."""
        before = self.retired.classes.get(after.name)
        if not isinstance(cls, type) or before is None or cls.__module__ != self.namespace.get("__name__"):
            return False
        if cls.__qualname__ != after.name or shape(header(before)) != shape(header(after)):
            return False
        if getattr(after, "type_params", None) or read_names(header(after)) & self.changed:
            return False
        difference = Difference(before.body, after.body)
        members = changed_members(after, difference, self.changed)
        if not all(can_edit(cls, after, it) for it in (*members, *difference.removed)):
            return False

        defined = self.run_members(cls, after, [it for it in members if not is_text(it)])
        obsolete = difference.touched_names - {
            name for it in after.body if has_value(it) for name in bound_names(it)
        }
        for name in obsolete:
            self.changes.set_member(cls, mangled(name, cls), MISSING)
        for name, value in defined.items():
            self.changes.set_member(cls, name, merge_function(vars(cls).get(name), value, self.changes))
            if hasattr(type(value), "__set_name__"):
                value.__set_name__(cls, name)
        if ast.get_docstring(before) != ast.get_docstring(after):
            self.changes.set_member(cls, "__doc__", ast.get_docstring(after, clean=False))
        update_abstract_methods(cls, self.changes)
        return True

    def run_members(self, cls: type, statement: ast.ClassDef, members: list[ast.stmt]) -> dict[str, Any]:
        """Runs them as a class body, for private names and `super()`, but builds no class."""
        body = ClassBody(cls)
        stand_in = header(statement)
        stand_in.bases, stand_in.decorator_list = [], []
        stand_in.keywords = [ast.keyword("metaclass", ast.Name(METACLASS_NAME, ast.Load()))]
        stand_in.body = members or [ast.Pass()]
        self.execute(ast.fix_missing_locations(stand_in), {METACLASS_NAME: body})
        names = {mangled(name, cls) for it in members for name in bound_names(it)}
        defined = {name: value for name, value in body.items() if name in names}
        if "__annotations__" in body:
            defined["__annotations__"] = {**vars(cls).get("__annotations__", {}), **body["__annotations__"]}
        return defined


class ClassBody(dict):  # type: ignore[type-arg]  # Python 3.8 cannot subscript `dict`.
    """Acts as the metaclass and the namespace of a class statement, on behalf of an existing class."""

    def __init__(self, cls: type) -> None:
        super().__init__()
        self.cls = cls

    def __prepare__(self, *_: object) -> ClassBody:
        return self

    def __missing__(self, name: str) -> object:
        if name == "__annotations__":
            raise KeyError(name)
        return vars(self.cls)[name]

    def __call__(self, *_: object) -> type:
        if "__classcell__" in self:
            self["__classcell__"].cell_contents = self.cls
        return self.cls


def header(statement: ast.ClassDef) -> ast.ClassDef:
    result = copy.copy(statement)
    result.body = []
    return result


def changed_members(statement: ast.ClassDef, difference: Difference, changed: set[str]) -> list[ast.stmt]:
    members = []
    for member in statement.body:
        if difference.must_run(member, changed):
            members.append(member)
            changed = changed | bound_names(member)
    return members


def can_edit(cls: type, statement: ast.ClassDef, member: ast.stmt) -> bool:
    """Whether setting the member on the class is all that building the class would do with it."""
    names = bound_names(member)
    if names & BUILT_IN_MEMBERS or any(class_statements([member])):
        return False
    is_plain_class = (
        type(cls) in (type, ABCMeta) and not statement.decorator_list and not issubclass(cls, tuple)
    )
    if is_plain_class or is_text(member) or isinstance(member, ast.Pass):
        return True
    if not isinstance(member, FUNCTIONS) or member.name.endswith("__"):
        return False
    return all(getattr(it, "id", getattr(it, "attr", "")) in PLAIN_DECORATORS for it in member.decorator_list)


def has_value(statement: ast.stmt) -> bool:
    return not isinstance(statement, ast.AnnAssign) or statement.value is not None


def is_text(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def is_same(old: object, new: object) -> bool:
    return old is new or (type(old) is type(new) and type(old) in (int, float, str, bytes) and old == new)
