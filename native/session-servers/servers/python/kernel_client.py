"""Sends requests to a kernel, and reads what comes of them.

A kernel runs the requests of all its clients in the order that they arrive, and tells every client what each
does. So a request may wait behind a cell of the user's, and the messages about it must be picked out by its id.
"""

from __future__ import annotations

import queue
import re
import sys
import time
from dataclasses import dataclass, field
from typing import Callable, Iterator

import zmq
from jupyter_client.blocking.client import BlockingKernelClient
from kernel_process import KernelProcess
from pictures import Pictures
from rich_forms import text_of
from wire import VALUE_TYPE, Json, capped

POLL_MS = 50
# A kernel that is restarted is silent for a moment too.
SILENT_SECONDS = 10
COLOURS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


class KernelRestarted(Exception):
    pass


class KernelEnded(Exception):
    pass


@dataclass
class Request:
    id: str
    has_begun: bool = False
    has_all_output: bool = False
    reply: Json | None = None
    # Its `value` or `error`, in the form of a session's result.
    outcome: Json = field(default_factory=dict)


class KernelClient:
    def __init__(self, client: BlockingKernelClient, process: KernelProcess | None) -> None:
        self.client = client
        self.process = process
        self.pictures = Pictures()
        self._readers = {
            client.iopub_channel.socket: client.get_iopub_msg,
            client.shell_channel.socket: client.get_shell_msg,
        }
        self._poller = zmq.Poller()
        for socket in self._readers:
            self._poller.register(socket, zmq.POLLIN)
        # Each life of a kernel signs its messages with another id.
        self._kernel_id: str | None = None
        self._silent_since: float | None = None

    def new_request(self) -> Request:
        return Request(self.client.session.msg_id)

    def send(self, request: Request, kind: str, content: Json) -> None:
        message = self.client.session.msg(kind, content)
        message["msg_id"] = message["header"]["msg_id"] = request.id
        self.client.shell_channel.send(message)

    def execute(self, request: Request, code: str, silent: bool, expressions: Json | None = None) -> None:
        content = {
            "code": code,
            "silent": silent,
            "user_expressions": expressions or {},
            "allow_stdin": False,
        }
        # In a notebook's kernel, the cell gets no number, and its error does not cancel the cells that wait.
        self.send(request, "execute_request", {**content, "store_history": False, "stop_on_error": False})

    def follow(
        self, request: Request, should_give_up: Callable[[], bool], patience_seconds: float = 5
    ) -> bool:
        """Prints the request's output until it ends. Returns whether it did."""
        replied_at = None
        while request.reply is None or not request.has_all_output:
            if request.reply is None and should_give_up():
                return False
            for message in self.receive():
                if message["parent_header"].get("msg_id") == request.id:
                    replied_at = None
                    self._take(request, message["msg_type"], message["content"])
            # The kernel drops messages when a client falls behind, and the last may be among them.
            if request.reply is not None:
                replied_at = replied_at or time.monotonic()
                if time.monotonic() - replied_at > patience_seconds:
                    break
        return True

    def receive(self, wait_ms: int = POLL_MS) -> Iterator[Json]:
        ready = self._poller.poll(wait_ms)
        if not ready:
            self._check_alive()
        for socket, _ in ready:
            try:
                message = self._readers[socket](timeout=0)
            except (ValueError, queue.Empty):
                continue  # Its signature is wrong: another kernel has these ports now.
            self._silent_since = None
            if message["msg_type"] == "status":
                known, self._kernel_id = self._kernel_id, message["header"]["session"]
                if known not in (None, self._kernel_id):
                    raise KernelRestarted
            yield message

    def _check_alive(self) -> None:
        if self.process:
            if ending := self.process.ending():
                raise KernelEnded(COLOURS.sub("", ending))
        elif self.client.is_alive():
            self._silent_since = None
        elif self._silent_since is None:
            self._silent_since = time.monotonic()
        elif time.monotonic() - self._silent_since > SILENT_SECONDS:
            raise KernelEnded("The kernel does not answer, so it has been shut down or replaced.")

    def _take(self, request: Request, kind: str, content: Json) -> None:
        if kind == "status":
            request.has_begun = True
            request.has_all_output = content["execution_state"] == "idle"
        elif kind.endswith("_reply"):
            request.reply = content
            for page in content.get("payload") or []:  # The answer to `name?`.
                print(COLOURS.sub("", text_of(page.get("data", {}))))
        elif kind == "stream":
            sys.stdout.write(COLOURS.sub("", content["text"]))
        elif kind == "error":
            message = capped(f"{content['ename']}: {content['evalue']}")
            traceback = capped(COLOURS.sub("", "\n".join(content["traceback"]))).lstrip("-\n")
            request.outcome["error"] = {"code": "SCRIPT_ERROR", "message": message, "traceback": traceback}
        elif kind in ("execute_result", "display_data", "update_display_data"):
            bundle = content["data"]
            self.pictures.add(bundle)
            text = COLOURS.sub("", text_of(bundle))
            if VALUE_TYPE in bundle:
                request.outcome.update(bundle[VALUE_TYPE])
            elif kind == "execute_result" or content.get("metadata", {}).get("is_value"):
                request.outcome["value"] = capped(text)
            elif text and not text.startswith("<Figure size"):
                print(text)
