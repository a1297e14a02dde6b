"""Keeps the session's imports and the project's apart."""

from __future__ import annotations

import builtins
import os
import sys
from importlib.machinery import FileFinder, PathFinder
from types import ModuleType
from typing import Any

SESSION_FOLDER = os.path.dirname(os.path.abspath(__file__)) + os.sep
STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep


def is_session_file(path: str) -> bool:
    return path.startswith(SESSION_FOLDER)


def is_standard_file(path: str) -> bool:
    return path.startswith((STANDARD_LIBRARY, "<frozen ")) and "site-packages" not in path


def workspace() -> str:
    return os.environ.get("PATCHBAY_SESSION_WORKSPACE") or os.getcwd()


def import_roots() -> list[str]:
    """The session's folder, and that of the project below it whose environment it uses, each with its `src`."""
    projects = filter(None, [os.getcwd(), os.environ.get("PATCHBAY_SESSION_PROJECT")])
    return [it for project in projects for it in (project, os.path.join(project, "src")) if os.path.isdir(it)]


def hand_over(user_path: list[str], preloaded: set[str]) -> None:
    """Makes `import` find what it would in an interpreter that had just started in the project."""
    roots = import_roots()
    sys.path[:] = [*roots, *user_path]
    hidden: dict[str, ModuleType] = {}
    for name, module in list(sys.modules.items()):
        top = name.partition(".")[0]
        if top in preloaded or top in sys.builtin_module_names:
            continue
        if is_session_file(getattr(module, "__file__", None) or ""):
            del sys.modules[name]
        elif (spec := PathFinder.find_spec(top, roots)) and spec.origin:
            hidden[name] = sys.modules.pop(name)
    if hidden:
        keep_for_standard_library(hidden)


def keep_for_standard_library(hidden: dict[str, ModuleType]) -> None:
    """The standard library imports some modules late, and the session must not get the project's then."""
    original = builtins.__import__

    def import_(
        name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        if globals and is_standard_file(globals.get("__file__") or ""):
            parts = [(globals.get("__package__") or "").rsplit(".", level - 1)[0] if level else "", name]
            absolute = ".".join(part for part in parts if part)
            if absolute in hidden:
                return hidden[absolute if fromlist else absolute.partition(".")[0]]
        return original(name, globals, locals, fromlist, level)

    builtins.__import__ = import_


def notice_new_files() -> None:
    """Like `importlib.invalidate_caches`, which in some versions imports dozens of modules."""
    for path, finder in list(sys.path_importer_cache.items()):
        if finder is None:
            del sys.path_importer_cache[path]
        elif isinstance(finder, FileFinder):
            finder.invalidate_caches()
