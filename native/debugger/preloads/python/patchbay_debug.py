"""Starts debugpy in this process, tells Patchbay its port, and waits until the breakpoints are set."""

import importlib.machinery
import importlib.util
import json
import os
import socket
import sys
from types import ModuleType


def load_debugpy(folder: str) -> ModuleType:
    """The folder may be another environment's, whose other packages the program must not see."""
    spec = importlib.machinery.PathFinder.find_spec("debugpy", [folder])
    if spec is None or spec.loader is None:
        raise ImportError(f"debugpy is not in {folder}")
    module = sys.modules["debugpy"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def start() -> None:
    gateway_port, token = os.environ["PATCHBAY_DEBUGGER"].split(":")
    try:
        gateway = socket.create_connection(("127.0.0.1", int(gateway_port)))
    except OSError:
        # The debugger has ended, and this process was started by one that outlived it.
        return
    # From here on, debugpy itself sees to this process's children, and to those that it forks.
    debugpy = load_debugpy(os.environ.pop("PATCHBAY_DEBUGPY"))
    _, port = debugpy.listen(("127.0.0.1", 0))
    with gateway:
        body = json.dumps({"token": token, "language": "python", "port": port})
        gateway.sendall(f"Content-Length: {len(body)}\r\n\r\n{body}".encode())
    debugpy.wait_for_client()
