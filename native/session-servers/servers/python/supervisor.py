"""Speaks MCP and keeps the time. It runs no user code, so it answers whatever the worker is doing."""

from __future__ import annotations

import codecs
import json
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from typing import IO, Any, Callable, NoReturn, Sequence

from wire import INTERRUPT_SIGNAL, CappedText, Json, Sender, end_started_processes

DEFAULT_TIMEOUT_MS = 30_000
# Time for `finally` blocks to run before the next interrupt.
INTERRUPT_INTERVAL_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 3600

CODE = {"code": {"type": "string"}}
EVALUATE = {
    "name": "evaluate",
    "description": "Runs code in the session, and gives the value of the last expression.",
    "inputSchema": {
        "type": "object",
        "properties": {**CODE, "timeout": {"type": "number", "description": "In milliseconds."}},
        "required": ["code"],
    },
}
CHECK = {
    "name": "check",
    "description": "Compiles Python without running it.",
    "inputSchema": {"type": "object", "properties": CODE, "required": ["code"]},
}
DESCRIBE_KERNEL = {
    "name": "describe_kernel",
    "description": "Waits for the kernel, and says which it is or why there is none.",
    "inputSchema": {"type": "object", "properties": CODE, "required": ["code"]},
}
PYTHON_TOOLS = [EVALUATE, CHECK]
JUPYTER_TOOLS = [EVALUATE, DESCRIBE_KERNEL]


@dataclass
class Job:
    request_id: Any
    tool: str
    code: str
    timeout_ms: float
    interrupt_at: float
    is_cancelled: bool = False
    # The worker's result and the end of its output come through different pipes, in either order.
    result: Json | None = None
    has_all_output: bool = False


