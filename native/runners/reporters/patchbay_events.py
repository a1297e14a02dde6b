"""What the pytest plugin and the unittest runner share: the request, and the writing of events."""

from __future__ import annotations

import json
import os
import sys
import traceback
from functools import lru_cache
from importlib.machinery import SourceFileLoader
from json import dumps
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
FOLDER = Path.cwd()
REQUEST = json.loads((HERE / "request.json").read_text(encoding="utf-8"))
WANTED: list[tuple[Path, str | None]] = [(FOLDER / path, name) for path, name in REQUEST["wanted"]]
ARGUMENTS: list[str] = REQUEST["arguments"]
TEXT_LIMIT = 20_000

# Opened now, since a test may replace `open` or the file system.
_events = (HERE / "events").open("ab", buffering=0)


def emit(event: str, **fields: object) -> None:
    line = dumps({"event": event, **fields}, ensure_ascii=False) + "\n"
    _events.write(line.encode("utf-8", "replace"))


def capped(text: str) -> str:
    half = TEXT_LIMIT // 2
    return text if len(text) <= TEXT_LIMIT else f"{text[:half]} […] {text[-half:]}"


def shown(value: object) -> str:
    try:
        return capped(repr(value))
    except Exception:  # noqa: BLE001 - the user's __repr__ may raise anything
        return object.__repr__(value)


@lru_cache(maxsize=None)
def _names_wanted_in(file: Path) -> set[str | None]:
    places = {file, *file.parents}
    return {name for path, name in WANTED if path in places}


def is_wanted(file: Path, parts: list[str]) -> bool:
    names = _names_wanted_in(file)
    return None in names or any(".".join(parts[: count + 1]) in names for count in range(len(parts)))


def relative(path: Path) -> str:
    return Path(os.path.relpath(path, FOLDER)).as_posix()


def describe(error: BaseException) -> dict[str, Any]:
    """The message of an exception, and its frames from the innermost on."""
    frames = [
        [str(FOLDER / frame.f_code.co_filename), line or 1, 1]
        for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    if isinstance(error, SyntaxError) and error.filename:
        frames.append([str(FOLDER / error.filename), error.lineno or 1, max(error.offset or 1, 1)])
    message = "".join(traceback.format_exception_only(type(error), error))
    if isinstance(error, SyntaxError):
        message = message.splitlines()[-1]
    return {"message": capped(message), "frames": frames[::-1][:200]}


def compared_by_unittest(error: BaseException) -> dict[str, str]:
    """The arguments of a failed `assertEqual(actual, expected)`."""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        values = frame.f_locals
        is_comparison = "__unittest" in frame.f_globals and frame.f_code.co_name in (
            "assertEqual",
            "assertAlmostEqual",
            "assertCountEqual",
        )
        if is_comparison and "first" in values and "second" in values:
            return {"actual": shown(values["first"]), "expected": shown(values["second"])}
    return {}


def is_own(path: str) -> bool:
    return Path(REQUEST["root"]) in Path(path).parents and "site-packages" not in path


def may_be_stale(bytecode: str, source: str) -> bool:
    """Bytecode is checked by size and whole seconds, so it can outlive an edit. Libraries keep theirs."""
    if not is_own(source):
        return False
    try:
        changed = os.stat(source)
        # A tool can set the time of modification back, but not that of the last change.
        return os.stat(bytecode).st_mtime_ns <= max(changed.st_mtime_ns, changed.st_ctime_ns)
    except OSError:
        return True


def ignore_stale_bytecode() -> None:
    read = SourceFileLoader.get_data

    def get_data(self: SourceFileLoader, path: str) -> bytes:
        name = str(path)
        if name.endswith(".pyc") and may_be_stale(name, self.path):
            raise FileNotFoundError(name)
        return read(self, path)

    SourceFileLoader.get_data = get_data  # type: ignore[method-assign, assignment]


def pytest_arguments() -> list[str]:
    paths = list(dict.fromkeys(path for path, _ in WANTED))
    # Without paths, the project's own `testpaths` hold.
    paths = [] if paths == [FOLDER] else paths
    words: list[str] = []
    for path, name in WANTED:
        if name and path.is_file():
            base, bracket, parameters = name.partition("[")
            words.append(f"{relative(path)}::{base.replace('.', '::')}{bracket}{parameters}")
        elif path != FOLDER:
            words.append(relative(path))
    names = [name.replace(".", " and ") for path, name in WANTED if name and not path.is_file()]
    words += ["-k", " or ".join(names)] if names else []
    emit("chose", runner="pytest", words=["python", "-m", "pytest", *words, *ARGUMENTS])
    return [
        *("-p", "patchbay_pytest", "-o", f"cache_dir={HERE / 'cache'}"),
        *("-q", "--color=no", "--tb=short", "--continue-on-collection-errors"),
        *(f"--ignore={FOLDER / folder}" for folder in REQUEST["nested"]),
        *map(str, paths),
        *ARGUMENTS,
    ]


# As under `python -m pytest`, whatever PYTHONSAFEPATH says.
if str(FOLDER) not in sys.path:
    sys.path.insert(0, str(FOLDER))
ignore_stale_bytecode()
