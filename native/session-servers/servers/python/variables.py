"""Lists a namespace's variables. It calls no `repr` of the project's, which may be slow or have effects."""

from __future__ import annotations

import reprlib
from types import FunctionType, ModuleType
from typing import Any, Mapping

from data_frames import is_instance
from wire import Json

MAX_VARIABLES = 200
MAX_COLUMN_NAMES = 12
SCALARS = (bool, int, float, complex, str, bytes, type(None))
COLLECTIONS = (list, tuple, set, frozenset, dict)


class ShortRepr(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxlevel = 2
        self.maxstring = 80

    def repr1(self, x: Any, level: int) -> str:
        if type(x) is int and x.bit_length() > 1000:
            return f"<int of {x.bit_length()} bits>"  # Python refuses to print a long one.
        if type(x) in SCALARS or type(x) in COLLECTIONS:
            return super().repr1(x, level)
        return str(x) if is_instance(x, "numpy", "number") else f"<{type(x).__name__}>"


def list_variables(namespace: Mapping[str, object], hidden: Mapping[str, object]) -> list[Json]:
    """Leaves out modules, private names, and what `hidden` has under the same name."""
    found = [
        (name, value)
        for name, value in list(namespace.items())
        if not name.startswith("_")
        and not issubclass(type(value), ModuleType)
        and not (name in hidden and hidden[name] is value)
    ]
    listed = [(name, summary(value)) for name, value in found[-MAX_VARIABLES:]]
    if len(found) > MAX_VARIABLES:
        listed.append(("…", f"{len(found) - MAX_VARIABLES} earlier ones are left out"))
    return [{"scope": "Variables", "name": name, "value": text} for name, text in listed]


def summary(value: Any) -> str:
    kind = type(value).__name__
    if is_instance(value, "pandas", "DataFrame") or is_instance(value, "polars", "DataFrame"):
        names = [str(it)[:40] for it in value.columns[:MAX_COLUMN_NAMES]]
        more = ", …" if len(value.columns) > MAX_COLUMN_NAMES else ""
        return f"<{kind} of shape {value.shape}: {', '.join(names)}{more}>"
    arrays = (("numpy", "ndarray"), ("pandas", "Series"), ("polars", "Series"), ("torch", "Tensor"))
    if any(is_instance(value, *it) for it in arrays):
        return f"<{kind} of shape {tuple(value.shape)}: {value.dtype}>"
    if type(value) is FunctionType or issubclass(type(value), type):
        return f"<{'function' if type(value) is FunctionType else 'class'} of {value.__module__}>"
    text = ShortRepr().repr(value)[:200]
    return f"{text} (length {len(value)})" if "..." in text and type(value) in (*COLLECTIONS, str) else text
