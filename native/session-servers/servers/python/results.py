"""Turns values and exceptions into the JSON of a result."""

from __future__ import annotations

import json
import math
import traceback

from import_paths import is_session_file, is_standard_file
from mcp_proxy import McpError
from wire import Json, capped

LARGEST_EXACT_INTEGER = 2**53
DEEPEST_NESTING = 50
LONGEST_JSON = 1_000_000


def describe_value(value: object) -> object:
    if is_plain(value, DEEPEST_NESTING):
        text = json.dumps(value, ensure_ascii=False)
        if len(text) <= LONGEST_JSON:
            return json.loads(text)  # A copy, since the code's threads may go on changing the value.
    return capped(value if type(value) is str else repr(value))


def is_plain(value: object, depth: int) -> bool:
    if type(value) is int:
        return abs(value) <= LARGEST_EXACT_INTEGER
    if type(value) is float:
        return math.isfinite(value)
    if type(value) is dict:
        return depth > 0 and all(type(key) is str and is_plain(it, depth - 1) for key, it in value.items())
    if type(value) is list or type(value) is tuple:
        return depth > 0 and all(is_plain(item, depth - 1) for item in value)
    return value is None or type(value) in (bool, str)


def describe_error(error: BaseException) -> Json:
    described: Json = {"code": "SCRIPT_ERROR", "message": headline(error), "traceback": trace(error)}
    if isinstance(error, McpError):
        described.update(code=error.code, message=error.message, suggestedFixes=error.suggested_fixes)
    elif isinstance(error, EOFError) and "reading a line" in described["message"]:
        described["suggestedFixes"] = ["A session has no input to read. Put the value in the code."]
    return described


def headline(error: BaseException) -> str:
    try:
        text = str(error)
    except Exception:  # noqa: BLE001 - `__str__` is the user's code.
        text = ""
    return capped(f"{type(error).__name__}: {text}" if text else type(error).__name__)


def trace(error: BaseException) -> str:
    report = traceback.TracebackException.from_exception(error)
    pending = [report]
    while pending:
        part = pending.pop()
        part.stack[:] = users_frames(part.stack)
        linked = [part.__cause__, part.__context__, *(getattr(part, "exceptions", None) or [])]
        pending += [other for other in linked if other is not None]
    return capped("".join(report.format()).rstrip("\n"))


def users_frames(stack: traceback.StackSummary) -> list[traceback.FrameSummary]:
    """Leaves out the session's frames, and those of the standard library that the session called."""
    kept = []
    is_inside_session = False
    for frame in stack:
        if not is_standard_file(frame.filename):
            is_inside_session = is_session_file(frame.filename)
        if not is_inside_session and not frame.filename.startswith("<frozen importlib"):
            kept.append(frame)
    return kept
