"""Records the values at the lines that `request.json` names, in the file `hits` beside it.

Nothing is traced until one of their files is run. From Python 3.12 on, `sys.monitoring` then slows only those lines.
Before that, `sys.settrace` slows every call a little, and a coverage tool can take its place.
"""

from __future__ import annotations

import atexit
import dis
import functools
import json
import linecache
import os
import sys
import threading
from collections.abc import Iterator
from types import CodeType, FrameType
from typing import Any

from patchbay_values import described, evaluated

FOLDER = os.path.dirname(__file__)
with open(os.path.join(FOLDER, "request.json"), encoding="utf-8") as request_file:
    REQUEST = json.load(request_file)
HITS = os.open(os.path.join(FOLDER, "hits"), os.O_WRONLY | os.O_APPEND | os.O_CREAT)
# A test may replace these in their modules.
encode = json.JSONEncoder(ensure_ascii=False).encode
write = os.write
MAX_LOCALS = 40
#: The ids below it are reserved for debuggers, coverage tools and profilers.
TOOL_ID = 4


class Watch:
    def __init__(self, index: int, file: str, line: int, condition: str | None) -> None:
        self.index = index
        self.file = os.path.normcase(file)
        self.asked_line = self.line = line
        self.condition = condition
        self.hits = 0
        #: The code and offset of each place at which a statement of several lines comes back to its first.
        self.returns: set[tuple[CodeType, int]] = set()


WATCHES = [Watch(index, *line) for index, line in enumerate(REQUEST["lines"])]
#: By a file's name as its code has it.
_watches_in: dict[str, list[Watch]] = {}


def emit(watch: Watch, event: str, **fields: object) -> None:
    """In one write, since the workers of a test runner share the file."""
    write(HITS, (encode({"index": watch.index, "event": event, **fields}) + "\n").encode(errors="replace"))


@functools.lru_cache(maxsize=None)
def real_path(name: str) -> str:
    return os.path.normcase(os.path.realpath(name))


def own_frames(frame: FrameType | None) -> Iterator[dict[str, object]]:
    root = os.path.normcase(REQUEST["root"]) + os.sep
    while frame:
        code = frame.f_code
        path = real_path(code.co_filename)
        if path.startswith(root) and "site-packages" not in path and not code.co_filename.startswith("<"):
            inside = path[len(root) :].replace(os.sep, "/")
            yield {"name": code.co_name, "path": inside, "line": frame.f_lineno or 0}
        frame = frame.f_back


def record(watch: Watch, frame: FrameType) -> None:
    variables = dict(frame.f_locals)
    # A comprehension in an expression would not see locals that are given apart.
    scope = {**frame.f_globals, **variables}
    if watch.condition:
        try:
            if not eval(watch.condition, scope):
                return
        except Exception as error:  # noqa: BLE001 - the test must go on
            watch.hits += 1
            emit(watch, "note", text=f"its condition raised {type(error).__name__}: {error}")
            return
    watch.hits += 1
    # pytest's rewritten assertions have variables such as `@py_assert1`.
    names = [name for name in variables if name.isidentifier() and not name.startswith("__")]
    shown = [[name, described(variables[name])] for name in names[:MAX_LOCALS]]
    if len(names) > MAX_LOCALS:
        shown.append(["…", f"{len(names) - MAX_LOCALS} more"])
    expressions = [[code, evaluated(code, scope)] for code in REQUEST["expressions"]]
    emit(watch, "hit", stack=list(own_frames(frame)), locals=shown, expressions=expressions)


def reach(frame: FrameType, line: int) -> bool:
    """Says whether the line is still watched."""
    is_watched = False
    for watch in _watches_in.get(frame.f_code.co_filename, ()):
        if watch.line == line and watch.hits < REQUEST["maxHits"]:
            is_watched = True
            try:
                if (frame.f_code, frame.f_lasti) not in watch.returns:
                    record(watch, frame)
            except Exception as error:  # noqa: BLE001 - the test must go on
                emit(watch, "note", text=f"the values could not be recorded once: {type(error).__name__}")
    return is_watched


def with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from with_nested(constant)


@functools.lru_cache(maxsize=None)
def lines_of(code: CodeType) -> frozenset[int]:
    return frozenset(line for _, line in dis.findlinestarts(code) if line)


def returns_to(line: int, code: CodeType) -> Iterator[tuple[CodeType, int]]:
    """In `total = add(` with the arguments below it, Python is at the first line before them, and again after."""
    text = linecache.getline(code.co_filename, line).strip()
    is_open = sum(map(text.count, "([{")) > sum(map(text.count, ")]}")) or text.startswith("with ")
    if is_open and not text.startswith(("for ", "while ")):
        offsets = [offset for offset, start in dis.findlinestarts(code) if start == line]
        yield from ((code, offset) for offset in offsets[1:])


def trace_call(frame: FrameType, _event: str, _argument: object) -> Any:
    watches = _watches_in.get(frame.f_code.co_filename)
    if watches and any(watch.line in lines_of(frame.f_code) for watch in watches):
        return trace_line
    return None


def trace_line(frame: FrameType, event: str, _argument: object) -> Any:
    if event == "line":
        reach(frame, frame.f_lineno)
    return trace_line


def note_other_tracer() -> None:
    if sys.gettrace() is not trace_call:
        for watch in WATCHES:
            emit(
                watch, "note", text="another tracer, such as coverage, took over: some values may be missing"
            )


def watch_code(codes: list[CodeType]) -> None:
    if sys.version_info >= (3, 12):
        monitoring = sys.monitoring

        def on_line(_code: CodeType, line: int) -> object:
            return None if reach(sys._getframe(1), line) else monitoring.DISABLE

        if monitoring.get_tool(TOOL_ID) is None:
            monitoring.use_tool_id(TOOL_ID, "patchbay")
            monitoring.register_callback(TOOL_ID, monitoring.events.LINE, on_line)
        for code in codes:
            monitoring.set_local_events(TOOL_ID, code, monitoring.events.LINE)
    else:
        threading.settrace(trace_call)
        sys.settrace(trace_call)
        atexit.unregister(note_other_tracer)
        atexit.register(note_other_tracer)


def start() -> None:
    names = {os.path.basename(watch.file) for watch in WATCHES}

    def on_audit_event(event: str, arguments: tuple[Any, ...]) -> None:
        """A module's code is passed to `exec` just before it runs."""
        if event != "exec" or not isinstance(code := arguments[0], CodeType):
            return
        if os.path.normcase(os.path.basename(code.co_filename)) not in names:
            return
        watches = [watch for watch in WATCHES if watch.file == real_path(code.co_filename)]
        if not watches:
            return
        codes = list(with_nested(code))
        lines = sorted({line for nested in codes for line in lines_of(nested)})
        for watch in watches:
            watch.line = next((line for line in lines if line >= watch.asked_line), watch.asked_line)
            watch.returns = {place for nested in codes for place in returns_to(watch.line, nested)}
            emit(watch, "bound", line=watch.line)
        _watches_in[code.co_filename] = watches
        watch_code(codes)

    sys.addaudithook(on_audit_event)
