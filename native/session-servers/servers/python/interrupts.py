"""Stops running code from a signal handler, so that the interpreter and its state live on."""

from __future__ import annotations

import signal
import sys
from types import FrameType
from typing import Any, Callable, Iterator

from import_paths import is_session_file, is_standard_file
from wire import INTERRUPT_SIGNAL

POLITE_ATTEMPTS = 2


class Interrupted(KeyboardInterrupt):
    """A KeyboardInterrupt, because asyncio, subprocess and most programs know to let that through."""


class Interrupts:
    def __init__(self) -> None:
        self.count = 0
        self.is_armed = False
        self._raised_at = (0, 0)
        # Used in place of an exception while only the event loop runs, which one would leave broken.
        self.cancel_task: Callable[[], object] | None = None
        signal.signal(INTERRUPT_SIGNAL, self._on_signal)

    def arm(self) -> None:
        signal.signal(INTERRUPT_SIGNAL, self._on_signal)  # Earlier code may have replaced it.
        self.count = 0
        self.cancel_task = None
        self.is_armed = True

    def stop_tracing(self) -> None:
        if self.count > POLITE_ATTEMPTS:
            sys.setprofile(None)
            sys.settrace(None)

    def _on_signal(self, _: int, frame: FrameType | None) -> None:
        if not self.is_armed:
            return
        self.count += 1
        if self.count > POLITE_ATTEMPTS:
            # The code swallows interrupts. Raising at its next line gets out of its `except` clause.
            # Python drops a trace function that raises, so the profile function puts it back.
            sys.setprofile(self._start_tracing)
        if self.cancel_task and not any(map(is_users, stack(frame))):
            self.cancel_task()
        else:
            raise Interrupted

    def _start_tracing(self, frame: FrameType, *_: object) -> None:
        if self.is_armed and sys.gettrace() is None:
            for outer in filter(is_users, stack(frame)):
                outer.f_trace = self._trace
            sys.settrace(self._trace)

    def _trace(self, frame: FrameType, event: str, _: object) -> Any:
        if not self.is_armed or not is_users(frame):
            return None
        place = (id(frame), frame.f_lineno)
        if event == "exception":
            self._raised_at = place
        # Python 3.13 reports the line of a failed `await` again, still inside the `try`.
        elif event == "line" and place != self._raised_at:
            raise Interrupted
        return self._trace


def stack(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        yield frame
        frame = frame.f_back


def is_users(frame: FrameType) -> bool:
    return not is_session_file(frame.f_code.co_filename) and not is_standard_file(frame.f_code.co_filename)
