"""Shows a pandas or Polars data frame as a table of bounded size, whatever its library's display options say."""

from __future__ import annotations

import sys
from typing import Any

MAX_ROWS = 20
MAX_COLUMNS = 20
MAX_CELL_LENGTH = 40
GAP = "…"


def is_instance(value: object, module: str, name: str) -> bool:
    """Imports nothing: if the library is not loaded, the value cannot be one of its objects."""
    cls = getattr(sys.modules.get(module), name, None)
    return isinstance(cls, type) and issubclass(type(value), cls)


def as_table(value: Any) -> str | None:
    """The first and last rows in Markdown, with each column's type. `None` for any other value."""
    if is_instance(value, "pandas", "Series") or is_instance(value, "polars", "Series"):
        frame = value.to_frame()
    elif is_instance(value, "pandas", "DataFrame") or is_instance(value, "polars", "DataFrame"):
        frame = value
    else:
        return None
    is_pandas = is_instance(frame, "pandas", "DataFrame")
    height, width = frame.shape
    rows, columns = ends(height, MAX_ROWS), ends(width, MAX_COLUMNS)
    names, types = list(frame.columns), list(frame.dtypes)
    cells = frame.iat if is_pandas else frame

    index_name = ", ".join(str(it) for it in frame.index.names if it is not None) if is_pandas else ""
    header = [GAP if it is None else f"{cell(names[it])} ({cell(types[it])})" for it in columns]
    lines = [[cell(index_name), *header], ["-"] * (len(columns) + 1)]
    for row in rows:
        label = GAP if row is None else cell(frame.index[row] if is_pandas else row)
        lines.append([label, *(GAP if row is None or it is None else cell(cells[row, it]) for it in columns)])
    size = f"{type(value).__name__}: {height} rows × {width} columns"
    if None in rows or None in columns:
        size += f", of which {min(height, MAX_ROWS)} × {min(width, MAX_COLUMNS)} are shown"
    return "\n".join([size, *(f"| {' | '.join(line)} |" for line in lines)])


def ends(count: int, limit: int) -> list[int | None]:
    """The positions to show, with `None` for those that are left out."""
    if count <= limit:
        return [*range(count)]
    return [*range(limit // 2), None, *range(count - limit // 2, count)]


def cell(value: object) -> str:
    if isinstance(value, tuple):  # A label of several levels.
        value = ", ".join(map(str, value))
    text = str(value)
    if len(text) > MAX_CELL_LENGTH:
        text = text[: MAX_CELL_LENGTH - 1] + GAP
    return text.replace("\r", "\\r").replace("\n", "\\n").replace("|", "\\|")
