"""Finds the connection file of the kernel that a notebook is running."""

from __future__ import annotations

import ast
import json
import os
import queue
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, Iterator
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, Request, build_opener

import psutil
from jupyter_client.blocking.client import BlockingKernelClient
from jupyter_core.paths import jupyter_runtime_dir
from wire import Json

ANSWER_SECONDS = 5


class KernelError(Exception):
    """Why the session has no kernel, and what to do about it."""

    def __init__(self, message: str, fix: str) -> None:
        super().__init__(message)
        self.fix = fix


def kernel_of(notebook: Path) -> Path:
    if not notebook.is_file():
        raise KernelError(f"There is no notebook {notebook}.", "Give its path from the workspace's root.")
    found = next(listed_by_servers(notebook), None)
    if found:
        return found
    running = running_kernels()
    for file in running:
        # A server that wants a password lists nothing, but it writes the notebook's first path here.
        if is_same_file(read_json(file).get("jupyter_session"), notebook):
            return file
    found, busy = ask_editor_kernels([it for it in running if it.name.startswith("kernel-v")], notebook)
    if found:
        return found
    if busy:
        raise KernelError(
            f"No idle kernel has {notebook.name} open. These are busy, and cannot say: {', '.join(map(str, busy))}.",
            "Try again when the cell has ended, or give the connection file as `kernel`.",
        )
    raise KernelError(
        f"No running kernel has {notebook.name} open.",
        "Open it in Jupyter or VS Code and run a cell, or leave out `kernel` to start a new kernel.",
    )


def runtime_files(pattern: str) -> list[Path]:
    folders = {Path(jupyter_runtime_dir())}
    if "XDG_RUNTIME_DIR" in os.environ:  # Where VS Code puts them on Linux.
        folders.add(Path(os.environ["XDG_RUNTIME_DIR"], "jupyter", "runtime"))
    return sorted(file for folder in folders for file in folder.glob(pattern))


def listed_by_servers(notebook: Path) -> Iterator[Path]:
    for file in runtime_files("??server-*.json"):
        server = read_json(file)
        # A server that was killed leaves its file, and its port may be another program's by now.
        if not psutil.pid_exists(server.get("pid", -1)):
            continue
        root = Path(server.get("root_dir") or server.get("notebook_dir") or "")
        if root.resolve() not in notebook.resolve().parents:
            continue
        url = urlsplit(server.get("url", ""))
        address = f"{url.scheme}://localhost:{url.port}{url.path}api/sessions"
        with suppress(OSError, ValueError):
            request = Request(address, headers={"Authorization": f"token {server.get('token', '')}"})
            with build_opener(ProxyHandler({})).open(request, timeout=ANSWER_SECONDS) as response:
                sessions = json.load(response)
            for session in sessions:
                if session.get("kernel") and is_same_file(root / session["path"], notebook):
                    yield file.with_name(f"kernel-{session['kernel']['id']}.json")


def running_kernels() -> list[Path]:
    """The connection files that some process was started with. Kernels that have ended leave theirs behind."""
    commands = "\n".join(" ".join(it.info["cmdline"] or []) for it in psutil.process_iter(["cmdline"]))
    return [file for file in runtime_files("kernel-*.json") if file.name in commands]


def ask_editor_kernels(files: list[Path], notebook: Path) -> tuple[Path | None, list[Path]]:
    """VS Code tells only the kernel itself which notebook it is for. Also returns those that did not answer."""
    waiting = {file: connect(file, iopub=False) for file in files}
    clients = list(waiting.values())
    try:
        for client in clients:
            question = {"notebook": "globals().get('__vsc_ipynb_file__')"}
            client.execute("", silent=True, user_expressions=question, stop_on_error=False)
        deadline = time.monotonic() + ANSWER_SECONDS
        while waiting and time.monotonic() < deadline:
            for file, client in list(waiting.items()):
                with suppress(queue.Empty):
                    reply = client.get_shell_msg(timeout=0.05)
                    del waiting[file]
                    if is_same_file(answer_in(reply["content"], "notebook"), notebook):
                        return file, []
        return None, list(waiting)
    finally:
        for client in clients:
            client.stop_channels()


def connect(file: Path, iopub: bool = True) -> BlockingKernelClient:
    client = BlockingKernelClient()
    try:
        info = json.loads(file.read_text("utf-8"))
        if "shell_port" not in info:
            raise ValueError("it names no ports")
        # Not `load_connection_file`: a client that knows the file's name may delete it.
        client.load_connection_info(info)
    except (OSError, ValueError, TypeError) as error:
        fix = "`%connect_info` in the notebook shows its kernel's file."
        raise KernelError(f"{file} is not a kernel's connection file: {error}.", fix) from None
    client.start_channels(iopub=iopub, stdin=False)
    return client


def answer_in(reply: Json, name: str) -> Any:
    """The value of one of a request's `user_expressions`, if it is a Python literal."""
    try:
        return ast.literal_eval(reply["user_expressions"][name]["data"]["text/plain"])
    except (KeyError, ValueError, SyntaxError):
        return None


def read_json(file: Path) -> Json:
    try:
        content = json.loads(file.read_text("utf-8"))
    except (OSError, ValueError):
        return {}
    return content if isinstance(content, dict) else {}


def is_same_file(path: object, notebook: Path) -> bool:
    return (
        isinstance(path, (str, Path))
        and os.path.isabs(path)
        and os.path.exists(path)
        and notebook.samefile(path)
    )
