"""Notices changed source of the workspace's imported modules, and brings them up to date."""

from __future__ import annotations

import ast
import linecache
import os
import sys
import time
from collections import deque
from dataclasses import dataclass, field
from functools import cached_property
from importlib.machinery import SourceFileLoader
from importlib.util import decode_source
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, Sequence

from changes import MISSING, Changes
from module_update import ModuleUpdate, Retired
from old_modules import OldModules, listing, read
from old_values import OldValues
from outline import Import, imports
from reach import edited_keys
from results import headline

REMEMBERED_STATEMENTS = 5000


@dataclass
class Version:
    path: str
    source: bytes
    package: str | None

    @cached_property
    def tree(self) -> ast.Module:
        return ast.parse(self.source, self.path)

    @cached_property
    def imports(self) -> list[Import]:
        return list(imports(self.tree, self.package))

    def compile(self) -> CodeType:
        return compile(self.source, self.path, "exec", dont_inherit=True)

    def show_in_tracebacks(self) -> None:
        # Without a time, the entry is never compared with the file, which may be ahead of the code.
        lines = [f"{line}\n" for line in decode_source(self.source).split("\n")]
        linecache.cache[self.path] = (len(self.source), None, lines, self.path)


@dataclass
class Tracked:
    module: ModuleType
    running: Version
    last_seen: bytes | None
    retired: Retired = field(default_factory=Retired)
    # Why it is behind its file, in words that follow its name.
    problem: str | None = None


