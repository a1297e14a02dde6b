"""Is sent to a kernel as text, with the session's source, so that the kernel need not see the session's files."""

from __future__ import annotations

import builtins
import os
import sys
from types import ModuleType
from typing import Any


def load(folder: str, sources: dict[str, str], prefix: str) -> None:
    """Loads `kernel_agent` and what it imports, under names that cannot hide a module of the user's."""

    def import_(name: str, *arguments: Any) -> ModuleType:
        if name not in sources:
            return builtins.__import__(name, *arguments)
        if prefix + name not in sys.modules:
            module = sys.modules[prefix + name] = ModuleType(prefix + name)
            path = os.path.join(folder, f"{name}.py")
            vars(module).update(__file__=path, __builtins__={**vars(builtins), "__import__": import_})
            try:
                exec(compile(sources[name], path, "exec", dont_inherit=True), vars(module))  # noqa: S102
            except BaseException:
                del sys.modules[prefix + name]
                raise
        return sys.modules[prefix + name]

    import_("kernel_agent")
