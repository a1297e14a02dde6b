"""Changes to live objects that can be taken back, so that a reload happens wholly or not at all."""

from __future__ import annotations

from typing import Any, Callable

MISSING: Any = object()


class Changes:
    def __init__(self) -> None:
        self._undo: list[Callable[[], object]] = []
        self.warnings: list[str] = []

    def set_attribute(self, target: object, name: str, value: object) -> None:
        """For what Python keeps outside an object's dictionary, such as `__code__` and `__class__`."""
        assign: Any = type.__setattr__ if isinstance(target, type) else object.__setattr__
        previous = getattr(target, name)
        assign(target, name, value)
        self._undo.append(lambda: assign(target, name, previous))

    def set_member(self, cls: type, name: str, value: object) -> None:
        """Goes around the metaclass, which may forbid it, as that of an enum does. MISSING deletes."""
        previous = vars(cls).get(name, MISSING)
        if value is not previous:
            put_member(cls, name, value)
            self._undo.append(lambda: put_member(cls, name, previous))

    def remember(self, mapping: dict[Any, Any]) -> None:
        """Call this before changing `mapping`."""
        snapshot = dict(mapping)

        def restore() -> None:
            for key in mapping.keys() - snapshot.keys():
                del mapping[key]
            mapping.update(snapshot)

        self._undo.append(restore)

    def roll_back(self) -> None:
        while self._undo:
            self._undo.pop()()


def put_member(cls: type, name: str, value: object) -> None:
    if value is MISSING:
        type.__delattr__(cls, name)
    else:
        type.__setattr__(cls, name, value)
