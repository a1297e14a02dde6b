"""Stops running code from a signal handler, so that the interpreter and its state live on."""

from __future__ import annotations

import signal
import sys
from types import FrameType
from typing import Any

from import_paths import is_session_file, is_standard_file
from wire import INTERRUPT_SIGNAL

POLITE_ATTEMPTS = 2


class Interrupted(KeyboardInterrupt):
    """A KeyboardInterrupt, because asyncio, subprocess and most programs know to let that through."""


class Interrupts:
    def __init__(self) -> None:
        self.count = 0
        self.is_armed = False
        signal.signal(INTERRUPT_SIGNAL, self._on_signal)

    def arm(self) -> None:
        signal.signal(INTERRUPT_SIGNAL, self._on_signal)  # Earlier code may have replaced it.
        self.count = 0
        self.is_armed = True

    def stop_tracing(self) -> None:
        if self.count > POLITE_ATTEMPTS:
            sys.settrace(None)

    def _on_signal(self, _: int, frame: FrameType | None) -> None:
        if not self.is_armed:
            return
        self.count += 1
        if self.count > POLITE_ATTEMPTS:
            # The code swallows interrupts. Raising at its next line gets out of its `except` clause.
            while frame:
                frame.f_trace = self._trace
                frame = frame.f_back
            sys.settrace(self._trace)
        raise Interrupted

    def _trace(self, frame: FrameType, event: str, _: object) -> Any:
        path = frame.f_code.co_filename
        if not self.is_armed or is_session_file(path) or is_standard_file(path):
            return None
        if event == "line":
            raise Interrupted
        return self._trace