class Reloader:
    def __init__(self, workspace: str) -> None:
        self._workspace = Path(workspace).resolve()
        self._tracked: dict[str, Tracked] = {}
        self._evaluated_imports: dict[ModuleType, set[Import]] = {}
        self._evaluated: dict[ModuleType, deque[ast.stmt]] = {}
        self._old_modules = OldModules(time.time())
        self._old_values = OldValues()
        original = SourceFileLoader.get_code

        # Every finder ends up at this loader, including those of editable installs.
        def get_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
            return (
                self._load(fullname, loader.path) if self._owns(loader.path) else original(loader, fullname)
            )

        SourceFileLoader.get_code = get_code  # type: ignore[assignment]

    def before_evaluation(self, module: ModuleType, code: ast.Module) -> list[str]:
        """Reloads what has changed. Returns a note on that, and on all that stays old, for `code`'s answer."""
        notes = self._refresh()
        notes += self._old_values.notes_for(code, vars(module))
        notes += [f"{self._label(it)} {it.problem}" for it in self._tracked.values() if it.problem]
        # These are not the workspace's Python source: an installed package, or a compiled extension.
        if changed := self._old_modules.changed():
            notes.append(f"the session keeps the old code of {listing(changed)}; start a new one for the new")
        self._evaluated_imports.setdefault(module, set()).update(imports(code, None))
        self._evaluated.setdefault(module, deque(maxlen=REMEMBERED_STATEMENTS)).extend(code.body)
        return notes

    def after_evaluation(self) -> None:
        self._old_modules.note_new(reloaded_elsewhere=self._tracked)

    def _refresh(self) -> list[str]:
        self._tracked = {name: it for name, it in self._tracked.items() if sys.modules.get(name) is it.module}
        outdated: dict[str, Version] = {}
        has_news = False
        for name, tracked in list(self._tracked.items()):
            source = read(tracked.running.path)
            if source != tracked.last_seen:
                has_news, tracked.last_seen = True, source
                tracked.problem = "is gone; its old code stays" if source is None else None
            if source is not None and source != tracked.running.source:
                outdated[name] = Version(tracked.running.path, source, tracked.running.package)
        # A module that failed is tried again after any change, since the cause may lie in another file.
        reloaded: list[str] = []
        edited: set[str] = set()
        rerun: set[ast.stmt] = set()
        for name in self._dependencies_first(outdated) if has_news else []:
            tracked = self._tracked[name]
            try:
                before = tracked.running.tree
                update = self._reload(name, outdated[name])
            except KeyboardInterrupt:
                tracked.last_seen = None
                raise
            except BaseException as error:  # noqa: BLE001 - a module may even call `sys.exit()`.
                cause = headline(error).partition("\n")[0]
                tracked.problem = f"was not reloaded; its old code stays: {cause}"
            else:
                tracked.problem = None
                edited |= edited_keys(before, tracked.running.tree) | update.changed
                rerun.update(update.statements_run)
                warnings = sorted(set(update.changes.warnings))
                reloaded.append(self._label(tracked) + (f" ({'; '.join(warnings)})" if warnings else ""))
        if not reloaded:
            return []
        sources: dict[ModuleType, Sequence[ast.stmt]] = dict(self._evaluated)
        sources.update((it.module, it.running.tree.body) for it in self._tracked.values())
        return [f"reloaded {', '.join(reloaded)}", *self._old_values.after_reload(edited, rerun, sources)]

    def _owns(self, path: str) -> bool:
        folders = Path(os.path.realpath(path)).parents
        if self._workspace not in folders:
            return False
        inner = [folder for folder in folders if self._workspace in folder.parents]
        return not any(map(is_environment, inner))

    def _load(self, name: str, path: str) -> CodeType:
        """Compiles from source, since cached bytecode is matched only by time and size."""
        source = Path(path).read_bytes()
        module = sys.modules.get(name)
        version = Version(path, source, getattr(module, "__package__", None))
        code = version.compile()
        version.show_in_tracebacks()
        if module is not None and getattr(module, "__file__", None) == path:
            self._tracked[name] = Tracked(module, version, source)
        return code

    def _dependencies_first(self, outdated: dict[str, Version]) -> list[str]:
        order: list[str] = []
        visited: set[str] = set()

        def visit(name: str) -> None:
            if name in visited or name not in self._tracked:
                return
            visited.add(name)
            try:
                needed = outdated.get(name, self._tracked[name].running).imports
            except (SyntaxError, ValueError):
                needed = []  # Reloading it reports this.
            for it in needed:
                visit(it.module)
                visit(f"{it.module}.{it.name}")
            if name in outdated:
                order.append(name)

        for name in outdated:
            visit(name)
        return order

    def _reload(self, name: str, version: Version) -> ModuleUpdate:
        tracked = self._tracked[name]
        namespace = vars(tracked.module)
        before = dict(namespace)
        changes = Changes()
        try:
            update = ModuleUpdate(namespace, version.compile(), tracked.retired, changes)
            update.apply(tracked.running.tree, version.tree)
        except BaseException:
            changes.roll_back()
            raise
        tracked.running = version
        version.show_in_tracebacks()
        for key in before.keys() | namespace.keys():
            old, new = before.get(key, MISSING), namespace.get(key, MISSING)
            if old is not new and not key.endswith("__"):
                self._rebind_imported(name, key, old, new)
        return update

    def _rebind_imported(self, module: str, name: str, old: Any, new: Any) -> None:
        """Follows `from module import name`, wherever the name still has the value that it was given."""
        importers = [(it.module, set(it.running.imports)) for it in self._tracked.values()]
        exported = getattr(sys.modules.get(module), "__all__", None)
        is_public = not name.startswith("_") if exported is None else name in exported
        for importer, statements in [*importers, *self._evaluated_imports.items()]:
            namespace = vars(importer)
            for it in statements:
                alias = name if it.name == "*" and is_public else it.alias if it.name == name else None
                if it.module != module or alias is None or namespace.get(alias, MISSING) is not old:
                    continue
                if new is MISSING:
                    del namespace[alias]
                else:
                    namespace[alias] = new
                self._rebind_imported(importer.__name__, alias, old, new)

    def _label(self, tracked: Tracked) -> str:
        return Path(os.path.relpath(os.path.realpath(tracked.running.path), self._workspace)).as_posix()


def is_environment(folder: Path) -> bool:
    return folder.name == "site-packages" or any(
        (folder / it).exists() for it in ("pyvenv.cfg", "conda-meta")
    )
