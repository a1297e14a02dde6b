"""Finds the loaded modules whose files have changed since, where nothing reloads them.

Python does not record which text a module was loaded from. So each module's file is noted when the module is
first seen, and compared later. A reload gives the module a new `__spec__`, and it is then noted afresh.
"""

from __future__ import annotations

import os
import struct
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from importlib.machinery import ModuleSpec
from typing import Container, Iterable, Iterator

from import_paths import is_session_file, is_standard_file

MAX_LISTED = 8


@dataclass
class Loaded:
    spec: ModuleSpec
    # The file's time and size. `None` if it was already ahead of the module.
    stamp: tuple[int, int] | None
    # Kept for a project's files, so that an edit which is undone does not count.
    source: bytes | None = None


class OldModules:
    def __init__(self, started_at: float) -> None:
        """`started_at` is a time before which no module was loaded."""
        self._checked_at = started_at
        self._loaded: dict[str, Loaded] = {}
        self._doubtful: list[str] = []

    def note_new(self, reloaded_elsewhere: Container[str] = ()) -> None:
        now = time.time()
        known, self._loaded = self._loaded, {}
        for name, spec in loaded_specs():
            if name in known and known[name].spec is spec:
                self._loaded[name] = known[name]
            elif name not in reloaded_elsewhere:
                self._loaded[name] = self._first_sight(name, spec)
        self._checked_at = now

    def _first_sight(self, name: str, spec: ModuleSpec) -> Loaded:
        path = str(spec.origin)
        stamp = stamp_of(path)
        if stamp and stamp[0] / 1e9 > self._checked_at:
            if is_ahead_of_bytecode(spec, stamp):
                return Loaded(spec, None)
            if not is_installed(path):
                self._doubtful.append(name)
        return Loaded(spec, stamp, None if is_installed(path) else read(path))

    def changed(self) -> list[str]:
        names = []
        for name, loaded in self._loaded.items():
            path = str(loaded.spec.origin)
            if stamp_of(path) != loaded.stamp and (loaded.source is None or read(path) != loaded.source):
                names.append(name)
        return names

    def take_doubtful(self) -> list[str]:
        """The modules that were both edited and loaded between two looks, in an order that nothing shows."""
        doubtful, self._doubtful = self._doubtful, []
        return doubtful


def loaded_specs() -> Iterator[tuple[str, ModuleSpec]]:
    for name, module in list(sys.modules.items()):
        try:
            # Any other way to an attribute would make a lazy module load.
            spec = object.__getattribute__(module, "__dict__").get("__spec__")
        except AttributeError:
            continue
        if not isinstance(spec, ModuleSpec) or not spec.has_location or not spec.origin:
            continue
        if not is_standard_file(spec.origin) and not is_session_file(spec.origin):
            yield name, spec


def is_installed(path: str) -> bool:
    return "site-packages" in path or "dist-packages" in path


def is_ahead_of_bytecode(spec: ModuleSpec, stamp: tuple[int, int]) -> bool:
    """Importing a file writes its time and size into its cached bytecode (PEP 552)."""
    with suppress(OSError, struct.error), open(spec.cached or "", "rb") as file:
        _, flags, seconds, size = struct.unpack("<4I", file.read(16))
        is_current = (seconds, size) == (stamp[0] // 10**9 & 0xFFFFFFFF, stamp[1])
        return flags == 0 and not is_current and not sys.dont_write_bytecode
    return False


def stamp_of(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


def read(path: str) -> bytes | None:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return None


def listing(names: Iterable[str]) -> str:
    ordered = sorted(set(names))
    more = f" and {len(ordered) - MAX_LISTED} more" if len(ordered) > MAX_LISTED else ""
    return ", ".join(ordered[:MAX_LISTED]) + more
