"""Evaluates code in a Jupyter kernel: one that the session starts, or one that it joins."""

from __future__ import annotations

import json
import sys
import time
from pathlib import Path
from typing import Callable

from import_paths import SESSION_FOLDER, import_roots, workspace
from kernel_client import KernelClient, KernelEnded, KernelRestarted, Request
from kernel_process import KernelProcess
from kernel_search import KernelError, answer_in, connect, kernel_of
from wire import STOP_REQUEST, Json

MODULE_PREFIX = "_patchbay_"
AGENT = f"__import__('{MODULE_PREFIX}kernel_agent').agent"
START_SECONDS = 60
JOIN_SECONDS = 3
# The hub waits 5 seconds past the limit.
STOP_SECONDS = 3
RESTARTED = "the kernel was restarted, and has lost its variables"


class KernelSession:
    def __init__(self, wanted: str) -> None:
        """`wanted` is the path of a notebook or a connection file, a kernel's name, or empty."""
        path = Path(wanted)
        process = None if path.suffix in (".ipynb", ".json") else KernelProcess(wanted)
        if process:
            client = connect(Path(process.connection_file))
            self.description = f"kernel {wanted}" if wanted else f"ipykernel of {sys.executable}"
        else:
            client = connect(kernel_of(path) if path.suffix == ".ipynb" else path)
            self.description = f"joined the kernel of {path}"
        self._kernel = KernelClient(client, process)
        # Each is found out when the kernel is first free, and again after a restart.
        self._is_greeted = False
        self._has_agent = False
        # For the next answer.
        self._notes: list[str] = []

        deadline = time.monotonic() + (START_SECONDS if process else JOIN_SECONDS)
        try:
            is_ready = self._greet(lambda: time.monotonic() > deadline)
        except KernelEnded as ending:
            raise KernelError(f"The kernel did not start:\n{ending}", "Install it again.") from None
        # A kernel that is busy with the user's cell only answers the heartbeat.
        if not is_ready and (process or not client.is_alive()):
            raise KernelError("The kernel does not answer.", "Check that it runs, and start it again if not.")

    def idle(self) -> None:
        """Reads what others do in the kernel. Once too much is unread, the kernel drops what is for us."""
        try:
            while any(True for _ in self._kernel.receive(0)):
                pass
        except KernelRestarted:
            self._is_greeted = False
            self._notes = [RESTARTED]

    def evaluate(self, code: str, timeout_ms: float, is_interrupted: Callable[[], bool]) -> Json:
        self.idle()
        request = self._kernel.new_request()
        try:
            result = self._evaluate(request, code, timeout_ms, is_interrupted)
        except KernelRestarted:
            self._is_greeted = False
            message = f"The code has no result: {RESTARTED}."
            result = {"error": {"code": "SESSION_LOST", "message": message}}
        pictures, notes = self._kernel.pictures.take()
        notes, self._notes = self._notes + notes, []
        for note in notes:
            print(f"[{note}]")
        return {**result, "pictures": pictures}

    def _evaluate(
        self, request: Request, code: str, timeout_ms: float, is_interrupted: Callable[[], bool]
    ) -> Json:
        # A request cannot be taken back. So a harmless one goes first, and the code only once that has run.
        is_listing = not code.strip()
        prepared = self._prepare(request, is_listing, is_interrupted)
        if prepared is None:
            return timed_out("The code was not run, because the kernel is busy with another cell.")
        if is_listing and not self._has_agent:
            return {"value": "Only an IPython kernel's variables can be listed."}
        if is_listing:
            variables = json.loads(answer_in(prepared, "variables") or "[]")
            return {"variables": variables} if variables else {"value": "There are no variables."}

        self._kernel.execute(request, code, silent=False)
        if not self._kernel.follow(request, is_interrupted):
            return self._stop(request, timeout_ms)
        if not request.has_all_output:
            print("[the kernel dropped some of the output]")
        if request.reply and request.reply["status"] == "aborted":
            message = "The code was not run, because a cell before it failed. Send it again."
            return {"error": {"code": "CONFLICT", "message": message}}
        if "error" in request.outcome or code.rstrip().endswith(";"):
            request.outcome.pop("value", None)
        return request.outcome

    def _prepare(self, cell: Request, is_listing: bool, should_give_up: Callable[[], bool]) -> Json | None:
        """Returns the kernel's reply once it is free, or `None` if it stays busy."""
        if not self._is_greeted and not self._greet(should_give_up):
            return None
        if not self._has_agent:
            if self._info(should_give_up) is None:
                return None
            return {}
        question = {"variables": f"{AGENT}.variables()"} if is_listing else {}
        return self._run_silently(f"{AGENT}.prepare({cell.id!r})", question, should_give_up)

    def _greet(self, should_give_up: Callable[[], bool]) -> bool:
        info = self._info(should_give_up)
        if info is None:
            return False
        self._has_agent = False
        if info.get("implementation") == "ipython":
            sources = {it.stem: it.read_text("utf-8") for it in Path(SESSION_FOLDER).glob("*.py")}
            loader = f"{sources['kernel_loader']}\nload({SESSION_FOLDER!r}, {sources!r}, {MODULE_PREFIX!r})"
            code = f"exec({loader!r}, {{}})"
            if self._kernel.process:
                code += f"\n{AGENT}.reload_changes_in({workspace()!r}, {import_roots()!r})"
            reply = self._run_silently(code, {}, should_give_up)
            if reply is None:
                return False
            self._has_agent = reply["status"] == "ok"
        if not self._has_agent:
            self._notes.append(
                "Patchbay cannot tell whether this kind of kernel keeps old code after an edit"
            )
        self._is_greeted = True
        return True

    def _info(self, should_give_up: Callable[[], bool]) -> Json | None:
        """Asks until the kernel's broadcast about the request arrives too, which a new client can miss."""
        while not should_give_up():
            request = self._kernel.new_request()
            self._kernel.send(request, "kernel_info_request", {})
            if self._kernel.follow(request, should_give_up, patience_seconds=0.2) and request.has_all_output:
                return request.reply
        return None

    def _run_silently(self, code: str, question: Json, should_give_up: Callable[[], bool]) -> Json | None:
        while True:
            request = self._kernel.new_request()
            self._kernel.execute(request, code, silent=True, expressions=question)
            if not self._kernel.follow(request, should_give_up):
                return None
            # When a cell of the user's fails, the kernel drops the requests behind it.
            if request.reply and request.reply["status"] != "aborted":
                return request.reply

    def _stop(self, request: Request, timeout_ms: float) -> Json:
        """Interrupts the request, and never anything else."""
        process, client = self._kernel.process, self._kernel.client
        deadline = time.monotonic() + STOP_SECONDS
        has_ended = False
        while not has_ended and time.monotonic() < deadline:
            if process:
                process.manager.interrupt_kernel()
            if self._has_agent:
                client.control_channel.send(client.session.msg(STOP_REQUEST, {"msg_id": request.id}))
            retry_at = time.monotonic() + 0.5
            has_ended = self._kernel.follow(request, lambda: time.monotonic() > retry_at)  # noqa: B023
            if not request.has_begun and not process and self._has_agent:
                return timed_out("The code was not run, because the kernel is busy with another cell.")
        if not has_ended:
            fix = "`stop_session` ends the kernel." if process else "Ask the user to interrupt the kernel."
            return timed_out(
                f"After {timeout_ms:.0f} ms the code could not be interrupted, and still runs.", fix
            )
        result = timed_out(f"The code was interrupted after {timeout_ms:.0f} ms. The kernel keeps its state.")
        if "error" in request.outcome:
            result["error"]["traceback"] = request.outcome["error"]["traceback"]
        return result


def timed_out(message: str, fix: str = "Give a longer timeout, or try again later.") -> Json:
    return {"error": {"code": "TIMEOUT", "message": message, "suggestedFixes": [fix]}}
