"""A kernel that the session has started, and that ends with it."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import threading
from typing import IO

from jupyter_client.kernelspec import NATIVE_KERNEL_NAME, KernelSpecManager, NoSuchKernel
from jupyter_client.manager import KernelManager
from kernel_search import KernelError

# The kernel leads a process group of its own, which nothing else would end if the session were killed. This
# shell does, when its input closes. On Windows the session's job object holds the kernel.
WATCHDOG = 'read _; kill -TERM "-$1" && sleep 1 && kill -KILL "-$1"; rm -r "$2"'
KEPT_OUTPUT_BYTES = 1500


class KernelProcess:
    def __init__(self, name: str) -> None:
        """With no name, it is the ipykernel of this interpreter, whatever `python3` is registered as."""
        specs = KernelSpecManager() if name else KernelSpecManager(kernel_dirs=[])
        try:
            spec = specs.get_kernel_spec(name or NATIVE_KERNEL_NAME)
        except NoSuchKernel:
            if not name:
                fix = f"Run `{sys.executable} -m pip install ipykernel`."
                raise KernelError(f"{sys.executable} has no ipykernel.", fix) from None
            fix = f"Name one of {', '.join(sorted(specs.find_kernel_specs()))}, or a notebook's path."
            raise KernelError(f"There is no kernel named {name}.", fix) from None
        folder = tempfile.mkdtemp(prefix="patchbay-")
        self.connection_file = os.path.join(folder, "kernel.json")
        self.manager = KernelManager(
            kernel_name=name or NATIVE_KERNEL_NAME,
            kernel_spec_manager=specs,
            connection_file=self.connection_file,
        )
        # Any user of the machine can read a kernel's output from its port, and nobody from a private socket.
        if sys.platform != "win32" and any("ipykernel" in it for it in spec.argv):
            self.manager.transport, self.manager.ip = "ipc", os.path.join(folder, "socket")
        else:
            self.manager.ip = "127.0.0.1"

        # What code prints comes as messages. The process's own output only tells why it has ended.
        reading, writing = os.pipe()
        try:
            self.manager.start_kernel(stdout=writing, stderr=writing)
        except OSError as error:
            self.manager.cleanup_resources()
            os.rmdir(folder)
            raise KernelError(f"The kernel cannot be run: {error}.", f"Repair {spec.resource_dir}.") from None
        finally:
            os.close(writing)
        self._last_output = b""
        threading.Thread(target=self._read, args=(os.fdopen(reading, "rb", 0),), daemon=True).start()
        group = getattr(self.manager.provisioner, "pgid", None)
        if sys.platform != "win32" and group:
            command = ["/bin/sh", "-c", WATCHDOG, "patchbay-watchdog", str(group), folder]
            nothing = subprocess.DEVNULL
            self._watchdog = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=nothing,
                stderr=nothing,
                env={"PATH": os.defpath},
                start_new_session=True,
            )

    def ending(self) -> str | None:
        """How the kernel has ended, with the last of its output. `None` while it runs."""
        if self.manager.is_alive():
            return None
        status = getattr(getattr(self.manager.provisioner, "process", None), "returncode", None)
        output = self._last_output.decode("utf-8", "replace")
        return f"{output}\nThe kernel has ended{'' if status is None else f' with status {status}'}.".lstrip()

    def _read(self, stream: IO[bytes]) -> None:
        while chunk := stream.read(1 << 16):
            self._last_output = (self._last_output + chunk)[-KEPT_OUTPUT_BYTES:]
