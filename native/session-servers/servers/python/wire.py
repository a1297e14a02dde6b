"""What the supervisor and the worker both need: JSON lines, the cap on text, and the way to end."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import threading
from typing import IO, Any, Dict

Json = Dict[str, Any]

TEXT_LIMIT = 50_000

# What a Jupyter session and its agent in the kernel add to Jupyter's protocol.
STOP_REQUEST = "patchbay_stop_request"
VALUE_TYPE = "application/vnd.patchbay.value+json"

# Programs often handle or ignore SIGINT, so it serves only where there is nothing else.
if sys.platform == "win32":
    INTERRUPT_SIGNAL = signal.SIGINT
else:
    INTERRUPT_SIGNAL = signal.SIGUSR2


class Sender:
    """Writes whole lines, from any thread."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._lock = threading.Lock()

    def send(self, message: Json) -> None:
        # A lone surrogate is not valid in UTF-8, and becomes "?".
        line = json.dumps(message, ensure_ascii=False).encode("utf-8", "replace") + b"\n"
        with self._lock:
            try:
                self._stream.write(line)
                self._stream.flush()
            except OSError:
                pass  # The other side is gone, which the thread that reads from it will notice.


class CappedText:
    """Keeps the head and the tail of text of any length."""

    def __init__(self) -> None:
        self._text = ""
        self._length = 0

    def add(self, text: str) -> None:
        self._length += len(text)
        self._text += text
        if len(self._text) > TEXT_LIMIT:
            self._text = self._text[: TEXT_LIMIT // 2] + self._text[-TEXT_LIMIT // 2 :]

    def take(self) -> str:
        text, length = self._text, self._length
        self._text, self._length = "", 0
        if length <= TEXT_LIMIT:
            return text
        kept = TEXT_LIMIT // 2 - 50
        return f"{text[:kept]}\n[... {length - 2 * kept} characters left out ...]\n{text[-kept:]}"


def capped(text: str) -> str:
    buffer = CappedText()
    buffer.add(text)
    return buffer.take()


def end_started_processes(worker_id: int) -> None:
    """Ends what evaluated code has started. On POSIX that is the session's own process group."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/T", "/F", "/PID", str(worker_id)], capture_output=True, check=False)
    else:
        os.killpg(0, signal.SIGTERM)