class Supervisor:
    """All of its methods but the readers run on the main thread, which takes events from one queue."""

    def __init__(self, command: list[str], tools: Sequence[Json]) -> None:
        self.tools = tools
        pipe = subprocess.PIPE
        environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment)
        assert self.process.stdin
        self.hub = Sender(sys.stdout.buffer)
        self.worker = Sender(self.process.stdin)
        # A worker that reads nothing must not block this process.
        self.to_worker: queue.Queue[Json] = queue.Queue()
        # Bounded, so that a flood of output slows the worker and does not fill the memory.
        self.events: queue.Queue[tuple[Callable[[Any], None], Any]] = queue.Queue(64)
        self.end_mark = f"\0{os.urandom(8).hex()}\1"
        self.unsorted_output = ""
        self.output = CappedText()
        self.running: Job | None = None
        self.waiting: list[Job] = []

    def run(self) -> NoReturn:
        for task in (self.read_hub, self.read_worker, self.read_output, self.write_worker, self.await_exit):
            threading.Thread(target=task, daemon=True).start()
        while True:
            jobs = [self.running, *self.waiting] if self.running else []
            wait = min([LONGEST_WAIT_SECONDS, *(job.interrupt_at - time.monotonic() for job in jobs)])
            try:
                handle, event = self.events.get(timeout=max(wait, 0))
            except queue.Empty:
                pass
            else:
                handle(event)
            self.advance()

    def read_hub(self) -> None:
        for line in sys.stdin.buffer:
            if line.strip():
                self.events.put((self.on_hub_line, line))
        self.events.put((self.exit, 0))

    def read_worker(self) -> None:
        for line in present(self.process.stdout):
            if line.endswith(b"\n"):
                self.events.put((self.on_worker_message, json.loads(line)))

    def read_output(self) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        while chunk := os.read(present(self.process.stderr).fileno(), 1 << 16):
            self.events.put((self.on_output, decoder.decode(chunk)))

    def write_worker(self) -> None:
        while True:
            self.worker.send(self.to_worker.get())

    def await_exit(self) -> None:
        status = self.process.wait()
        time.sleep(0.05)  # Its last output may still be in the pipe.
        self.events.put((self.on_worker_exit, status))

    def on_hub_line(self, line: bytes) -> None:
        try:
            message = json.loads(line)
        except ValueError:
            return self.refuse(None, -32700, "The line is not JSON.")
        params = (message.get("params") or {}) if isinstance(message, dict) else None
        if not isinstance(params, dict):
            return self.refuse(None, -32600, "A message and its params must be objects.")
        if "method" not in message:
            self.to_worker.put({"answer": message})
        elif "id" in message:
            self.on_request(message["id"], message["method"], params)
        elif message["method"] == "notifications/cancelled":
            self.cancel(params.get("requestId"))

    def on_request(self, request_id: Any, method: str, params: Json) -> None:
        if method == "initialize":
            info = {"name": "patchbay-python", "version": sys.version.split()[0]}
            result = {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": info}
            self.reply(request_id, result)
        elif method == "ping":
            self.reply(request_id, {})
        elif method == "tools/list":
            self.reply(request_id, {"tools": self.tools})
        elif method == "tools/call":
            self.accept(request_id, params.get("name"), params.get("arguments"))
        else:
            self.refuse(request_id, -32601, f"There is no method {method}.")

    def accept(self, request_id: Any, tool: Any, arguments: Any) -> None:
        names = [it["name"] for it in self.tools]
        if tool not in names:
            return self.refuse(request_id, -32602, f"There is no tool {tool}. Use {' or '.join(names)}.")
        given = arguments if isinstance(arguments, dict) else {}
        code, timeout = given.get("code"), given.get("timeout", DEFAULT_TIMEOUT_MS)
        if not isinstance(code, str) or not isinstance(timeout, (int, float)):
            return self.refuse(request_id, -32602, "Give code as a string, and timeout in milliseconds.")
        self.waiting.append(Job(request_id, tool, code, timeout, time.monotonic() + timeout / 1000))

    def cancel(self, request_id: Any) -> None:
        self.waiting = [job for job in self.waiting if job.request_id != request_id]
        if self.running and self.running.request_id == request_id:
            self.running.is_cancelled = True
            self.running.interrupt_at = time.monotonic()

    def on_worker_message(self, message: Json) -> None:
        if "ending" in message:
            # The hub reports the last line.
            print(" ".join(message["ending"].split()), file=sys.stderr, flush=True)
            self.exit(1)
        elif "call" not in message:
            if self.running:
                self.running.result = message["result"]
        elif self.running:
            request = {"id": message["id"], "method": "patchbay/call", "params": message["call"]}
            self.hub.send({"jsonrpc": "2.0", **request})
        else:
            error = {"message": "mcp can be called only while an evaluation runs."}
            self.to_worker.put({"answer": {"id": message["id"], "error": error}})

    def on_output(self, text: str) -> None:
        before, mark, after = (self.unsorted_output + text).partition(self.end_mark)
        if mark and self.running:
            self.running.has_all_output = True
        text = before + after
        start = text.rfind("\0")
        cut = start if start >= 0 and self.end_mark.startswith(text[start:]) else len(text)
        self.output.add(text[:cut])
        self.unsorted_output = text[cut:]

    def on_worker_exit(self, status: int) -> None:
        cause = f"was ended by signal {-status}" if status < 0 else f"exited with code {status}"
        print(f"{self.output.take()[-2000:]}\nPython {cause}.".lstrip(), file=sys.stderr, flush=True)
        self.exit(128 - status if status < 0 else status)

    def advance(self) -> None:
        job, now = self.running, time.monotonic()
        if job and job.result is not None and job.has_all_output:
            self.running = None
            if not job.is_cancelled:
                self.answer(job, job.result)
        elif job and job.interrupt_at <= now:
            job.interrupt_at = now + INTERRUPT_INTERVAL_SECONDS
            self.interrupt()
        if self.waiting and not self.running:
            job = self.running = self.waiting.pop(0)
            order = {"tool": job.tool, "code": job.code, "timeout": job.timeout_ms, "mark": self.end_mark}
            self.to_worker.put(order)
        for job in [job for job in self.waiting if job.interrupt_at <= now]:
            self.waiting.remove(job)
            message = "The code was not run, because earlier code has not stopped yet."
            fixes = ["Try again, or stop the session and start a new one."]
            self.answer(job, {"error": {"code": "TIMEOUT", "message": message, "suggestedFixes": fixes}})

    def interrupt(self) -> None:
        if sys.platform == "win32":
            self.to_worker.put({"interrupt": True})
        else:
            # A signal also reaches code that holds the interpreter's lock, such as a regular expression.
            self.process.send_signal(INTERRUPT_SIGNAL)

    def answer(self, job: Job, outcome: Json) -> None:
        result = {**outcome, "output": self.output.take() if job.tool == "evaluate" else ""}
        pictures = result.pop("pictures", [])
        content = [{"type": "text", "text": as_text(result)}, *pictures]
        is_error = "error" in result
        self.reply(job.request_id, {"content": content, "structuredContent": result, "isError": is_error})

    def reply(self, request_id: Any, result: Json) -> None:
        self.hub.send({"jsonrpc": "2.0", "id": request_id, "result": result})

    def refuse(self, request_id: Any, code: int, message: str) -> None:
        self.hub.send({"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": message}})

    def exit(self, status: int) -> NoReturn:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        try:
            end_started_processes(self.process.pid)
            self.process.kill()
            self.process.wait(1)
        finally:
            os._exit(status)


def present(stream: IO[bytes] | None) -> IO[bytes]:
    assert stream
    return stream


def as_text(result: Json) -> str:
    parts = [result["output"].rstrip("\n")]
    if "value" in result:
        value = result["value"]
        parts.append(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
    if "error" in result:
        error = result["error"]
        parts += [f"{error['code']}: {error['message']}", error.get("traceback", "")]
        parts += [f"- {fix}" for fix in error.get("suggestedFixes", [])]
    return "\n".join(part for part in parts if part)


def serve(command: list[str], tools: Sequence[Json]) -> NoReturn:
    if sys.platform != "win32":
        # The group is ended with the session, so it must hold nothing else.
        if os.getpgrp() != os.getpid():
            os.setpgid(0, 0)
        # The worker inherits this, so that an interrupt cannot end it while it starts.
        signal.signal(INTERRUPT_SIGNAL, signal.SIG_IGN)
    supervisor = Supervisor(command, tools)
    signal.signal(signal.SIGTERM, lambda number, _: supervisor.exit(128 + number))
    supervisor.run()
