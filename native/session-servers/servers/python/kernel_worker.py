"""The worker of a Jupyter session. It runs no code itself, and passes the supervisor's orders to a kernel."""

from __future__ import annotations

import json
import os
import queue
import signal
import sys
import threading
from importlib.util import find_spec
from typing import IO, NoReturn

from wire import INTERRUPT_SIGNAL, Json, Sender
from worker import take_standard_streams

IDLE_POLL_SECONDS = 0.2


class Orders:
    def __init__(self) -> None:
        incoming, outgoing, self._output = take_standard_streams()
        self._supervisor = Sender(outgoing)
        self._queue: queue.Queue[Json] = queue.Queue()
        self.is_interrupted = False
        signal.signal(INTERRUPT_SIGNAL, self._interrupt)
        threading.Thread(target=self._read, args=(incoming,), daemon=True).start()

    def next(self) -> Json | None:
        try:
            order = self._queue.get(timeout=IDLE_POLL_SECONDS)
        except queue.Empty:
            return None
        self.is_interrupted = False
        return order

    def answer(self, order: Json, result: Json) -> None:
        os.write(self._output, order["mark"].encode())
        self._supervisor.send({"result": result})

    def end_session(self, reason: str) -> NoReturn:
        self._supervisor.send({"ending": reason})
        while True:
            self.next()

    def _interrupt(self, *_: object) -> None:
        self.is_interrupted = True

    def _read(self, incoming: IO[bytes]) -> None:
        for line in incoming:
            message = json.loads(line)
            if "interrupt" in message:
                self._interrupt()
            else:
                self._queue.put(message)
        os._exit(1)


def serve(wanted: str) -> NoReturn:
    orders = Orders()
    if not find_spec("jupyter_client") or not find_spec("psutil"):
        fix = f"Run `{sys.executable} -m pip install ipykernel`, or give an `interpreter` that has it."
        refuse(orders, f"{sys.executable} has no ipykernel.", fix)

    from kernel_client import KernelEnded
    from kernel_search import KernelError
    from kernel_session import KernelSession

    try:
        session = KernelSession(wanted)
        while True:
            order = orders.next()
            if order is None:
                session.idle()
            elif order["tool"] == "describe_kernel":
                orders.answer(order, {"value": session.description})
            else:
                result = session.evaluate(order["code"], order["timeout"], lambda: orders.is_interrupted)
                orders.answer(order, result)
    except KernelError as error:
        refuse(orders, str(error), error.fix)
    except KernelEnded as ending:
        orders.end_session(str(ending))


def refuse(orders: Orders, message: str, fix: str) -> NoReturn:
    error = {"code": "SERVER_UNAVAILABLE", "message": message, "suggestedFixes": [fix]}
    while True:
        if order := orders.next():
            orders.answer(order, {"error": error})
