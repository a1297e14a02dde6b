"""`mcp.server.tool(...)` for evaluated code."""

from __future__ import annotations

import ast
import asyncio
import itertools
import json
from concurrent.futures import Future, wait
from typing import Any, Callable

from wire import Json

AWAITABLE_FORM = "__patchbay_awaitable__"


class McpError(Exception):
    """A tool call that failed."""

    __module__ = "mcp"

    def __init__(self, code: str, message: str, suggested_fixes: list[str]) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.suggested_fixes = suggested_fixes


class Calls:
    """The calls that the hub has yet to answer."""

    def __init__(self, send: Callable[[Json], None]) -> None:
        self._send = send
        self._ids = itertools.count(1)
        self._pending: dict[int, Future[Json]] = {}

    def start(self, server: str, tool: str, arguments: Json) -> Future[Json]:
        # Arguments that are not JSON fail here, in the caller's traceback.
        call = json.loads(
            json.dumps({"server": server, "tool": tool, "arguments": arguments}, allow_nan=False)
        )
        call_id = next(self._ids)
        future: Future[Json] = Future()
        future.set_running_or_notify_cancel()
        self._pending[call_id] = future
        self._send({"id": call_id, "call": call})
        return future

    def settle(self, response: Json) -> None:
        call_id = response.get("id")
        if isinstance(call_id, int) and call_id in self._pending:
            self._pending.pop(call_id).set_result(response.get("result") or {"error": response.get("error")})


class Tool:
    def __init__(self, calls: Calls, server: str, name: str) -> None:
        self._calls, self._server, self._name = calls, server, name

    def __call__(self, arguments: Json | None = None, /, **named: Any) -> Any:
        future = self._start(arguments, named)
        # Windows cannot interrupt a wait that has no end.
        while not future.done():
            wait([future], timeout=0.1)
        return value_of(future.result())

    async def aio(self, arguments: Json | None = None, /, **named: Any) -> Any:
        """The same call as a coroutine, for `asyncio.gather` and the like."""
        return value_of(await asyncio.wrap_future(self._start(arguments, named)))

    def _start(self, arguments: object, named: Json) -> Future[Json]:
        if arguments is not None and not isinstance(arguments, dict):
            raise TypeError(f"{self!r} takes keyword arguments or one dict, not {type(arguments).__name__}")
        return self._calls.start(self._server, self._name, {**(arguments or {}), **named})

    def __repr__(self) -> str:
        return f"mcp.{self._server}.{self._name}"


class Names:
    """Has every name, as an attribute and as a key, except those that Python's protocols probe for."""

    __iter__ = None

    def __getitem__(self, name: str) -> Any:
        raise NotImplementedError

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(f"For a name that starts with an underscore, write [{name!r}].")
        return self[name]


class Server(Names):
    def __init__(self, calls: Calls, name: str) -> None:
        self._calls, self._name = calls, name

    def __getitem__(self, name: str) -> Tool:
        return Tool(self._calls, self._name, name)

    def __repr__(self) -> str:
        return f"mcp.{self._name}"


class Mcp(Names):
    McpError = McpError

    def __init__(self, calls: Calls) -> None:
        self._calls = calls

    def __getitem__(self, name: str) -> Server:
        return Server(self._calls, name)

    def __repr__(self) -> str:
        return "mcp"


def value_of(result: Json) -> Any:
    if "error" not in result:
        return result.get("value")
    error = result["error"] or {}
    code = error["code"] if isinstance(error.get("code"), str) else "SCRIPT_ERROR"
    raise McpError(code, error.get("message", "The call failed."), error.get("suggestedFixes") or [])


def awaitable_form(callee: object) -> object:
    return callee.aio if isinstance(callee, Tool) else callee


def allow_awaiting_calls(tree: ast.AST) -> None:
    """Makes `await mcp.a.b()` mean `await mcp.a.b.aio()`. Results stay plain values, not awaitables."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Await) and isinstance(node.value, ast.Call):
            root = callee = node.value.func
            while isinstance(root, (ast.Attribute, ast.Subscript)):
                root = root.value
            if isinstance(root, ast.Name) and root.id == "mcp":
                wrapped = ast.Call(ast.Name(AWAITABLE_FORM, ast.Load()), [callee], [])
                node.value.func = ast.fix_missing_locations(ast.copy_location(wrapped, callee))
