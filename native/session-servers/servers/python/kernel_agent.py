"""Runs inside an IPython kernel, on behalf of the Jupyter sessions that use it.

The kernel may be the user's, and is then shared with their notebook. So nothing here acts on a cell that is not
a session's own, and nothing is put in the user's namespace.
"""

from __future__ import annotations

import _thread
import ast
import json
import signal
import sys
import threading
from importlib import import_module
from types import FunctionType
from typing import Any

from data_frames import as_table, is_instance
from import_paths import notice_new_files
from old_modules import OldModules, is_installed, listing, loaded_specs
from reloader import Reloader
from results import DEEPEST_NESTING, describe_value, is_plain
from rich_forms import WANTED_TYPES, bundle_of
from variables import list_variables
from wire import STOP_REQUEST, VALUE_TYPE


class KernelAgent:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._reloader: Reloader | None = None
        self._old_modules = OldModules(import_module("psutil").Process().create_time())
        # The ids of the requests that sessions are about to send, and of those that they have given up.
        self._expected: set[str] = set()
        self._withdrawn: set[str] = set()
        self._running: str | None = None
        self._depth = 0
        self._is_first_tree = False
        self._lock = threading.RLock()
        shell.events.register("pre_run_cell", self._before_cell)
        shell.events.register("post_run_cell", self._after_cell)
        shell.ast_transformers.append(self)
        shell.kernel.control_handlers[STOP_REQUEST] = self._stop
        self._ask_exit, shell.ask_exit = shell.ask_exit, self._exit

    def reload_changes_in(self, workspace: str, import_roots: list[str]) -> None:
        """For a kernel that the session has started, which nobody else uses."""
        self._reloader = Reloader(workspace)
        sys.path[:0] = import_roots

    def prepare(self, request_id: str) -> None:
        """Comes before each of a session's cells. It prints what is out of date."""
        self._expected.add(request_id)
        notice_new_files()
        if self._reloader is None:
            print_notes(self._notes_on_old_code())

    def variables(self) -> str:
        return json.dumps(list_variables(self._shell.user_ns, self._shell.user_ns_hidden))

    def _before_cell(self, _: object) -> None:
        request_id = self._shell.parent_header.get("header", {}).get("msg_id")
        if request_id in self._expected:
            self._expected.remove(request_id)
            self._running, self._depth, self._is_first_tree = request_id, 0, True
        self._depth += 1  # A magic such as `%%capture` runs a cell inside the cell.

    def _after_cell(self, _: object) -> None:
        self._depth -= 1
        if self._running and self._depth == 0:
            with self._lock:
                self._running = None
            if self._reloader:
                self._reloader.after_evaluation()

    def _exit(self) -> None:
        """What `exit()` calls. An agent may mean it as leaving the session."""
        if self._running and not self._reloader:
            raise RuntimeError("This kernel is the user's, and keeps running. `stop_session` leaves it.")
        self._ask_exit()

    def _stop(self, _stream: object, _identities: object, message: Any) -> None:
        """Stops one request, on the kernel's control thread.

        Jupyter's own interrupt hits whichever cell is running by then, and every process that the user has
        started. The lock keeps the session's cell from ending between the check and the signal.
        """
        request_id = message["content"]["msg_id"]
        # Code that awaits is cancelled by the event loop, which ipykernel does not wake for a signal.
        self._shell.kernel.io_loop.add_callback(lambda: None)
        if self._reloader:
            return  # The session has sent its own kernel Jupyter's interrupt.
        with self._lock:
            self._withdrawn.add(request_id)
            if self._running != request_id:
                return
            if self._shell.parent_header.get("header", {}).get("msg_id") != request_id:
                return
            if sys.platform == "win32":
                _thread.interrupt_main()
            else:
                signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)

    def visit(self, tree: ast.Module) -> ast.Module:
        """IPython calls this with each cell's syntax tree, before it runs."""
        request_id = self._shell.parent_header.get("header", {}).get("msg_id")
        if self._running is None or self._running != request_id or not self._is_first_tree:
            return tree
        self._is_first_tree = False
        if request_id in self._withdrawn:
            return ast.Module([], [])
        if self._reloader:
            try:
                print_notes(self._reloader.before_evaluation(self._shell.user_module, tree))
            except KeyboardInterrupt:
                raise import_module("IPython.core.error").InputRejected(
                    "The reload was interrupted."
                ) from None
        # IPython would store the value in `Out`, under the number of one of the user's cells.
        last = tree.body[-1] if tree.body else None
        if isinstance(last, ast.Expr):
            show = ast.parse(f"__import__({__name__!r}).agent.show", mode="eval").body
            last.value = ast.Call(show, [last.value], [])
            for node in (last.value, *ast.walk(show)):
                ast.copy_location(node, last)
        return tree

    def show(self, value: object) -> None:
        if value is None:
            return
        if self._reloader:
            self._shell.user_ns["_"] = value
        table = as_table(value)
        if table is not None or is_plain(value, DEEPEST_NESTING):
            bundle = {VALUE_TYPE: {"value": describe_value(value if table is None else table)}}
        else:
            bundle = self._shell.display_formatter.format(value, include=WANTED_TYPES)[0]
            # IPython draws only the figures that pyplot has open, and those only with its inline backend.
            if "image/png" not in bundle and is_instance(value, "matplotlib.figure", "Figure"):
                bundle.update(bundle_of(value))
        self._shell.display_pub.publish(bundle, {"is_value": True})

    def _notes_on_old_code(self) -> list[str]:
        self._old_modules.note_new()
        changed, doubtful = self._old_modules.changed(), self._old_modules.take_doubtful()
        magics = self._shell.magics_manager.registry.get("AutoreloadMagics")
        autoreload = getattr(magics, "_reloader", None)
        if autoreload and autoreload.enabled and autoreload.check_all:
            if not changed:
                return []
            return [
                f"changed, and left to %autoreload, which keeps what old code computed: {listing(changed)}"
            ]
        notes = []
        advice = "`importlib.reload` loads a module again, for the notebook too"
        if changed:
            notes.append(f"the kernel keeps the old code of {listing(changed)}; {advice}")
        if doubtful:
            notes.append(
                f"edited while the kernel ran, so it may keep old code: {listing(doubtful)}; {advice}"
            )
        if names := self._made_by_replaced_code():
            notes.append(
                f"from before their module was reloaded, so they keep its old code: {listing(names)}"
            )
        return notes

    def _made_by_replaced_code(self) -> list[str]:
        """The variables that hold a function, class or object whose module has a newer one of that name."""
        modules = {name for name, spec in loaded_specs() if not is_installed(str(spec.origin))}
        names = []
        for name, value in list(self._shell.user_ns.items()):
            definition = value if issubclass(type(value), (type, FunctionType)) else type(value)
            if name.startswith("_") or definition.__module__ not in modules:
                continue
            current = vars(sys.modules[definition.__module__]).get(definition.__qualname__, definition)
            if current is not definition and type(current) is type(definition):
                names.append(name)
        return names


def print_notes(notes: list[str]) -> None:
    for note in notes:
        print(f"[{note}]")


agent = KernelAgent(import_module("IPython").get_ipython())
