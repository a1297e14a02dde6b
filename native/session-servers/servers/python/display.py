"""What stands for a screen in the Python session: `display(value)`, and matplotlib's `show()`."""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from data_frames import as_table
from pictures import Pictures
from results import describe_value
from rich_forms import bundle_of, text_of
from wire import capped


class Display:
    def __init__(self) -> None:
        self.pictures = Pictures()
        # A window would block the session until somebody closed it.
        os.environ.setdefault("MPLBACKEND", "agg")
        sys.meta_path.insert(0, self)

    def __call__(self, *values: object) -> None:
        """Shows each value as it would be shown at the end of the code."""
        for value in values:
            print(self.describe(value))

    def describe(self, value: object) -> object:
        """The value for the result. Its picture, if it has one, is collected."""
        table = as_table(value)
        if table is not None:
            return table
        bundle = bundle_of(value)
        if not bundle:
            return describe_value(value)
        self.pictures.add(bundle)
        return capped(text_of({"text/plain": repr(value), **bundle}))

    def find_spec(self, name: str, path: Any, target: object = None) -> ModuleSpec | None:
        """Makes this an import finder, which adapts pyplot as soon as the code has imported it."""
        spec = PathFinder.find_spec(name, path) if name == "matplotlib.pyplot" else None
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_adapt(module: ModuleType) -> None:
                execute(module)
                self._adapt(module)

            spec.loader.exec_module = execute_and_adapt  # type: ignore[method-assign]
        return spec

    def _adapt(self, pyplot: Any) -> None:
        def show_figure(figure: object, *_: object, **__: object) -> None:
            if self.pictures.is_full():
                self.pictures.skip()  # Drawing takes time.
            else:
                self.pictures.add(bundle_of(figure))

        def show(*_: object, **__: object) -> None:
            """Puts each open figure in the answer, and closes it."""
            for number in pyplot.get_fignums():
                show_figure(pyplot.figure(number))
            pyplot.close("all")

        pyplot.show = show
        pyplot.Figure.show = show_figure
