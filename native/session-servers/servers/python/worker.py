"""The process in which code runs. Its main thread evaluates, and two others talk to the supervisor."""

from __future__ import annotations

import io
import json
import os
import queue
import signal
import sys
import threading
from typing import IO, NoReturn

import import_paths
from evaluator import Evaluator, check
from mcp_proxy import Calls, Mcp
from reloader import Reloader
from wire import INTERRUPT_SIGNAL, Json, Sender, end_started_processes


def serve(user_path: list[str], preloaded: set[str]) -> NoReturn:
    incoming, outgoing, output = take_standard_streams()
    orders: queue.SimpleQueue[Json] = queue.SimpleQueue()
    # An interrupt on the main thread could cut a line short, so that thread never writes one.
    outbox: queue.SimpleQueue[Json] = queue.SimpleQueue()
    calls = Calls(outbox.put)
    threading.Thread(target=read, args=(incoming, orders, calls), name="patchbay-in", daemon=True).start()
    threading.Thread(target=write, args=(Sender(outgoing), outbox), name="patchbay-out", daemon=True).start()

    evaluator = Evaluator(Mcp(calls), Reloader(import_paths.workspace()))
    import_paths.hand_over(user_path, preloaded)
    sys.modules["__main__"] = evaluator.module
    sys.argv = [""]

    process_id = os.getpid()
    while True:
        order = orders.get()
        code = order["code"]
        reopen_closed_streams()
        result = check(code) if order["tool"] == "check" else evaluator.evaluate(code, order["timeout"])
        if os.getpid() != process_id:
            os._exit(0)  # The code forked, and this is the copy.
        os.write(output, order["mark"].encode())
        outbox.put({"result": result})


def take_standard_streams() -> tuple[IO[bytes], IO[bytes], int]:
    """Moves the supervisor's pipes out of reach. Code then reads nothing, and all it prints is output."""
    incoming, outgoing, output = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"), os.dup(2)
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    os.dup2(2, 1)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    return incoming, outgoing, output


def reopen_closed_streams() -> None:
    """`exit()` closes stdin, and `with sys.stdout:` closes that. Their descriptors stay open."""
    for descriptor, name in enumerate(("stdin", "stdout", "stderr")):
        if getattr(getattr(sys, name), "closed", False):
            raw = io.FileIO(descriptor, "w" if descriptor else "r", closefd=False)
            stream = io.TextIOWrapper(raw, "utf-8", "backslashreplace", "\n", write_through=True)
            setattr(sys, name, stream)
            setattr(sys, f"__{name}__", stream)


def read(incoming: IO[bytes], orders: queue.SimpleQueue[Json], calls: Calls) -> None:
    leave_interrupts_to_main_thread()
    try:
        for line in incoming:
            message = json.loads(line)
            if "answer" in message:
                calls.settle(message["answer"])
            elif "interrupt" in message:
                signal.raise_signal(INTERRUPT_SIGNAL)
            else:
                orders.put(message)
        end_started_processes(os.getpid())
    finally:
        os._exit(1)


def write(supervisor: Sender, outbox: queue.SimpleQueue[Json]) -> None:
    leave_interrupts_to_main_thread()
    while True:
        supervisor.send(outbox.get())


def leave_interrupts_to_main_thread() -> None:
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_BLOCK, [INTERRUPT_SIGNAL])
