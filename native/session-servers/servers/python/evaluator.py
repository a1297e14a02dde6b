"""Runs code in the session's namespace."""

from __future__ import annotations
import __future__

import ast
import asyncio
import builtins
import linecache
import os
import sys
from contextlib import suppress
from inspect import CO_COROUTINE
from types import CodeType, ModuleType
from typing import Any, Coroutine

from display import Display
from import_paths import notice_new_files
from interrupts import Interrupted, Interrupts
from mcp_proxy import AWAITABLE_FORM, Mcp, allow_awaiting_calls, awaitable_form
from reloader import Reloader
from results import describe_error, headline, trace
from variables import list_variables
from wire import Json


class Evaluator:
    def __init__(self, mcp: Mcp, reloader: Reloader) -> None:
        self.module = ModuleType("__main__")
        self._namespace = vars(self.module)
        self._display = Display()
        self._provided = {"__builtins__": builtins, "mcp": mcp, "display": self._display}
        self._namespace.update(self._provided)
        setattr(builtins, AWAITABLE_FORM, awaitable_form)
        self._reloader = reloader
        self._interrupts = Interrupts()
        self._loop = asyncio.new_event_loop()
        self._flags: int = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        self._count = 0

    def evaluate(self, source: str, timeout_ms: float) -> Json:
        result = self._run_interruptibly(source, timeout_ms)
        self._reloader.after_evaluation()
        pictures, notes = self._display.pictures.take()
        print_notes(notes)
        return {**result, "pictures": pictures}

    def _run_interruptibly(self, source: str, timeout_ms: float) -> Json:
        interrupts = self._interrupts
        try:
            try:
                interrupts.arm()
                return self._run(source)
            finally:
                # Not a method, because a signal can be handled on entering one.
                interrupts.is_armed = False
                interrupts.stop_tracing()
                flush_output()
        except BaseException as error:  # noqa: BLE001 - not even `sys.exit()` ends the session.
            return {"error": timed_out(error, timeout_ms) if interrupts.count else describe_error(error)}

    def _run(self, source: str) -> Json:
        notice_new_files()
        if self._loop.is_closed():
            self._loop = asyncio.new_event_loop()
        asyncio.set_event_loop(self._loop)  # `asyncio.run` unsets it.

        tree, name = self._parse(source)
        print_notes(self._reloader.before_evaluation(self.module, tree))
        if not source.strip():
            variables = list_variables(self._namespace, self._provided)
            return {"variables": variables} if variables else {"value": "There are no variables."}

        value = None
        for code in self._compile(tree, name):
            value = eval(code, self._namespace)
            if code.co_flags & CO_COROUTINE:
                value = self._await(value)
        if self._interrupts.count:
            raise Interrupted  # The code caught it and ended early, which is still a time-out.
        if value is None:
            return {}
        self._namespace["_"] = value
        return {"value": self._display.describe(value)}

    def _parse(self, source: str) -> tuple[ast.Module, str]:
        """Also gives the name that tracebacks show the code under."""
        self._count += 1
        name = f"<evaluation {self._count}>"
        lines = source.replace("\r\n", "\n").replace("\r", "\n").split("\n")
        linecache.cache[name] = (len(source), None, [f"{line}\n" for line in lines], name)
        tree = compile(source, name, "exec", self._flags | ast.PyCF_ONLY_AST, dont_inherit=True)
        assert isinstance(tree, ast.Module)
        return tree, name

    def _compile(self, tree: ast.Module, name: str) -> list[CodeType]:
        """The statements, and then the last expression if there is one."""
        allow_awaiting_calls(tree)
        last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
        codes = [compile(tree, name, "exec", self._flags, dont_inherit=True)]
        self._flags |= codes[0].co_flags & __future__.annotations.compiler_flag
        if isinstance(last, ast.Expr):
            codes.append(compile(ast.Expression(last.value), name, "eval", self._flags, dont_inherit=True))
        return codes

    def _await(self, coroutine: Coroutine[Any, Any, object]) -> object:
        """Runs the loop until the code has ended, so that none of it goes on in a later evaluation."""
        outcome: list[tuple[object, BaseException | None]] = []

        async def run() -> None:
            try:
                outcome.append((await coroutine, None))
            except BaseException as error:  # noqa: BLE001 - raised again outside the loop.
                outcome.append((None, error))

        task = self._loop.create_task(run())
        task.add_done_callback(lambda _: self._loop.stop())
        self._interrupts.cancel_task = lambda: self._loop.call_soon_threadsafe(task.cancel)
        while not task.done():
            try:
                self._loop.run_forever()
            except (KeyboardInterrupt, SystemExit):
                if self._interrupts.count:
                    task.cancel()
        self._interrupts.cancel_task = None
        value, error = outcome[0] if outcome else (None, Interrupted())
        if error is not None:
            raise error
        return value


def timed_out(error: BaseException, timeout_ms: float) -> Json:
    # The frames say where the code was. The exception that stopped it is the session's own business.
    frames = trace(error).rpartition("\n")[0]
    return {
        "code": "TIMEOUT",
        "message": f"The code was interrupted after {timeout_ms:.0f} ms. The session keeps its state.",
        "suggestedFixes": ["Give a longer timeout, or do less in one call."],
        **({"traceback": frames} if frames else {}),
    }


def print_notes(notes: list[str]) -> None:
    for note in notes:
        os.write(2, f"[{note}]\n".encode(errors="replace"))  # The code may have closed `sys.stderr`.


def flush_output() -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(Exception):  # The code may have closed or replaced it.
            stream.flush()


def check(source: str) -> Json:
    try:
        compile(source, "<check>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    except SyntaxError as error:
        message = (
            f"{type(error).__name__}: {error.msg} (line {error.lineno or 1}, column {error.offset or 1})"
        )
        return {"error": {"code": "CHECK_FAILED", "message": message}}
    except (ValueError, RecursionError, MemoryError) as error:
        return {"error": {"code": "CHECK_FAILED", "message": headline(error)}}
    return {}
