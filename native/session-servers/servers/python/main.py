"""Patchbay's Python session: a supervisor that speaks MCP, and a worker process that evaluates code.

With the arguments `jupyter KERNEL` it is the Jupyter session, whose worker passes the code to a kernel.
"""

import os
import sys


def main() -> None:
    sys.dont_write_bytecode = True
    here = os.path.dirname(os.path.abspath(__file__))
    user_path = [entry for entry in sys.path if os.path.realpath(entry) != os.path.realpath(here)]
    preloaded = set(sys.modules)

    # PYTHONPATH may name a project that has its own `json.py`, so the standard library goes first for now.
    extra = {os.path.abspath(entry) for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep)}
    sys.path[:] = [here, *sorted(user_path, key=lambda entry: entry in extra)]

    if sys.argv[1:] == ["worker"]:
        import worker

        worker.serve(user_path, preloaded)
    elif sys.argv[1:3] == ["worker", "jupyter"]:
        import kernel_worker

        kernel_worker.serve(sys.argv[3])
    else:
        import supervisor

        command = [sys.executable, "-u", os.path.join(here, "main.py"), "worker", *sys.argv[1:]]
        supervisor.serve(command, supervisor.JUPYTER_TOOLS if sys.argv[1:] else supervisor.PYTHON_TOOLS)


if __name__ == "__main__":
    main()
